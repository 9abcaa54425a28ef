//! Calls to a pipeline, with what the game loop lends for them.

use std::fmt;

use super::execute::{Execution, Until};
use crate::error::{Error, ErrorKind};
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::{Phase, Pipeline};
use crate::system::{ExternalBorrows, Process, ProcessId, RunContext};
use crate::world::World;

/// A pipeline together with lent values. Its methods are those of [`Pipeline`].
///
/// ```
/// # use ecs::prelude::*;
/// struct Input {
///     jump: bool,
/// }
///
/// fn control(input: LentRef<Input>, mut sounds: Lent<Vec<&'static str>>) {
///     if input.jump {
///         sounds.push("boing");
///     }
/// }
///
/// let (mut world, mut sounds) = (World::new(), Vec::<&str>::new());
/// let mut pipeline = Pipeline::builder().add_system(control).build_and_init(&mut world)?;
/// pipeline.lend_ref(&Input { jump: true }).lend(&mut sounds).run(&mut world)?;
/// assert_eq!(sounds, ["boing"]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[must_use = "nothing runs until `run` or a like method is called"]
pub struct Lending<'l> {
    pub(crate) pipeline: &'l mut Pipeline,
    borrows: ExternalBorrows<'l>,
}

impl Pipeline {
    /// Lends a value to [`Lent<T>`](crate::Lent) and [`LentRef<T>`](crate::LentRef) parameters.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # let mut world = World::new();
    /// fn draw(mut screen: Lent<String>, zoom: LentRef<usize>) {
    ///     *screen = "o".repeat(*zoom);
    /// }
    ///
    /// let mut pipeline = Pipeline::builder().add_system(draw).build_and_init(&mut world)?;
    /// let mut screen = String::new();
    /// pipeline.lend(&mut screen).lend_ref(&2_usize).run(&mut world)?;
    /// assert_eq!(screen, "oo");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn lend<'l, T: 'static>(&'l mut self, value: &'l mut T) -> Lending<'l> {
        Lending::new(self).lend(value)
    }

    /// Lends a value to [`LentRef<T>`](crate::LentRef) parameters.
    pub fn lend_ref<'l, T: 'static>(&'l mut self, value: &'l T) -> Lending<'l> {
        Lending::new(self).lend_ref(value)
    }

    /// Lends a further world to [`In<L, _>`](crate::In) parameters. It is flushed with the first.
    pub fn lend_world<'l, L: 'static>(&'l mut self, world: &'l mut World) -> Lending<'l> {
        Lending::new(self).lend_world::<L>(world)
    }

    pub(crate) fn check_phase(&self, call: &str, allowed: &[Phase]) -> Result<(), Error> {
        let reason = match self.phase {
            phase if allowed.contains(&phase) => return Ok(()),
            Phase::Built => {
                "before `init` has succeeded; call `init` first, or use `build_and_init`"
            }
            Phase::Running => "again; call it once, and not after `build_and_init`",
            Phase::Destroying | Phase::Destroyed => "after `destroy`; build a new pipeline",
        };
        Err(Error::new(
            ErrorKind::WrongState,
            format!("`{call}` was called {reason}"),
        ))
    }

    fn group(&self, name: &str) -> Result<NodeId, Error> {
        self.tree
            .group(name)
            .ok_or_else(|| self.unknown("group", &name, |node| node.is_group()))
    }
}

impl<'l> Lending<'l> {
    #[inline]
    pub(crate) fn new(pipeline: &'l mut Pipeline) -> Self {
        Self {
            pipeline,
            borrows: ExternalBorrows::default(),
        }
    }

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

    /// See [`Pipeline::init`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn init(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("init", &[Phase::Built], world)?;
        let frames = self.pipeline.frames(&ProcessId::init(), None);
        let mut execution = Execution::new(frames, Until::Done, true);
        // A game that is loaded and then initialised must go on as the one that was saved, in which
        // such entities wait for the next frame.
        RunContext::new(world, &mut self.borrows).each_world(|world| {
            if world.store.has_spawns_between_frames() {
                execution.unmoved_worlds.push(world.id());
            }
        });
        self.execute(&mut execution, world)?;
        RunContext::new(world, &mut self.borrows).each_world(|world| world.store.is_started = true);
        self.pipeline.phase = Phase::Running;
        Ok(())
    }

    /// See [`Pipeline::run`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("run", &[Phase::Running], world)?;
        #[cfg(feature = "inspector")]
        if let Some(advance) = self.pipeline.remote.advance.take()
            && self.pipeline.is_paused()
        {
            return self.advance(advance, world);
        }
        if !self.pipeline.is_paused() {
            self.begin_frame(world);
        }
        self.run_recurring(&ProcessId::run(), None, world)
    }

    /// See [`Pipeline::process`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn process<P: Process>(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("process", &[Phase::Running], world)?;
        ProcessId::of::<P>().check_recurring()?;
        self.run_recurring(&[ProcessId::of::<P>()], None, world)
    }

    /// See [`Pipeline::run_group`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run_group(&mut self, name: &str, world: &mut World) -> Result<(), Error> {
        self.check("run_group", &[Phase::Running], world)?;
        self.run_recurring(&ProcessId::run(), Some(self.pipeline.group(name)?), world)
    }

    /// See [`Pipeline::destroy`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn destroy(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("destroy", &[Phase::Running, Phase::Destroying], world)?;
        self.pipeline.phase = Phase::Destroying;
        let frames = self.pipeline.frames(&ProcessId::destroy(), None);
        self.execute(&mut Execution::new(frames, Until::Done, false), world)?;
        (self.pipeline.phase, self.pipeline.paused) = (Phase::Destroyed, None);
        Ok(())
    }

    #[inline]
    pub(crate) fn check(&self, call: &str, allowed: &[Phase], world: &World) -> Result<(), Error> {
        self.pipeline.check_world(world)?;
        self.pipeline.check_phase(call, allowed)?;
        self.borrows.check_unique()
    }

    #[inline]
    pub(crate) fn begin_frame(&mut self, world: &mut World) {
        #[cfg(feature = "inspector")]
        {
            self.pipeline.remote.frames += 1;
        }
        RunContext::new(world, &mut self.borrows).each_world(World::begin_frame);
    }

    fn run_recurring(
        &mut self,
        processes: &[ProcessId],
        node: Option<NodeId>,
        world: &mut World,
    ) -> Result<(), Error> {
        if world.store.progress.is_waiting() {
            world.store.rematch_progress();
            world.store.progress.stop_waiting();
        }
        let until = match self.pipeline.is_paused() {
            false => Until::Break,
            true if processes
                .iter()
                .any(|&process| self.pipeline.holds_back(process)) =>
            {
                return Ok(());
            }
            true => Until::Done,
        };
        let is_run = node.is_none() && processes == ProcessId::run();
        let frames = match is_run {
            true => self.pipeline.frames_of_run(world),
            false => self.pipeline.frames(processes, node),
        };
        self.execute(&mut Execution::new(frames, until, is_run), world)
    }

    pub(crate) fn execute(
        &mut self,
        execution: &mut Execution,
        world: &mut World,
    ) -> Result<(), Error> {
        self.pipeline
            .execute(execution, &mut RunContext::new(world, &mut self.borrows))
    }
}

impl fmt::Debug for Lending<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lending")
            .field("pipeline", self.pipeline)
            .finish_non_exhaustive()
    }
}
