//! The one list of a world's followers.

use std::any::Any;
use std::sync::Mutex;

use super::backlog::{Backlog, DeferredQueues, Hold};
use super::chain::ObserverChain;
use super::follower::{Follower, Rank};
use super::hooks::{ListenerId, WorldEvent};
use crate::component::ComponentId;
use crate::storage::Presence;
use crate::util::bits::grow;
use crate::util::buffers::Buffers;
use crate::util::panics::unlocked;
use crate::world::Commands;

/// A world's followers, with flags that let hot paths skip them without taking a lock.
#[derive(Default)]
pub(crate) struct Observers {
    /// Whether there may be commands to apply, because the world has ever had a follower or a type that requires
    /// others.
    pub exist: bool,
    /// Whether some follower follows every spawn and despawn.
    pub is_listening: bool,
    /// Whether the world has met a type that is `unique`.
    pub has_unique_keys: bool,
    /// Whether the world has ever had an `on_despawn` hook.
    pub(super) has_despawn_hooks: bool,
    /// Only one running system at a time can write an observed pool, so nobody waits for this lock.
    pub(super) registry: Mutex<FollowerRegistry>,
    /// The user's observers. They are used only under `&mut World`, and the lock is there to make the world `Sync`.
    pub store: Mutex<Option<Box<dyn ObserverStore>>>,
    /// Whether an observer has ever heard of changes through a hook.
    pub have_heard_changes: bool,
}

/// What holds a world's observers. They are systems, whose types this module cannot name.
pub(crate) trait ObserverStore: Any + Send {
    /// Drops an observer, and says whether it was there.
    fn remove(&mut self, id: ListenerId) -> bool;

    /// Drops the observers whose pipeline is gone.
    fn remove_expired(&mut self);
}

buffers!(Observers { registry });

impl Observers {
    /// Whether any follower has to be told of the component's changes.
    pub(in crate::world) fn follow(&mut self, id: ComponentId) -> bool {
        let followers = &unlocked(&mut self.registry).followers;
        self.is_listening || !followers.of(Some(id)).is_empty()
    }
}

/// The followers themselves, and what they have queued.
#[derive(Default)]
pub(super) struct FollowerRegistry {
    pub all: Vec<FollowerEntry>,
    pub followers: Followers,
    /// The events of the present change that a feature follows.
    pub journal: Vec<WorldEvent>,
    /// See [`DeferredQueues::commands`].
    pub commands: Backlog,
    /// See [`DeferredQueues::repairs`].
    pub repairs: Backlog,
    /// Held while commands are applied ahead of a restore or a load.
    pub replacing: Hold,
    pub chain: ObserverChain,
}

buffers!(FollowerRegistry { all, journal, commands, repairs, chain } each { all });

impl FollowerRegistry {
    /// Tells the features of the events in the journal, now that the whole change is done.
    pub fn after_change(&mut self, store: Presence<'_>) {
        let queues = &mut DeferredQueues {
            repairs: Commands::new(&self.repairs.queue, store.entities()),
            commands: Commands::new(&self.commands.queue, store.entities()),
        };
        for event in self.journal.drain(..) {
            for &at in self.followers.of(event.component()) {
                self.all[at].follower.after_change(event, store, queues);
            }
        }
    }
}

pub(super) struct FollowerEntry {
    pub id: ListenerId,
    pub rank: Rank,
    pub follower: Box<dyn Follower>,
}

impl Buffers for FollowerEntry {
    fn bytes(&self) -> usize {
        self.follower.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.follower.shrink_to_fit();
    }
}

/// Positions in [`FollowerRegistry::all`], by what the followers there follow. Each list is in the order of ranks.
#[derive(Default)]
pub(super) struct Followers {
    /// Indexed by [`ComponentId::index`].
    by_component: Vec<Vec<usize>>,
    of_spawns: Vec<usize>,
    pub listeners: Vec<usize>,
}

impl Followers {
    pub fn new(all: &[FollowerEntry]) -> Self {
        let mut followers = Self::default();
        for position in 0..all.len() {
            followers.add(all, position);
        }
        followers
    }

    pub fn add(&mut self, all: &[FollowerEntry], position: usize) {
        let FollowerEntry { rank, follower, .. } = &all[position];
        for id in follower.components() {
            grow(&mut self.by_component, id.index() + 1, Vec::new);
            let list = &mut self.by_component[id.index()];
            let end_of_rank = list.partition_point(|&at| all[at].rank <= *rank);
            list.insert(end_of_rank, position);
        }
        if *rank == Rank::Listener {
            self.listeners.push(position);
        } else if follower.follows_spawns() {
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
