//! Telling worlds apart.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::World;
use crate::entity::{Entity, EntityTable};
use crate::error::{Error, ErrorKind};

/// Identifies a [`World`] among all that the process has made. It differs from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId(u64);

impl WorldId {
    pub(super) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl fmt::Display for WorldId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "world {}", self.0)
    }
}

/// A handle that knows its world, so that no other world accepts it. See [`World::long`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LongEntity {
    world: WorldId,
    entity: Entity,
}

impl LongEntity {
    pub(super) fn new(world: WorldId, entity: Entity) -> Self {
        Self { world, entity }
    }

    /// The world that the entity belongs to.
    pub fn world(self) -> WorldId {
        self.world
    }

    /// The plain handle, unchecked. [`World::resolve`] checks that it is alive, and of that world.
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// The plain handle, if the entity belongs to the world `id` and is alive among that world's `entities`.
    pub(super) fn resolve_in(self, id: WorldId, entities: &EntityTable) -> Result<Entity, Error> {
        let Self { world, entity } = self;
        if world != id {
            let message = format!(
                "entity {entity} belongs to {world}, not to {id}; resolve it in its own world"
            );
            return Err(Error::new(ErrorKind::WrongWorld, message));
        }
        entities.check_alive(entity)?;
        Ok(entity)
    }
}

impl World {
    /// This world's id.
    #[inline]
    pub fn id(&self) -> WorldId {
        self.id
    }

    /// Ties a handle to this world.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut game = World::new();
    /// let mut menu = World::new();
    /// let hero = game.spawn(());
    /// let button = menu.spawn(());
    /// assert_eq!(hero, button); // Plain handles cannot tell.
    ///
    /// let long = game.long(hero);
    /// assert_eq!(game.resolve(long)?, hero);
    /// assert!(menu.resolve(long).is_err());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn long(&self, entity: Entity) -> LongEntity {
        LongEntity::new(self.id, entity)
    }

    /// Returns the plain handle.
    ///
    /// # Errors
    /// If the entity belongs to another world, or is not alive.
    pub fn resolve(&self, long: LongEntity) -> Result<Entity, Error> {
        long.resolve_in(self.id, &self.store.entities)
    }
}
