//! Running a system without a pipeline.

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::system::{IntoSystem, ProcessId, SystemConfig};
use crate::world::World;

impl World {
    /// Runs any system alone, as in a unit test, and then flushes.
    ///
    /// It goes through each process that it has, once: those of `init`, of `run`, any of your own,
    /// and those of `destroy`. Nothing is injected or lent, but `#[inject]` fields that you have
    /// filled stay.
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
    pub fn run_once<M>(&mut self, system: impl IntoSystem<M>) -> Result<(), Error> {
        run_alone(system.into_system(), self)
    }
}

fn run_alone(mut config: SystemConfig, world: &mut World) -> Result<(), Error> {
    forget_custom_layers(&mut config);
    let mut pipeline = Pipeline::builder().add_system(config).build(world)?;

    let mut processes = [ProcessId::init(), ProcessId::run()].concat();
    let custom =
        |process: &ProcessId| !process.is_lifecycle() && !ProcessId::run().contains(process);
    let all = pipeline.tree.processes(&pipeline.tree.roots);
    processes.extend(all.into_iter().filter(custom));
    processes.extend(ProcessId::destroy());
    let result = pipeline.run_lifecycle(&processes, None, world);
    world.flush();
    result
}

/// There is no builder on which they could have been declared.
fn forget_custom_layers(config: &mut SystemConfig) {
    config
        .place
        .layer
        .take_if(|layer| !crate::system::Layer::BUILT_IN.contains(layer));
    config.children.iter_mut().for_each(forget_custom_layers);
}
