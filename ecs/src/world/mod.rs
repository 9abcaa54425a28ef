//! The world: entities, their components, and resources.

mod builder;
mod bulk;
mod components;
mod config;
mod copy;
mod debug;
mod dynamic;
mod hooks;
mod identity;
mod insertion;
mod memory;
mod observers;
mod reactors;
mod registry;
mod resources;
mod spawn;
mod view;

use std::collections::HashMap;

pub use builder::EntityBuilder;
pub use config::WorldConfig;
pub(crate) use debug::Shown;
pub use dynamic::DynamicBundle;
pub use hooks::{ListenerId, WorldEvent};
pub use identity::{LongEntity, WorldId};
pub use insertion::Components;
pub use memory::Memory;
pub(crate) use observers::Change;
pub(crate) use reactors::{Happening, Reactions, Reactor};
pub use view::{EntityMut, EntityRef};

use crate::bits::BLOCK;
use crate::component::ComponentId;
use crate::entity::{Entity, KindIndex};
use crate::panics::Panics;
use crate::storage::{Events, Resources, Store};
use observers::Observers;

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
    /// What features keep, such as links and indexes, out of the way of the user's resources.
    pub(crate) internals: Resources,
    pub(crate) events: Events,
    observers: Observers,
    /// By the serial of a bundle type's shape, once its components are registered.
    kinds: Vec<Option<KindIndex>>,
    by_meta_id: HashMap<&'static str, ComponentId>,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::with_config(WorldConfig::new())
    }

    /// An empty world with other settings.
    pub fn with_config(config: WorldConfig) -> Self {
        let mut store = Store::default();
        store
            .entities
            .reserve_blocks(config.entity_capacity.div_ceil(BLOCK));
        Self {
            id: WorldId::next(),
            config,
            store,
            resources: Resources::default(),
            observers: Observers::default(),
            kinds: Vec::new(),
            by_meta_id: HashMap::new(),
            internals: Resources::default(),
            events: Events::default(),
        }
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
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.store.entities.is_alive(entity)
    }

    /// Applies the commands that hooks have queued, and despawns every entity that has no
    /// component, unless the [`WorldConfig`] keeps those. A pipeline flushes after each process.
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
        let mut panics = Panics::default();
        if self.observers.exist {
            self.remove_spent_reactors();
        }
        loop {
            self.apply_hook_commands(&mut panics);
            if self.config.keeps_empty_entities {
                break;
            }
            let Some((block, slots)) = self.store.take_bare() else {
                break;
            };
            self.despawn_slots(block, slots, &mut panics);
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
        let mut panics = Panics::default();
        self.announce_drop(&mut panics);
        self.resources.clear(&mut panics);
        self.internals.clear(&mut panics);
        self.events.copy_from(&Events::default(), &mut panics);
        panics.catch(|| self.store = Store::default());
        panics.resume();
    }
}
