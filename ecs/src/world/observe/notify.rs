//! Calling the followers of an event.

use std::mem::take;

use super::follower::{ChangeEvent, LinkChange, Rank};
use super::hooks::WorldEvent;
use crate::component::{AnyValue, ComponentId, hook_order};
use crate::entity::{Entity, Slot};
use crate::error::Error;
use crate::storage::{Boxed, RawPool};
use crate::util::panics::{DeferredPanic, lock};
use crate::world::cell::WorldCell;
use crate::world::{Commands, World};

impl WorldCell<'_> {
    #[inline]
    pub fn is_observed(self, id: ComponentId) -> bool {
        self.presence()
            .pool(id)
            .is_some_and(|pool| pool.is_observed)
    }

    /// Calls the followers of an event and then the listeners, with any values that the event concerns.
    #[cold]
    fn notify(
        self,
        event: WorldEvent,
        [old, new]: [Option<&AnyValue>; 2],
        panics: &mut DeferredPanic,
    ) {
        let registry = &mut *lock(&self.observers().registry);
        let followers = match event {
            WorldEvent::Dropped => &[],
            _ => registry.followers.of(event.component()),
        };
        // Features come first in a list, and only they are told again when the change is complete.
        if let Some(&first) = followers.first()
            && registry.all[first].rank == Rank::Feature
        {
            registry.journal.push(event);
        }
        let commands = &mut Commands::new(&registry.commands.queue, self.entities());
        for &at in followers.iter().chain(&registry.followers.listeners) {
            let change = ChangeEvent { event, old, new };
            panics.catch(|| registry.all[at].follower.on_change(change, commands));
        }
    }

    /// Calls only the followers of some ranks. No feature is told again when the change is complete.
    fn notify_ranks(self, ranks: &[Rank], change: ChangeEvent<'_>, panics: &mut DeferredPanic) {
        let registry = &mut *lock(&self.observers().registry);
        let commands = &mut Commands::new(&registry.commands.queue, self.entities());
        for &at in registry.followers.of(change.event.component()) {
            if ranks.contains(&registry.all[at].rank) {
                panics.catch(|| registry.all[at].follower.on_change(change, commands));
            }
        }
    }

    /// Reports that the entity's value was `old` and is `new`. Either may be missing.
    pub fn notify_value(
        self,
        id: ComponentId,
        entity: Entity,
        values: [Option<&AnyValue>; 2],
        panics: &mut DeferredPanic,
    ) {
        // The values are of the pool's version of the type, and the caller may have the id of another.
        let id = self.presence().pool(id).map_or(id, RawPool::id);
        let event = match values {
            [None, None] => return,
            [None, Some(_)] => WorldEvent::Added(entity, id),
            [Some(_), Some(_)] => WorldEvent::Replaced(entity, id),
            [Some(_), None] => WorldEvent::Removed(entity, id),
        };
        self.notify(event, values, panics);
    }

    /// Queues a repair that adds the components that `id` requires. A pool calls this when it has given the entity
    /// a component, because it may not write other pools itself.
    #[inline(never)]
    pub fn queue_required(self, entity: Entity, id: ComponentId) {
        let registry = lock(&self.observers().registry);
        let mut repairs = Commands::new(&registry.repairs.queue, self.entities());
        repairs.push(move |world, _| {
            if world.has_id(entity, id) {
                let outcome = world.add_required(entity, id);
                world.report_command("requires", outcome);
            }
        });
    }

    /// Tells the features that a change is complete.
    pub fn after_change(self) {
        lock(&self.observers().registry).after_change(self.presence());
    }

    /// Asks the features whether the value may be stored. Its type must be registered.
    #[inline(never)]
    pub fn check_value(
        self,
        entity: Option<Entity>,
        id: ComponentId,
        value: &AnyValue,
    ) -> Result<(), Error> {
        if !self.is_observed(id) {
            return Ok(());
        }
        let registry = lock(&self.observers().registry);
        for &at in registry.followers.of(Some(id)) {
            registry.all[at].follower.check(entity, value)?;
        }
        Ok(())
    }
}

impl World {
    /// Reports the value that the entity has just been given, if the pool is observed.
    #[cold]
    pub(crate) fn notify_inserted(
        &self,
        id: ComponentId,
        entity: Entity,
        old: Option<&AnyValue>,
        panics: &mut DeferredPanic,
    ) {
        if let Some(new) = self.observed_value(id, entity, panics) {
            self.cell()
                .notify_value(id, entity, [old, Some(new)], panics);
        }
    }

    /// Reports a value that the caller drops next, if the pool is observed.
    #[cold]
    pub(crate) fn notify_removing(&self, id: ComponentId, slot: Slot, panics: &mut DeferredPanic) {
        let entity = self.store.entities.entity_at(slot);
        let old = self.observed_value(id, entity, panics);
        self.cell().notify_value(id, entity, [old, None], panics);
    }

