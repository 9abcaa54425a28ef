//! Reading values: from a world, and from what a person has typed.

pub mod names;
pub mod parts;
pub mod sets;
mod tokens;
pub mod typed;
pub mod types;
pub mod values;
