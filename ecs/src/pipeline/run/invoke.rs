//! One system's turn: its conditions, its call, and its timing.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::pipeline::Runner;
use crate::pipeline::build::node::{Node, Tree};
use crate::pipeline::build::program::{Op, Step};
use crate::pipeline::timing::Stopwatch;
use crate::system::{Failure, Request, RunContext};

/// Whether the system ran, or was skipped.
pub(crate) type Outcome = Result<bool, Failure>;

/// The usual case, in a tight loop: takes the turns of plain calls from `next` on, until there is
/// another operation, or a failure, a request or a replaced world to deal with.
#[inline(never)]
pub(crate) fn run_sequential(
    ops: &[Op],
    next: &mut Range<usize>,
    tree: &mut Tree,
    context: &mut RunContext<'_>,
) -> Option<(Step, Outcome)> {
    let (mut rest, world) = (&ops[next.clone()], context.world().id());
    let last = loop {
        let [Op::Call(step @ Step { batch: 1, .. }), after @ ..] = rest else {
            break None;
        };
        rest = after;
        let node = &mut tree[step.node];
        if !node.is_active && step.is_gated {
            continue;
        }
        let outcome = match step.is_inert {
            // SAFETY: a bare call has nothing to prepare, and the run context is held exclusively, on its
            // own thread.
            true => match unsafe { node.call(*step, context, false) } {
                Ok(_) => continue,
                failed => failed,
            },
            false => match node.run(*step, context, false) {
                Ok(_) if node.requests(*step).is_empty() && context.world().id() == world => {
                    continue;
                }
                outcome => outcome,
            },
        };
        break Some((*step, outcome));
    };
    next.start = next.end - rest.len();
    last
}

/// A later panic outranks an error.
#[inline(always)]
fn worse(outcome: Outcome, aftermath: Result<(), Failure>) -> Outcome {
    match (outcome, aftermath) {
        (Ok(_) | Err(Failure::Error(_)), Err(panic)) => Err(panic),
        (outcome, _) => outcome,
    }
}

impl Node {
    /// Takes the turn on this thread.
    #[inline(never)]
    pub(crate) fn run(
        &mut self,
        step: Step,
        context: &mut RunContext<'_>,
        is_profiling: bool,
    ) -> Outcome {
        self.prepare(step, context, is_profiling)?;
        // SAFETY: it has been prepared, and the run context is held exclusively, on its own thread.
        let outcome = match unsafe { self.invoke(step, context, is_profiling) } {
            // Merging outcomes would put them in memory, which costs more than a small system does.
            Ok(ran) => match self.run_after_hooks(step, context) {
                Ok(()) => {
                    self.body.methods[step.method as usize]
                        .call
                        .finish(context, true)?;
                    return Ok(ran);
                }
                Err(failure) => Err(failure),
            },
            Err(failure) => self.catch_up(step, context, Err(failure)),
        };
        self.finish(step, context, outcome)
    }

    /// What the method has asked of the pipeline.
    #[inline]
    pub(crate) fn requests(&mut self, step: Step) -> &mut Vec<Request> {
        self.body.methods[step.method as usize].call.requests()
    }

