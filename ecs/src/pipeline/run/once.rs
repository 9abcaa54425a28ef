//! Running a system without a pipeline.

use super::lending::Lending;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::system::{ExternalBorrows, IntoSystem, Layer, ProcessId, RunContext, SystemConfig};
use crate::world::World;

impl World {
    /// Runs any system or tuple of systems alone, as in a unit test, and then flushes.
    ///
    /// It goes through each process that it has, once: those of `init`, of `run`, any of your own,
    /// and those of `destroy`. Nothing is injected, but `#[inject]` fields that you have filled stay. To lend it
    /// values, start with [`lend`](Self::lend). Its group and its constraints count for nothing.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(1));
    /// world.run_once(|mut all: Inc<&mut Health>| all.for_each(|health| health.0 += 9))?;
    /// assert_eq!(world.get::<Health>(hero).unwrap().0, 10);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Wherever building a pipeline of this system would fail, and if the system does.
    #[doc(alias = "run_system_once")]
    pub fn run_once<M>(&mut self, system: impl IntoSystem<M>) -> Result<(), Error> {
        Lending::new(self).run_once(system)
    }

    /// As [`Pipeline::lend`], for [`run_once`](Lending::run_once).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// fn greet(name: LentRef<String>, mut said: Lent<Vec<String>>) {
    ///     said.push(format!("Hello, {}", *name));
    /// }
    ///
    /// let (mut said, name) = (Vec::<String>::new(), "world".to_owned());
    /// World::new().lend(&mut said).lend_ref(&name).run_once(greet)?;
    /// assert_eq!(said, ["Hello, world"]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn lend<'l, T: 'static>(&'l mut self, value: &'l mut T) -> Lending<'l, World> {
        Lending::new(self).lend(value)
    }

    /// As [`Pipeline::lend_ref`], for [`run_once`](Lending::run_once).
    pub fn lend_ref<'l, T: 'static>(&'l mut self, value: &'l T) -> Lending<'l, World> {
        Lending::new(self).lend_ref(value)
    }

    /// As [`Pipeline::lend_world`], for [`run_once`](Lending::run_once).
    pub fn lend_world<'l, L: 'static>(&'l mut self, world: &'l mut World) -> Lending<'l, World> {
        Lending::new(self).lend_world::<L>(world)
    }
}

impl Lending<'_, World> {
    /// See [`World::run_once`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run_once<M>(&mut self, system: impl IntoSystem<M>) -> Result<(), Error> {
        run_alone(system.into_system(), self.target, &mut self.borrows)
    }
}

/// Builds a pipeline of one system, and runs each of its processes once.
fn run_alone(
    config: SystemConfig,
    world: &mut World,
    borrows: &mut ExternalBorrows<'_>,
) -> Result<(), Error> {
    borrows.check_unique()?;
    let mut builder = Pipeline::builder();
    for mut system in config.split() {
        forget_surroundings(&mut system);
        builder = builder.add_system(system);
    }
    let mut pipeline = builder.build_for_once(world)?;

    let mut custom = pipeline.tree.processes(&pipeline.tree.roots);
    custom.retain(|process| !process.is_lifecycle() && !ProcessId::run().contains(process));
    let mut processes = [ProcessId::init(), ProcessId::run()].concat();
    processes.extend(custom);
    processes.extend(ProcessId::destroy());

    let result = pipeline.run_lifecycle_with(&processes, None, world, borrows);
    RunContext::new(world, borrows).each_world(World::flush);
    result
}

/// Drops the settings that name a custom layer, a group or other systems, as there is no builder on which those could
/// have been declared.
fn forget_surroundings(config: &mut SystemConfig) {
    config.place.layer = config
        .place
        .layer
        .filter(|layer| Layer::BUILT_IN.contains(layer));
    config.group = None;
    for constraint in &mut config.constraints {
        constraint.is_optional = true;
    }
    for child in &mut config.children {
        forget_surroundings(child);
    }
}
