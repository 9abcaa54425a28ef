//! The world: entities, their components, and resources.

mod cell;
mod commands;
mod config;
mod debug;
mod entities;
mod events;
mod game;
mod identity;
mod implementors;
mod memory;
mod observe;
#[cfg(feature = "serde")]
mod page_hashes;
mod registry;
mod resources;
mod transients;
mod views;
#[cfg(feature = "inspector")]
mod visits;

use std::collections::HashMap;
#[cfg(feature = "serde")]
use std::sync::Mutex;

#[cfg(feature = "inspector")]
pub(crate) use crate::storage::RestoreVisit;
pub(crate) use cell::WorldCell;
pub(crate) use commands::{CommandQueue, CommandRecording, DetachedCommands, QueuePicker};
pub use commands::{Commands, LoopCommands};
pub(crate) use commands::{log_if_dead, warn_of_replaced_world};
pub use config::WorldConfig;
pub(crate) use debug::Shown;
pub use entities::builder::EntityBuilder;
pub use entities::dynamic::{Components, DynamicBundle};
pub use entities::view::{EntityMut, EntityRef};
pub(crate) use entities::{copy::COPY_REMEDY, draft::Draft};
#[cfg(feature = "serde")]
pub(crate) use game::LoadedSave;
pub(crate) use game::StateKeeper;
pub(crate) use game::WorldRules;
pub use identity::{LongEntity, WorldId};
pub(crate) use implementors::{Cast, Implementors};
pub(crate) use memory::Footprint;
pub use memory::Memory;
pub(crate) use observe::backlog::{DeferredQueues, Hold};
pub(crate) use observe::follower::{ChangeEvent, Follower, LinkChange, Rank};
pub use observe::hooks::{ListenerId, WorldEvent};
pub(crate) use observe::observers::ObserverStore;
#[cfg(feature = "serde")]
pub(crate) use page_hashes::PageHashes;
pub(crate) use transients::TransientWork;

use crate::component::ComponentId;
use crate::entity::Entity;
use crate::resource::{Events, Resources};
use crate::storage::Store;
use crate::util::panics::DeferredPanic;
use observe::observers::Observers;

