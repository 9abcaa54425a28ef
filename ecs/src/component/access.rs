//! What mutable access to a component yields.
//!
//! Code that is generic over components and writes to them asks for `T: Component<Access = Direct>`.

use std::ops::Deref;

/// One of the types in this module.
pub trait Access: sealed::Sealed + 'static {
    /// What a mutable row or look-up gives for one value.
    type Mut<'a, T: 'a>: Deref<Target = T>;

    /// What a mutable chunk gives for a run of values.
    type Slice<'a, T: 'a>: Deref<Target = [T]>;

    #[doc(hidden)]
    fn one<T>(value: &mut T) -> Self::Mut<'_, T>;

    #[doc(hidden)]
    fn many<T>(values: &mut [T]) -> Self::Slice<'_, T>;
}

/// An [`Access`] whose values can be changed in place.
#[diagnostic::on_unimplemented(
    message = "this component cannot be changed in place",
    note = "a `#[component(replace_only)]` value is changed by `insert`ing a new one",
    note = "in generic code, ask for `T: Component<Access = ecs::access::Direct>`"
)]
pub trait InPlace: Access {}

/// The default: mutable access is `&mut T`.
#[derive(Debug)]
pub enum Direct {}

impl Access for Direct {
    type Mut<'a, T: 'a> = &'a mut T;
    type Slice<'a, T: 'a> = &'a mut [T];

    #[inline(always)]
    fn one<T>(value: &mut T) -> &mut T {
        value
    }

    #[inline(always)]
    fn many<T>(values: &mut [T]) -> &mut [T] {
        values
    }
}

impl InPlace for Direct {}

/// `#[component(replace_only)]`: even mutable access is `&T`, so hooks see every change.
#[derive(Debug)]
pub enum ReplaceOnly {}

impl Access for ReplaceOnly {
    type Mut<'a, T: 'a> = &'a T;
    type Slice<'a, T: 'a> = &'a [T];

    #[inline(always)]
    fn one<T>(value: &mut T) -> &T {
        value
    }

    #[inline(always)]
    fn many<T>(values: &mut [T]) -> &[T] {
        values
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Direct {}
    impl Sealed for super::ReplaceOnly {}
}
