//! Which handle belongs to which slot.
//!
//! Every slot has an index, whether or not an entity lives there, and a spawn gets that of its slot.
//! At first the two numbers are equal. An entity that moves takes its index along, and the index
//! that was there goes to the slot that it has left.

use std::mem::replace;

use super::block::are_initial_indices;
use super::{Entity, EntityBlock, Slot};
use crate::util::bits::{BLOCK, cold_path, make_room};

/// A number of an index or a slot, together with the raw generation of that index (see [`Entity::new`]).
#[derive(Clone, Copy)]
pub(crate) struct HandleEntry(u64);

impl HandleEntry {
    #[inline]
    fn new(number: usize, generation: u32) -> Self {
        Self((number as u64) << 32 | u64::from(generation))
    }

    #[inline]
    fn number(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline]
    fn generation(self) -> u32 {
        self.0 as u32
    }

    /// The handle that an entry of [`HandleTable::by_slot`] stands for. The two have the same bits.
    #[inline]
    pub fn handle(self) -> Entity {
        Entity::new(self.number(), self.generation())
    }
}

/// Each direction takes one load, so an entity that has moved is found as quickly as one that has not.
#[derive(Default)]
pub(crate) struct HandleTable {
    /// The slot and the generation of each index, in whole blocks.
    by_index: Vec<HandleEntry>,
    /// The index and the generation of each slot. It is empty until the first move, as it would equal `by_index`.
    by_slot: Vec<HandleEntry>,
}

/// The table that leads from a handle to a slot. A loop over handles can keep it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a>(pub &'a [HandleEntry]);

impl Finder<'_> {
    /// The entity's slot, if it is alive.
    #[inline(always)]
    pub fn find(self, entity: Entity) -> Option<Slot> {
        let entry = self.0.get(entity.key())?;
        let is_alive = entry.generation() == entity.raw_generation();
        is_alive.then_some(Slot::at(entry.number()))
    }
}

impl HandleTable {
    #[inline]
    pub fn blocks(&self) -> usize {
        self.by_index.len() / BLOCK
    }

    #[inline]
    fn has_moves(&self) -> bool {
        !self.by_slot.is_empty()
    }

