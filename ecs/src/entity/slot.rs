//! Positions in storage, and every conversion between one and an [`Entity`].
//!
//! A handle says who an entity is, and a slot says where its values are. The two have the same
//! number, but no code outside this folder may rely on that.

use super::{Entity, EntityTable};
use crate::util::bits::{BLOCK, Ones, locate, pop_lowest};

/// A position in storage: a block, and one of the 64 offsets in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(usize);

impl Slot {
    #[inline(always)]
    pub const fn new(block: usize, offset: usize) -> Self {
        Self(block * BLOCK + offset)
    }

    /// The slots that the set bits of a block's word stand for, lowest first.
    #[inline(always)]
    pub fn each((block, slots): (usize, u64)) -> impl Iterator<Item = Self> {
        Ones(slots).map(move |offset| Self::new(block, offset))
    }

    /// Its position in a table that has an element for each slot.
    #[inline(always)]
    pub const fn position(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub const fn block(self) -> usize {
        self.0 / BLOCK
    }

    #[inline(always)]
    pub const fn offset(self) -> usize {
        self.0 % BLOCK
    }

    /// Its block, and its bit in that block's words.
    #[inline(always)]
    pub const fn locate(self) -> (usize, u64) {
        locate(self.0)
    }

    /// The slot that the entity has, had or is reserved in.
    #[inline(always)]
    pub(super) const fn of(entity: Entity) -> Self {
        Self(entity.key())
    }

    /// The entity's slot, if it is alive according to the raw generation that `read` finds there.
    #[inline(always)]
    pub fn find(entity: Entity, read: impl FnOnce(Self) -> Option<u32>) -> Option<Self> {
        let slot = Self::of(entity);
        (read(slot)? == entity.raw_generation()).then_some(slot)
    }

    /// The handle of the entity that lives here, given the slot's raw generation.
    #[inline(always)]
    pub fn entity(self, raw_generation: u32) -> Entity {
        Entity::new(self.0, raw_generation)
    }

    /// The [`Entity::index`] of the entity that lives here, which a user's `Storage` is promised.
    pub const fn entity_index(self) -> u32 {
        self.0 as u32
    }
}

impl EntityTable {
    /// The entity's slot, if it is alive.
    #[inline(always)]
    pub fn slot_of(&self, entity: Entity) -> Option<Slot> {
        Slot::find(entity, |slot| self.generations().get(slot.0).copied())
    }

    /// The slot that the entity has, or had until it was despawned.
    #[inline(always)]
    pub fn last_slot_of(&self, entity: Entity) -> Slot {
        Slot::of(entity)
    }

    /// The handle of the entity that lives in the slot.
    #[inline]
    pub fn entity_at(&self, slot: Slot) -> Entity {
        slot.entity(self.generations()[slot.0])
    }

    /// Appends the handles of the living entities in `slots` of `block`.
    #[inline]
    pub fn list(&self, block: usize, mut slots: u64, list: &mut Vec<Entity>) {
        let generations = &self.generations()[block * BLOCK..][..BLOCK];
        let handle = |offset: usize| Slot::new(block, offset).entity(generations[offset]);
        // A range has a trusted length, so the capacity is checked once.
        if slots == !0 {
            list.extend((0..BLOCK).map(handle));
        } else {
            list.extend((0..slots.count_ones()).map(|_| handle(pop_lowest(&mut slots) % BLOCK)));
        }
    }
}
