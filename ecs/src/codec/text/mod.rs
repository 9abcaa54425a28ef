//! The text form of one value, which is RON.

mod checks;
mod monitor;
mod parts;
mod raw;
mod read;
mod write;

pub(super) use monitor::TextNotes;
pub(crate) use raw::RawText;
pub(crate) use read::{Strictness, TextReading, text_fault};
pub(super) use read::{TextType, parse};
pub(crate) use write::write_value;
