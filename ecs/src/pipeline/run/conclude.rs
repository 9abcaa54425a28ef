//! What happens after a system has had its turn: granting its requests, or dealing with its failure.

use super::execution::{Execution, Until};
use super::invoke::SystemOutcome;
use super::stack::ProcessFrame;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::builder::OnFailure;
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::assemble::program::Step;
use crate::pipeline::assemble::switch::Switcher;
use crate::system::{Failure, Request, RunContext};
use crate::util::panics;

/// How deep processes that systems ask for may nest, so that a cycle is an error and not a hang.
const DEEPEST_NESTING: u32 = 100;

impl Pipeline {
    /// Deals with the failure or the requests of a system that has had its turn, and decides whether to stop there.
    #[inline(never)]
    pub(super) fn conclude(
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
        #[cfg(feature = "serde")]
        if let Some(probe) = &mut self.probe {
            let node = &self.tree[step.node];
            let point = crate::pipeline::ProbePoint::AfterSystem {
                name: &node.info.name,
                serial: node.serial,
                is_view: node.is_view,
                has_run: ran,
            };
            probe(point, run.world());
        }

        // The list goes back to the call afterwards, so that its buffer is used again.
        let mut requests = std::mem::take(self.tree[step.node].call(step).requests());
        let granted =
            outcome.and_then(|_| self.grant_all(&mut requests, frame.depth, execution, run));
        requests.clear();
        *self.tree[step.node].call(step).requests() = requests;
        self.or_fail(granted, step.node)?;

        // A system that has `&mut World` may have replaced the world.
        self.check_world(run.world())
            .map_err(|error| error.in_system(self.tree.name(step.node)))?;
        self.tree.follow_restores(run.world());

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

    fn grant_all(
        &mut self,
        requests: &mut Vec<Request>,
        depth: u32,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<(), Failure> {
        // A reader that skips while it is off, and is switched on now, must not get what came before.
        let switches_on = requests
            .iter()
            .any(|request| matches!(request, Request::Switch(_, true)));
        if switches_on {
            self.tend_idle_readers(run)?;
        }
        for request in requests.drain(..) {
            self.grant(request, depth, execution)?;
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
            Request::Switch(selector, enabled) => {
                self.set_switches(&selector, enabled, Switcher::System)?;
            }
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

    /// Applies the pipeline's [`OnFailure`] to a node's result. A failure that is only logged gives the default value.
    pub(super) fn or_fail<T: Default>(
        &self,
        result: Result<T, Failure>,
        node: NodeId,
    ) -> Result<T, Failure> {
        result.or_else(|failure| {
            self.fail(failure, self.tree.name(node))?;
            Ok(T::default())
        })
    }

    /// Logs a failure or returns it, as the pipeline's [`OnFailure`] says.
    #[cold]
    pub(super) fn fail(&self, failure: Failure, system: &str) -> Result<(), Failure> {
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

pub(super) fn log_failure(failure: &Failure, system: &str) {
    match failure {
        Failure::Error(error) => {
            let error = error.clone().in_system(system);
            log::error!(target: "ecs::pipeline", "{error}");
        }
        Failure::Panic(payload) => {
            let message = panics::message(payload);
            log::error!(target: "ecs::pipeline", "system `{system}` panicked: {message}");
        }
    }
}