    /// Tells the hooks of a transient value that a restore or a load has taken away.
    pub(in crate::world) fn notify_dropped(
        &self,
        entity: Entity,
        value: &Boxed,
        panics: &mut DeferredPanic,
    ) {
        let change = ChangeEvent {
            event: WorldEvent::Removed(entity, value.id()),
            old: Some(value.value()),
            new: None,
        };
        self.cell().notify_ranks(&[Rank::Hook], change, panics);
    }

    /// Tells the hooks of a transient value that a restore or a load has supplied. Features are told too, so that the
    /// next value cannot take the same unique key.
    pub(in crate::world) fn notify_supplied(
        &self,
        entity: Entity,
        id: ComponentId,
        panics: &mut DeferredPanic,
    ) {
        if let Some(new) = self.observed_value(id, entity, panics) {
            let change = ChangeEvent {
                event: WorldEvent::Added(entity, self.store.version_of(id)),
                old: None,
                new: Some(new),
            };
            self.cell()
                .notify_ranks(&[Rank::Feature, Rank::Hook], change, panics);
        }
    }

    /// Tells the hooks of a relation's store that a link has been made or cut. To them, a link is a value of its
    /// source, and that value is its target. The caller ends the change.
    #[inline]
    pub(crate) fn notify_link(
        &self,
        relation: ComponentId,
        [source, target]: [Entity; 2],
        change: LinkChange,
        panics: &mut DeferredPanic,
    ) {
        if !self.observers.have_heard_changes || !self.cell().is_observed(relation) {
            return;
        }
        let change = match change {
            LinkChange::Made => ChangeEvent {
                event: WorldEvent::Added(source, relation),
                old: None,
                new: Some(&target),
            },
            LinkChange::Cut => ChangeEvent {
                event: WorldEvent::Removed(source, relation),
                old: Some(&target),
                new: None,
            },
        };
        self.cell().notify_ranks(&[Rank::Hook], change, panics);
    }

    /// Reports links that have been made quietly, each with its relation.
    pub(crate) fn notify_new_links(
        &self,
        links: &[(ComponentId, [Entity; 2])],
        panics: &mut DeferredPanic,
    ) {
        for &(relation, ends) in links {
            self.notify_link(relation, ends, LinkChange::Made, panics);
        }
    }

    fn observed_value(
        &self,
        id: ComponentId,
        entity: Entity,
        panics: &mut DeferredPanic,
    ) -> Option<&AnyValue> {
        if !self.cell().is_observed(id) {
            return None;
        }
        // A custom storage is user code, so even finding a value may panic.
        panics
            .catch_value(|| self.store.value(id, entity))
            .flatten()
    }

    /// Reports a new entity, and those of its components that are in place.
    #[cold]
    pub(crate) fn notify_spawned(
        &self,
        entity: Entity,
        ids: &[ComponentId],
        panics: &mut DeferredPanic,
    ) {
        self.cell()
            .notify(WorldEvent::Spawned(entity), [None; 2], panics);
        for id in hook_order(ids) {
            self.notify_inserted(id, entity, None, panics);
        }
    }

    /// Reports the end of the entities in `slots`, which the caller despawns next.
    #[cold]
    pub(crate) fn notify_despawning(&mut self, slots: (usize, u64), panics: &mut DeferredPanic) {
        if self.observers.has_despawn_hooks {
            self.call_despawn_hooks(slots, panics);
        }
        self.notify_leaving(slots, panics);
    }

    /// As [`notify_despawning`](Self::notify_despawning), without the `on_despawn` hooks.
    pub(crate) fn notify_leaving(&self, slots: (usize, u64), panics: &mut DeferredPanic) {
        for slot in Slot::each(slots) {
            let entity = self.store.entities.entity_at(slot);
            for id in self.store.components_of(entity) {
                self.notify_removing(id, slot, panics);
            }
            self.cell()
                .notify(WorldEvent::Despawned(entity), [None; 2], panics);
        }
    }

    fn call_despawn_hooks(&mut self, slots: (usize, u64), panics: &mut DeferredPanic) {
        // The hooks get the whole world, so they must not run inside the registry's lock. What they need is taken
        // out instead. No event is missed meanwhile, because a shared world cannot set off a follower.
        let registry = self.registry();
        let mut all = take(&mut registry.all);
        let followers = take(&mut registry.followers);
        let queue = take(&mut registry.commands.queue);

        let commands = &mut Commands::new(&queue, &self.store.entities);
        for slot in Slot::each(slots) {
            let entity = self.store.entities.entity_at(slot);
            for id in self.store.components_of(entity) {
                for &at in followers.of(Some(id)) {
                    panics.catch(|| all[at].follower.before_despawn(entity, self, commands));
                }
            }
        }

        let registry = self.registry();
        registry.all = all;
        registry.followers = followers;
        registry.commands.queue = queue;
    }

    pub(super) fn notify_dropping(&self, panics: &mut DeferredPanic) {
        self.cell().notify(WorldEvent::Dropped, [None; 2], panics);
    }
}
