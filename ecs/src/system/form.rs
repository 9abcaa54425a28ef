//! The forms that a system can have, and how each becomes a [`SystemConfig`].

use std::any::TypeId;

use super::function::{Callable, Function};
use super::{Declaration, Identity, Method, ProcessId, Run, System, SystemConfig};
use crate::meta::{MetaSpec, TypeMeta};

/// One of the forms of a system, which `S` is known to have.
pub trait SystemForm<S> {
    /// The system with its default settings.
    fn configure(system: S) -> SystemConfig;
}

/// A function with the signature `M`.
pub struct IsFunction<M>(M);
/// A struct that derives `System`.
pub struct IsStruct;
/// A group, or a system that has settings already.
pub struct IsConfigured;
/// A tuple of systems, whose forms are the tuple `M`.
pub struct IsTuple<M>(M);

impl<F: 'static, M: Callable<F, ()>> SystemForm<F> for IsFunction<M> {
    fn configure(function: F) -> SystemConfig {
        let meta = MetaSpec::DEFAULT.of::<F>();
        configure_function(TypeId::of::<F>(), meta, M::boxed(function))
    }
}

/// This part is not generic, so that it is not compiled again for each of a game's systems.
fn configure_function(
    id: TypeId,
    meta: &'static TypeMeta,
    function: Box<dyn Function<()>>,
) -> SystemConfig {
    let mut config = SystemConfig::new(Identity::Type(id), meta);
    let method = Method::new(ProcessId::of::<Run>(), function);
    config.body.methods.push(method);
    config
}

impl<S: System> SystemForm<S> for IsStruct {
    fn configure(system: S) -> SystemConfig {
        Declaration::configure(system)
    }
}

impl SystemForm<SystemConfig> for IsConfigured {
    fn configure(config: SystemConfig) -> SystemConfig {
        config
    }
}
