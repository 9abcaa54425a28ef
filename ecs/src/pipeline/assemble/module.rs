//! Modules, which add the systems of one feature.

use std::any::{TypeId, type_name};

use super::builder::PipelineBuilder;
use crate::meta::short_name;
use crate::system::{Constraint, ConstraintSide, IntoSelector, Layer, SystemPosition};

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
        ModuleConfig::new(self, |own| own.place.layer = Some(layer))
    }

    /// Overrides [`ORDER`](Self::ORDER).
    fn order(self, order: i32) -> ModuleConfig<Self> {
        ModuleConfig::new(self, |own| own.place.order = Some(order))
    }

    /// Gives each of its systems [`SystemExt::before`](crate::SystemExt::before). Those that have no
    /// constraint of their own keep their order.
    fn before<T>(self, target: impl IntoSelector<T>) -> ModuleConfig<Self> {
        ModuleConfig::constrained(self, Constraint::new(ConstraintSide::Before, target, false))
    }

    /// As [`before`](Self::before), but after the target.
    fn after<T>(self, target: impl IntoSelector<T>) -> ModuleConfig<Self> {
        ModuleConfig::constrained(self, Constraint::new(ConstraintSide::After, target, false))
    }

    /// As [`before`](Self::before), for a target that the pipeline may lack.
    fn before_if_present<T>(self, target: impl IntoSelector<T>) -> ModuleConfig<Self> {
        ModuleConfig::constrained(self, Constraint::new(ConstraintSide::Before, target, true))
    }

    /// As [`after`](Self::after), for a target that the pipeline may lack.
    fn after_if_present<T>(self, target: impl IntoSelector<T>) -> ModuleConfig<Self> {
        ModuleConfig::constrained(self, Constraint::new(ConstraintSide::After, target, true))
    }

    #[doc(hidden)]
    fn place(&self) -> Defaults {
        Defaults {
            place: SystemPosition {
                layer: Self::LAYER,
                order: Self::ORDER,
            },
            constraints: Vec::new(),
        }
    }

    #[doc(hidden)]
    fn identity() -> (TypeId, &'static str) {
        (TypeId::of::<Self>(), type_name::<Self>())
    }
}

/// The place that a module gives its systems.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub(crate) place: SystemPosition,
    pub(crate) constraints: Vec<Constraint>,
}

/// A module with a default layer, an order or constraints from the call that adds it.
#[derive(Debug)]
#[must_use = "add it to a pipeline"]
pub struct ModuleConfig<M> {
    module: M,
    defaults: Defaults,
}

impl<M: Module> ModuleConfig<M> {
    fn new(module: M, change: impl FnOnce(&mut Defaults)) -> Self {
        let mut defaults = module.place();
        change(&mut defaults);
        Self { module, defaults }
    }

    fn constrained(module: M, constraint: Constraint) -> Self {
        Self::new(module, |own| own.constraints.push(constraint))
    }
}

impl<M: Module> Module for ModuleConfig<M> {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        self.module.import(builder)
    }

    fn place(&self) -> Defaults {
        self.defaults.clone()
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
