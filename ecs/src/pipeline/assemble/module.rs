//! Modules, which add the systems of one feature.

use std::any::{TypeId, type_name};

use super::builder::PipelineBuilder;
use super::scope::{Defaults, ModuleImport, ModuleName, ModuleScope};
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
        let mut config = ModuleConfig::new(self);
        config.defaults.place.layer = Some(layer);
        config
    }

    /// Overrides [`ORDER`](Self::ORDER).
    fn order(self, order: i32) -> ModuleConfig<Self> {
        let mut config = ModuleConfig::new(self);
        config.defaults.place.order = Some(order);
        config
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

/// A module with a default layer, an order or constraints from the call that adds it.
#[derive(Debug)]
#[must_use = "add it to a pipeline"]
pub struct ModuleConfig<M> {
    module: M,
    defaults: Defaults,
}

impl<M: Module> ModuleConfig<M> {
    fn new(module: M) -> Self {
        let defaults = module.place();
        Self { module, defaults }
    }

    fn constrained(module: M, constraint: Constraint) -> Self {
        let mut config = Self::new(module);
        config.defaults.constraints.push(constraint);
        config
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

impl PipelineBuilder {
    /// Adds a module's systems at this place in the order of adding.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # fn physics() {}
    /// # let mut world = World::new();
    /// struct Physics;
    ///
    /// impl Module for Physics {
    ///     fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
    ///         builder.add_system(physics)
    ///     }
    /// }
    ///
    /// let pipeline = Pipeline::builder()
    ///     .add_module(Physics)
    ///     .build(&mut world)?;
    /// assert!(pipeline.systems().map(|system| system.name()).eq(["physics"]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "add_plugins")]
    pub fn add_module<M: Module>(self, module: M) -> Self {
        self.import(module, false)
    }

    /// Adds a module that several others may need, unless its type has been added already. Later calls for
    /// that type do nothing, and that goes for [`add_module`](Self::add_module) too.
    pub fn add_unique_module<M: Module>(self, module: M) -> Self {
        self.import(module, true)
    }

    fn import<M: Module>(mut self, module: M, is_unique: bool) -> Self {
        let Some(outer_scope) = self.begin_import(M::identity(), module.place(), is_unique) else {
            return self;
        };
        self = module.import(self);
        self.scope = outer_scope;
        self
    }

    /// Enters a module's scope, and returns the scope to go back to afterwards. Returns `None` if the module is not
    /// to be imported again.
    fn begin_import(
        &mut self,
        (type_id, type_name): (TypeId, &str),
        defaults: Defaults,
        is_unique: bool,
    ) -> Option<ModuleScope> {
        let earlier = self
            .imports
            .iter_mut()
            .find(|import| import.type_id == type_id);
        if let Some(earlier) = earlier {
            earlier.is_unique |= is_unique;
            if earlier.is_unique {
                return None;
            }
        }
        let outer_scope = self.scope.clone();
        let module = ModuleName {
            type_id,
            name: short_name(type_name),
        };
        self.scope.enter(module, defaults, self.imports.len());
        self.imports.push(ModuleImport { type_id, is_unique });
        Some(outer_scope)
    }
}
