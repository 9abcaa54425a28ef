//! What can be added to a pipeline.

use std::any::TypeId;

use super::function::{Callable, Function, Signature};
use super::{Declaration, Identity, Method, ProcessId, Run};
use super::{System, SystemConfig, SystemExt, SystemGroup};
use crate::meta::{MetaSpec, TypeMeta};

/// Anything that can be added to a pipeline: a function or closure whose parameters are all
/// [`SystemParam`](crate::SystemParam)s, a [`System`] struct, a [`SystemGroup`], or any of those with
/// settings from [`SystemExt`].
///
/// A function returns `()` or `Result<(), E>`. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "a system is a function or closure of up to 16 parameters, a struct with `#[derive(System)]`, or a `SystemGroup`",
    note = "a module is added with `add_module`"
)]
pub trait IntoSystem<M> {
    /// The system with its default settings. Its type no longer depends on the system's.
    fn into_system(self) -> SystemConfig;
}

// One impl, so that rustc reports the bound that fails inside it. See `function`.
impl<S: SystemExt<M>, M: Form<S>> IntoSystem<M> for S {
    fn into_system(self) -> SystemConfig {
        M::configure(self)
    }
}

/// A tuple of up to 16 systems or groups, to add in one call. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of systems",
    note = "write `add_systems((first, second))`, or `add_system` for one"
)]
pub trait IntoSystems<M> {
    #[doc(hidden)]
    fn into_systems(self) -> Vec<SystemConfig>;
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

/// One of the forms of a system, which `S` is known to have.
pub trait Form<S> {
    /// The system with its default settings.
    fn configure(system: S) -> SystemConfig;
}

/// A function with the signature `M`.
pub struct IsFunction<M>(M);
/// A struct that derives `System`.
pub struct IsStruct;
/// A group, or a system that has settings already.
pub struct IsConfigured;

#[diagnostic::do_not_recommend]
impl<F: Signature<M>, M> SystemExt<IsFunction<M>> for F {}
#[diagnostic::do_not_recommend]
impl<S: System> SystemExt<IsStruct> for S {}
#[diagnostic::do_not_recommend]
impl SystemExt<IsConfigured> for SystemConfig {}
#[diagnostic::do_not_recommend]
impl SystemExt<IsConfigured> for SystemGroup {}

impl<F: 'static, M: Callable<F, ()>> Form<F> for IsFunction<M> {
    fn configure(function: F) -> SystemConfig {
        fn erased(
            id: TypeId,
            meta: &'static TypeMeta,
            function: Box<dyn Function<()>>,
        ) -> SystemConfig {
            let mut config = SystemConfig::new(Identity::Type(id), meta);
            config
                .body
                .methods
                .push(Method::new(ProcessId::of::<Run>(), function));
            config
        }
        let meta = MetaSpec::DEFAULT.of::<F>();
        erased(TypeId::of::<F>(), meta, M::boxed(function))
    }
}

impl<S: System> Form<S> for IsStruct {
    fn configure(system: S) -> SystemConfig {
        Declaration::configure(system)
    }
}

impl Form<SystemConfig> for IsConfigured {
    fn configure(config: SystemConfig) -> SystemConfig {
        config
    }
}

impl Form<SystemGroup> for IsConfigured {
    fn configure(group: SystemGroup) -> SystemConfig {
        group.0
    }
}
