//! Pausing a pipeline, and stepping through it.

use crate::error::Error;
use crate::pipeline::run::execution::{Execution, Until};
use crate::pipeline::run::lending::Lending;
use crate::pipeline::run::stack::ProcessStack;
use crate::pipeline::{Phase, Pipeline};
use crate::system::{ProcessId, SystemInfo};
use crate::world::World;

impl Pipeline {
    /// Pauses before the next frame, as [`Control::request_break`](crate::Control::request_break)
    /// does after a system.
    ///
    /// While paused, `run` does nothing, nor does a process that was interrupted. Other processes
    /// still run, so the game can go on drawing.
    pub fn pause(&mut self) {
        self.paused.get_or_insert_default();
    }

    /// Whether the pipeline is paused.
    pub fn is_paused(&self) -> bool {
        self.paused.is_some()
    }

    /// Runs the next system that isn't skipped, says which it was, and pauses. After a frame's last
    /// system comes the next frame's first. `None` means that a whole frame had none to run.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// fn watch(mut control: Control) {
    ///     control.request_break();
    /// }
    /// fn first() {}
    /// fn second() {}
    ///
    /// let mut world = World::new();
    /// let builder = Pipeline::builder().add_system(watch).add_system(first).add_system(second);
    /// let mut pipeline = builder.build_and_init(&mut world)?;
    /// pipeline.run(&mut world)?;
    /// assert!(pipeline.is_paused());
    /// assert_eq!(pipeline.step(&mut world)?.unwrap().name(), "first");
    /// pipeline.resume(&mut world)?; // Runs `second`.
    /// assert!(!pipeline.is_paused());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn step(&mut self, world: &mut World) -> Result<Option<SystemInfo>, Error> {
        Lending::new(self).step(world)
    }

    /// Ends the pause, and finishes whatever it interrupted.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn resume(&mut self, world: &mut World) -> Result<(), Error> {
        Lending::new(self).resume(world)
    }

    /// Whether a pause has interrupted a process.
    pub(crate) fn is_halfway(&self) -> bool {
        self.paused
            .as_ref()
            .is_some_and(|frames| !frames.is_empty())
    }

    /// Whether a pause keeps `process` from running.
    pub(crate) fn holds_back(&self, process: ProcessId) -> bool {
        let mut interrupted = self.paused.iter().flatten();
        ProcessId::run().contains(&process)
            || interrupted.any(|frame| self.programs[frame.program].process == process)
    }
}

impl Lending<'_, Pipeline> {
    /// See [`Pipeline::step`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn step(&mut self, world: &mut World) -> Result<Option<SystemInfo>, Error> {
        self.check_ready("step", world)?;
        self.target.pause();
        if self.target.is_halfway()
            && let Some(system) = self.step_interrupted(world)?
        {
            return Ok(Some(system));
        }
        let has_systems = !self.target.frames(&ProcessId::run(), None).is_empty();
        if !has_systems && self.target.states.len() == 0 {
            return Ok(None);
        }
        self.begin_frame(world);
        let frames = self.target.frames_of_run(world);
        self.run_one_system(frames, true, world)
    }

    /// Runs the next system of the processes that a pause has interrupted. If they have none left, it ends them and
    /// returns `None`. The pipeline stays paused either way.
    pub(super) fn step_interrupted(
        &mut self,
        world: &mut World,
    ) -> Result<Option<SystemInfo>, Error> {
        let frames = std::mem::take(self.target.paused.get_or_insert_default());
        self.run_one_system(frames, self.target.is_paused_in_run, world)
    }

    fn run_one_system(
        &mut self,
        frames: ProcessStack,
        may_move: bool,
        world: &mut World,
    ) -> Result<Option<SystemInfo>, Error> {
        let mut execution = Execution::new(frames, Until::OneSystemRan, may_move);
        self.execute(&mut execution, world)?;
        Ok(execution
            .stopped_after
            .map(|node| self.target.tree[node].info.clone()))
    }

    /// See [`Pipeline::resume`].
    ///
    /// # Errors
    /// As that, and if two values of one type are lent.
    pub fn resume(&mut self, world: &mut World) -> Result<(), Error> {
        self.check("resume", &[Phase::Running], world)?;
        let frames = self.target.paused.take().unwrap_or_default();
        if frames.is_empty() {
            return Ok(());
        }
        let may_move = self.target.is_paused_in_run;
        self.execute(&mut Execution::new(frames, Until::Break, may_move), world)
    }
}
