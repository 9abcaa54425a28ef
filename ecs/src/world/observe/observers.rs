//! Calling hooks and listeners, and applying the commands that they queue.
//!
//! An observer sees only the change and a command queue, never the world. So it can be called in
//! the middle of an operation, and from a pool while systems run.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use super::hooks::{ListenerId, WorldEvent};
use super::reactors::{Happening, Reactors};
use crate::component::{ComponentId, Value};
use crate::entity::{Entity, Slot};
use crate::util::panics::{DeferredPanic, lock, unlocked};
use crate::world::World;
use crate::world::commands::{Commands, Queue};

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Added(&'a Value),
    Replaced { old: &'a Value, new: &'a Value },
    Removed(&'a Value),
}

pub(crate) type Hook = Box<dyn FnMut(Entity, Change<'_>, &mut Commands<'_>) + Send>;
pub(crate) type Listener = Box<dyn FnMut(WorldEvent, &mut Commands<'_>) + Send>;

#[derive(Default)]
pub(crate) struct Observers {
    /// There is, or once was, an observer, so there may be commands to apply.
    pub exist: bool,
    pub is_listening: bool,
    /// Only one running system at a time can write an observed pool, so this is not contended.
    pub registry: Mutex<Registry>,
}

#[derive(Default)]
pub(crate) struct Registry {
    /// By [`ComponentId::index`].
    pub hooks: Vec<Vec<(ListenerId, Hook)>>,
    pub listeners: Vec<(ListenerId, Listener)>,
    pub reactors: Reactors,
    pub commands: Backlog,
    pub repairs: Backlog,
}

#[derive(Default)]
pub(crate) struct Backlog {
    pub queue: RefCell<Queue>,
    /// Takes the queue's place while that is applied.
    spare: Queue,
    /// A clone is held while commands are applied, so that a chain of them loops instead of
    /// recursing. A flag would stay set if a command panicked or swapped the world out.
    applying: Arc<()>,
}

impl World {
    #[inline]
    pub(crate) fn is_observed(&self, id: ComponentId) -> bool {
        self.store.pool(id).is_some_and(|pool| pool.is_observed)
    }

    #[cold]
    pub(crate) fn notify(
        &self,
        id: ComponentId,
        entity: Entity,
        change: Change<'_>,
        panics: &mut DeferredPanic,
    ) {
        let registry = &mut *lock(&self.observers.registry);
        registry.reactors.on_change(id, entity, change, panics);
        for (_, hook) in registry.hooks.get_mut(id.index()).into_iter().flatten() {
            let mut commands = Commands::new(&registry.commands.queue, &self.store.entities);
            panics.catch(|| hook(entity, change, &mut commands));
        }
        let event = match change {
            Change::Added(_) => WorldEvent::Added(entity, id),
            Change::Replaced { .. } => WorldEvent::Replaced(entity, id),
            Change::Removed(_) => WorldEvent::Removed(entity, id),
        };
        self.tell_listeners(registry, event, panics);
    }

    #[cold]
    pub(crate) fn announce(&self, event: WorldEvent, panics: &mut DeferredPanic) {
        let registry = &mut *lock(&self.observers.registry);
        if let WorldEvent::Spawned(entity) | WorldEvent::Despawned(entity) = event {
            registry.reactors.note(Happening {
                entity,
                replaced: None,
                component: None,
            });
        }
        self.tell_listeners(registry, event, panics);
    }

    fn tell_listeners(
        &self,
        registry: &mut Registry,
        event: WorldEvent,
        panics: &mut DeferredPanic,
    ) {
        for (_, listener) in &mut registry.listeners {
            let mut commands = Commands::new(&registry.commands.queue, &self.store.entities);
            panics.catch(|| listener(event, &mut commands));
        }
    }

    /// Reports a change that involves the entity's stored value. A pool's writer may call this.
    fn notify_stored<'a>(
        &'a self,
        id: ComponentId,
        entity: Entity,
        change: impl FnOnce(&'a Value) -> Change<'a>,
        panics: &mut DeferredPanic,
    ) {
        let mut stored = None;
        // A custom storage is user code too.
        panics.catch(|| stored = self.store.value(id, entity));
        if let Some(stored) = stored {
            self.notify(id, entity, change(stored), panics);
        }
    }

    #[cold]
    pub(crate) fn notify_inserted(
        &self,
        id: ComponentId,
        entity: Entity,
        old: Option<&Value>,
        panics: &mut DeferredPanic,
    ) {
        let change = |new| old.map_or(Change::Added(new), |old| Change::Replaced { old, new });
        self.notify_stored(id, entity, change, panics);
    }

    /// Reports the values in `slots`, which the caller drops next.
    #[cold]
    pub(crate) fn notify_removals(
        &self,
        id: ComponentId,
        block: usize,
        slots: u64,
        panics: &mut DeferredPanic,
    ) {
        for slot in Slot::each((block, slots)) {
            let entity = self.store.entities.entity_at(slot);
            self.notify_stored(id, entity, Change::Removed, panics);
        }
    }

    /// Reports the end of an entity, which the caller brings about next.
    #[cold]
    pub(crate) fn notify_despawn(&self, entity: Entity, panics: &mut DeferredPanic) {
        for id in self.store.components_of(entity) {
            if self.is_observed(id) {
                self.notify_stored(id, entity, Change::Removed, panics);
            }
        }
        self.announce(WorldEvent::Despawned(entity), panics);
    }

    /// Applies a system's commands, and then those of the hooks that they and the system set off.
    pub(crate) fn apply(&mut self, queue: &mut Queue, panics: &mut DeferredPanic) {
        if !queue.is_empty() {
            // Holding this, only repairs are applied, which the commands must not get ahead of.
            let _applying = Arc::clone(&unlocked(&mut self.observers.registry).commands.applying);
            self.apply_hook_commands(panics);
            queue.apply(self, panics);
        }
        self.apply_hook_commands(panics);
    }

    /// Makes several changes, with no repairs or commands in between.
    pub(crate) fn as_one_change(&mut self, change: impl FnOnce(&mut Self, &mut DeferredPanic)) {
        let held = Arc::clone(&unlocked(&mut self.observers.registry).repairs.applying);
        let mut panics = DeferredPanic::default();
        change(self, &mut panics);
        drop(held);
        self.finish(panics);
    }

    /// Applies the repairs and commands that changes through `World::aspect` have left.
    pub(crate) fn settle(&mut self) {
        self.finish(DeferredPanic::default());
    }

    /// As [`settle`](Self::settle), but runs no command of the user's.
    pub(crate) fn repair(&mut self) {
        let _applying = Arc::clone(&unlocked(&mut self.observers.registry).commands.applying);
        self.settle();
    }

    #[inline]
    pub(crate) fn apply_hook_commands(&mut self, panics: &mut DeferredPanic) {
        if self.observers.exist {
            self.drain_hook_queue(panics);
        }
    }

    fn drain_hook_queue(&mut self, panics: &mut DeferredPanic) {
        unlocked(&mut self.observers.registry).conclude_change(&self.store);
        while self.apply_backlog(|registry| &mut registry.repairs, panics)
            || self.apply_backlog(|registry| &mut registry.commands, panics)
        {}
    }

    /// Says whether there was anything to apply.
    #[inline]
    fn apply_backlog(
        &mut self,
        pick: fn(&mut Registry) -> &mut Backlog,
        panics: &mut DeferredPanic,
    ) -> bool {
        let registry = unlocked(&mut self.observers.registry);
        let is_repairing = Arc::strong_count(&registry.repairs.applying) > 1;
        let backlog = pick(registry);
        if backlog.queue.get_mut().is_empty()
            || is_repairing
            || Arc::strong_count(&backlog.applying) > 1
        {
            return false;
        }
        let mut queue = backlog.queue.replace(std::mem::take(&mut backlog.spare));
        let _applying = Arc::clone(&backlog.applying);
        queue.apply(self, panics);
        pick(unlocked(&mut self.observers.registry)).spare = queue;
        true
    }

    /// Ends an operation that may have called user code.
    pub(crate) fn finish(&mut self, mut panics: DeferredPanic) {
        self.apply_hook_commands(&mut panics);
        panics.resume();
    }
}
