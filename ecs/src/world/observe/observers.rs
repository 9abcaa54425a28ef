//! The one list of a world's observers.

use std::sync::Mutex;

use super::backlog::{Backlog, DeferredQueues, Hold};
use super::hooks::{ListenerId, WorldEvent};
use super::observer::{Observer, Rank};
use crate::component::ComponentId;
use crate::storage::{Presence, Store};
use crate::util::bits::grow;
use crate::util::buffers::Buffers;
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{Commands, World};

/// A world's observers, with flags that let hot paths skip them without taking a lock.
#[derive(Default)]
pub(crate) struct Observers {
    /// Whether there may be commands to apply, because the world has ever had an observer or a type that requires
    /// others.
    pub exist: bool,
    /// Whether some observer follows every spawn and despawn.
    pub is_listening: bool,
    /// Whether the world has met a type that is `unique`.
    pub has_unique_keys: bool,
    /// Whether the world has ever had an `on_despawn` hook.
    pub(super) has_despawn_hooks: bool,
    /// Only one running system at a time can write an observed pool, so nobody waits for this lock.
    pub(super) registry: Mutex<ObserverRegistry>,
}

buffers!(Observers { registry });

impl Observers {
    /// Whether any observer has to be told of the component's changes.
    pub(in crate::world) fn follow(&mut self, id: ComponentId) -> bool {
        let followers = &unlocked(&mut self.registry).followers;
        self.is_listening || !followers.of(Some(id)).is_empty()
    }
}

/// The observers themselves, and what they have queued.
#[derive(Default)]
pub(super) struct ObserverRegistry {
    pub all: Vec<ObserverEntry>,
    pub followers: Followers,
    /// The events of the present change that a feature follows.
    pub journal: Vec<WorldEvent>,
    /// See [`DeferredQueues::commands`].
    pub commands: Backlog,
    /// See [`DeferredQueues::repairs`].
    pub repairs: Backlog,
    /// Held while commands are applied ahead of a restore or a load.
    pub replacing: Hold,
}

buffers!(ObserverRegistry { all, journal, commands, repairs } each { all });

impl ObserverRegistry {
    /// Tells the features of the events in the journal, now that the whole change is done.
    pub fn after_change(&mut self, store: Presence<'_>) {
        let queues = &mut DeferredQueues {
            repairs: Commands::new(&self.repairs.queue, store.entities()),
            commands: Commands::new(&self.commands.queue, store.entities()),
        };
        for event in self.journal.drain(..) {
            for &at in self.followers.of(event.component()) {
                self.all[at].observer.after_change(event, store, queues);
            }
        }
    }
}

pub(super) struct ObserverEntry {
    id: ListenerId,
    pub rank: Rank,
    pub observer: Box<dyn Observer>,
}

impl Buffers for ObserverEntry {
    fn bytes(&self) -> usize {
        self.observer.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.observer.shrink_to_fit();
    }
}

/// Positions in [`ObserverRegistry::all`], by what the observers there follow. Each list is in the order of ranks.
#[derive(Default)]
pub(super) struct Followers {
    /// Indexed by [`ComponentId::index`].
    by_component: Vec<Vec<usize>>,
    of_spawns: Vec<usize>,
    pub listeners: Vec<usize>,
}

impl Followers {
    fn new(all: &[ObserverEntry]) -> Self {
        let mut followers = Self::default();
        for position in 0..all.len() {
            followers.add(all, position);
        }
        followers
    }

    fn add(&mut self, all: &[ObserverEntry], position: usize) {
        let ObserverEntry { rank, observer, .. } = &all[position];
        for id in observer.components() {
            grow(&mut self.by_component, id.index() + 1, Vec::new);
            let list = &mut self.by_component[id.index()];
            let end_of_rank = list.partition_point(|&at| all[at].rank <= *rank);
            list.insert(end_of_rank, position);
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
    pub(super) fn registry(&mut self) -> &mut ObserverRegistry {
        unlocked(&mut self.observers.registry)
    }

    /// Whether a hook of the user's follows the component.
    #[cfg(feature = "inspector")]
    pub(crate) fn has_hooks(&self, id: ComponentId) -> bool {
        let registry = crate::util::panics::lock(&self.observers.registry);
        let followers = registry.followers.of(Some(id));
        followers
            .iter()
            .any(|&at| registry.all[at].rank == Rank::Hook)
    }

    pub(crate) fn add_observer(
        &mut self,
        rank: Rank,
        mut observer: Box<dyn Observer>,
    ) -> ListenerId {
        let registry = unlocked(&mut self.observers.registry);
        // A new observer starts from the present state, so it must not be told of earlier events.
        registry.after_change(self.store.presence());
        observer.reset(&self.store);

        let id = ListenerId::next();
        let position = registry.all.len();
        registry.all.push(ObserverEntry { id, rank, observer });
        registry.followers.add(&registry.all, position);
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

    /// Returns whether any observer was removed.
    fn remove_observers(&mut self, is_unwanted: impl Fn(&ObserverEntry, &Store) -> bool) -> bool {
        let registry = unlocked(&mut self.observers.registry);
        // The removed observers live until the lists are right again, as dropping a user's closure may panic.
        let removed: Vec<_> = registry
            .all
            .extract_if(.., |entry| is_unwanted(entry, &self.store))
            .collect();
        if removed.is_empty() {
            return false;
        }
        registry.followers = Followers::new(&registry.all);
        self.mark_observed_pools();
        true
    }

    /// Brings the flags of the world and of its pools in line with the list of observers.
    fn mark_observed_pools(&mut self) {
        let followers = &unlocked(&mut self.observers.registry).followers;
        let is_listening = !followers.listeners.is_empty() || !followers.of(None).is_empty();
        self.observers.exist = true;
        self.observers.is_listening = is_listening;
        let is_observed = |id| is_listening || !followers.of(Some(id)).is_empty();
        self.store.observe(is_observed);
    }

    /// Has every observer start afresh, after a restore or a load.
    pub(crate) fn reset_observers(&mut self, panics: &mut DeferredPanic) {
        for entry in &mut unlocked(&mut self.observers.registry).all {
            panics.catch(|| entry.observer.reset(&self.store));
        }
    }
}
