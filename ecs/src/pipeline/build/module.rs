//! Modules, which add the systems of one feature.

use std::any::{TypeId, type_name};

use super::builder::PipelineBuilder;
use crate::meta::short_name;
use crate::system::{Layer, Place};

/// The systems, layers, injections and further modules of one feature.
///
/// A module's systems are not kept together: each goes by its own layer and order. Those come from
/// the call that adds it, else from its attribute, else from the nearest module that has one.
///
/// ```
/// # use ecs::prelude::*;
/// # fn fall() {}
/// struct Gravity(f32);
///
/// struct Physics;
///
/// impl Module for Physics {
///     const LAYER: Option<Layer> = Some(Layer::BEGIN);
///
///     fn import(self, mut builder: PipelineBuilder) -> PipelineBuilder {
///         if builder.injected::<Gravity>().is_none() {
///             builder = builder.inject(Gravity(9.8));
///         }
///         builder.add_system(fall)
///     }
/// }
///
/// let pipeline = Pipeline::builder().add_module(Physics.order(5)).build(&mut World::new())?;
/// let fall = pipeline.systems().next().unwrap();
/// assert_eq!((fall.layer(), fall.order()), (Layer::BEGIN, 5));
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a module",
    note = "implement `Module` for it, or if it is a system, use `add_system`"
)]
#[doc(alias = "Plugin")]
pub trait Module: Sized + 'static {
    /// The default layer of its systems.
    const LAYER: Option<Layer> = None;

    /// The default order of its systems.
    const ORDER: Option<i32> = None;

    /// Adds what the module consists of.
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder;

    /// Overrides [`LAYER`](Self::LAYER).
    fn layer(self, layer: Layer) -> ModuleConfig<Self> {
        ModuleConfig::new(self, Some(layer), None)
    }

    /// Overrides [`ORDER`](Self::ORDER).
    fn order(self, order: i32) -> ModuleConfig<Self> {
        ModuleConfig::new(self, None, Some(order))
    }

    #[doc(hidden)]
    fn place(&self) -> Defaults {
        Defaults(Place {
            layer: Self::LAYER,
            order: Self::ORDER,
        })
    }

    #[doc(hidden)]
    fn identity() -> (TypeId, &'static str) {
        (TypeId::of::<Self>(), type_name::<Self>())
    }
}

/// The place that a module gives its systems.
pub struct Defaults(pub(crate) Place);

/// A module with a default layer or order from the call that adds it.
#[derive(Debug)]
#[must_use = "add it to a pipeline"]
pub struct ModuleConfig<M> {
    module: M,
    place: Place,
}

impl<M: Module> ModuleConfig<M> {
    fn new(module: M, layer: Option<Layer>, order: Option<i32>) -> Self {
        Self {
            place: Place { layer, order }.or(module.place().0),
            module,
        }
    }
}

impl<M: Module> Module for ModuleConfig<M> {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        self.module.import(builder)
    }

    fn place(&self) -> Defaults {
        Defaults(self.place)
    }

    fn identity() -> (TypeId, &'static str) {
        M::identity()
    }
}

#[derive(Clone)]
pub(crate) struct ModuleName {
    pub type_id: TypeId,
    pub name: String,
}

impl ModuleName {
    pub fn of<M: Module>() -> Self {
        let (type_id, type_name) = M::identity();
        Self {
            type_id,
            name: short_name(type_name),
        }
    }
}
