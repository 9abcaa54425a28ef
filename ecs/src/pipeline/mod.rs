//! Pipelines: systems in order, and running them.

mod assemble;
mod debug;
mod run;
mod states;
mod timing;

pub use assemble::builder::{OnFailure, PipelineBuilder};
pub use assemble::module::{Module, ModuleConfig};
pub use debug::profile::{Profile, SystemProfile};
#[cfg(feature = "inspector")]
pub(crate) use debug::remote::{Advance, FrameProgress, Stop};
pub use run::lending::Lending;
pub use run::once::WorldLending;
pub use timing::{Marker, Timing, marker};

use crate::error::Error;
use crate::system::{Injections, Layer, Process, ProcessId, SystemInfo};
use crate::world::{World, WorldId};
use assemble::node::SystemTree;
use assemble::program::Program;
use run::execute::ProcessStack;

/// Wraps each system's call in one process.
type Runner =
    Box<dyn FnMut(&SystemInfo, &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> + Send>;

/// Is shown the world when a call begins, and with the system's name after each turn of a system.
#[cfg(feature = "serde")]
pub(crate) type PipelineProbe = Box<dyn FnMut(Option<&std::sync::Arc<str>>, &mut World) + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    Built,
    Running,
    /// `destroy` failed, and may be called again.
    Destroying,
    Destroyed,
}

/// Systems in a fixed order, tied to one world.
///
/// A system sees all that earlier ones did. The world is flushed at the end of each process.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Age(u32);
/// fn grow_older(mut ages: Inc<&mut Age>) {
///     ages.for_each(|age| age.0 += 1);
/// }
///
/// let mut world = World::new();
/// let tree = world.spawn(Age(0));
/// let mut pipeline = Pipeline::builder().add_system(grow_older).build(&mut world)?;
/// pipeline.init(&mut world)?;
/// for _ in 0..60 {
///     pipeline.run(&mut world)?;
/// }
/// pipeline.destroy(&mut world)?;
/// assert_eq!(world.get::<Age>(tree).unwrap().0, 60);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Schedule")]
pub struct Pipeline {
    world: WorldId,
    phase: Phase,
    tree: SystemTree,
    layers: Vec<Layer>,
    /// One for each process that has a system.
    programs: Vec<Program>,
    states: states::States,
    injections: Injections,
    runners: Vec<(ProcessId, Runner)>,
    on_failure: OnFailure,
    is_parallel: bool,
    is_profiling: bool,
    /// While paused, the processes that have begun and not ended.
    paused: Option<ProcessStack>,
    /// Those frames are from a call of `run`.
    is_paused_in_run: bool,
    /// Keeps the buffer that nested processes needed.
    spare_frames: ProcessStack,
    /// Systems run one by one while this is set.
    #[cfg(feature = "serde")]
    pub(crate) probe: Option<PipelineProbe>,
    #[cfg(feature = "inspector")]
    pub(crate) remote: debug::remote::Remote,
}

impl Pipeline {
    /// Starts a pipeline with no systems.
    pub fn builder() -> PipelineBuilder {
        PipelineBuilder::default()
    }

    /// Runs the pre-init and init processes, once.
    ///
    /// If a system fails, `init` may be called again, and skips those that succeeded.
    ///
    /// # Errors
    /// If a system fails, `init` has succeeded before, or the world is not the one that the pipeline was
    /// built for.
    pub fn init(&mut self, world: &mut World) -> Result<(), Error> {
        Lending::new(self).init(world)
    }

    /// Runs one frame: any change of a [`State`](crate::State), and the run and post-run processes.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_system(reward)
    ///     .build_and_init(&mut world)?;
    /// for _ in 0..6 {
    ///     pipeline.run(&mut world)?;
    /// }
    /// assert_eq!(world.resource::<Score>().unwrap().0, 6);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Returns the error of the first system that fails, unless [`OnFailure::Log`] is set. It also fails
    /// before `init`, after `destroy`, and with a world other than the one that the pipeline was built for.
    ///
    /// # Panics
    /// If a system panics, unless [`OnFailure::Log`] is set. The world and the pipeline stay usable.
    #[doc(alias = "update")]
    pub fn run(&mut self, world: &mut World) -> Result<(), Error> {
        Lending::new(self).run(world)
    }

    /// Runs one process, such as a `Draw` of your own.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// #[derive(Process)]
    /// struct Bonus;
    ///
    /// fn reward(mut score: ResMut<Score>) {
    ///     score.0 += 1;
    /// }
    ///
    /// let mut pipeline = Pipeline::builder()
    ///     .init_resource(Score(0))
    ///     .add_system(reward.on::<Bonus>())
    ///     .build_and_init(&mut world)?;
    /// pipeline.run(&mut world)?;
    /// pipeline.process::<Bonus>(&mut world)?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run). The processes of `build`, `init` and `destroy` are refused.
    #[doc(alias = "run_schedule")]
    pub fn process<P: Process>(&mut self, world: &mut World) -> Result<(), Error> {
        Lending::new(self).process::<P>(world)
    }

    /// As [`run`](Self::run), for one group alone. It runs even while it is switched off, but its
    /// conditions still hold.
    ///
    /// # Errors
    /// As [`run`](Self::run), and if no group has this name.
    pub fn run_group(&mut self, name: &str, world: &mut World) -> Result<(), Error> {
        Lending::new(self).run_group(name, world)
    }

    /// Runs the destroy and post-destroy processes, in the usual order. Nothing runs afterwards.
    ///
    /// If a system fails, `destroy` may be called again, and skips those that succeeded. Dropping a
    /// pipeline does not call this.
    ///
    /// # Errors
    /// If a system fails, the pipeline has not been initialised or has been destroyed, or the world is not
    /// its own.
    pub fn destroy(&mut self, world: &mut World) -> Result<(), Error> {
        Lending::new(self).destroy(world)
    }
}
