//! Ending a restore or a load: telling the hooks of the transient values that it has dropped, and supplying the
//! required ones.
//!
//! Those hooks exist for what lies outside the world, such as a sound that has to stop. Whatever their commands do to
//! the simulation is already a part of the restored state. Commands are closures, so they cannot be kept from trying.
//! They are run, and the restore is then done again, which undoes all but their changes to transient values.

use std::collections::{BTreeSet, HashMap};

use super::World;
use crate::component::{ComponentId, Requirement};
use crate::entity::{Entity, Slot};
use crate::storage::{Boxed, DroppedValues, Lacking};
use crate::util::panics::DeferredPanic;

/// How often a restore or a load is done again at most, in a world where observers hear of changes.
const ROUNDS_WITH_OBSERVERS: usize = 8;

/// Does a restore or a load again, and returns the transient values that this drops.
pub(crate) type Redo<'a> = &'a mut dyn FnMut(&mut World, &mut DeferredPanic) -> DroppedValues;

/// What a restore or a load has left to do, once the world is whole.
pub(crate) struct TransientWork<'a> {
    pub dropped: DroppedValues,
    /// Values that a migration has made.
    pub given: Vec<(Entity, Boxed)>,
    /// The required components that entities had had removed, and that stay so.
    pub removed: &'a [Lacking],
    pub redo: Redo<'a>,
}

impl World {
    pub(crate) fn settle_transients(
        &mut self,
        work: TransientWork<'_>,
        panics: &mut DeferredPanic,
    ) {
        let id = self.id();
        #[cfg(feature = "inspector")]
        let mut work = work;
        #[cfg(feature = "inspector")]
        let returning = self.exchange_set_aside(&mut work.dropped);
        let mut namesakes: Vec<_> = work.dropped.iter().map(|&(entity, _)| entity).collect();
        namesakes.retain(|&entity| self.is_alive(entity));
        self.announce_dropped(work.dropped, panics);
        let mut have_commands_run = self.run_commands_of_hooks(panics);
        if have_commands_run && self.id() == id {
            self.strip_transients(&namesakes, panics);
        }
        // A command has put another world in this one's place.
        if self.id() != id {
            return;
        }

        #[cfg(feature = "inspector")]
        self.put_back(returning, panics);
        self.supply_transients(work.given, work.removed, panics);
        have_commands_run |= self.run_commands_of_hooks(panics);
        if !have_commands_run || self.id() != id {
            return;
        }

        // Doing it again drops what the commands have spawned. A hook hears of that at once, but an observer only
        // through a command, which makes one more round necessary.
        let rounds = match self.observers.have_heard_changes {
            true => ROUNDS_WITH_OBSERVERS,
            false => 1,
        };
        for round in 1..=rounds {
            let dropped = (work.redo)(self, panics);
            self.announce_dropped(dropped, panics);
            self.supply_transients(Vec::new(), work.removed, panics);
            if round == rounds || !self.run_commands_of_hooks(panics) {
                break;
            }
            if self.id() != id {
                return;
            }
        }
        // Running these too might never end.
        self.discard_hook_commands(panics);
    }

    fn announce_dropped(&mut self, mut dropped: DroppedValues, panics: &mut DeferredPanic) {
        // The values were found in the order in which their types were first used, which differs between runs.
        dropped.sort_by_key(|(entity, value)| (*entity, value.id()));
        for (entity, value) in dropped {
            if value.id().is_transient() {
                self.notify_dropped(entity, &value, panics);
            }
            panics.catch(|| drop(value));
        }
    }

    /// Returns whether there were any.
    fn run_commands_of_hooks(&mut self, panics: &mut DeferredPanic) -> bool {
        let has_commands = self.has_hook_commands();
        if has_commands {
            // The only error is that a command has replaced the world, which the caller sees by its id.
            panics.catch(|| _ = self.before_replacing());
        }
        has_commands
    }

