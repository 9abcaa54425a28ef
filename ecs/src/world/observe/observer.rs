//! The one list of all that follow a world's changes.

use std::sync::Mutex;

use super::deferred::{Backlog, DeferredQueues, Hold};
use super::hooks::{ListenerId, WorldEvent};
use crate::component::{ComponentId, Value};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::{Presence, Store};
use crate::util::bits::grow;
use crate::util::buffers::Buffers;
use crate::util::panics::{DeferredPanic, lock, unlocked};
use crate::world::{Commands, World};

/// An event, with the value that the entity had before it and the one that it has now.
#[derive(Clone, Copy)]
pub(crate) struct ChangeEvent<'a> {
    pub event: WorldEvent,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

/// A hook, a listener, or a feature such as a watcher, a unique key or a relation.
pub(crate) trait Observer: Send {
    /// The components whose changes it follows, each once.
    fn components(&self) -> Vec<ComponentId>;

    /// Whether it follows every spawn and despawn too.
    fn follows_spawns(&self) -> bool {
        false
    }

    /// May refuse a value of a `replace_only` type. There is no entity if it is being spawned.
    fn check(&self, _entity: Option<Entity>, _value: &Value) -> Result<(), Error> {
        Ok(())
    }

    /// Called at once, perhaps while only part of a bundle is in place.
    fn on_change(&mut self, _change: ChangeEvent<'_>, _commands: &mut Commands<'_>) {}

    /// Called before an entity that has the component is despawned, in a world that has an `on_despawn` hook.
    fn before_despawn(&mut self, _: Entity, _: &World, _: &mut Commands<'_>) {}

    /// Called for a feature when the whole change is done.
    fn after_change(&mut self, _: WorldEvent, _: Presence<'_>, _: &mut DeferredQueues<'_>) {}

    /// Called when it is added, and when a restore or a load has replaced the world's content.
    fn reset(&mut self, _store: &Store) {}

    /// Whether nobody needs it any more, so that the next flush can remove it.
    fn is_expired(&self, _store: &Store) -> bool {
        false
    }

    fn bytes(&self) -> usize {
        0
    }

    fn shrink_to_fit(&mut self) {}
}

/// Observers are told of an event in this order, and within a rank as they were added.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Rank {
    Feature,
    Hook,
    /// Follows every event, whatever its `components`.
    Listener,
}

pub(super) struct Entry {
    id: ListenerId,
    pub rank: Rank,
    pub observer: Box<dyn Observer>,
}

#[derive(Default)]
pub(crate) struct Observers {
    /// There may be commands to apply, as there once was an observer or a type that requires others.
    pub exist: bool,
    /// Somebody follows every spawn and despawn.
    pub is_listening: bool,
    /// The world has met a type that is `unique`.
    pub has_unique_keys: bool,
    /// There once was an `on_despawn` hook.
    pub(super) has_despawn_hooks: bool,
    /// Only one running system at a time can write an observed pool, so nobody waits for this lock.
    pub(super) registry: Mutex<Registry>,
}

impl Observers {
    /// Whether any of them has to be told of the component's changes.
    pub(in crate::world) fn follow(&mut self, id: ComponentId) -> bool {
        self.is_listening
            || !unlocked(&mut self.registry)
                .followers
                .of(Some(id))
                .is_empty()
    }
}

impl Buffers for Observers {
    fn bytes(&self) -> usize {
        let registry = &*lock(&self.registry);
        let bytes = |backlog: &Backlog| backlog.queue.borrow().bytes();
        let queues = bytes(&registry.commands) + bytes(&registry.repairs);
        let own = registry.all.iter().map(|entry| entry.observer.bytes());
        own.sum::<usize>() + queues + registry.journal.bytes()
    }

    fn shrink_to_fit(&mut self) {
        let registry = unlocked(&mut self.registry);
        registry.commands.queue.get_mut().shrink_to_fit();
        registry.repairs.queue.get_mut().shrink_to_fit();
        registry.journal.shrink_to_fit();
        for entry in &mut registry.all {
            entry.observer.shrink_to_fit();
        }
    }
}

