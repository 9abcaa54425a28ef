//! Pipelines: systems in order, and running them.

mod assemble;
mod callbacks;
mod debug;
mod keeper;
mod run;
mod set_up;
mod states;

pub use assemble::builder::{OnFailure, PipelineBuilder};
pub use assemble::module::{Module, ModuleConfig};
#[cfg(feature = "serde")]
pub(crate) use callbacks::ProbePoint;
pub use debug::profile::{Profile, SystemProfile};
#[cfg(feature = "inspector")]
pub(crate) use debug::remote::{Advance, FrameProgress, Stop};
#[cfg(feature = "inspector")]
pub(crate) use debug::{
    outline::{SystemOutline, reads_and_writes},
    status::HIDDEN_SYSTEM,
    tally::{Measured, Tallies, Tally},
};
pub use run::lending::Lending;

use crate::error::{Error, ErrorKind};
use crate::observer::PipelineTie;
use crate::progress::RosterHandle;
use crate::system::{Injections, Layer, ProcessId};
use crate::world::{World, WorldId};
use assemble::node::SystemTree;
use assemble::program::Program;
use callbacks::Runner;
use run::stack::ProcessStack;

/// Where a pipeline is in its life, which decides what may be called.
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
    /// A program for each process that has a system, and one for the changes of state.
    programs: Vec<Program>,
    states: states::States,
    roster: RosterHandle,
    /// Keeps the observers that the builder has added.
    observers: PipelineTie,
    injections: Injections,
    runners: Vec<(ProcessId, Runner)>,
    on_failure: OnFailure,
    is_parallel: bool,
    is_profiling: bool,
    /// It was built by `run_once`.
    is_for_once: bool,
    /// While paused, the processes that have begun and not ended.
    paused: Option<ProcessStack>,
    /// Whether the processes in `paused` were begun by `run`.
    is_paused_in_run: bool,
    /// An empty stack that keeps the buffer which nested processes needed, so that it is allocated only once.
    spare_frames: ProcessStack,
    /// Systems run one by one while this is set.
    #[cfg(feature = "serde")]
    pub(crate) probe: Option<callbacks::PipelineProbe>,
    #[cfg(feature = "inspector")]
    pub(crate) remote: debug::remote::Remote,
}

impl Pipeline {
    #[inline]
    pub(crate) fn check_world(&self, world: &World) -> Result<(), Error> {
        #[cold]
        fn refusal(pipeline: &Pipeline, world: &World) -> Error {
            let message = format!(
                "this pipeline was built on {}, but now has {}; build a pipeline for each world, \
                 or pass the other with `lend_world`",
                pipeline.world,
                world.id()
            );
            Error::new(ErrorKind::WrongWorld, message)
        }

        if world.id() != self.world {
            self.world.check_same_linkage(world.id())?;
            return Err(refusal(self, world));
        }
        world.check_linkage()
    }

    /// Refuses the method named `call` unless the pipeline is in one of the `allowed` phases.
    fn check_phase(&self, call: &str, allowed: &[Phase]) -> Result<(), Error> {
        if allowed.contains(&self.phase) {
            return Ok(());
        }
        let reason = match self.phase {
            Phase::Built => {
                "before `init` has succeeded; call `init` first, or use `build_and_init`"
            }
            Phase::Running => "again; call it once, and not after `build_and_init`",
            Phase::Destroying | Phase::Destroyed => "after `destroy`; build a new pipeline",
        };
        let message = format!("`{call}` was called {reason}");
        Err(Error::new(ErrorKind::WrongState, message))
    }
}
