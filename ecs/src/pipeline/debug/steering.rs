//! Stepping, rewinding and switching a pipeline for the inspector.
//!
//! Only the game loop has the values that it lends to systems, so a step waits for the loop's next `run`.

use super::remote::{Advance, FrameProgress, Stop};
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::NodeId;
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
        match stop {
            Some(stop) if stop.build == self.remote.builds => {
                self.paused = Some(stop.frames);
                self.is_paused_in_run = stop.is_in_run;
                self.remote.stopped_after = stop.after;
            }
            _ => self.paused = Some(ProcessStack::new()),
        }
    }

    /// Switches one node on or off, and returns whether it was on. Unlike a `SystemSelector`, an id tells two systems
    /// of one type and name apart.
    pub(crate) fn switch(&mut self, id: NodeId, enabled: bool) -> bool {
        let switch = &mut self.tree[id].switch;
        let was_enabled = switch.is_on();
        switch.set(enabled, Switcher::Program);
        self.tree.refresh_switches();
        was_enabled
    }
}