#[derive(Default)]
pub(super) struct Registry {
    pub all: Vec<Entry>,
    pub followers: Followers,
    /// The events of the present change that a feature follows.
    pub journal: Vec<WorldEvent>,
    pub commands: Backlog,
    /// Held while commands are applied ahead of a restore or a load.
    pub replacing: Hold,
    pub repairs: Backlog,
}

/// Positions in [`Registry::all`], by what they follow. Each list is in the order of ranks.
#[derive(Default)]
pub(super) struct Followers {
    /// By [`ComponentId::index`].
    by_component: Vec<Vec<usize>>,
    of_spawns: Vec<usize>,
    pub listeners: Vec<usize>,
}

impl Followers {
    fn add(&mut self, all: &[Entry], position: usize) {
        let Entry { rank, observer, .. } = &all[position];
        for id in observer.components() {
            grow(&mut self.by_component, id.index() + 1, Vec::new);
            let list = &mut self.by_component[id.index()];
            list.insert(list.partition_point(|&at| all[at].rank <= *rank), position);
        }
        if *rank == Rank::Listener {
            self.listeners.push(position);
        } else if observer.follows_spawns() {
            self.of_spawns.push(position);
        }
    }

    /// The followers of a component, or with `None` of spawns and despawns. Listeners are left out.
    pub fn of(&self, component: Option<ComponentId>) -> &[usize] {
        match component {
            Some(id) => self.by_component.get(id.index()).map_or(&[], Vec::as_slice),
            None => &self.of_spawns,
        }
    }
}

impl World {
    pub(super) fn registry(&mut self) -> &mut Registry {
        unlocked(&mut self.observers.registry)
    }

    /// Whether a hook of the user's follows the component.
    #[cfg(feature = "inspector")]
    pub(crate) fn has_hooks(&self, id: ComponentId) -> bool {
        let Registry { all, followers, .. } = &*lock(&self.observers.registry);
        followers
            .of(Some(id))
            .iter()
            .any(|&at| all[at].rank == Rank::Hook)
    }

    pub(crate) fn add_observer(
        &mut self,
        rank: Rank,
        mut observer: Box<dyn Observer>,
    ) -> ListenerId {
        // A new observer starts from the present state, so it must not be told of earlier events.
        self.cell().after_change();
        observer.reset(&self.store);
        let (id, Registry { all, followers, .. }) = (ListenerId::next(), self.registry());
        all.push(Entry { id, rank, observer });
        followers.add(all, all.len() - 1);
        self.mark_observed_pools();
        id
    }

    /// Removes a hook, a listener or a watcher. False if this world doesn't have it.
    pub fn remove_listener(&mut self, id: ListenerId) -> bool {
        self.remove_observers(|entry, _| entry.id == id)
    }

    pub(crate) fn remove_expired_observers(&mut self) {
        self.remove_observers(|entry, store| entry.observer.is_expired(store));
    }

    fn remove_observers(&mut self, is_unwanted: impl Fn(&Entry, &Store) -> bool) -> bool {
        let Registry { all, followers, .. } = unlocked(&mut self.observers.registry);
        // These are dropped last, as dropping a user's closure may panic.
        let removed = all
            .extract_if(.., |entry| is_unwanted(entry, &self.store))
            .collect::<Vec<_>>();
        if !removed.is_empty() {
            *followers = Followers::default();
            (0..all.len()).for_each(|position| followers.add(all, position));
            self.mark_observed_pools();
        }
        !removed.is_empty()
    }

    fn mark_observed_pools(&mut self) {
        let followers = &unlocked(&mut self.observers.registry).followers;
        let is_listening = !followers.listeners.is_empty() || !followers.of(None).is_empty();
        (self.observers.exist, self.observers.is_listening) = (true, is_listening);
        let is_observed = |id| is_listening || !followers.of(Some(id)).is_empty();
        self.store.observe(is_observed);
    }

    pub(crate) fn reset_observers(&mut self, panics: &mut DeferredPanic) {
        for entry in &mut unlocked(&mut self.observers.registry).all {
            panics.catch(|| entry.observer.reset(&self.store));
        }
    }
}
