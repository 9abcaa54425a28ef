//! Carrying out the operations of one process.

use super::conclude::log_failure;
use super::execution::{CountedStep, Execution, Until};
use super::invoke::{SystemOutcome, run_sequential};
use super::stack::ProcessFrame;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::assemble::program::{Op, Step};
use crate::pipeline::states::Transition;
use crate::system::{Failure, FrameNews, RunContext};
use crate::util::threads::TimedCall;

impl Pipeline {
    /// Runs a frame to its end, or until a system asks for a process or a stop is due.
    pub(super) fn run_frame(
        &mut self,
        frame: &mut ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let is_plain =
            self.programs[frame.program].is_plain() && execution.until != Until::OneSystemRan;
        #[cfg(feature = "serde")]
        let is_plain = is_plain && self.probe.is_none();
        #[cfg(feature = "inspector")]
        let is_plain = is_plain && !self.is_in_past();

        while !frame.ops.is_empty() && !execution.is_interrupted() {
            self.undo_conditions(frame.ops.start, execution, run)?;
            let is_quick = is_plain && !self.is_profiling && execution.undecided.is_empty();
            let program = &mut self.programs[frame.program];
            let at = frame.ops.start;
            match program.ops[at] {
                Op::Call(step)
                    if is_plain
                        && step.batch > 1
                        && !(is_quick && program.paces[at].may_skip()) =>
                {
                    self.run_timed_batch(step, is_quick, frame, execution, run)?;
                }
                Op::Call(_) if is_quick => {
                    let unusual = run_sequential(program, &mut frame.ops, at, &mut self.tree, run);
                    if let Some((step, outcome)) = unusual {
                        self.conclude(step, outcome, frame, execution, run)?;
                    }
                }
                Op::Call(step) => {
                    frame.ops.start += 1;
                    #[cfg(feature = "inspector")]
                    if self.must_spare_past(step, frame.program) {
                        continue;
                    }
                    if !step.is_gated || self.tree[step.node].is_active {
                        let outcome = self.run_special(step, frame.program, run);
                        let concluded = self.conclude(step, outcome, frame, execution, run);
                        let transition = Transition::of(self.programs[frame.program].process);
                        if concluded.is_err() && transition.is_some_and(Transition::is_exit) {
                            self.give_turn_back(step.node);
                        }
                        concluded?;
                    }
                }
                op => {
                    let jump = self.steer(op, frame, execution, run)?;
                    frame.ops.start = jump.unwrap_or(frame.ops.start + 1);
                }
            }
        }
        Ok(())
    }

    /// Gives events and changes back to the conditions of the undecided nodes that end at or before operation `at`,
    /// as none of their systems has run.
    #[inline]
    pub(super) fn undo_conditions(
        &mut self,
        at: usize,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        while let Some(&(node, end)) = execution.undecided.last()
            && end <= at
        {
            execution.undecided.pop();
            self.tree[node].undo_conditions(run)?;
        }
        Ok(())
    }

    /// Runs and times the batch that begins with `first`, on several threads if that is faster. If several of its
    /// systems fail, the first failure is returned and the others are logged.
    #[inline(never)]
    fn run_timed_batch(
        &mut self,
        first: Step,
        is_quick: bool,
        frame: &mut ProcessFrame,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let start = frame.ops.start;
        let end = frame.ops.end.min(start + first.batch as usize);
        let mut batch = start..end;
        let program = &mut self.programs[frame.program];
        let timed_call = TimedCall::begin(&program.paces[start]);
        if is_quick && timed_call.plan.is_none() {
            let unusual = run_sequential(program, &mut batch, end, &mut self.tree, run);
            timed_call.end(&mut program.paces[start], None);
            frame.ops.start = batch.start;
            return match unusual {
                Some((step, outcome)) => self.conclude(step, outcome, frame, execution, run),
                None => Ok(()),
            };
        }

        let outcomes = self.run_batch(frame.program, &mut batch, timed_call, run);
        frame.ops.start = batch.start;
        let mut result = Ok(());
        for (step, outcome) in outcomes {
            let concluded = self.conclude(step, outcome, frame, execution, run);
            if result.is_ok() {
                result = concluded;
            } else if let Err(failure) = concluded {
                log_failure(&failure, self.tree.name(step.node));
            }
        }
        result
    }

