//! Reading values: from a world, and from what a person has typed.

pub mod kinds;
pub mod names;
pub mod parts;
mod tokens;
pub mod typed;
pub mod types;
pub mod users;
pub mod values;