/// Holds entities, their components, and resources.
///
/// The same operations give the same handles and the same iteration order, on any machine.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(100));
/// world.get_mut::<Health>(hero).unwrap().0 -= 1;
///
/// assert!(world.despawn(hero));
/// assert!(world.get::<Health>(hero).is_none());
/// ```
pub struct World {
    id: WorldId,
    config: WorldConfig,
    pub(crate) store: Store,
    pub(crate) resources: Resources,
    pub(crate) events: Events,
    pub(crate) observers: Observers,
    /// Whether some reader of events has moved on since `forget_read_events`.
    pub(crate) events_were_read: bool,
    /// See [`flush_count`](Self::flush_count).
    flush_count: u64,
    /// The failures of commands, and their like, that no pipeline has reported yet.
    failures: Vec<crate::error::Error>,
    /// One for each `add_state` of a pipeline that exists.
    state_keepers: Vec<std::sync::Weak<dyn StateKeeper>>,
    /// Held while `resource_scope` has a resource that belongs in saves and snapshots.
    resources_out: Hold,
    /// The component types that the world has met, by their `#[meta(id)]`s and aliases.
    by_meta_id: HashMap<&'static str, ComponentId>,
    /// The run-time types that the program has not defined, and whose definitions a save has brought.
    #[cfg(feature = "serde")]
    pub(crate) adopted: std::collections::BTreeSet<ComponentId>,
    traits: implementors::ImplementorsByTrait,
    pub(crate) set_up: game::SetUpRecord,
    /// The version of the game that the world's content is made for, if the game has given one.
    pub(crate) game_version: Option<u32>,
    pub(crate) loaded_save: Option<game::LoadedSave>,
    /// Called with each type that the world meets while loaded progress waits for its systems.
    pub(crate) on_register: Option<fn(&mut World, ComponentId)>,
    #[cfg(feature = "serde")]
    pub(crate) page_hashes: Mutex<PageHashes>,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::with_config(WorldConfig::new())
    }

    /// An empty world with other settings.
    pub fn with_config(config: WorldConfig) -> Self {
        let mut store = Store::default();
        store.entities.reserve_for(config.entity_capacity);
        Self {
            id: WorldId::next(),
            config,
            store,
            resources: Resources::default(),
            events: Events::default(),
            observers: Observers::default(),
            events_were_read: false,
            flush_count: 0,
            failures: Vec::new(),
            state_keepers: Vec::new(),
            resources_out: Hold::default(),
            by_meta_id: HashMap::new(),
            #[cfg(feature = "serde")]
            adopted: std::collections::BTreeSet::new(),
            traits: HashMap::new(),
            set_up: game::SetUpRecord::default(),
            game_version: None,
            loaded_save: None,
            on_register: None,
            #[cfg(feature = "serde")]
            page_hashes: Mutex::default(),
        }
    }

    /// An empty world like this one, in which no hook of the user's is called and no entity is hidden.
    #[cfg(feature = "serde")]
    pub(crate) fn staging(&self) -> Self {
        Self::with_config(WorldConfig {
            is_staging: true,
            entity_capacity: 0,
            pool_capacity: 0,
            ..self.config
        })
    }

    /// The number of living entities.
    #[inline]
    pub fn len(&self) -> usize {
        self.store.entities.len()
    }

    /// Whether no entity is alive.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity has been spawned and not yet despawned.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.despawn(orc);
    /// assert!(!world.is_alive(orc));
    /// ```
    #[doc(alias = "contains")]
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.store.entities.is_alive(entity)
    }

    /// Applies the commands that hooks have queued, and despawns every entity that has no
    /// component, unless the [`WorldConfig`] keeps those. A pipeline flushes after each process.
    ///
    /// A component that is `transient` or has `save = false` counts only for an entity that has never had any other.
    ///
    /// An entity that was spawned since the last flush, and has gained or lost components since, is then
    /// stored with those that have the same components. Its handle stays, but the order of walks may
    /// change. In a pipeline, only the flushes of `init` and `run` do that.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Clicked;
    /// let mut world = World::new();
    /// let click = world.spawn(Clicked);
    /// world.remove::<Clicked>(click);
    /// assert!(world.is_alive(click));
    /// world.flush();
    /// assert!(!world.is_alive(click));
    /// ```
    pub fn flush(&mut self) {
        self.flush_with(true);
    }

    /// How many flushes there have been. Command queues tell by this how long they have been without a burst.
    #[inline]
    pub(crate) fn flush_count(&self) -> u64 {
        self.flush_count
    }

    /// As [`flush`](Self::flush), but entities move only if `may_move`. Peers draw different numbers of times, so
    /// the flush after drawing must move none.
    pub(crate) fn flush_with(&mut self, may_move: bool) {
        self.assert_linkage();
        let mut panics = DeferredPanic::default();
        panics.catch(|| self.forget_read_events());
        self.flush_count += 1;
        if self.observers.exist {
            self.remove_expired_observers();
            self.trim_observer_queues();
            self.forget_abandoned_chain();
        }
        // Despawning sets off hooks, whose commands may leave more entities empty.
        loop {
            self.apply_deferred(&mut panics);
            if self.config.rules.keeps_empty_entities {
                break;
            }
            let Some((block, slots)) = self.store.take_empty() else {
                break;
            };
            self.store.entities.has_despawned_empty = true;
            self.despawn_slots(block, slots, &mut panics);
        }
        if may_move {
            if self.config.rules.keeps_spawns_in_place {
                self.store.entities.settle_all();
            } else {
                self.store.regroup_recent();
            }
        }
        if self.store.entities.placement().has_many_new_kinds() {
            self.store.forget_unused_kinds();
        }
        panics.resume();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let mut panics = DeferredPanic::default();
        self.announce_drop(&mut panics);
        self.resources.clear(&mut panics);
        self.store.internals.clear(&mut panics);
        self.events.copy_from(&Events::default(), &mut panics);
        panics.catch(|| self.store = Store::default());
        panics.resume();
    }
}
