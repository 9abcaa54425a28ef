//! Adding observers to a world, removing them, and having them start afresh.

use super::backlog::DeferredQueues;
use super::hooks::ListenerId;
use super::observer::{Observer, Rank};
use super::observers::{Followers, ObserverEntry, ObserverRegistry};
use crate::storage::Store;
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{Commands, World};

impl World {
    pub(super) fn registry(&mut self) -> &mut ObserverRegistry {
        unlocked(&mut self.observers.registry)
    }

    /// Whether a hook of the user's follows the component.
    #[cfg(feature = "inspector")]
    pub(crate) fn has_hooks(&self, id: crate::component::ComponentId) -> bool {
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
        self.assert_linkage();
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

    /// Lets the watches of views find out what a restore or a load has changed.
    pub(in crate::world) fn announce_replacement(&mut self) {
        let registry = unlocked(&mut self.observers.registry);
        let queues = &mut DeferredQueues {
            repairs: Commands::new(&registry.repairs.queue, &self.store.entities),
            commands: Commands::new(&registry.commands.queue, &self.store.entities),
        };
        for entry in &mut registry.all {
            entry.observer.after_replacement(&self.store, queues);
        }
    }

    /// Has every observer start afresh, after a restore or a load.
    pub(crate) fn reset_observers(&mut self, panics: &mut DeferredPanic) {
        for entry in &mut unlocked(&mut self.observers.registry).all {
            panics.catch(|| entry.observer.reset(&self.store));
        }
    }
}
