//! The calls that a game loop makes to a pipeline, from `init` to `destroy`.
//!
//! The work is done by the methods of [`Lending`]. Those of [`Pipeline`] call them with nothing lent.

use super::execution::{Execution, Until};
use super::lending::Lending;
use super::stack::ProcessStack;
use crate::error::Error;
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::{Phase, Pipeline};
use crate::system::FrameNews;
use crate::system::{Process, ProcessId, RunContext};
use crate::world::World;

impl Pipeline {
    /// Runs the pre-init and init processes, once.
    ///
    /// If a system fails, `init` may be called again, and skips those that succeeded. If the world has been loaded from
    /// a game that had this pipeline, what the systems do to the saved state is undone, as it is by a later load.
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
    /// before `init`, after `destroy`, and with a world other than the one that the pipeline was built for. After a
    /// load, it fails if a system [may have been renamed](crate::PipelineBuilder::retired_system).
    ///
    /// # Panics
    /// If a system panics, unless [`OnFailure::Log`] is set. The world and the pipeline stay usable.
    ///
    /// [`OnFailure::Log`]: crate::OnFailure::Log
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

impl Lending<'_, Pipeline> {
    /// See [`Pipeline::init`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn init(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("init", &[Phase::Built], world)?;
        let frames = self.target.frames(&ProcessId::init(), None);
        // A game that is under way must go on as it would have, so it gets no flush that no system calls for.
        if !frames.is_empty() || !world.store.is_started {
            let step = self.target.begin_set_up(world)?;
            step.run(world, |world| self.run_init(frames, world))?;
        }
        if !self.target.tree.views.are_all {
            self.each_world(world, |world| world.store.is_started = true);
        }
        world
            .store
            .progress
            .rosters
            .set_initialised(&self.target.roster);
        self.target.phase = Phase::Running;
        Ok(())
    }

    fn run_init(&mut self, frames: ProcessStack, world: &mut World) -> Result<(), Error> {
        let may_move = !world.store.is_started || frames.iter().any(|frame| !frame.has_only_views);
        let mut execution = Execution::new(frames, Until::Done, may_move);
        // Entities that were spawned between frames don't move until the next frame, whatever is initialised meanwhile.
        self.each_world(world, |world| {
            if world.store.has_spawns_between_frames() {
                execution.unmoved_worlds.push(world.id());
            }
        });
        self.execute(&mut execution, world)
    }

    /// See [`Pipeline::run`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run(&mut self, world: &mut World) -> Result<(), Error> {
        self.check_ready("run", world)?;
        #[cfg(feature = "inspector")]
        if let Some(advance) = self.target.remote.advance.take()
            && self.target.is_paused()
        {
            return self.advance(advance, world);
        }
        if !self.target.is_paused() {
            self.begin_frame(world);
        }
        self.run_recurring(&ProcessId::run(), None, world)
    }

    /// See [`Pipeline::process`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn process<P: Process>(&mut self, world: &mut World) -> Result<(), Error> {
        self.check_ready("process", world)?;
        ProcessId::of::<P>().check_recurring()?;
        self.run_recurring(&[ProcessId::of::<P>()], None, world)
    }

    /// See [`Pipeline::run_group`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn run_group(&mut self, name: &str, world: &mut World) -> Result<(), Error> {
        self.check_ready("run_group", world)?;
        let Some(group) = self.target.tree.group(name) else {
            return Err(self.target.unknown_group(name));
        };
        self.run_recurring(&ProcessId::run(), Some(group), world)
    }

    /// See [`Pipeline::destroy`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn destroy(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("destroy", &[Phase::Running, Phase::Destroying], world)?;
        self.target.phase = Phase::Destroying;
        let frames = self.target.frames(&ProcessId::destroy(), None);
        self.execute(&mut Execution::new(frames, Until::Done, false), world)?;
        self.target.phase = Phase::Destroyed;
        self.target.paused = None;
        Ok(())
    }

    /// Checks the world, the pipeline's phase and the lent values, before the method named `call` does anything.
    #[inline]
    pub(crate) fn check(&self, call: &str, allowed: &[Phase], world: &World) -> Result<(), Error> {
        self.target.check_world(world)?;
        self.target.check_phase(call, allowed)?;
        self.borrows.check_unique()
    }

    /// As [`check`](Self::check), for a call that runs the game. The systems then have all that was loaded for them.
    #[inline]
    pub(crate) fn check_ready(&self, call: &str, world: &mut World) -> Result<(), Error> {
        self.check(call, &[Phase::Running], world)?;
        if world.store.progress.is_unsettled() {
            world.store.rematch_progress();
            if !self.target.tree.views.are_all {
                world.store.progress.settle()?;
            }
        }
        Ok(())
    }

    /// Call this before [`Pipeline::frames_of_run`].
    #[inline]
    pub(crate) fn begin_frame(&mut self, world: &mut World) {
        self.begin_frame_of(None, world);
    }

    /// As [`begin_frame`](Self::begin_frame), for a frame in which all systems run, or only those in and below `top`.
    #[inline]
    pub(super) fn begin_frame_of(&mut self, top: Option<NodeId>, world: &mut World) {
        #[cfg(feature = "inspector")]
        {
            self.target.remote.frames += 1;
        }
        // A change of state that has to be finished belongs to a frame that had begun when the game was saved.
        if self.target.states.is_resuming() {
            return;
        }
        let mut run = RunContext::new(world, &mut self.borrows);
        run.each_world(|world| {
            if !self.target.tree.views.are_all || self.target.is_changed_by_views(world) {
                world.begin_frame();
            }
        });
        if !self.target.tree.frame_counters.is_empty() {
            self.target.tell_of_frame(top, FrameNews::Begins, &mut run);
        }
    }

    /// Visits the pipeline's own world, and then the lent ones.
    #[inline]
    fn each_world(&mut self, world: &mut World, visit: impl FnMut(&mut World)) {
        RunContext::new(world, &mut self.borrows).each_world(visit);
    }

    /// Runs processes that are not part of the lifecycle, for one node or for all, unless a pause holds them back.
    fn run_recurring(
        &mut self,
        processes: &[ProcessId],
        node: Option<NodeId>,
        world: &mut World,
    ) -> Result<(), Error> {
        let is_paused = self.target.is_paused();
        if is_paused
            && processes
                .iter()
                .any(|&process| self.target.holds_back(process))
        {
            return Ok(());
        }
        // The pipeline keeps only one stack of paused processes, so what runs during a pause cannot stop halfway.
        let until = if is_paused { Until::Done } else { Until::Break };
        let is_run = node.is_none() && processes == ProcessId::run();
        let frames = if is_run {
            self.target.frames_of_run(world)
        } else {
            self.target.frames(processes, node)
        };
        self.execute(&mut Execution::new(frames, until, is_run), world)
    }

    pub(crate) fn execute(
        &mut self,
        execution: &mut Execution,
        world: &mut World,
    ) -> Result<(), Error> {
        let mut run = RunContext::new(world, &mut self.borrows);
        self.target.execute(execution, &mut run)
    }
}
