//! Writing, reading and hashing the values of one type, with no save around them.
//!
//! The text form is RON, and it sets the rules for reading a value whose type has changed. The binary form is a
//! compact spelling of the same data, and follows those rules by turning such a value into text.

pub(crate) mod binary;
pub(crate) mod defined;
mod entity_map;
pub(crate) mod erase;
pub(crate) mod fault;
mod guard;
pub(crate) mod handles;
pub(crate) mod hasher;
pub(crate) mod install;
pub(crate) mod outline;
pub(crate) mod positional;
pub(crate) mod reader;
pub(crate) mod single;
mod states;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod tree;

pub use entity_map::EntityMap;
