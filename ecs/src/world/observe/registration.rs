//! Adding followers to a world, removing them, and having them start afresh.

use super::backlog::DeferredQueues;
use super::follower::{Follower, Rank};
use super::hooks::ListenerId;
use super::observers::{FollowerEntry, FollowerRegistry, Followers};
use crate::storage::Store;
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{Commands, World};

impl World {
    pub(super) fn registry(&mut self) -> &mut FollowerRegistry {
        unlocked(&mut self.observers.registry)
    }

    /// Whether code of the user's hears of changes to a type or, without one, of spawns and despawns.
    #[cfg(feature = "inspector")]
    pub(crate) fn has_hooks(&self, id: Option<crate::component::ComponentId>) -> bool {
        let registry = crate::util::panics::lock(&self.observers.registry);
        let mut followers = registry.followers.of(id).iter();
        let is_users =
            |entry: &FollowerEntry| entry.rank == Rank::Hook || entry.follower.calls_user();
        !registry.followers.listeners.is_empty() || followers.any(|&at| is_users(&registry.all[at]))
    }

    pub(crate) fn add_follower(&mut self, rank: Rank, follower: Box<dyn Follower>) -> ListenerId {
        let id = ListenerId::next();
        self.add_follower_as(id, rank, follower);
        id
    }

    /// As [`add_follower`](Self::add_follower), for one that has to know its id.
    pub(crate) fn add_follower_as(
        &mut self,
        id: ListenerId,
        rank: Rank,
        mut follower: Box<dyn Follower>,
    ) {
        self.assert_linkage();
        let registry = unlocked(&mut self.observers.registry);
        // A new follower starts from the present state, so it must not be told of earlier events.
        registry.after_change(self.store.presence());
        follower.reset(&self.store);

        let position = registry.all.len();
        registry.all.push(FollowerEntry { id, rank, follower });
        registry.followers.add(&registry.all, position);
        self.mark_observed_pools();
    }

    /// Removes a hook, a listener, a watcher or an observer. False if this world doesn't have it.
    #[doc(alias = "remove_observer")]
    pub fn remove_listener(&mut self, id: ListenerId) -> bool {
        // An observer of changes shares its id with the hook that queues its calls.
        let was_follower = self.remove_followers(|entry, _| entry.id == id);
        let observers = unlocked(&mut self.observers.store).as_mut();
        let was_observer = observers.is_some_and(|observers| observers.remove(id));
        was_follower || was_observer
    }

    pub(crate) fn remove_expired_observers(&mut self) {
        self.remove_followers(|entry, store| entry.follower.is_expired(store));
        if let Some(observers) = unlocked(&mut self.observers.store) {
            observers.remove_expired();
        }
    }

    /// Returns whether any follower was removed.
    fn remove_followers(&mut self, is_unwanted: impl Fn(&FollowerEntry, &Store) -> bool) -> bool {
        let registry = unlocked(&mut self.observers.registry);
        // The removed followers live until the lists are right again, as dropping a user's closure may panic.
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

    /// Brings the flags of the world and of its pools in line with the list of followers.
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
            entry.follower.after_replacement(&self.store, queues);
        }
    }

    /// Has every follower start afresh, after a restore or a load.
    pub(crate) fn reset_observers(&mut self, panics: &mut DeferredPanic) {
        for entry in &mut unlocked(&mut self.observers.registry).all {
            panics.catch(|| entry.follower.reset(&self.store));
        }
    }
}
