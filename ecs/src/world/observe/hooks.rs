//! The events that hooks and listeners hear, and the ids that stand for them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::component::ComponentId;
use crate::entity::Entity;
use crate::linkage::Linkage;

/// What a listener hears. See [`World::listen`](crate::World::listen).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WorldEvent {
    /// The entity came to life. `Added` follows for each of its components.
    Spawned(Entity),
    /// The entity gained a component.
    Added(Entity, ComponentId),
    /// A new value took the place of the entity's component.
    Replaced(Entity, ComponentId),
    /// The entity lost a component.
    Removed(Entity, ComponentId),
    /// The entity ended. `Removed` came first for each of its components.
    Despawned(Entity),
    /// The world is being dropped. It is still whole, and commands are still applied.
    Dropped,
}

impl WorldEvent {
    /// The entity, and the component if the event concerns one.
    pub(crate) fn parts(self) -> Option<(Entity, Option<ComponentId>)> {
        match self {
            Self::Spawned(entity) | Self::Despawned(entity) => Some((entity, None)),
            Self::Added(entity, id) | Self::Replaced(entity, id) | Self::Removed(entity, id) => {
                Some((entity, Some(id)))
            }
            Self::Dropped => None,
        }
    }

    pub(super) fn component(self) -> Option<ComponentId> {
        let (_, component) = self.parts()?;
        component
    }
}

/// Stands for a hook, a listener or an observer, for [`World::remove_listener`](crate::World::remove_listener).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListenerId(u64, Linkage);

impl ListenerId {
    pub(crate) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed), Linkage::current())
    }
}
