//! Running the processes of one call to a pipeline, and flushing the world after each.

use std::panic::resume_unwind;

use smallvec::SmallVec;

use super::execution::{Execution, Until};
use super::stack::{ProcessFrame, ProcessStack};
use crate::error::Error;
use crate::pipeline::Pipeline;
#[cfg(feature = "serde")]
use crate::pipeline::ProbePoint;
use crate::pipeline::assemble::node::NodeId;
use crate::system::{ExternalBorrows, Failure, ProcessId, RunContext, StateChanges};
use crate::util::panics::DeferredPanic;
use crate::world::World;

impl Pipeline {
    /// The frames that run `processes` in turn, for one node or for all.
    #[inline]
    pub(crate) fn frames(&self, processes: &[ProcessId], node: Option<NodeId>) -> ProcessStack {
        let mut frames = ProcessStack::new();
        for &process in processes.iter().rev() {
            if let Some(frame) = self.frame(process, node, 0) {
                frames.push(frame);
            }
        }
        frames
    }

    /// The frames of a whole `run`. Call it only when the run is about to begin, as it tells the states so.
    #[inline]
    pub(crate) fn frames_of_run(&mut self, world: &mut World) -> ProcessStack {
        let mut frames = self.frames(&ProcessId::run(), None);
        self.push_state_changes(&mut frames, world);
        frames
    }

    /// Has any change of state that is due come before `frames`, which must be about to run.
    #[inline]
    pub(super) fn push_state_changes(&mut self, frames: &mut ProcessStack, world: &mut World) {
        if self.states.begin_run(&self.tree, world) {
            frames.append(&mut self.frames(&[ProcessId::of::<StateChanges>()], None));
        }
    }

    /// The frame at the start of a process, or `None` if the pipeline or the node has no system in it.
    #[inline]
    fn frame(&self, process: ProcessId, node: Option<NodeId>, depth: u32) -> Option<ProcessFrame> {
        let program = self
            .programs
            .iter()
            .position(|program| program.process == process)?;
        Some(ProcessFrame {
            has_only_views: self.programs[program].has_only_views
                || node.is_some_and(|node| self.tree[node].is_view),
            program,
            ops: self.programs[program].span(node)?,
            runs_left: SmallVec::new(),
            depth,
        })
    }

    /// Runs lifecycle processes, with nothing lent, for one node or for all. It moves no entity.
    pub(crate) fn run_lifecycle(
        &mut self,
        processes: &[ProcessId],
        node: Option<NodeId>,
        world: &mut World,
    ) -> Result<(), Error> {
        self.run_lifecycle_with(processes, node, world, &mut ExternalBorrows::default())
    }

    pub(super) fn run_lifecycle_with(
        &mut self,
        processes: &[ProcessId],
        node: Option<NodeId>,
        world: &mut World,
        borrows: &mut ExternalBorrows<'_>,
    ) -> Result<(), Error> {
        let frames = self.frames(processes, node);
        // Executing would flush the world, which must not happen if no system is in these processes.
        if frames.is_empty() {
            return Ok(());
        }

        let mut execution = Execution::new(frames, Until::Done, false);
        self.execute(&mut execution, &mut RunContext::new(world, borrows))
    }

