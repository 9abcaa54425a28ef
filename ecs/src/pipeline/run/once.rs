//! Running a system without a pipeline.

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::system::{ExternalBorrows, IntoSystem, ProcessId, RunContext, SystemConfig};
use crate::world::World;
use std::fmt;

impl World {
    /// Runs any system alone, as in a unit test, and then flushes.
    ///
    /// It goes through each process that it has, once: those of `init`, of `run`, any of your own,
    /// and those of `destroy`. Nothing is injected, but `#[inject]` fields that you have filled stay. To lend it values,
    /// start with [`lend`](Self::lend). Its group and its constraints count for nothing.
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
        self.lending().run_once(system)
    }

    fn lending(&mut self) -> WorldLending<'_> {
        WorldLending {
            world: self,
            borrows: ExternalBorrows::default(),
        }
    }

    /// As [`Pipeline::lend`], for [`run_once`](WorldLending::run_once).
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
    pub fn lend<'l, T: 'static>(&'l mut self, value: &'l mut T) -> WorldLending<'l> {
        self.lending().lend(value)
    }

    /// As [`Pipeline::lend_ref`], for [`run_once`](WorldLending::run_once).
    pub fn lend_ref<'l, T: 'static>(&'l mut self, value: &'l T) -> WorldLending<'l> {
        self.lending().lend_ref(value)
    }

    /// As [`Pipeline::lend_world`], for [`run_once`](WorldLending::run_once).
    pub fn lend_world<'l, L: 'static>(&'l mut self, world: &'l mut World) -> WorldLending<'l> {
        self.lending().lend_world::<L>(world)
    }
}

/// A world together with lent values, to run one system with. See [`World::lend`].
#[must_use = "nothing runs until `run_once` is called"]
pub struct WorldLending<'l> {
    world: &'l mut World,
    borrows: ExternalBorrows<'l>,
}

impl<'l> WorldLending<'l> {
    /// See [`Pipeline::lend`].
    pub fn lend<T: 'static>(mut self, value: &'l mut T) -> Self {
        self.borrows.lend(value);
        self
    }

    /// See [`Pipeline::lend_ref`].
    pub fn lend_ref<T: 'static>(mut self, value: &'l T) -> Self {
        self.borrows.lend_ref(value);
        self
    }

    /// See [`Pipeline::lend_world`].
    pub fn lend_world<L: 'static>(mut self, world: &'l mut World) -> Self {
        self.borrows.lend_world::<L>(world);
        self
    }

    /// See [`World::run_once`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run_once<M>(&mut self, system: impl IntoSystem<M>) -> Result<(), Error> {
        run_alone(system.into_system(), self.world, &mut self.borrows)
    }
}

impl fmt::Debug for WorldLending<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldLending").finish_non_exhaustive()
    }
}

fn run_alone(
    mut config: SystemConfig,
    world: &mut World,
    borrows: &mut ExternalBorrows<'_>,
) -> Result<(), Error> {
    borrows.check_unique()?;
    forget_surroundings(&mut config);
    let mut pipeline = Pipeline::builder().add_system(config).build(world)?;

    let mut processes = [ProcessId::init(), ProcessId::run()].concat();
    let custom =
        |process: &ProcessId| !process.is_lifecycle() && !ProcessId::run().contains(process);
    let all = pipeline.tree.processes(&pipeline.tree.roots);
    processes.extend(all.into_iter().filter(custom));
    processes.extend(ProcessId::destroy());
    let result = pipeline.run_lifecycle_with(&processes, None, world, borrows);
    RunContext::new(world, borrows).each_world(World::flush);
    result
}

/// There is no builder on which its layers, its group or other systems could have been declared.
fn forget_surroundings(config: &mut SystemConfig) {
    config
        .place
        .layer
        .take_if(|layer| !crate::system::Layer::BUILT_IN.contains(layer));
    config.group = None;
    config
        .constraints
        .iter_mut()
        .for_each(|constraint| constraint.is_optional = true);
    config.children.iter_mut().for_each(forget_surroundings);
}