    /// Runs a system that is wrapped, profiled or stepped through, or is in a lifecycle process or a change of state.
    #[inline(never)]
    fn run_special(
        &mut self,
        step: Step,
        program: usize,
        run: &mut RunContext<'_>,
    ) -> SystemOutcome {
        let program = &self.programs[program];
        let node = &mut self.tree[step.node];
        // When `init` or `destroy` is called again after a failure, it skips the methods that succeeded.
        let completion = (step.method as usize, program.process);
        if node.completed.contains(&completion) {
            return Ok(false);
        }
        let ran = match program.runner {
            Some(position) => {
                let (_, runner) = &mut self.runners[position];
                node.run_wrapped(step, run, self.is_profiling, runner)?
            }
            None => node.run(step, run, self.is_profiling)?,
        };
        if program.is_lifecycle {
            node.completed.push(completion);
        }
        Ok(ran)
    }

    /// How many steps a node takes for `run_steps` now, which is one unless a group around it is out of its state.
    fn begin_counted_step(
        &mut self,
        node: NodeId,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<u32, Failure> {
        if self.with_state_values(run, |this, world| this.tree.is_out_of_state(node, world))? {
            return Ok(0);
        }
        execution.counted_step = CountedStep::Taken;
        Ok(1)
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
        match op {
            Op::Call(_) => {}
            Op::Jump { to } => return Ok(Some(to)),
            Op::ChangeStates => {
                if self.advance_change(execution, run)? {
                    return Ok(Some(frame.ops.start));
                }
            }
            Op::Turn {
                node,
                takes_turn,
                end,
            } => {
                let process = self.programs[frame.program].process;
                let transition = Transition::of(process).expect("only a transition has turns");
                let is_due = self.with_state_values(run, |this, world| {
                    this.begin_turn(node, transition, takes_turn, world)
                })?;
                if !is_due {
                    return Ok(Some(end));
                }
            }
            Op::Peek { node, end } => {
                let hold = self.tree[node].peek_at_conditions(run);
                if !self.or_fail(hold, node)? {
                    return Ok(Some(end));
                }
            }
            Op::EndStep { node, counter } => {
                if let Some(steps_left @ 1..) = frame.runs_left.last_mut()
                    && run.world().is_state_change_waiting()
                {
                    let steps = std::mem::take(steps_left);
                    self.tree[node].postpone_steps(counter, steps, run.world());
                }
            }
            Op::Switch { node, end } => {
                if !self.tree[node].is_active {
                    return Ok(Some(end));
                }
            }
            Op::Conditions { node, end } => {
                let hold = self.tree[node].conditions_hold(run);
                if !self.or_fail(hold, node)? {
                    return Ok(Some(end));
                }
                let conditions = &self.tree[node].conditions;
                if conditions
                    .iter()
                    .any(|condition| condition.access.has_param_hooks)
                {
                    execution.undecided.push((node, end));
                }
            }
            Op::Begin {
                node,
                rate,
                counter,
            } => {
                // A process that a system has asked for is no part of the counted step.
                let is_counted =
                    execution.counted_step == CountedStep::Due(node) && frame.depth == 0;
                let runs = if is_counted {
                    self.begin_counted_step(node, execution, run)?
                } else {
                    let runs = self.tree[node].begin_rate(rate, counter, run);
                    self.or_fail(runs, node)?
                };
                if runs == 0 && self.tree[node].is_fixed_step(rate) {
                    self.tell_of_frame(Some(node), FrameNews::HasNoStep, run);
                }
                frame.runs_left.push(runs);
            }
            Op::Repeat { node, rate, end } => {
                let runs_left = frame.runs_left.pop().unwrap_or(0);
                let goes_on = self.tree[node].continue_rate(rate, runs_left, run);
                if !self.or_fail(goes_on, node)? {
                    return Ok(Some(end));
                }
                frame.runs_left.push(runs_left - 1);
            }
        }
        Ok(None)
    }
}
