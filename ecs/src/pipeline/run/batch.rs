//! Running systems that don't conflict at the same time.
#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::invoke::Outcome;
use crate::pipeline::Pipeline;
use crate::pipeline::build::node::Node;
use crate::pipeline::build::program::{Op, Step};
use crate::system::RunContext;

struct Job {
    step: Step,
    node: Box<Node>,
    outcome: Outcome,
}

impl Pipeline {
    /// Runs the batch that starts at `*next` in `program`, and moves `*next` past it.
    ///
    /// Only its last system can have commands or hooks, so finishing that one afterwards gives the
    /// world that running them one by one would.
    pub(crate) fn run_batch(
        &mut self,
        program: usize,
        next: &mut usize,
        len: usize,
        context: &mut RunContext<'_>,
    ) -> SmallVec<[(Step, Outcome); 8]> {
        let mut jobs = SmallVec::<[Job; 8]>::new();
        let mut unprepared = None;
        for &op in &self.programs[program].ops[*next..][..len] {
            *next += 1;
            let Op::Call(step) = op else { continue };
            if !self.tree[step.node].is_active {
                continue;
            }
            match self.tree[step.node].prepare(step, context, self.is_profiling) {
                Ok(is_observed) => {
                    let node = self.tree.take_out(step.node);
                    jobs.push(Job {
                        step,
                        node,
                        outcome: Ok(false),
                    });
                    // Hooks can come and go, so this end of a batch is found at run time.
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
        // SAFETY: all the jobs have been prepared, the program put no two that conflict in a batch,
        // and this is the run context's thread.
        unsafe { run_together(&mut jobs, context, self.is_profiling) };
        let mut outcomes = SmallVec::<[(Step, Outcome); 8]>::new();
        for Job {
            step,
            node,
            outcome,
        } in jobs
        {
            self.tree.put_back(step.node, node);
            outcomes.push((step, self.tree[step.node].catch_up(step, context, outcome)));
        }
        if let Some((step, outcome)) = outcomes.pop() {
            outcomes.push((step, self.tree[step.node].finish(step, context, outcome)));
        }
        outcomes.extend(unprepared);
        outcomes
    }
}

impl Job {
    /// # Safety
    /// As for `Node::invoke`.
    unsafe fn run(&mut self, context: &RunContext<'_>, is_profiling: bool) {
        // SAFETY: the caller vouches for this.
        self.outcome = unsafe { self.node.invoke(self.step, context, is_profiling) };
    }
}

/// # Safety
/// The jobs have been prepared, no two conflict, and this is the run context's thread.
#[cfg(feature = "parallel")]
unsafe fn run_together(jobs: &mut [Job], context: &RunContext<'_>, is_profiling: bool) {
    rayon_core::in_place_scope(|scope| {
        let mut here = SmallVec::<[&mut Job; 8]>::new();
        let is_non_send = |job: &Job| {
            job.node
                .access(job.step.method as usize)
                .any(|access| access.is_non_send)
        };
        let any_is_non_send = jobs.iter().any(is_non_send);
        for job in jobs {
            // This thread would only wait otherwise, so it takes the first job.
            if is_non_send(job) || (here.is_empty() && !any_is_non_send) {
                here.push(job);
            } else {
                // SAFETY: the job is not non-`Send`, and the caller vouches for the rest.
                scope.spawn(move |_| unsafe { job.run(context, is_profiling) });
            }
        }
        for job in here {
            // SAFETY: `in_place_scope` runs this on the calling thread.
            unsafe { job.run(context, is_profiling) };
        }
    });
}

/// # Safety
/// The jobs have been prepared, and this is the run context's thread.
#[cfg(not(feature = "parallel"))]
unsafe fn run_together(jobs: &mut [Job], context: &RunContext<'_>, is_profiling: bool) {
    for job in jobs {
        // SAFETY: the caller vouches for this.
        unsafe { job.run(context, is_profiling) };
    }
}
