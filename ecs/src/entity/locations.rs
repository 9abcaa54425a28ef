//! Which handle belongs to which slot.
//!
//! Every slot has an index, whether or not an entity lives there, and a spawn gets that of its slot.
//! At first the two numbers are equal. An entity that moves takes its index along, and the index
//! that was there goes to the slot that it has left.

use super::block::are_initial_indices;
use super::{Entity, EntityBlock, Slot};
use crate::util::bits::{BLOCK, cold_path, grow_with_copies, make_room};

#[derive(Default)]
pub(crate) struct Locations {
    /// The raw generation of each index (see [`Entity::new`]), in whole blocks. The lowest bit is cleared if the index
    /// has moved, so one comparison finds an entity that is both alive and unmoved.
    pub(super) generations: Vec<u32>,
    /// The slot of each index, and the index of each slot. They are empty until the first move, and
    /// as long as `generations` from then on.
    slots: Vec<u32>,
    indices: Vec<u32>,
}

/// The tables that lead from a handle to a slot. A loop over handles can keep it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    generations: &'a [u32],
    slots: &'a [u32],
}

impl Finder<'_> {
    /// The slot of a living entity. For a dead one, `accepts` may be asked about a slot in which
    /// nobody lives, but never about that of another entity.
    #[inline(always)]
    pub fn find(self, entity: Entity, accepts: impl FnOnce(Slot) -> bool) -> Option<Slot> {
        let generation = *self.generations.get(entity.key())?;
        if generation == entity.raw_generation() {
            return Some(Slot::at(entity.key()));
        }
        // Moves are not rare. The hint only lays the code out so that an unmoved entity takes no jump.
        cold_path();
        let slot = Slot::at(*self.slots.get(entity.key())? as usize);
        (generation ^ 1 == entity.raw_generation() && accepts(slot)).then_some(slot)
    }
}

impl Locations {
    #[inline]
    pub fn blocks(&self) -> usize {
        self.generations.len() / BLOCK
    }

    #[inline]
    pub fn generations(&self) -> &[u32] {
        &self.generations
    }

    #[inline]
    pub fn has_moves(&self) -> bool {
        !self.indices.is_empty()
    }

    /// The index of each slot. It is empty if no index has moved.
    #[inline]
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    #[inline]
    pub fn slot(&self, index: usize) -> Slot {
        Slot::at(self.slots.get(index).map_or(index, |&slot| slot as usize))
    }

    #[inline]
    pub(super) fn index(&self, slot: Slot) -> usize {
        let index = self.indices.get(slot.position());
        index.map_or(slot.position(), |&index| index as usize)
    }

    /// The handle of the entity that lives in the slot, or else of the next one that will.
    #[inline]
    pub fn entity_at(&self, slot: Slot) -> Entity {
        let index = self.index(slot);
        Entity::new(index, self.generations.get(index).copied().unwrap_or(0))
    }

    /// The slot of a living entity. `is_occupied` says whether any entity lives in a slot.
    #[inline(always)]
    pub(super) fn find(
        &self,
        entity: Entity,
        is_occupied: impl FnOnce(Slot) -> bool,
    ) -> Option<Slot> {
        self.finder().find(entity, is_occupied)
    }

    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        Finder {
            generations: &self.generations,
            slots: &self.slots,
        }
    }

    /// Records that an entity now lives in the slot.
    #[inline]
    pub(super) fn revive(&mut self, slot: Slot) -> Entity {
        if self.has_moves() {
            cold_path();
            let index = self.index(slot);
            if index != slot.position() {
                return Entity::new(index, self.generations[index]);
            }
        }
        let generation = &mut self.generations[slot.position()];
        *generation |= 1;
        Entity::new(slot.position(), *generation)
    }

    /// Ends the handle of the entity that lives in the slot. False if its index has no generation left.
    #[inline]
    pub(super) fn expire(&mut self, slot: Slot) -> bool {
        // An odd generation shows that the entity has not moved, which spares a look at `indices`.
        let generation = &mut self.generations[slot.position()];
        if *generation % 2 == 1 && *generation != u32::MAX {
            *generation += 1;
            return true;
        }
        let index = self.index(slot);
        let next = (self.generations[index] | 1).checked_add(1);
        self.generations[index] = next.unwrap_or(u32::MAX - 1);
        next.is_some()
    }

    /// Puts an index in a slot. The caller must go on assigning until no two slots have the same index.
    #[inline]
    pub(super) fn assign(&mut self, slot: Slot, index: usize, is_alive: bool) {
        if self.slots.is_empty() {
            self.extend_move_tables();
        }
        self.slots[index] = slot.position() as u32;
        self.indices[slot.position()] = index as u32;
        let is_alive_and_unmoved = is_alive && index == slot.position();
        let generation = &mut self.generations[index];
        *generation = *generation & !1 | u32::from(is_alive_and_unmoved);
    }

    /// The slot of each index. It is empty if no index has moved.
    #[cfg(feature = "serde")]
    pub(super) fn slots(&self) -> &[u32] {
        &self.slots
    }

    /// Whether each slot of the block has its own index.
    pub(super) fn is_unmoved(&self, block: usize) -> bool {
        let (blocks, _) = self.indices.as_chunks();
        blocks
            .get(block)
            .is_none_or(|indices| are_initial_indices(block, indices))
    }

    #[cold]
    pub(super) fn grow_to(&mut self, blocks: usize) {
        grow_with_copies(&mut self.generations, blocks * BLOCK, 0);
        if !self.slots.is_empty() {
            self.extend_move_tables();
        }
    }

    /// Makes `slots` and `indices` as long as `generations`. Each new slot gets its own index.
    #[cold]
    fn extend_move_tables(&mut self) {
        for table in [&mut self.slots, &mut self.indices] {
            make_room(table, self.generations.len());
            table.extend(table.len() as u32..self.generations.len() as u32);
        }
    }

    /// Fills in the indices and generations of `copy`.
    pub(super) fn copy_block(&self, block: usize, copy: &mut EntityBlock) {
        let (index_blocks, _) = self.indices.as_chunks();
        if let Some(indices) = index_blocks.get(block) {
            copy.indices = *indices;
            copy.generations = indices.map(|index| self.generations[index as usize]);
        } else {
            let (generation_blocks, _) = self.generations.as_chunks();
            copy.indices = EntityBlock::unused(block).indices;
            copy.generations = *generation_blocks.get(block).unwrap_or(&[0; BLOCK]);
        }
    }

    /// Takes on a block's saved indices and generations. The caller must go on restoring blocks until no two slots
    /// have the same index.
    pub(super) fn restore_block(&mut self, block: usize, saved: &EntityBlock) {
        if self.is_unmoved(block) && are_initial_indices(block, &saved.indices) {
            let (generation_blocks, _) = self.generations.as_chunks_mut();
            generation_blocks[block] = saved.generations;
            return;
        }
        for slot in Slot::each((block, !0)) {
            let index = saved.indices[slot.offset()] as usize;
            if index >= self.generations.len() {
                self.grow_to(index / BLOCK + 1);
            }
            self.assign(slot, index, false);
            self.generations[index] = saved.generations[slot.offset()];
        }
    }
}

buffers!(Locations {
    generations,
    slots,
    indices
});
