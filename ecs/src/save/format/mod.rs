//! What a save holds, and how the binary and the text form lay it out.

pub(super) mod binary;
pub(crate) mod definition;
pub(crate) mod document;
pub(crate) mod extras;
pub(super) mod names;
pub(crate) mod owners;
mod read_text;
pub(crate) mod source;
pub(crate) mod syntax;
mod version;
pub(super) mod write_text;

pub(super) use version::{FIRST_EXACT_FORMAT, FORMAT};
