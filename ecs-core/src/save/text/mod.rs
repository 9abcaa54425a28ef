//! The text form.

mod read;
pub(crate) mod syntax;
mod write;

pub(super) use read::read;

#[cfg(feature = "inspector")]
pub(crate) use write::escape_chars;
pub(super) use write::write;
pub(crate) use write::write_value;
