//! Writing, reading and hashing the values of one type, with no save around them.

pub(crate) mod fault;
pub(crate) mod guard;
pub(crate) mod handles;
pub(crate) mod hasher;
pub(crate) mod shape;
pub(crate) mod single;
mod states;
pub(crate) mod table;
pub(crate) mod value;
