//! What can be added to a pipeline.

use super::form::{IsConfigured, IsFunction, IsStruct, IsTuple, SystemForm};
use super::function::Signature;
use super::{System, SystemConfig, SystemExt};

/// Anything that can be added to a pipeline: a function or closure whose parameters are all
/// [`SystemParam`](crate::SystemParam)s, a [`System`] struct, a [`SystemGroup`](crate::SystemGroup), a
/// tuple of up to 16 of those, or any of those with settings from [`SystemExt`].
///
/// A function returns `()` or `Result<(), E>`. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "a system is a function or closure of up to 16 parameters, \
            a struct with `#[derive(System)]`, a `SystemGroup`, or a tuple of those",
    note = "a module is added with `add_module`"
)]
pub trait IntoSystem<M> {
    /// The system with its default settings. Its type no longer depends on the system's.
    fn into_system(self) -> SystemConfig;
}

// There is only one impl, so that rustc reports the bound that fails inside it. `function.rs` does the same.
impl<S: SystemExt<M>, M: SystemForm<S>> IntoSystem<M> for S {
    fn into_system(self) -> SystemConfig {
        M::configure(self)
    }
}

/// A tuple of up to 16 systems, groups or tuples, to add in one call. It may have
/// [settings](SystemExt#tuples). `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of systems",
    note = "write `add_systems((first, second))`, or `add_system` for one"
)]
pub trait IntoSystems<M> {
    #[doc(hidden)]
    fn into_systems(self) -> Vec<SystemConfig>;
}

#[diagnostic::do_not_recommend]
impl IntoSystems<IsConfigured> for SystemConfig {
    fn into_systems(self) -> Vec<SystemConfig> {
        vec![self]
    }
}

macro_rules! tuple_of_systems {
    ($($S:ident $M:ident),+) => {
        #[allow(non_camel_case_types, reason = "each value's name stands for its marker too")]
        impl<$($S: IntoSystem<$M>, $M),+> IntoSystems<($($M,)+)> for ($($S,)+) {
            fn into_systems(self) -> Vec<SystemConfig> {
                let ($($M,)+) = self;
                vec![$($M.into_system()),+]
            }
        }
    };
}

for_each_arity!(tuple_of_systems);

// The bound on the first element keeps the methods away from other tuples, whose traits may have methods of the same
// names. The other elements are checked when a method is called, so that rustc says which of them is no system.
macro_rules! tuple_with_settings {
    ($First:ident $Form:ident $(, $S:ident $M:ident)*) => {
        #[allow(non_camel_case_types, reason = "each value's name stands for its marker too")]
        #[diagnostic::do_not_recommend]
        impl<$First: SystemExt<$Form>, $Form, $($S, $M),*> SystemExt<IsTuple<($Form, $($M,)*)>>
            for ($First, $($S,)*)
        {
        }
    };
}

for_each_arity!(tuple_with_settings);

impl<T: IntoSystems<M>, M> SystemForm<T> for IsTuple<M> {
    fn configure(tuple: T) -> SystemConfig {
        SystemConfig::of_tuple(tuple.into_systems())
    }
}

#[diagnostic::do_not_recommend]
impl<F: Signature<M>, M> SystemExt<IsFunction<M>> for F {}
#[diagnostic::do_not_recommend]
impl<S: System> SystemExt<IsStruct> for S {}
#[diagnostic::do_not_recommend]
impl SystemExt<IsConfigured> for SystemConfig {}
