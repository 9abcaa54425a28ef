//! Running systems that don't conflict at the same time.
#![allow(unsafe_code)]

use std::ops::Range;

use smallvec::SmallVec;

use super::invoke::{Prepare, SystemOutcome, worse};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::SystemNode;
use crate::pipeline::assemble::program::{Op, Step};
use crate::system::{Call, Failure, Prepared, RunContext};
use crate::util::threads::{Effort, TimedCall, share_items};

/// One system of a batch. It owns its node, so that it can go to another thread.
struct BatchJob {
    step: Step,
    node: Box<SystemNode>,
    outcome: SystemOutcome,
}

impl Pipeline {
    /// Runs a `batch` of the operations of `program` as `timed_call` plans, and moves its start past those that have run.
    ///
    /// Only its last system can have commands or hooks, so finishing that one afterwards gives the
    /// world that running them one by one would.
    pub(crate) fn run_batch(
        &mut self,
        program: usize,
        batch: &mut Range<usize>,
        timed_call: TimedCall,
        run: &mut RunContext<'_>,
    ) -> SmallVec<[(Step, SystemOutcome); 8]> {
        let first = batch.start;
        let mut jobs = SmallVec::<[BatchJob; 8]>::new();
        // A system that cannot be prepared ends the batch, and its failure is reported after the others' outcomes.
        let mut unprepared = None;
        for &op in &self.programs[program].ops[batch.clone()] {
            batch.start += 1;
            let Op::Call(step) = op else { continue };
            if !self.tree[step.node].is_active {
                continue;
            }
            match self.tree[step.node].prepare_all(step, run) {
                Ok(is_observed) => {
                    let node = self.tree.take_out(step.node);
                    let outcome = Ok(false);
                    jobs.push(BatchJob {
                        step,
                        node,
                        outcome,
                    });
                    // A system that may set off hooks must be the last of its batch. Hooks can come and go, so the
                    // compiler of programs cannot know that.
                    if is_observed {
                        break;
                    }
                }
                Err(failure) => {
                    unprepared = Some((step, Err(failure)));
                    break;
                }
            }
        }

        let threads = timed_call.plan.map_or(1, |plan| plan.threads);
        // SAFETY: all the jobs have been prepared, the program put no two that conflict in a batch,
        // and this is the run context's thread.
        let effort = unsafe { run_together(&mut jobs, threads, run, self.is_profiling) };

        let mut outcomes = SmallVec::<[(Step, SystemOutcome); 8]>::new();
        for mut job in jobs {
            let caught_up = job.node.run_after_hooks(job.step, run);
            let outcome = worse(job.outcome, caught_up);
            self.tree.put_back(job.step.node, job.node);
            outcomes.push((job.step, outcome));
        }
        if let Some((step, outcome)) = outcomes.pop() {
            let finished = self.tree[step.node].call(step).finish(run, outcome.is_ok());
            outcomes.push((step, worse(outcome, finished)));
        }
        if let Some(unprepared) = unprepared {
            outcomes.push(unprepared);
        }
        timed_call.end(&mut self.programs[program].paces[first], effort);
        outcomes
    }
}

impl SystemNode {
    /// Prepares the method and its conditions, and says whether it writes an observed pool.
    fn prepare_all(&mut self, step: Step, run: &mut RunContext<'_>) -> Result<bool, Failure> {
        for condition in &mut self.conditions {
            condition.prepare(run)?;
        }
        Ok(self.call(step).prepare(run)?.is_observed)
    }
}

impl BatchJob {
    /// # Safety
    /// As for `Call::assume_prepared`, for the job's method and its conditions.
    unsafe fn run(&mut self, run: &RunContext<'_>, is_profiling: bool) {
        /// Hands out calls that were prepared before the batch began.
        struct InBatch<'a>(&'a RunContext<'a>);

        impl Prepare for InBatch<'_> {
            fn prepare<'a, Out>(
                &'a mut self,
                call: &'a mut Call<Out>,
            ) -> Result<Prepared<'a, Out>, Failure> {
                // SAFETY: `SystemNode::invoke` passes only the job's calls, which `prepare_all` has
                // prepared, and which conflict with no other job's.
                Ok(unsafe { call.assume_prepared(self.0) })
            }
        }

        self.outcome = self.node.invoke(self.step, &mut InBatch(run), is_profiling);
    }
}

/// Runs the jobs on up to `threads` threads. `None` if they were not offered to others.
///
/// # Safety
/// The jobs have been prepared, no two conflict, and this is the run context's thread.
unsafe fn run_together(
    jobs: &mut [BatchJob],
    threads: usize,
    run: &RunContext<'_>,
    is_profiling: bool,
) -> Option<Effort> {
    type JobList<'a> = SmallVec<[&'a mut BatchJob; 8]>;

    if threads == 1 || jobs.len() <= 1 {
        for job in jobs {
            // SAFETY: the job is prepared, and runs alone on the context's thread.
            unsafe { job.run(run, is_profiling) };
        }
        return None;
    }

    let is_non_send = |job: &&mut BatchJob| {
        let mut accesses = job.node.access(job.step.method as usize);
        accesses.any(|access| access.is_non_send)
    };
    let (mut own, shared): (JobList<'_>, JobList<'_>) = jobs.iter_mut().partition(is_non_send);
    let mut shared = shared.into_iter();
    // If no job is bound to this thread, it keeps the first one, so that one thread fewer has to be woken.
    if own.is_empty() {
        own.extend(shared.next());
    }
    let effort = share_items(threads, own.into_iter(), shared, |job| {
        // SAFETY: the job is prepared, and conflicts with no other. If it is bound to the context's
        // thread, it is among that thread's own.
        unsafe { job.run(run, is_profiling) }
    });
    Some(effort)
}
