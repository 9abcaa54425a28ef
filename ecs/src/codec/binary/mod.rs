//! The binary form of a list of values: their shape, once, and then the data of each.
//!
//! `docs/save-format.md` specifies it.

mod as_text;
mod bytes;
mod read;
mod shape;
mod write;

pub(super) use as_text::TextSpeller;
pub(crate) use bytes::{append, check_end, explain, take};
pub(super) use read::read_unchanged;
pub(super) use shape::{DEEPEST, ValueShape};
pub(crate) use write::{BinaryList, write};