    /// Runs the processes of `execution`, and pauses the pipeline if it stops or a system has asked for a break.
    pub(crate) fn execute(
        &mut self,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Error> {
        let has_only_views = self.tree.views.exist && self.has_only_views(execution);
        let result = self.run_frames(execution, has_only_views, run);
        if result.is_err() && execution.may_move {
            self.states.interrupt();
        }
        if execution.stopped_after.is_some() {
            self.paused = Some(std::mem::take(&mut execution.frames));
            self.is_paused_in_run = execution.may_move;
            #[cfg(feature = "inspector")]
            {
                self.remote.stopped_after = execution.stopped_after.map(|id| self.tree[id].serial);
                self.remote.stops += 1;
            }
        } else if execution.wants_break {
            self.pause();
        } else if execution.frames.spilled() {
            // Keep the stack's buffer for the next call that needs one.
            execution.frames.clear();
            std::mem::swap(&mut self.spare_frames, &mut execution.frames);
        }
        match result {
            Ok(()) => Ok(()),
            Err(Failure::Panic(payload)) => resume_unwind(*payload),
            Err(Failure::Error(error)) => {
                // The process was cut short, so its flush is still to be done.
                if !has_only_views && self.check_world(run.world()).is_ok() {
                    run.each_world(|world| execution.flush(world));
                    #[cfg(feature = "serde")]
                    self.tell_probe(ProbePoint::AfterFlush, run);
                }
                Err(error)
            }
        }
    }

    /// Whether a call is made only for the sake of views, so that a peer may never make it.
    fn has_only_views(&self, execution: &Execution) -> bool {
        let frames = &execution.frames;
        let is_part_of_game = execution.may_move
            || frames.is_empty()
            || frames.iter().any(|frame| !frame.has_only_views);
        self.tree.views.are_all || !is_part_of_game
    }

    fn run_frames(
        &mut self,
        execution: &mut Execution,
        has_only_views: bool,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        // Commands that hooks have left waiting go first. Otherwise the moment at which they are applied would
        // depend on whether the first systems run in a batch.
        self.in_each_world(run, World::apply_deferred)?;
        self.tree.follow_restores(run.world());
        #[cfg(feature = "serde")]
        self.tell_probe(ProbePoint::CallBegins, run);
        let mut is_flushed = false;
        while let Some(mut frame) = execution.frames.pop() {
            let result = self.run_frame(&mut frame, execution, run);
            let undone = self.undo_conditions(usize::MAX, execution, run);
            result.and(undone)?;
            if !execution.is_interrupted() {
                if self.states.has_run_locally(&self.programs[frame.program]) {
                    // A peer has no flush here, so none may despawn or move the entities of the simulation.
                    self.in_each_world(run, World::apply_deferred)?;
                } else if frame.has_only_views {
                    self.end_views(execution, run)?;
                } else {
                    self.end_process(execution, run)?;
                    is_flushed = true;
                }
                #[cfg(feature = "serde")]
                self.tell_probe(ProbePoint::AfterFlush, run);
                continue;
            }
            self.suspend(frame, execution);
            if execution.stopped_after.is_some() {
                return Ok(());
            }
        }
        // A call ends with a flush even if it had no process to run.
        if !is_flushed && !has_only_views {
            self.end_process(execution, run)?;
            #[cfg(feature = "serde")]
            self.tell_probe(ProbePoint::AfterFlush, run);
        }
        Ok(())
    }

    #[cfg(feature = "serde")]
    #[inline]
    pub(super) fn tell_probe(&mut self, point: ProbePoint<'_>, run: &mut RunContext<'_>) {
        if let Some(probe) = &mut self.probe {
            probe(point, run.world());
        }
    }

    /// Flushes each world, and sees to what has built up for the systems that are off.
    #[inline]
    fn end_process(
        &mut self,
        execution: &Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        self.in_each_world(run, |world, panics| panics.catch(|| execution.flush(world)))?;
        if !self.tree.idle_readers.is_empty() || !self.tree.state_bound.is_empty() {
            self.tend_idle_readers(run)?;
            run.each_world(World::forget_read_events);
        }
        Ok(())
    }

    /// As [`end_process`](Self::end_process), for a process that has only views. A peer may have no flush here.
    fn end_views(
        &mut self,
        execution: &Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        self.in_each_world(run, |world, panics| {
            world.apply_deferred(panics);
            if self.is_changed_by_views(world) {
                panics.catch(|| execution.flush(world));
            }
        })?;
        self.tend_some_idle_readers(run, |node| node.is_view)
    }

    /// Puts a frame back, under those of the processes that have been asked for.
    fn suspend(&mut self, frame: ProcessFrame, execution: &mut Execution) {
        // Move to the spare buffer if it is larger, so that the pushes below need not allocate.
        if self.spare_frames.capacity() > execution.frames.capacity() {
            self.spare_frames.append(&mut execution.frames);
            std::mem::swap(&mut self.spare_frames, &mut execution.frames);
        }
        let depth = frame.depth + 1;
        execution.frames.push(frame);
        while let Some(process) = execution.requested.pop() {
            if let Some(frame) = self.frame(process, None, depth) {
                execution.frames.push(frame);
            }
        }
    }

    /// Applies an action to each world. It may run the user's hooks and commands, so it may panic or replace the world.
    #[inline]
    fn in_each_world(
        &self,
        run: &mut RunContext<'_>,
        action: impl Fn(&mut World, &mut DeferredPanic),
    ) -> Result<(), Failure> {
        let mut panics = DeferredPanic::default();
        run.each_world(|world| action(world, &mut panics));
        if let Some(payload) = panics.into_first() {
            self.fail(Failure::panic(payload), "(flush)")?;
        }
        self.check_world(run.world())?;
        self.report_failures(run, "(between systems)")
    }

    /// Reports the failures that have had no system to fail, such as that of a hook's command between frames.
    #[inline]
    pub(super) fn report_failures(
        &self,
        run: &mut RunContext<'_>,
        name: &str,
    ) -> Result<(), Failure> {
        let mut failures = Vec::new();
        run.each_world(|world| world.take_failures(&mut failures));
        if failures.is_empty() {
            return Ok(());
        }
        Error::check_all(failures).or_else(|error| self.fail(error.into(), name))
    }
}
