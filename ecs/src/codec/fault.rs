//! What can go wrong with a value: in its encoded form, or in its own `Serialize`.

use std::fmt::{self, Display};

/// Something that is wrong with encoded data, and where.
pub(crate) struct Fault<'s> {
    /// The part of the data that begins at the place.
    pub at: &'s [u8],
    pub cause: String,
    /// The field that is at fault, with those around it, as in `bag.coins`.
    pub field: Option<String>,
    /// The data has a field that the type lacks.
    pub is_unknown_field: bool,
    /// Text has the right shape, but the type's own code has refused the value, as with `try_from`.
    pub is_own_check: bool,
}

impl<'s> Fault<'s> {
    #[cold]
    pub fn new(at: &'s (impl AsRef<[u8]> + ?Sized), cause: impl Display) -> Self {
        Self {
            at: at.as_ref(),
            cause: cause.to_string(),
            field: None,
            is_unknown_field: false,
            is_own_check: false,
        }
    }

    /// The same fault, at a place in other data.
    pub fn moved_to(self, at: &[u8]) -> Fault<'_> {
        Fault {
            at,
            cause: self.cause,
            field: self.field,
            is_unknown_field: self.is_unknown_field,
            is_own_check: self.is_own_check,
        }
    }
}

impl Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(f, "field `{field}`: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// Where `part` begins in `whole`.
pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr())
}

/// The error of this module's serialisers. Most come from a user's `Serialize`.
// The message is boxed so that the result of writing one number fits in a register.
#[derive(Debug)]
#[allow(clippy::box_collection)]
pub(crate) struct WriteError(Box<String>);

pub(crate) type WriteResult<T = ()> = Result<T, WriteError>;

impl Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WriteError {}

impl serde::ser::Error for WriteError {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(message.to_string()))
    }
}