    /// The commands of `on_remove` were meant for entities that are gone. Other entities have those handles now, and
    /// must not keep what the commands have given them.
    fn strip_transients(&mut self, namesakes: &[Entity], panics: &mut DeferredPanic) {
        panics.catch(|| {
            self.as_one_change(|world, panics| {
                for &entity in namesakes {
                    let ids = world.store.components_of(entity).into_iter();
                    for id in ids.filter(|id| id.is_transient()) {
                        panics.catch(|| _ = world.remove_id(entity, id));
                    }
                }
            });
        });
    }

    /// Inserts the `given` values, and then the transient ones that are required and were not `removed`.
    fn supply_transients(
        &mut self,
        given: Vec<(Entity, Boxed)>,
        removed: &[Lacking],
        panics: &mut DeferredPanic,
    ) {
        let mut has_supplied = !given.is_empty();
        for (entity, value) in given {
            self.supply(entity, value, panics);
        }
        for (entity, requirement) in self.missing_transients(removed) {
            has_supplied = true;
            if let Some(value) = panics.catch_value(|| Boxed::required(requirement)) {
                self.supply(entity, value, panics);
            }
        }
        if has_supplied {
            self.reset_observers(panics);
        }
    }

    fn missing_transients(&self, removed: &[Lacking]) -> Vec<(Entity, &'static Requirement)> {
        let mut removed_slots = HashMap::<_, u64>::new();
        for lacking in removed {
            *removed_slots
                .entry((lacking.id, lacking.block))
                .or_default() |= lacking.slots;
        }
        let removed_in = |id, block| removed_slots.get(&(id, block)).copied().unwrap_or(0);

        let mut needy = BTreeSet::new();
        self.store
            .each_lacking(ComponentId::is_transient, |lacking| {
                let slots = lacking.slots & !removed_in(lacking.id, lacking.block);
                needy.extend(Slot::each((lacking.block, slots)).map(Slot::position));
            });
        let mut missing = Vec::new();
        for slot in needy.into_iter().map(Slot::at) {
            let entity = self.store.entities.entity_at(slot);
            let ids = self.store.components_of(entity);
            let is_settled = |id: ComponentId| {
                let was_removed = removed_in(id, slot.block()) & slot.bit() != 0;
                was_removed || ids.contains(&id) || !id.is_transient()
            };
            let mut direct = ids.iter().flat_map(|id| id.requirements());
            let lacked = Requirement::missing(&mut direct, &is_settled);
            missing.extend(lacked.into_iter().map(|requirement| (entity, requirement)));
        }
        missing
    }

    /// Gives entities the values that were set aside, of which no hook has heard.
    #[cfg(feature = "inspector")]
    fn put_back(&mut self, values: DroppedValues, panics: &mut DeferredPanic) {
        if values.is_empty() {
            return;
        }
        for (entity, value) in values {
            self.insert_unannounced(entity, value, panics);
        }
        self.reset_observers(panics);
    }

    fn supply(&mut self, entity: Entity, value: Boxed, panics: &mut DeferredPanic) {
        let id = value.id();
        if self.insert_unannounced(entity, value, panics) {
            self.notify_supplied(entity, id, panics);
        }
    }

    /// Returns false, and drops the value, if its entity has gone meanwhile or has one, or if another entity has its
    /// unique key.
    fn insert_unannounced(
        &mut self,
        entity: Entity,
        value: Boxed,
        panics: &mut DeferredPanic,
    ) -> bool {
        let id = value.id();
        let is_inserted = panics.catch_value(|| {
            let is_wanted = self.is_alive(entity)
                && !self.has_id(entity, id)
                && self
                    .cell()
                    .check_value(Some(entity), id, value.value())
                    .is_ok();
            if is_wanted {
                self.store.insert_boxed(entity, value);
            }
            is_wanted
        });
        is_inserted == Some(true)
    }
}
