//! One observer, and one call of it.

use std::any::TypeId;
use std::sync::Arc;

use super::on::AnyDelivery;
use super::tie::PipelineStatus;
use crate::system::{Call, Failure, Prepared, RunContext, SystemInfo};
use crate::timing::Stopwatch;
use crate::world::ListenerId;

pub(super) struct ObserverEntry {
    pub call: Call<()>,
    pub id: ListenerId,
    pub info: SystemInfo,
    /// Whether it hears triggers. Otherwise it hears only what its own hook sends.
    pub is_for_triggers: bool,
    /// The pipeline that has added it, if one has.
    pub owner: Option<Arc<PipelineStatus>>,
    /// The function's type, if all functions of that type are the same because it captures nothing.
    pub function: Option<TypeId>,
    /// The later pipelines that have added the same function. It rests while any of them exists.
    pub successors: Vec<Arc<PipelineStatus>>,
    /// The name of the type in its `On`, and the type that the events are about.
    #[cfg(feature = "inspector")]
    pub hears: (&'static str, crate::component::ComponentId),
}

/// Whether a call may have left repairs or commands of hooks, and how it ended.
pub(super) type CallOutcome = (bool, Result<(), Failure>);

impl ObserverEntry {
    #[inline]
    pub fn is_expired(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.is_dropped())
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        !self.is_expired() && self.successors.iter().all(|later| later.is_dropped())
    }

    /// Calls the function, and leaves its commands in its queue. `profiler` is a pipeline that is profiling.
    #[inline]
    pub fn run(
        &mut self,
        delivery: &mut dyn AnyDelivery,
        profiler: Option<&PipelineStatus>,
        run: &mut RunContext<'_>,
    ) -> CallOutcome {
        if profiler.is_none()
            && let Some(call) = self.call.prepare_plain(run)
        {
            return (false, call_traced(call, delivery, &self.info).map(drop));
        }
        let call = match self.call.prepare(run) {
            Ok(call) => call,
            Err(failure) => return (false, Err(failure)),
        };
        let has_set_off_hooks = call.is_observed;
        let outcome = match profiler {
            None => call_traced(call, delivery, &self.info),
            Some(profiler) => {
                let owner = self.owner.as_deref().filter(|owner| owner.is_profiling());
                let profiler = owner.unwrap_or(profiler);
                call_timed(call, delivery, self.id, &self.info, profiler)
            }
        };
        let caught_up = self.call.catch_up(run);
        (has_set_off_hooks, outcome.and(caught_up))
    }
}

/// Returns whether the function was called, which a parameter may prevent.
#[inline]
fn call_traced(
    call: Prepared<'_, ()>,
    delivery: &mut dyn AnyDelivery,
    info: &SystemInfo,
) -> Result<bool, Failure> {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!(target: "ecs", "observer", name = info.name()).entered();
    Ok(call.invoke(delivery, info)?.is_some())
}

#[cold]
fn call_timed(
    call: Prepared<'_, ()>,
    delivery: &mut dyn AnyDelivery,
    id: ListenerId,
    info: &SystemInfo,
    profiler: &PipelineStatus,
) -> Result<bool, Failure> {
    let matches = call.matches().collect();
    let stopwatch = Stopwatch::start_system();
    let outcome = call_traced(call, delivery, info);
    if matches!(outcome, Ok(false)) {
        stopwatch.stop_system(None);
        return outcome;
    }
    let event = || delivery.label();
    profiler.record(id, info, event, |record| {
        stopwatch.stop_system(Some(record));
        record.matches = matches;
    });
    outcome
}
