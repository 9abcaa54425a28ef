//! What a save holds, and how the binary and the text form lay it out.

pub(crate) mod binary;
pub(crate) mod document;
pub(crate) mod names;
mod read_text;
pub(crate) mod source;
pub(crate) mod syntax;
mod version;
pub(crate) mod write_text;
