//! The text form.

mod read;
mod write;

pub(super) use read::read;

pub(super) use write::write;
pub(crate) use write::write_value;
