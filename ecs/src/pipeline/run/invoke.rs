//! One run of one system: its conditions, its call, and its timing.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::pipeline::assemble::node::{SystemNode, SystemTree};
use crate::pipeline::assemble::program::{Op, Program, Step};
use crate::pipeline::callbacks::Runner;
use crate::system::{Call, Failure, Prepared, RunContext, SystemInfo};
use crate::timing::{MethodRecord, Stopwatch};
use crate::util::bits::cold_path;
use crate::util::prefetch::prefetch;
use crate::world::World;

/// The result of a system's turn: `true` if it ran, and `false` if it was skipped.
pub(super) type SystemOutcome = Result<bool, Failure>;

/// Readies a system's calls: now if it runs alone, and beforehand if it is in a batch.
pub(super) trait Prepare {
    fn prepare<'a, Out>(
        &'a mut self,
        call: &'a mut Call<Out>,
    ) -> Result<Prepared<'a, Out>, Failure>;
}

impl Prepare for RunContext<'_> {
    #[inline]
    fn prepare<'a, Out>(
        &'a mut self,
        call: &'a mut Call<Out>,
    ) -> Result<Prepared<'a, Out>, Failure> {
        call.prepare(self)
    }
}

/// Runs the calls from `next` on in a tight loop, which is the usual case, and moves `next` past them.
///
/// It stops at any other operation, and at a batch that is due to be timed or shared. The calls before `alone_until`
/// are known to stay on this thread. It also stops after a system that fails, makes a request or replaces or restores
/// the world, and returns that system's step for the caller to conclude.
#[inline(never)]
pub(super) fn run_sequential(
    program: &mut Program,
    next: &mut Range<usize>,
    mut alone_until: usize,
    tree: &mut SystemTree,
    run: &mut RunContext<'_>,
) -> Option<(Step, SystemOutcome)> {
    let mut rest = program.ops[next.clone()].iter();
    let last = loop {
        let Some(Op::Call(step)) = rest.clone().next() else {
            break None;
        };
        if step.batch > 1 {
            // Marking this as cold keeps it out of the way of a pipeline that is not parallel.
            cold_path();
            let at = next.end - rest.len();
            if at >= alone_until {
                if !program.paces[at].skip() {
                    break None;
                }
                alone_until = at + step.batch as usize;
            }
        }
        rest.next();
        let node = &mut tree[step.node];
        if !node.is_active {
            cold_path();
            if step.is_gated {
                continue;
            }
        }
        let call = &mut node.body.methods[step.method as usize].call;
        // This quick path and the general one below each match on their own outcome. A variable that they shared
        // would have to be kept in memory.
        let writes_pools = call.writes_pools();
        if step.is_unconditional
            && let Some(call) = call.prepare_plain(run)
        {
            match call_traced(call, &mut *node.body.state, &node.info) {
                Ok(_) => {
                    if writes_pools {
                        prefetch_calls(rest.as_slice(), tree);
                    }
                    continue;
                }
                Err(failure) => break Some((*step, Err(failure))),
            }
        }
        let content = |world: &World| (world.id(), world.store.progress.refills);
        let before = content(run.world());
        match node.run(*step, run, false) {
            Ok(_) if node.call(*step).requests().is_empty() && content(run.world()) == before => {}
            Ok(ran) => break Some((*step, Ok(ran))),
            Err(failure) => break Some((*step, Err(failure))),
        }
    };
    next.start = next.end - rest.len();
    last
}

/// Has the processor start loading what the coming calls need. Each of a node, its call and that call's parameters is
/// found through the one before, so each is asked for one call earlier. Waiting for them takes a tenth of a small game.
#[inline]
fn prefetch_calls(ops: &[Op], tree: &SystemTree) {
    let [_, Op::Call(near), Op::Call(middle), Op::Call(far), ..] = ops else {
        return;
    };
    let call_of = |step: &Step| &tree[step.node].body.methods[step.method as usize].call;
    prefetch(&raw const tree[far.node]);
    prefetch(call_of(middle));
    call_of(near).prefetch_parameters();
}

#[inline]
fn call_traced(call: Prepared<'_, ()>, state: &mut dyn Any, info: &SystemInfo) -> SystemOutcome {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!(target: "ecs", "system", name = info.name()).entered();
    Ok(call.invoke(state, info)?.is_some())
}

#[inline(never)]
fn timed(record: &mut MethodRecord, call: impl FnOnce() -> SystemOutcome) -> SystemOutcome {
    let stopwatch = Stopwatch::start_system();
    let outcome = call();
    let ran = !matches!(outcome, Ok(false));
    stopwatch.stop_system(ran.then_some(record));
    outcome
}

/// Combines an outcome with the result of a later step. A later failure replaces an error, but never a panic.
#[inline]
pub(super) fn worse(outcome: SystemOutcome, later: Result<(), Failure>) -> SystemOutcome {
    match (outcome, later) {
        (Ok(_) | Err(Failure::Error(_)), Err(failure)) => Err(failure),
        (outcome, _) => outcome,
    }
}

