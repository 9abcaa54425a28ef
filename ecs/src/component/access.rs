//! What mutable access to a component yields.
//!
//! Code that is generic over components and writes to them asks for [`Writable`](crate::Writable), or for
//! `T: Component<Access = Direct>` if it needs a plain `&mut T`.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// What has happened to a tracked value. Each flag is one bit of a byte that is kept for each slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ChangeFlag {
    /// Anything happened: a write, a gain or a loss.
    Changed = 1,
    Added = 2,
    Removed = 4,
}

/// One of the types in this module.
pub trait Access: sealed::SealedAccess + 'static {
    /// What a mutable row or look-up gives for one value.
    type Mut<'a, T: 'a>: Deref<Target = T>;

    /// What is given where single writes are not tracked: for a chunk's slice, and for a resource.
    type Plain<'a, T: ?Sized + 'a>: Deref<Target = T>;

    #[doc(hidden)]
    const IS_TRACKED: bool;

    #[doc(hidden)]
    const IS_REPLACE_ONLY: bool;

    /// Wraps one value. `flags` gives its change flags, and is called only if writes must be marked.
    #[doc(hidden)]
    fn one<'a, T>(value: &'a mut T, flags: impl FnOnce() -> &'a mut u8) -> Self::Mut<'a, T>;

    #[doc(hidden)]
    fn plain<T: ?Sized>(value: &mut T) -> Self::Plain<'_, T>;
}

/// An [`Access`] whose values can be changed in place.
#[diagnostic::on_unimplemented(
    message = "this component cannot be changed in place",
    note = "a `#[component(replace_only)]` value is changed by `insert`ing a new one",
    note = "in generic code, add the bound `T: ecs::Writable`"
)]
pub trait InPlace: Access {}

/// An [`Access`] whose changes are tracked.
#[diagnostic::on_unimplemented(
    message = "the changes of this component are not tracked",
    label = "needs a tracked component",
    note = "put `#[component(track)]` above the component's type"
)]
pub trait Tracks: Access {}

/// The default: mutable access is `&mut T`.
#[derive(Debug)]
pub enum Direct {}

impl Access for Direct {
    type Mut<'a, T: 'a> = &'a mut T;
    type Plain<'a, T: ?Sized + 'a> = &'a mut T;
    const IS_TRACKED: bool = false;
    const IS_REPLACE_ONLY: bool = false;

    #[inline]
    fn one<'a, T>(value: &'a mut T, _: impl FnOnce() -> &'a mut u8) -> &'a mut T {
        value
    }

    #[inline]
    fn plain<T: ?Sized>(value: &mut T) -> &mut T {
        value
    }
}

impl InPlace for Direct {}

/// `#[component(track)]`: mutable access is a [`TrackedMut`].
#[derive(Debug)]
pub enum Tracked {}

impl Access for Tracked {
    type Mut<'a, T: 'a> = TrackedMut<'a, T>;
    type Plain<'a, T: ?Sized + 'a> = &'a mut T;
    const IS_TRACKED: bool = true;
    const IS_REPLACE_ONLY: bool = false;

    #[inline]
    fn one<'a, T>(value: &'a mut T, flags: impl FnOnce() -> &'a mut u8) -> TrackedMut<'a, T> {
        TrackedMut {
            value,
            flags: flags(),
        }
    }

    #[inline]
    fn plain<T: ?Sized>(value: &mut T) -> &mut T {
        value
    }
}

impl InPlace for Tracked {}

#[diagnostic::do_not_recommend]
impl Tracks for Tracked {}

/// `#[component(replace_only)]`: even mutable access is `&T`, so hooks see every change.
#[derive(Debug)]
pub enum ReplaceOnly<const IS_TRACKED: bool = false> {}

impl<const IS_TRACKED: bool> Access for ReplaceOnly<IS_TRACKED> {
    type Mut<'a, T: 'a> = &'a T;
    type Plain<'a, T: ?Sized + 'a> = &'a T;
    const IS_TRACKED: bool = IS_TRACKED;
    const IS_REPLACE_ONLY: bool = true;

    #[inline]
    fn one<'a, T>(value: &'a mut T, _: impl FnOnce() -> &'a mut u8) -> &'a T {
        value
    }

    #[inline]
    fn plain<T: ?Sized>(value: &mut T) -> &T {
        value
    }
}

#[diagnostic::do_not_recommend]
impl Tracks for ReplaceOnly<true> {}

/// Mutable access to a tracked value. Writing through it marks the entity as changed, and reading
/// does not.
pub struct TrackedMut<'a, T> {
    value: &'a mut T,
    flags: &'a mut u8,
}

impl<'a, T> TrackedMut<'a, T> {
    /// Writes `value`, unless it equals the present one. Says whether it did.
    #[inline]
    pub fn set_if_different(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let is_different = **self != value;
        if is_different {
            **self = value;
        }
        is_different
    }

    /// Marks the entity, and gives the plain reference.
    #[inline]
    pub fn into_mut(self) -> &'a mut T {
        *self.flags |= ChangeFlag::Changed as u8;
        self.value
    }
}

impl<T> Deref for TrackedMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for TrackedMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        *self.flags |= ChangeFlag::Changed as u8;
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for TrackedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

mod sealed {
    /// Keeps other crates from implementing [`Access`](super::Access).
    pub trait SealedAccess {}

    impl SealedAccess for super::Direct {}
    impl SealedAccess for super::Tracked {}
    impl<const IS_TRACKED: bool> SealedAccess for super::ReplaceOnly<IS_TRACKED> {}
}
