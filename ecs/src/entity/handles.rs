//! Which handle belongs to which slot.
//!
//! Every slot has an index, whether or not an entity lives there, and a spawn gets that of its slot.
//! At first the two numbers are equal. An entity that moves takes its index along, and the index
//! that was there goes to the slot that it has left.

use super::block::are_initial_indices;
use super::{Entity, EntityBlock, Slot};
use crate::util::bits::{BLOCK, make_room};

/// What is known of one index. The two numbers share a cache line, so an entity that has moved is found as quickly as
/// one that has not.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct HandleEntry {
    /// The raw generation (see [`Entity::new`]), which is odd exactly while an entity has the index.
    pub generation: u32,
    slot: u32,
}

impl HandleEntry {
    #[inline]
    fn slot(self) -> Slot {
        Slot::at(self.slot as usize)
    }
}

#[derive(Default)]
pub(crate) struct HandleTable {
    /// The entry of each index, in whole blocks.
    pub(super) entries: Vec<HandleEntry>,
    /// The index of each slot. It is empty until the first move, and as long as `entries` from then on.
    indices: Vec<u32>,
}

/// The table that leads from a handle to a slot. A loop over handles can keep it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a>(&'a [HandleEntry]);

impl Finder<'_> {
    /// The entity's slot, if it is alive.
    #[inline(always)]
    pub fn find(self, entity: Entity) -> Option<Slot> {
        let entry = self.0.get(entity.key())?;
        (entry.generation == entity.raw_generation()).then_some(entry.slot())
    }
}

impl HandleTable {
    #[inline]
    pub fn blocks(&self) -> usize {
        self.entries.len() / BLOCK
    }

    #[inline]
    pub fn entries(&self) -> &[HandleEntry] {
        &self.entries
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
        let entry = self.entries.get(index);
        entry.map_or(Slot::at(index), |entry| entry.slot())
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
        let entry = self.entries.get(index);
        Entity::new(index, entry.map_or(0, |entry| entry.generation))
    }

    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        Finder(&self.entries)
    }

    /// Records that an entity now lives in the slot.
    #[inline]
    pub(super) fn revive(&mut self, slot: Slot) -> Entity {
        let index = self.index(slot);
        let generation = &mut self.entries[index].generation;
        *generation |= 1;
        Entity::new(index, *generation)
    }

    /// Ends the handle of the entity that lives in the slot. False if its index has no generation left.
    #[inline]
    pub(super) fn expire(&mut self, slot: Slot) -> bool {
        let index = self.index(slot);
        let generation = &mut self.entries[index].generation;
        let next = generation.checked_add(1);
        *generation = next.unwrap_or(u32::MAX - 1);
        next.is_some()
    }

    /// Puts an index in a slot. The caller must go on assigning until no two slots have the same index.
    #[inline]
    pub(super) fn assign(&mut self, slot: Slot, index: usize) {
        if self.indices.is_empty() {
            self.extend_indices();
        }
        self.entries[index].slot = slot.position() as u32;
        self.indices[slot.position()] = index as u32;
    }

    /// The slot of each index. It is empty if no index has moved.
    #[cfg(feature = "serde")]
    pub(super) fn slots(&self) -> Vec<u32> {
        if !self.has_moves() {
            return Vec::new();
        }
        self.entries.iter().map(|entry| entry.slot).collect()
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
        make_room(&mut self.entries, blocks * BLOCK);
        let new_slots = self.entries.len() as u32..(blocks * BLOCK) as u32;
        self.entries.extend(new_slots.map(|slot| HandleEntry {
            generation: 0,
            slot,
        }));
        if self.has_moves() {
            self.extend_indices();
        }
    }

    /// Makes `indices` as long as `entries`. Each new slot gets its own index.
    #[cold]
    fn extend_indices(&mut self) {
        make_room(&mut self.indices, self.entries.len());
        let new_indices = self.indices.len() as u32..self.entries.len() as u32;
        self.indices.extend(new_indices);
    }

    /// Fills in the indices and generations of `copy`.
    pub(super) fn copy_block(&self, block: usize, copy: &mut EntityBlock) {
        let (index_blocks, _) = self.indices.as_chunks();
        if let Some(indices) = index_blocks.get(block) {
            copy.indices = *indices;
            copy.generations = indices.map(|index| self.entries[index as usize].generation);
            return;
        }
        copy.indices = EntityBlock::unused(block).indices;
        let (entry_blocks, _) = self.entries.as_chunks::<BLOCK>();
        copy.generations = match entry_blocks.get(block) {
            Some(entries) => std::array::from_fn(|offset| entries[offset].generation),
            None => [0; BLOCK],
        };
    }

    /// Takes on a block's saved indices and generations. The caller must go on restoring blocks until no two slots
    /// have the same index.
    pub(super) fn restore_block(&mut self, block: usize, saved: &EntityBlock) {
        if self.is_unmoved(block) && are_initial_indices(block, &saved.indices) {
            let (entry_blocks, _) = self.entries.as_chunks_mut::<BLOCK>();
            for (entry, &generation) in entry_blocks[block].iter_mut().zip(&saved.generations) {
                entry.generation = generation;
            }
            return;
        }
        for slot in Slot::each((block, !0)) {
            let index = saved.indices[slot.offset()] as usize;
            if index >= self.entries.len() {
                self.grow_to(index / BLOCK + 1);
            }
            self.assign(slot, index);
            self.entries[index].generation = saved.generations[slot.offset()];
        }
    }
}

buffers!(HandleTable { entries, indices });
