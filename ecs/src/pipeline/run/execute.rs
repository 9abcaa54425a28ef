//! The interpreter of programs.

use std::ops::Range;
use std::panic::resume_unwind;

use smallvec::SmallVec;

use super::invoke::{SystemOutcome, run_sequential};
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::builder::OnFailure;
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::assemble::program::{Op, Step};
use crate::system::{ExternalBorrows, Failure, ProcessId, Request, RunContext, StateChanges};
use crate::util::panics::{self, DeferredPanic};
use crate::world::{World, WorldId};

/// How deep processes that systems ask for may nest, so that a cycle is an error and not a hang.
const DEEPEST_NESTING: u32 = 100;

/// A process that has begun, or waits to.
#[derive(Clone)]
pub(crate) struct ProcessFrame {
    pub program: usize,
    ops: Range<usize>,
    /// The runs left for each run rate that has begun, innermost last.
    runs_left: SmallVec<[u32; 4]>,
    depth: u32,
}

/// The last one runs first.
pub(crate) type ProcessStack = SmallVec<[ProcessFrame; 2]>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    /// Runs to the end. A break that is asked for pauses the pipeline only then.
    Done,
    Break,
    OneSystemRan,
}

/// One call's progress.
pub(crate) struct Execution {
    pub frames: ProcessStack,
    pub until: Until,
    /// Its flushes may move entities, as it is part of `init` or `run`.
    pub may_move: bool,
    /// The worlds in which they move none even so.
    pub unmoved_worlds: Vec<WorldId>,
    /// The system after which it stopped, if it did.
    pub stopped_after: Option<NodeId>,
    /// What systems have asked for, in that order.
    requested: SmallVec<[ProcessId; 4]>,
    wants_break: bool,
    /// The nodes whose conditions have seen events or changes and were true, while no system has run
    /// since. Each has the end of its operations. The innermost is last.
    undecided: SmallVec<[(NodeId, usize); 2]>,
}

impl Execution {
    pub fn new(frames: ProcessStack, until: Until, may_move: bool) -> Self {
        Self {
            may_move,
            unmoved_worlds: Vec::new(),
            frames,
            until,
            stopped_after: None,
            requested: SmallVec::new(),
            wants_break: false,
            undecided: SmallVec::new(),
        }
    }

