//! Telling worlds apart.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::World;
use crate::entity::{Entity, EntityTable};
use crate::error::{Error, ErrorKind};
use crate::linkage::Linkage;

/// Identifies a [`World`] among all that the process has made. It differs from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId {
    serial: u64,
    /// Each copy of the library counts its worlds from one.
    linkage: Linkage,
}

impl WorldId {
    pub(super) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            serial: NEXT.fetch_add(1, Relaxed),
            linkage: Linkage::current(),
        }
    }

    /// Refuses a world from another copy of the library. Call it before reporting that two ids differ, as they may
    /// print alike.
    pub(crate) fn check_same_linkage(self, other: Self) -> Result<(), Error> {
        self.linkage.check_same(other.linkage)
    }
}

impl fmt::Display for WorldId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "world {}", self.serial)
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
            world.check_same_linkage(id)?;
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

    /// Refuses code from another copy of the library than the one that made this world.
    #[inline]
    pub(crate) fn check_linkage(&self) -> Result<(), Error> {
        self.store.linkage.check_current()
    }

    /// As [`check_linkage`](Self::check_linkage), for calls that return no `Result`.
    #[inline]
    pub(crate) fn assert_linkage(&self) {
        self.store.linkage.assert_current();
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