    /// Takes the turn through a user's runner.
    pub(crate) fn run_wrapped(
        &mut self,
        step: Step,
        context: &mut RunContext<'_>,
        is_profiling: bool,
        runner: &mut Runner,
    ) -> Outcome {
        if step.is_gated && !self.conditions_hold(context)? {
            return Ok(false);
        }
        let (step, info, mut has_run) = (
            Step {
                is_gated: false,
                ..step
            },
            self.info.clone(),
            false,
        );
        let mut call = || match self.run(step, context, is_profiling) {
            Ok(ran) => {
                has_run |= ran;
                Ok(())
            }
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Panic(payload)) => resume_unwind(*payload),
        };
        catch_unwind(AssertUnwindSafe(|| runner(&info, &mut call))).map_err(Failure::panic)??;
        Ok(has_run)
    }

    /// Says whether the method writes an observed pool.
    #[inline(always)]
    pub(crate) fn prepare(
        &mut self,
        step: Step,
        context: &mut RunContext<'_>,
        is_profiling: bool,
    ) -> Result<bool, Failure> {
        for condition in &mut self.conditions {
            condition.prepare(context)?;
        }
        let call = &mut self.body.methods[step.method as usize].call;
        let is_observed = call.prepare(context)?;
        if is_profiling {
            self.records[step.method as usize].count_matches(call, context);
        }
        Ok(is_observed)
    }

    /// # Safety
    /// As for `Call::invoke`, for the method and the conditions, which write no pool.
    #[inline(always)]
    pub(crate) unsafe fn invoke(
        &mut self,
        step: Step,
        context: &RunContext<'_>,
        is_profiling: bool,
    ) -> Outcome {
        // SAFETY: the caller vouches for this.
        if step.is_gated && !self.conditions.is_empty() && !unsafe { self.ask_conditions(context) }?
        {
            return Ok(false);
        }
        if !self.body.methods[step.method as usize].call.is_due() {
            return Ok(false);
        }
        // SAFETY: the caller vouches for this.
        unsafe { self.call(step, context, is_profiling) }
    }

    /// # Safety
    /// As for `Call::invoke`.
    #[inline(always)]
    unsafe fn call(&mut self, step: Step, context: &RunContext<'_>, is_profiling: bool) -> Outcome {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!(target: "ecs", "system", name = self.info.name()).entered();
        // SAFETY: the caller vouches for this.
        unsafe {
            match is_profiling {
                true => Ok(self.call_timed(step, context)?),
                false => self.call_untimed(step, context),
            }
        }
    }

    /// # Safety
    /// As for `Call::invoke`.
    #[inline(always)]
    unsafe fn call_untimed(&mut self, step: Step, context: &RunContext<'_>) -> Outcome {
        let call = &mut self.body.methods[step.method as usize].call;
        // SAFETY: the caller vouches for this.
        Ok(unsafe { call.invoke(&mut *self.body.state, &self.info, context) }?.is_some())
    }

    /// # Safety
    /// As for `Call::invoke`.
    #[inline(never)]
    unsafe fn call_timed(&mut self, step: Step, context: &RunContext<'_>) -> Outcome {
        let stopwatch = Stopwatch::start_system();
        // SAFETY: the caller vouches for this.
        let outcome = unsafe { self.call_untimed(step, context) };
        let was_skipped = matches!(outcome, Ok(false));
        stopwatch.stop_system((!was_skipped).then_some(&mut self.records[step.method as usize]));
        outcome
    }

    pub(crate) fn catch_up(
        &mut self,
        step: Step,
        context: &mut RunContext<'_>,
        outcome: Outcome,
    ) -> Outcome {
        worse(outcome, self.run_after_hooks(step, context))
    }

    /// Tells them of what has run.
    #[inline(always)]
    fn run_after_hooks(&mut self, step: Step, context: &mut RunContext<'_>) -> Result<(), Failure> {
        let mut caught_up = self.body.methods[step.method as usize]
            .call
            .catch_up(context);
        for condition in &mut self.conditions {
            caught_up = caught_up.and(condition.catch_up(context));
        }
        caught_up
    }

    pub(crate) fn finish(
        &mut self,
        step: Step,
        context: &mut RunContext<'_>,
        outcome: Outcome,
    ) -> Outcome {
        let finished = self.body.methods[step.method as usize]
            .call
            .finish(context, outcome.is_ok());
        worse(outcome, finished)
    }

    pub(crate) fn conditions_hold(&mut self, context: &mut RunContext<'_>) -> Outcome {
        for condition in &mut self.conditions {
            if condition.ask(&mut *self.body.state, &self.info, context)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// # Safety
    /// As for [`invoke`](Self::invoke).
    #[inline(never)]
    unsafe fn ask_conditions(&mut self, context: &RunContext<'_>) -> Outcome {
        for condition in &mut self.conditions {
            // SAFETY: the caller vouches for this.
            if unsafe { condition.invoke(&mut *self.body.state, &self.info, context) }?
                != Some(true)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
