//! Stepping, rewinding and switching a pipeline for the inspector.
//!
//! Only the game loop has the values that it lends to systems, so a step waits for the loop's next `run`.

use super::remote::{Advance, FrameProgress, Stop};
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::program::Step;
use crate::pipeline::assemble::switch::Switcher;
use crate::pipeline::run::execution::{Execution, Until};
use crate::pipeline::run::lending::Lending;
use crate::pipeline::run::stack::ProcessStack;
use crate::world::World;

impl Lending<'_, Pipeline> {
    /// Lets a paused pipeline go on as far as the inspector has asked.
    pub(crate) fn advance(&mut self, advance: Advance, world: &mut World) -> Result<(), Error> {
        let is_halfway = self.target.is_halfway();
        match advance {
            // Unlike `step`, this stops at the end of a frame, so that the whole frame can be seen and kept.
            Advance::System if is_halfway => self.step_interrupted(world).map(drop),
            Advance::System => self.step(world).map(drop),
            Advance::Resume => self.resume(world),
            Advance::Frame if is_halfway => {
                let result = self.resume(world);
                self.target.pause();
                result
            }
            Advance::Frame => {
                self.begin_frame(world);
                let frames = self.target.frames_of_run(world);
                self.execute(&mut Execution::new(frames, Until::Break, true), world)
            }
        }
    }
}

impl Pipeline {
    pub(crate) fn progress(&self) -> FrameProgress {
        FrameProgress {
            frames: self.remote.frames,
            stops: self.remote.stops,
            is_halfway: self.is_halfway(),
        }
    }

    /// Whether the world shows a moment that the inspector has gone back to.
    #[inline]
    pub(crate) fn is_in_past(&self) -> bool {
        self.is_paused() && self.remote.past == Some(self.progress())
    }

    /// Whether a call has to be skipped, as it could write to the earlier moment that the world shows. Systems that
    /// only look at the game still run, so that moment is drawn.
    pub(crate) fn must_spare_past(&self, step: Step, program: usize) -> bool {
        let method = &self.tree[step.node].body.methods[step.method as usize];
        self.is_in_past() && !self.programs[program].is_lifecycle && method.call.access.can_steer()
    }

    /// Takes the inspector's wish for a game that goes on by `run_steps`, and returns whether one step is to be taken
    /// in spite of the pause. Such a step cannot stop halfway.
    pub(crate) fn lets_step_through(&mut self) -> bool {
        // Only `run` can finish the frame that it has begun.
        if !self.is_paused() || self.is_halfway() {
            return false;
        }
        let advance = self.remote.advance.take();
        if matches!(advance, Some(Advance::Resume)) {
            self.paused = None;
        }
        advance.is_some()
    }

    /// Where the pipeline stands, if a pause has interrupted a process.
    pub(crate) fn stop(&self) -> Option<Stop> {
        let frames = self.paused.clone().filter(|frames| !frames.is_empty())?;
        Some(Stop {
            after: self.remote.stopped_after,
            frames,
            is_in_run: self.is_paused_in_run,
            build: self.remote.builds,
        })
    }

    /// Pauses at an earlier stop. Without one, or if systems have come or gone since, it pauses between frames.
    pub(crate) fn pause_at(&mut self, stop: Option<Stop>) {
        self.remote.advance = None;
        // The restored world says how far a change of state has come.
        self.states.interrupt();
        match stop {
            Some(stop) if stop.build == self.remote.builds => {
                self.paused = Some(stop.frames);
                self.is_paused_in_run = stop.is_in_run;
                self.remote.stopped_after = stop.after;
            }
            _ => self.paused = Some(ProcessStack::new()),
        }
    }

    /// Switches one node on or off, and returns whether it was on. Unlike a `SystemSelector`, a serial number tells two
    /// systems of one type and name apart.
    pub(crate) fn switch(&mut self, serial: u64, enabled: bool) -> Result<bool, Error> {
        let node = self.tree.unordered_mut().find(|node| node.serial == serial);
        let gone = || {
            Error::new(
                ErrorKind::Missing,
                "the pipeline has no such system any more",
            )
        };
        let switch = &mut node.ok_or_else(gone)?.switch;
        let was_enabled = switch.is_on();
        switch.set(enabled, Switcher::Program);
        self.tree.refresh_switches();
        Ok(was_enabled)
    }
}
