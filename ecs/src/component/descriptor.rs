//! The optional abilities of a component type, as its derive reports them.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::{Component, TagComponent, Value};

type CopyFn = Box<dyn Fn(&Value) -> Option<Box<Value>> + Send + Sync>;
type DebugFn = fn(&Value) -> Option<&dyn fmt::Debug>;

#[derive(Default)]
pub(crate) struct Abilities {
    pub copy: Option<CopyFn>,
    pub is_copy: bool,
    pub debug: Option<DebugFn>,
    attachments: Vec<Box<Value>>,
}

impl Abilities {
    /// What a higher layer attached to the type.
    pub fn attachments<A: Any>(&self) -> impl Iterator<Item = &A> {
        self.attachments.iter().filter_map(|any| any.downcast_ref())
    }
}

/// Collects the abilities of `T`.
pub struct Descriptor<T> {
    pub(super) abilities: Abilities,
    component: PhantomData<fn(T) -> T>,
}

impl<T: Component> Descriptor<T> {
    pub(super) fn new() -> Self {
        Self {
            abilities: Abilities::default(),
            component: PhantomData,
        }
    }

    /// Sets how values are copied. The last call wins.
    pub fn copy_with(&mut self, copy: fn(&T) -> T) {
        let erased = move |value: &Value| Some(Box::new(copy(value.downcast_ref()?)) as Box<Value>);
        self.abilities.copy = Some(Box::new(erased));
    }

    /// Copies a tag by making another.
    pub fn tag(&mut self)
    where
        T: TagComponent,
    {
        self.copy_with(|_| T::make_tag());
    }

    /// Stores something that this layer knows nothing about.
    pub(crate) fn attach(&mut self, attachment: impl Any + Send + Sync) {
        self.abilities.attachments.push(Box::new(attachment));
    }
}

/// Finds out whether a type has a standard trait, without a bound.
///
/// Method look-up prefers an inherent method whose bounds hold, and else falls back on
/// [`Lacks`](probe::Lacks), whose methods do nothing.
pub mod probe {
    use super::{Component, Descriptor, fmt};

    /// Asks about `T`.
    pub struct Probe<'a, T>(pub &'a mut Descriptor<T>);

    impl<T: Component + Clone> Probe<'_, T> {
        /// `T` is `Clone`.
        pub fn find_clone(self) {
            self.0.copy_with(T::clone);
        }
    }

    impl<T: Component + Copy> Probe<'_, T> {
        /// `T` is `Copy`.
        pub fn find_copy(self) {
            self.0.abilities.is_copy = true;
        }
    }

    impl<T: Component + fmt::Debug> Probe<'_, T> {
        /// `T` is `Debug`.
        pub fn find_debug(self) {
            self.0.abilities.debug = Some(|value| Some(value.downcast_ref::<T>()?));
        }
    }

    /// The answers for a type without the trait.
    pub trait Lacks: Sized {
        /// Not `Clone`.
        fn find_clone(self) {}
        /// Not `Copy`.
        fn find_copy(self) {}
        /// Not `Debug`.
        fn find_debug(self) {}
    }

    impl<T> Lacks for Probe<'_, T> {}
}
