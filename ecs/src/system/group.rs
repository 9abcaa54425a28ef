//! Systems that take one place in a pipeline together.

use super::form::{IsConfigured, SystemForm};
use super::{Identity, IntoSystem, IntoSystems, SystemConfig, SystemExt};
use crate::meta::MetaSpec;

/// Systems that take one place in a pipeline, and are switched, paced and removed together.
///
/// Inside the group they run by their own layers and orders. It is added and given settings as a
/// system is, and [`Pipeline::run_group`](crate::Pipeline::run_group) runs it alone.
///
/// ```
/// # use ecs::prelude::*;
/// # fn integrate() {}
/// # fn collide() {}
/// let physics = SystemGroup::new("physics").add_system(integrate).add_system(collide);
///
/// let mut world = World::new();
/// let mut pipeline =
///     Pipeline::builder().add_system(physics.layer(Layer::BEGIN)).build_and_init(&mut world)?;
/// pipeline.run_group("physics", &mut world)?;
/// pipeline.set_enabled("physics", false)?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "SystemSet")]
#[derive(Debug)]
#[must_use = "add it to a pipeline"]
pub struct SystemGroup(SystemConfig);

impl SystemGroup {
    /// An empty group. No two groups of a pipeline may share a name.
    pub fn new(name: &str) -> Self {
        let identity = Identity::Group(name.into());
        let mut config = SystemConfig::new(identity, MetaSpec::DEFAULT.of::<Self>());
        config.name = name.into();
        Self(config)
    }

    /// Adds a system, or another group.
    pub fn add_system<M>(mut self, system: impl IntoSystem<M>) -> Self {
        self.0.children.extend(system.into_system().split());
        self
    }

    /// Adds a tuple of systems, in its order. The tuple may have [settings](SystemExt#tuples).
    pub fn add_systems<M>(mut self, systems: impl IntoSystems<M>) -> Self {
        for system in systems.into_systems() {
            self.0.children.extend(system.split());
        }
        self
    }

    /// As [`PipelineBuilder::parallel`](crate::PipelineBuilder::parallel), for this group only.
    pub fn parallel(mut self) -> Self {
        self.0.is_parallel = true;
        self
    }
}

#[diagnostic::do_not_recommend]
impl SystemExt<IsConfigured> for SystemGroup {}

impl SystemForm<SystemGroup> for IsConfigured {
    fn configure(group: SystemGroup) -> SystemConfig {
        group.0
    }
}