    #[inline]
    fn flush(&self, world: &mut World) {
        world.flush_with(self.may_move && !self.unmoved_worlds.contains(&world.id()));
    }
}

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

    /// The frames of a whole `run`. Call it only when that is about to begin.
    #[inline]
    pub(crate) fn frames_of_run(&self, world: &mut World) -> ProcessStack {
        let mut frames = self.frames(&ProcessId::run(), None);
        if self.states.begin_run(world) {
            frames.append(&mut self.frames(&[ProcessId::of::<StateChanges>()], None));
        }
        frames
    }

    #[inline]
    fn frame(&self, process: ProcessId, node: Option<NodeId>, depth: u32) -> Option<ProcessFrame> {
        let program = self
            .programs
            .iter()
            .position(|program| program.process == process)?;
        Some(ProcessFrame {
            program,
            ops: self.programs[program].span(node)?,
            runs_left: SmallVec::new(),
            depth,
        })
    }

    #[inline]
    pub(crate) fn check_world(&self, world: &World) -> Result<(), Error> {
        #[cold]
        fn refusal(pipeline: &Pipeline, world: &World) -> Error {
            let message = format!(
                "this pipeline was built on {}, but now has {}; build a pipeline for each world, or \
                 pass the other with `lend_world`",
                pipeline.world,
                world.id()
            );
            Error::new(ErrorKind::WrongWorld, message)
        }
        match world.id() == self.world {
            true => Ok(()),
            false => Err(refusal(self, world)),
        }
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

        self.execute(
            &mut Execution::new(frames, Until::Done, false),
            &mut RunContext::new(world, borrows),
        )
    }

    pub(crate) fn execute(
        &mut self,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Error> {
        let result = self.run_frames(execution, run);
        if execution.stopped_after.is_some() {
            self.paused = Some(std::mem::take(&mut execution.frames));
            self.is_paused_in_run = execution.may_move;
            #[cfg(feature = "inspector")]
            {
                self.remote.stopped_after = execution.stopped_after;
                self.remote.stops += 1;
            }
        } else if execution.wants_break {
            self.pause();
        } else if execution.frames.spilled() {
            execution.frames.clear();
            std::mem::swap(&mut self.spare_frames, &mut execution.frames);
        }
        match result {
            Ok(()) => Ok(()),
            Err(Failure::Panic(payload)) => resume_unwind(*payload),
            Err(Failure::Error(error)) => {
                if self.check_world(run.world()).is_ok() {
                    run.each_world(|world| execution.flush(world));
                }
                Err(error)
            }
        }
    }

    fn run_frames(
        &mut self,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        // Waiting commands of hooks go first. Otherwise the moment at which they are applied would
        // depend on whether the first systems run in a batch.
        self.in_each_world(run, World::apply_deferred)?;
        #[cfg(feature = "serde")]
        if let Some(probe) = &mut self.probe {
            probe(None, run.world());
        }
        let mut is_flushed = false;
        while let Some(mut frame) = execution.frames.pop() {
            let result = self.run_frame(&mut frame, execution, run);
            result.and(self.undo_conditions(usize::MAX, execution, run))?;
            if execution.stopped_after.is_none() && execution.requested.is_empty() {
                self.end_process(execution, run)?;
                is_flushed = true;
                continue;
            }
            self.suspend(frame, execution);
            if execution.stopped_after.is_some() {
                return Ok(());
            }
        }
        if !is_flushed {
            self.end_process(execution, run)?;
        }
        Ok(())
    }

    #[inline]
    fn end_process(
        &mut self,
        execution: &Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        self.in_each_world(run, |world, panics| panics.catch(|| execution.flush(world)))?;
        if !self.tree.idle_readers.is_empty() {
            self.tend_idle_readers(run)?;
            run.each_world(World::forget_read_events);
        }
        Ok(())
    }

    /// Gives events and changes back to the true conditions of the nodes that have ended by `at`.
    #[inline]
    fn undo_conditions(
        &mut self,
        at: usize,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        while let Some(&(node, _)) = execution.undecided.last().filter(|(_, end)| *end <= at) {
            execution.undecided.pop();
            self.tree[node].undo_conditions(run)?;
        }
        Ok(())
    }

    /// Puts a frame back, under those of the processes that have been asked for.
    fn suspend(&mut self, frame: ProcessFrame, execution: &mut Execution) {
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

    /// Does something to each world that may run the user's hooks and commands.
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
        Ok(self.check_world(run.world())?)
    }

    /// Runs a frame to its end, or until a system asks for a process or a stop is due.
    fn run_frame(
        &mut self,
        frame: &mut ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let program = &self.programs[frame.program];
        let is_plain = !program.is_lifecycle
            && program.runner.is_none()
            && execution.until != Until::OneSystemRan;
        #[cfg(feature = "serde")]
        let is_plain = is_plain && self.probe.is_none();
        while !frame.ops.is_empty()
            && execution.stopped_after.is_none()
            && execution.requested.is_empty()
        {
            self.undo_conditions(frame.ops.start, execution, run)?;
            match self.programs[frame.program].ops[frame.ops.start] {
                Op::Call(step) if is_plain && step.batch > 1 => {
                    self.conclude_batch(step, frame, execution, run)?
                }
                Op::Call(_) if is_plain && !self.is_profiling && execution.undecided.is_empty() => {
                    let ops = &self.programs[frame.program].ops;
                    if let Some((step, outcome)) =
                        run_sequential(ops, &mut frame.ops, &mut self.tree, run)
                    {
                        self.conclude(step, outcome, frame, execution, run)?;
                    }
                }
                Op::Call(step) => {
                    frame.ops.start += 1;
                    if !step.is_gated || self.tree[step.node].is_active {
                        let outcome = self.run_special(step, frame.program, run);
                        self.conclude(step, outcome, frame, execution, run)?;
                    }
                }
                op => {
                    frame.ops.start = self
                        .steer(op, frame, execution, run)?
                        .unwrap_or(frame.ops.start + 1)
                }
            }
        }
        Ok(())
    }

    /// Of several failures in one batch, the first is returned and the others are logged.
    #[inline(never)]
    fn conclude_batch(
        &mut self,
        first: Step,
        frame: &mut ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let (len, mut result) = (frame.ops.len().min(first.batch as usize), Ok(()));
        for (step, outcome) in self.run_batch(frame.program, &mut frame.ops.start, len, run) {
            match self.conclude(step, outcome, frame, execution, run) {
                Err(failure) if result.is_err() => {
                    log_failure(&failure, self.tree[step.node].info.name())
                }
                concluded => result = result.and(concluded),
            }
        }
        result
    }

    /// Runs a system that is wrapped, profiled or stepped through, or is in a lifecycle process.
    #[inline(never)]
    fn run_special(
        &mut self,
        step: Step,
        program: usize,
        run: &mut RunContext<'_>,
    ) -> SystemOutcome {
        let (program, node) = (&self.programs[program], &mut self.tree[step.node]);
        let completion = (step.method as usize, program.process);
        if node.completed.contains(&completion) {
            return Ok(false);
        }
        let ran = match program.runner {
            Some(runner) => {
                node.run_wrapped(step, run, self.is_profiling, &mut self.runners[runner].1)
            }
            None => node.run(step, run, self.is_profiling),
        }?;
        if program.is_lifecycle {
            node.completed.push(completion);
        }
        Ok(ran)
    }

    /// Carries out an operation other than a call, and says where to jump to, if anywhere.
    #[inline(never)]
    fn steer(
        &mut self,
        op: Op,
        frame: &mut ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<Option<usize>, Failure> {
        Ok(match op {
            Op::Call(_) => None,
            Op::Jump { to } => Some(to),
            Op::ChangeState { state, moment } => {
                let mut panics = DeferredPanic::default();
                let due = self.states.advance(state, moment, run.world(), &mut panics);
                if let Some(payload) = panics.into_first() {
                    self.fail(Failure::panic(payload), "(change of state)")?;
                }
                self.check_world(run.world())?;
                execution.requested.extend(due);
                None
            }
            Op::Switch { node, end } => (!self.tree[node].is_active).then_some(end),
            Op::Conditions { node, end } => {
                let hold = self.tree[node].conditions_hold(run);
                let hold = self.or_fail(hold, node)?;
                let mut conditions = self.tree[node].conditions.iter();
                if hold && conditions.any(|condition| condition.access.has_param_hooks) {
                    execution.undecided.push((node, end));
                }
                (!hold).then_some(end)
            }
            Op::Begin {
                node,
                rate,
                counter,
            } => {
                let runs = self.tree[node].begin_rate(rate, counter, run);
                frame.runs_left.push(self.or_fail(runs, node)?);
                None
            }
            Op::Repeat { node, rate, end } => {
                let runs_left = frame.runs_left.pop().unwrap_or(0);
                let goes_on = self.tree[node].continue_rate(rate, runs_left, run);
                let goes_on = self.or_fail(goes_on, node)?;
                if goes_on {
                    frame.runs_left.push(runs_left - 1);
                }
                (!goes_on).then_some(end)
            }
        })
    }

    /// Deals with the failure or the requests of a system that has run.
    #[inline(never)]
    fn conclude(
        &mut self,
        step: Step,
        outcome: SystemOutcome,
        frame: &ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let ran = !matches!(outcome, Ok(false));
        if ran {
            execution.undecided.clear();
        }
        let mut requests = std::mem::take(self.tree[step.node].call(step).requests());
        let granted = outcome.and_then(|_| {
            // A reader that is switched on now must not get what came before.
            if requests
                .iter()
                .any(|request| matches!(request, Request::Switch(_, true)))
            {
                self.tend_idle_readers(run)?;
            }
            let grant = |request| self.grant(request, frame.depth, execution);
            Ok(requests.drain(..).try_for_each(grant)?)
        });
        requests.clear();
        *self.tree[step.node].call(step).requests() = requests;
        self.or_fail(granted, step.node)?;
        let in_system = |error: Error| error.in_system(self.tree[step.node].info.name());
        self.check_world(run.world()).map_err(in_system)?;
        #[cfg(feature = "serde")]
        if let Some(probe) = &mut self.probe {
            probe(Some(&self.tree[step.node].info.name), run.world());
        }
        let stops = match execution.until {
            Until::Done => false,
            Until::Break => execution.wants_break,
            Until::OneSystemRan => ran,
        };
        if stops {
            execution.stopped_after = Some(step.node);
        }
        Ok(())
    }

    fn grant(
        &mut self,
        request: Request,
        depth: u32,
        execution: &mut Execution,
    ) -> Result<(), Error> {
        match request {
            Request::Switch(selector, enabled) => self.set_enabled(selector, enabled)?,
            Request::Break => execution.wants_break = true,
            Request::Process(process) if depth >= DEEPEST_NESTING => {
                let message = format!(
                    "process `{process}` was asked for {DEEPEST_NESTING} processes deep; make sure \
                     that systems which ask for each other's process come to an end"
                );
                return Err(Error::new(ErrorKind::Limit, message));
            }
            Request::Process(process) => {
                process.check_recurring()?;
                execution.requested.push(process);
            }
        }
        Ok(())
    }

    /// The value, or its default if there is a failure that the policy lets pass.
    pub(super) fn or_fail<T: Default>(
        &self,
        result: Result<T, Failure>,
        node: NodeId,
    ) -> Result<T, Failure> {
        result.or_else(|failure| {
            self.fail(failure, self.tree[node].info.name())
                .map(|()| T::default())
        })
    }

    #[cold]
    fn fail(&self, failure: Failure, system: &str) -> Result<(), Failure> {
        match (self.on_failure, failure) {
            (OnFailure::Log, failure) => {
                log_failure(&failure, system);
                Ok(())
            }
            (OnFailure::Stop, Failure::Error(error)) => Err(error.in_system(system).into()),
            (OnFailure::Stop, panic) => Err(panic),
        }
    }
}

fn log_failure(failure: &Failure, system: &str) {
    match failure {
        Failure::Error(error) => {
            log::error!(target: "ecs::pipeline", "{}", error.clone().in_system(system))
        }
        Failure::Panic(payload) => {
            log::error!(target: "ecs::pipeline", "system `{system}` panicked: {}", panics::message(payload));
        }
    }
}