impl SystemNode {
    #[inline]
    pub(super) fn call(&mut self, step: Step) -> &mut Call<()> {
        &mut self.body.methods[step.method as usize].call
    }

    /// Runs the system on this thread.
    #[inline(never)]
    pub(super) fn run(
        &mut self,
        step: Step,
        run: &mut RunContext<'_>,
        is_profiling: bool,
    ) -> SystemOutcome {
        let outcome = match self.invoke(step, run, is_profiling) {
            // The successful case avoids `worse`, which would put the outcomes in memory. That costs more than a
            // small system does.
            Ok(ran) => match self.run_after_hooks(step, run) {
                Ok(()) => return self.call(step).finish(run, true).map(|()| ran),
                Err(failure) => Err(failure),
            },
            failed => worse(failed, self.run_after_hooks(step, run)),
        };
        worse(outcome, self.call(step).finish(run, false))
    }

    /// Runs the system through a user's runner.
    pub(super) fn run_wrapped(
        &mut self,
        mut step: Step,
        run: &mut RunContext<'_>,
        is_profiling: bool,
        runner: &mut Runner,
    ) -> SystemOutcome {
        // The runner may make the call any number of times, so the conditions are asked once here and not by the call.
        let is_gated = std::mem::take(&mut step.is_gated);
        if is_gated && !self.conditions_hold(run)? {
            return Ok(false);
        }
        let info = self.info.clone();
        let mut has_run = false;
        let mut call = || match self.run(step, run, is_profiling) {
            Ok(ran) => {
                has_run |= ran;
                Ok(())
            }
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Panic(payload)) => resume_unwind(*payload),
        };
        let caught = catch_unwind(AssertUnwindSafe(|| runner(&info, &mut call)));
        let result = caught.map_err(Failure::panic)?;
        result?;
        if is_gated && !has_run {
            self.undo_conditions(run)?;
        }
        Ok(has_run)
    }

    /// Asks the conditions, and calls the method if they hold.
    #[inline]
    pub(super) fn invoke(
        &mut self,
        step: Step,
        run: &mut impl Prepare,
        is_profiling: bool,
    ) -> SystemOutcome {
        let is_wanted = self.conditions.is_empty() || !step.is_gated || self.ask_conditions(run)?;
        let method = step.method as usize;
        let state = &mut *self.body.state;
        let call = run.prepare(&mut self.body.methods[method].call)?;
        if is_profiling {
            self.records[method].matches.clear();
            self.records[method].matches.extend(call.matches());
        }
        if !is_wanted || !call.is_due() {
            return Ok(false);
        }
        if !is_profiling {
            return call_traced(call, state, &self.info);
        }
        timed(&mut self.records[method], || {
            call_traced(call, state, &self.info)
        })
    }

    /// Tells the parameter hooks of the method and its conditions what has run.
    #[inline(always)]
    pub(super) fn run_after_hooks(
        &mut self,
        step: Step,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        let was_skipped = !self.call(step).has_run();
        let mut result = self.call(step).catch_up(run);
        for (at, condition) in self.conditions.iter_mut().enumerate() {
            // A condition that was true keeps its events and changes until the system really runs.
            if was_skipped && at < self.true_conditions {
                condition.forget_run();
            }
            result = result.and(condition.catch_up(run));
        }
        result
    }

    /// Asks the conditions of a group, or of a system that may then run any number of times. If
    /// they hold and then nothing runs, the caller calls [`undo_conditions`](Self::undo_conditions).
    pub(super) fn conditions_hold(&mut self, run: &mut RunContext<'_>) -> SystemOutcome {
        let mut outcome = self.ask_conditions(run);
        for condition in &mut self.conditions {
            outcome = worse(outcome, condition.catch_up_for_now(run));
        }
        match outcome {
            Ok(true) => Ok(true),
            outcome => worse(outcome, self.undo_conditions(run)),
        }
    }

    /// Asks the conditions, which will see the same events and changes again.
    pub(super) fn peek_at_conditions(&mut self, run: &mut RunContext<'_>) -> SystemOutcome {
        let outcome = self.ask_conditions(run);
        for condition in &mut self.conditions {
            condition.forget_run();
        }
        outcome
    }

    /// Has the conditions that were true see the same events and changes again.
    pub(super) fn undo_conditions(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        for condition in &mut self.conditions[..self.true_conditions] {
            condition.undo(run)?;
        }
        Ok(())
    }

    /// Asks the conditions in order until one does not hold, and counts those that do.
    #[inline(never)]
    fn ask_conditions(&mut self, run: &mut impl Prepare) -> SystemOutcome {
        self.true_conditions = 0;
        for condition in &mut self.conditions {
            let condition = run.prepare(condition)?;
            if condition.invoke(&mut *self.body.state, &self.info)? != Some(true) {
                return Ok(false);
            }
            self.true_conditions += 1;
        }
        Ok(true)
    }
}