    /// An entry for each slot, in whole blocks.
    #[inline]
    pub fn by_slot(&self) -> &[HandleEntry] {
        if self.has_moves() {
            &self.by_slot
        } else {
            &self.by_index
        }
    }

    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        Finder(&self.by_index)
    }

    #[inline]
    pub fn slot(&self, index: usize) -> Slot {
        let entry = self.by_index.get(index);
        Slot::at(entry.map_or(index, |entry| entry.number()))
    }

    #[inline]
    pub(super) fn index(&self, slot: Slot) -> usize {
        let entry = self.by_slot.get(slot.position());
        entry.map_or(slot.position(), |entry| entry.number())
    }

    /// The handle of the entity that lives in the slot, or else of the next one that will.
    #[inline]
    pub fn entity_at(&self, slot: Slot) -> Entity {
        let entry = self.by_slot().get(slot.position());
        entry.map_or(Entity::new(slot.position(), 0), |entry| entry.handle())
    }

    /// Gives the slot's index the generation that `change` makes of its present one, and returns the slot's old entry.
    #[inline(always)]
    pub(super) fn change_generation(
        &mut self,
        slot: Slot,
        change: impl FnOnce(u32) -> u32,
    ) -> HandleEntry {
        let Some(of_slot) = self.by_slot.get_mut(slot.position()) else {
            let entry = &mut self.by_index[slot.position()];
            let generation = change(entry.generation());
            return replace(entry, HandleEntry::new(slot.position(), generation));
        };
        let index = of_slot.number();
        let generation = change(of_slot.generation());
        self.by_index[index] = HandleEntry::new(slot.position(), generation);
        replace(of_slot, HandleEntry::new(index, generation))
    }

    /// Records that an entity now lives in the slot.
    #[inline]
    pub(super) fn revive(&mut self, slot: Slot) -> Entity {
        self.change_generation(slot, |generation| generation | 1)
            .handle()
    }

    /// As [`revive`](Self::revive), for several slots of a block.
    #[inline]
    pub(super) fn revive_all(&mut self, block: usize, slots: u64) {
        if slots == !0 && !self.has_moves() {
            for entry in &mut self.by_index[block * BLOCK..][..BLOCK] {
                entry.0 |= 1;
            }
            return;
        }
        for slot in Slot::each((block, slots)) {
            self.revive(slot);
        }
    }

    /// Ends the handle of the entity that lives in the slot. False if its index has no generation left.
    #[inline]
    pub(super) fn expire(&mut self, slot: Slot) -> bool {
        let next = |generation: u32| generation.checked_add(1).unwrap_or(u32::MAX - 1);
        self.change_generation(slot, next).generation() != u32::MAX
    }

    /// Puts an index in a slot. The caller must go on assigning until no two slots have the same index.
    #[inline]
    pub(super) fn assign(&mut self, slot: Slot, index: usize) {
        self.set(slot, index, self.by_index[index].generation());
    }

    #[inline]
    fn set(&mut self, slot: Slot, index: usize, generation: u32) {
        if !self.has_moves() {
            cold_path();
            self.by_slot = self.by_index.clone();
        }
        self.by_index[index] = HandleEntry::new(slot.position(), generation);
        self.by_slot[slot.position()] = HandleEntry::new(index, generation);
    }

    /// The slot of each index. It is empty if no index has moved.
    #[cfg(feature = "serde")]
    pub(super) fn slots(&self) -> Vec<u32> {
        if !self.has_moves() {
            return Vec::new();
        }
        self.by_index
            .iter()
            .map(|entry| entry.number() as u32)
            .collect()
    }

    /// Whether each slot of the block has its own index.
    pub(super) fn is_unmoved(&self, block: usize) -> bool {
        let (blocks, _) = self.by_slot.as_chunks::<BLOCK>();
        blocks.get(block).is_none_or(|entries| {
            are_initial_indices(block, &entries.map(|entry| entry.number() as u32))
        })
    }

    /// Makes room for this many blocks.
    pub(super) fn reserve(&mut self, blocks: usize) {
        make_room(&mut self.by_index, blocks * BLOCK);
    }

    /// Adds slots, each with its own index.
    #[cold]
    pub(super) fn grow_to(&mut self, blocks: usize) {
        let new_slots = self.by_index.len()..blocks * BLOCK;
        let extend = |table: &mut Vec<HandleEntry>| {
            make_room(table, new_slots.end);
            table.extend(new_slots.clone().map(|slot| HandleEntry::new(slot, 0)));
        };
        extend(&mut self.by_index);
        if self.has_moves() {
            extend(&mut self.by_slot);
        }
    }

    /// Fills in the indices and generations of `copy`.
    pub(super) fn copy_block(&self, block: usize, copy: &mut EntityBlock) {
        let (blocks, _) = self.by_slot().as_chunks::<BLOCK>();
        let Some(entries) = blocks.get(block) else {
            copy.indices = EntityBlock::unused(block).indices;
            copy.generations = [0; BLOCK];
            return;
        };
        for (offset, entry) in entries.iter().enumerate() {
            copy.indices[offset] = entry.number() as u32;
            copy.generations[offset] = entry.generation();
        }
    }

    /// Takes on a block's saved indices and generations. The caller must go on restoring blocks until no two slots
    /// have the same index.
    pub(super) fn restore_block(&mut self, block: usize, saved: &EntityBlock) {
        if !self.has_moves() && are_initial_indices(block, &saved.indices) {
            let (blocks, _) = self.by_index.as_chunks_mut::<BLOCK>();
            for (offset, entry) in blocks[block].iter_mut().enumerate() {
                *entry = HandleEntry::new(entry.number(), saved.generations[offset]);
            }
            return;
        }
        for slot in Slot::each((block, !0)) {
            let index = saved.indices[slot.offset()] as usize;
            if index >= self.by_index.len() {
                self.grow_to(index / BLOCK + 1);
            }
            self.set(slot, index, saved.generations[slot.offset()]);
        }
    }
}

buffers!(HandleTable { by_index, by_slot });
