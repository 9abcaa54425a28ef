//! The view of a world that running systems share.

use std::ptr::NonNull;

use super::observe::observers::Observers;
use super::{LongEntity, World};
use crate::component::AnyValue;
use crate::entity::{Entity, EntityTable};
use crate::error::Error;
use crate::resource::EventQueue;
use crate::storage::Presence;

/// A world whose pools and resources may be in the hands of running systems.
///
/// `&World` would let its holder read any value. This gives references only to what is always safe
/// to read, and raw pointers to the rest.
#[derive(Clone, Copy)]
pub(crate) struct WorldCell<'w>(&'w World);

impl World {
    #[inline]
    pub(crate) fn cell(&self) -> WorldCell<'_> {
        WorldCell(self)
    }
}

impl<'w> WorldCell<'w> {
    /// Whether both are views of one world.
    #[inline]
    pub fn is(self, other: WorldCell<'_>) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    #[inline]
    pub fn presence(self) -> Presence<'w> {
        self.0.store.presence()
    }

    #[inline]
    pub fn entities(self) -> &'w EntityTable {
        &self.0.store.entities
    }

    /// See [`World::long`].
    pub fn long(self, entity: Entity) -> LongEntity {
        LongEntity::new(self.0.id, entity)
    }

    /// See [`World::resolve`].
    pub fn resolve(self, long: LongEntity) -> Result<Entity, Error> {
        long.resolve_in(self.0.id, self.entities())
    }

    pub(super) fn observers(self) -> &'w Observers {
        &self.0.observers
    }

    #[inline]
    pub fn resource(self, index: usize) -> Option<NonNull<AnyValue>> {
        self.0.resources.pointer(index)
    }

    #[inline]
    pub fn internal(self, index: usize) -> Option<NonNull<AnyValue>> {
        self.presence().internal(index)
    }

    #[inline]
    pub fn events(self, index: usize) -> Option<NonNull<EventQueue>> {
        self.0.events.pointer(index)
    }
}
