//! The ids of the types that are defined at run time.
//!
//! Each definition of a name is a *version* with a [`ComponentInfo`] of its own. All versions of a name have one index,
//! and their ids are equal, so masks, hooks and systems go on working when a world takes on another version. A value
//! always belongs to exactly one version, as versions may store their values in different Rust types.

use std::fmt;

use super::{AnyValue, ComponentId};
use crate::error::Error;

/// What the layers below the definitions need to do with the values of one version.
pub(crate) trait DefinedType: Send + Sync {
    /// Makes a value of this version from one of the version `from`, and keeps its fields by name.
    fn convert(&self, from: ComponentId, value: &AnyValue) -> Result<Box<AnyValue>, Error>;

    fn debug(&self, value: &AnyValue, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl ComponentId {
    /// Whether the values of both ids have one Rust type and one layout of fields. Unsafe code must ask this, as
    /// `==` is true of all the versions of a name.
    #[inline]
    pub(crate) fn is_same_version(self, other: Self) -> bool {
        std::ptr::eq(self.info(), other.info())
    }

    /// `None` for a compiled type.
    #[inline]
    pub(crate) fn defined_type(self) -> Option<&'static dyn DefinedType> {
        self.info().vtable.defined
    }

    /// Whether [`debug`](Self::debug) can show the values.
    pub(crate) fn has_debug(self) -> bool {
        self.info().vtable.debug.is_some() || self.defined_type().is_some()
    }

    /// Whether [`debug`](Self::debug) writes anything. A wrapper such as `State<S>` has `Debug` only if `S` does.
    #[cfg(feature = "inspector")]
    pub(crate) fn can_debug(self, value: &AnyValue) -> bool {
        let typed = self.info().vtable.debug.and_then(|debug| debug(value));
        typed.is_some() || self.defined_type().is_some()
    }

    /// Writes a value as its `Debug` does. It writes nothing if the type has none.
    pub(crate) fn debug(self, value: &AnyValue, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(defined) = self.defined_type() {
            return defined.debug(value, f);
        }
        let typed = self.info().vtable.debug.and_then(|debug| debug(value));
        typed.map_or(Ok(()), |typed| typed.fmt(f))
    }
}

/// A value that `Debug` shows as [`ComponentId::debug`] does.
pub(crate) struct Debugged<'a>(pub ComponentId, pub &'a AnyValue);

impl fmt::Debug for Debugged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.debug(self.1, f)
    }
}
