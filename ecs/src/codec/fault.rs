//! What is wrong with a save, and where.

use std::fmt::Display;

/// Something that is wrong with a save.
pub(crate) struct Fault<'s> {
    /// A part of the save that begins at the place.
    pub(crate) at: &'s [u8],
    pub(crate) cause: String,
    /// If text names an unknown variant, those that the enum has.
    #[cfg_attr(not(feature = "inspector"), allow(dead_code))]
    pub(crate) variants: &'static [&'static str],
}

impl<'s> Fault<'s> {
    #[cold]
    pub(crate) fn new(at: &'s (impl AsRef<[u8]> + ?Sized), cause: impl Display) -> Self {
        Self {
            at: at.as_ref(),
            cause: cause.to_string(),
            variants: &[],
        }
    }
}

pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr())
}
