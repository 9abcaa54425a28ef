//! Taking an event to its observers.
//!
//! All observers at one entity are called before any of their commands is applied. So none misses an event because
//! another has despawned the entity, and none is running when a command sets it off again.

use std::panic::resume_unwind;
use std::sync::Arc;

use smallvec::SmallVec;

use super::entry::ObserverEntry;
use super::on::AnyDelivery;
use super::table::ObserverTable;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::Error;
use crate::system::{ExternalBorrows, Failure, RunContext};
use crate::util::panics::DeferredPanic;
use crate::world::{DetachedCommands, ListenerId, World, WorldId};

/// The observers that an event is for.
#[derive(Clone, Copy)]
pub(super) struct Audience {
    pub subject: ComponentId,
    /// The one observer whose hook has sent a change. A triggered event is for all that hear triggers.
    pub only: Option<ListenerId>,
}

impl Audience {
    #[inline]
    fn includes(self, entry: &ObserverEntry) -> bool {
        let is_meant = self.only.map_or(entry.is_for_triggers, |id| id == entry.id);
        is_meant && entry.is_active()
    }
}

/// The commands that one observer has queued.
struct PendingCommands {
    observer: ListenerId,
    name: Arc<str>,
    commands: DetachedCommands,
}

/// What the calls at one entity have left to do.
#[derive(Default)]
struct Aftermath {
    pending: SmallVec<[PendingCommands; 1]>,
    errors: Vec<Error>,
    has_set_off_hooks: bool,
    /// An observer has stopped the event, or has failed.
    ends_event: bool,
}

impl Aftermath {
    #[inline]
    fn needs_world(&self) -> bool {
        self.has_set_off_hooks || !self.pending.is_empty() || !self.errors.is_empty()
    }
}

impl World {
    /// Calls the audience at each entity of the path. Errors wait in the world, as those of commands do.
    pub(super) fn deliver(
        &mut self,
        audience: Audience,
        delivery: &mut dyn AnyDelivery,
        mut path: &[Entity],
        panics: &mut DeferredPanic,
    ) {
        let outer_depth = match self.enter_chain() {
            Ok(Some(depth)) => depth,
            Ok(None) => return,
            Err(error) => return self.report_endless(audience, delivery, error),
        };
        let before = self.content();
        while !path.is_empty() {
            let Some(mut table) = self.take_observer_table() else {
                break;
            };
            let mut aftermath = Aftermath::default();
            // The table stays out for as long as the calls leave nothing to do.
            while let Some(&target) = path.split_off_first() {
                if audience.only.is_none() && !self.is_alive(target) {
                    continue;
                }
                delivery.state().target = target;
                table.call_all(audience, delivery, self, &mut aftermath, panics);
                if aftermath.ends_event || aftermath.needs_world() {
                    break;
                }
            }
            self.return_observer_table(table);
            let ends_event = aftermath.ends_event;
            if aftermath.needs_world() {
                self.settle(audience.subject, aftermath, panics);
            }
            // After a restore or a load, the handles of the path may stand for other entities.
            if ends_event || self.content() != before {
                break;
            }
        }
        if self.id() == before.0 {
            self.leave_chain(outer_depth);
        }
    }

    /// What differs once a command has restored, loaded or replaced the world.
    #[inline]
    fn content(&self) -> (WorldId, u64) {
        (self.id(), self.store.entities.restores())
    }

    fn settle(&mut self, subject: ComponentId, aftermath: Aftermath, panics: &mut DeferredPanic) {
        let _hold = self.hold_chain();
        for error in aftermath.errors {
            log::warn!(target: "ecs::commands", "an observer failed: {error}");
            panics.catch(|| self.fail_later(error));
        }
        for pending in aftermath.pending {
            let failures = self.failures_of(|world| {
                let mut queue = pending.commands.apply(world, panics);
                world.apply_deferred(panics);
                queue.trim(world.flush_count());
                // The observer gets its buffers back, unless a command has removed it.
                let table = world.observer_table();
                let entry = table.and_then(|table| table.find(subject, pending.observer));
                if let Some(own) = entry.and_then(|entry| entry.call.only_queue()) {
                    *own = queue;
                }
            });
            for error in failures {
                panics.catch(|| self.fail_later(error.in_system(&pending.name)));
            }
        }
        self.apply_deferred(panics);
    }

    #[cold]
    fn report_endless(&mut self, audience: Audience, delivery: &dyn AnyDelivery, error: Error) {
        let mut error = error.while_doing(format_args!("`{}` was not heard", delivery.label()));
        let table = self.observer_table();
        if let Some(entry) = table.and_then(|table| table.find(audience.subject, audience.only?)) {
            error = error.in_system(entry.info.name());
        }
        log::warn!(target: "ecs::commands", "{error}");
        self.fail_later(error);
    }
}

impl ObserverTable {
    /// Calls the audience at the entity that the event has reached.
    #[inline]
    fn call_all(
        &mut self,
        audience: Audience,
        delivery: &mut dyn AnyDelivery,
        world: &mut World,
        aftermath: &mut Aftermath,
        panics: &mut DeferredPanic,
    ) {
        let Some(list) = self.lists.get_mut(audience.subject.index()) else {
            return;
        };
        let mut pipelines = self.pipelines.iter().map(|pipeline| &**pipeline);
        let profiler = pipelines.find(|pipeline| pipeline.is_profiling());
        let mut nothing_lent = ExternalBorrows::default();
        let run = &mut RunContext::new(world, &mut nothing_lent);
        for entry in &mut list.entries {
            if !audience.includes(entry) {
                continue;
            }
            let (has_set_off_hooks, outcome) = entry.run(delivery, profiler, run);
            let world = run.world();
            if let Err(failure) = outcome {
                aftermath.add_failure(entry, failure, world, panics);
            } else if let Some(queue) = entry.call.only_queue().filter(|queue| !queue.is_empty()) {
                aftermath.pending.push(PendingCommands {
                    commands: DetachedCommands::take(queue, world),
                    observer: entry.id,
                    name: entry.info.name.clone(),
                });
            }
            if has_set_off_hooks {
                // The next observer must find the required components, and no link without its tag.
                world.apply_repairs(panics);
                aftermath.has_set_off_hooks = true;
            }
            if delivery.state().is_stopped {
                aftermath.ends_event = true;
                return;
            }
        }
    }
}

impl Aftermath {
    /// Drops the commands of an observer that has failed, and keeps its error or its panic.
    #[cold]
    fn add_failure(
        &mut self,
        entry: &mut ObserverEntry,
        failure: Failure,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) {
        self.ends_event = true;
        match failure {
            Failure::Error(error) => self.errors.push(error.in_system(entry.info.name())),
            Failure::Panic(payload) => panics.catch(|| resume_unwind(*payload)),
        }
        if let Some(queue) = entry.call.only_queue() {
            queue.discard(world, panics);
        }
    }
}
