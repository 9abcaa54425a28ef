//! Which handle belongs to which slot.
//!
//! Every slot has an index, whether or not an entity lives there, and a spawn gets that of its slot.
//! At first the two numbers are equal. An entity that moves takes its index along, and the index
//! that was there goes to the slot that it has left.

use std::mem::take;

use super::block::are_initial_indices;
use super::{Entity, EntityBlock, Slot};
use crate::util::bits::{BLOCK, Ones, cold_path, grow_with_copies, make_room};

/// Many indices have moved if more than one in this many slots has that of another.
const SLOTS_FOR_ONE_DISPLACED: usize = 8;

/// The number of an index or of a slot, together with the raw generation of that index (see [`Entity::new`]).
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

/// The tables between handles and slots, in whole blocks.
///
/// An entity that has not moved is found in `generations`. Its slot is known without that table, so the processor can
/// fetch a value while it waits for the generation. Any other entity is found with one load from `by_index`.
#[derive(Default)]
pub(crate) struct HandleTable {
    /// The raw generation of each index that is in its own slot, and zero for the others. Once many have moved, it
    /// is given up, as the processor could no longer guess which of the two tables has a handle.
    generations: Vec<u32>,
    /// The slot of each index, and its generation unless `generations` has that. It is empty until the first move.
    by_index: Vec<HandleEntry>,
    /// The index and the generation of each slot. It is empty until the first move.
    by_slot: Vec<HandleEntry>,
    blocks: usize,
    /// How many slots have the index of another.
    displaced: usize,
}

/// The tables that lead from a handle to a slot. A loop over handles can keep them in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    generations: &'a [u32],
    by_index: &'a [HandleEntry],
}

impl Finder<'_> {
    /// The entity's slot, if it is alive.
    #[inline(always)]
    pub fn find(self, entity: Entity) -> Option<Slot> {
        if self.generations.get(entity.key()) == Some(&entity.raw_generation()) {
            return Some(Slot::at(entity.key()));
        }
        // Moves are not rare. The hint only lays the code out so that an unmoved entity takes no jump.
        cold_path();
        let entry = self.by_index.get(entity.key())?;
        let is_alive = entry.generation() == entity.raw_generation();
        is_alive.then_some(Slot::at(entry.number()))
    }
}

impl HandleTable {
    #[inline]
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    #[inline]
    pub fn has_moves(&self) -> bool {
        !self.by_slot.is_empty()
    }

    /// The raw generation of each index, as long as none has moved.
    #[inline]
    pub fn generations(&self) -> &[u32] {
        &self.generations
    }

    /// An entry for each slot. It is empty until an index has moved.
    #[inline]
    pub fn by_slot(&self) -> &[HandleEntry] {
        &self.by_slot
    }

    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        Finder {
            generations: &self.generations,
            by_index: &self.by_index,
        }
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
        if let Some(entry) = self.by_slot.get(slot.position()) {
            return entry.handle();
        }
        let generation = self.generations.get(slot.position());
        Entity::new(slot.position(), generation.copied().unwrap_or(0))
    }

    /// Gives the slot's index the generation that `change` makes of its present one. Returns the index, and the
    /// generation that it had.
    #[inline(always)]
    pub(super) fn change_generation(
        &mut self,
        slot: Slot,
        change: impl FnOnce(u32) -> u32,
    ) -> (usize, u32) {
        let position = slot.position();
        let Some(of_slot) = self.by_slot.get_mut(position) else {
            let old = self.generations[position];
            self.generations[position] = change(old);
            return (position, old);
        };
        cold_path();
        let index = of_slot.number();
        let old = of_slot.generation();
        let new = change(old);
        *of_slot = HandleEntry::new(index, new);
        match self.generations.get_mut(position) {
            Some(generation) if index == position => *generation = new,
            _ => self.by_index[index] = HandleEntry::new(position, new),
        }
        (index, old)
    }

    /// Records that an entity now lives in the slot.
    #[inline]
    pub(super) fn revive(&mut self, slot: Slot) -> Entity {
        let (index, generation) = self.change_generation(slot, |generation| generation | 1);
        Entity::new(index, generation)
    }

    /// As [`revive`](Self::revive), for several slots of a block. It appends the handles in the order of the slots.
    #[inline]
    pub(super) fn revive_all(&mut self, block: usize, slots: u64, handles: &mut Vec<Entity>) {
        if self.has_moves() {
            for slot in Slot::each((block, slots)) {
                handles.push(self.revive(slot));
            }
            return;
        }
        let (blocks, _) = self.generations.as_chunks_mut::<BLOCK>();
        let generations = &mut blocks[block];
        let mut revive = |offset: usize| {
            generations[offset] |= 1;
            Entity::new(block * BLOCK + offset, generations[offset])
        };
        if slots == !0 {
            handles.extend((0..BLOCK).map(revive));
            return;
        }
        for offset in Ones(slots) {
            handles.push(revive(offset));
        }
    }

    /// Ends the handle of the entity that lives in the slot. False if its index has no generation left.
    #[inline]
    pub(super) fn expire(&mut self, slot: Slot) -> bool {
        let next = |generation: u32| generation.min(u32::MAX - 2) + 1;
        let (_, last) = self.change_generation(slot, next);
        last != u32::MAX
    }

    /// Puts an index in a slot. The caller must go on assigning until no two slots have the same index.
    #[inline]
    pub(super) fn assign(&mut self, slot: Slot, index: usize) {
        if !self.has_moves() {
            self.begin_moves();
        }
        // One of the two tables has the generation, and the other has zero.
        let unmoved = self.generations.get(index).copied().unwrap_or(0);
        self.set(slot, index, unmoved | self.by_index[index].generation());
    }

    #[cold]
    fn begin_moves(&mut self) {
        let entry = |(index, &generation)| HandleEntry::new(index, generation);
        self.by_slot = self.generations.iter().enumerate().map(entry).collect();
        let indices = 0..self.generations.len();
        self.by_index = indices.map(|index| HandleEntry::new(index, 0)).collect();
    }

    #[inline]
    fn set(&mut self, slot: Slot, index: usize, generation: u32) {
        let position = slot.position();
        self.displaced -= usize::from(self.by_slot[position].number() != position);
        self.displaced += usize::from(index != position);
        self.by_slot[position] = HandleEntry::new(index, generation);
        let mut moved = generation;
        if let Some(unmoved) = self.generations.get_mut(index) {
            *unmoved = if index == position {
                take(&mut moved)
            } else {
                0
            };
        }
        self.by_index[index] = HandleEntry::new(position, moved);
    }

    /// Ends a round of moves. If many indices have moved by now, all are found in one table from here on.
    pub(super) fn end_moves(&mut self) {
        if self.displaced <= self.by_slot.len() / SLOTS_FOR_ONE_DISPLACED {
            return;
        }
        for (entry, unmoved) in self.by_index.iter_mut().zip(take(&mut self.generations)) {
            *entry = HandleEntry::new(entry.number(), entry.generation() | unmoved);
        }
    }

    /// The slot of each index. It is empty if no index has moved.
    #[cfg(feature = "serde")]
    pub(super) fn slots(&self) -> Vec<u32> {
        let entries = self.by_index.iter();
        entries.map(|entry| entry.number() as u32).collect()
    }

    /// Whether each slot of the block has its own index.
    pub(super) fn is_unmoved(&self, block: usize) -> bool {
        let (blocks, _) = self.by_slot.as_chunks::<BLOCK>();
        blocks.get(block).is_none_or(|entries| {
            let indices = std::array::from_fn(|offset| entries[offset].number() as u32);
            are_initial_indices(block, &indices)
        })
    }

    /// Makes room for this many blocks in all.
    pub(super) fn reserve(&mut self, blocks: usize) {
        if self.has_generations() {
            make_room(&mut self.generations, blocks * BLOCK);
        }
        if self.has_moves() {
            make_room(&mut self.by_index, blocks * BLOCK);
            make_room(&mut self.by_slot, blocks * BLOCK);
        }
    }

    fn has_generations(&self) -> bool {
        self.generations.len() >= self.by_slot.len()
    }

    /// Adds slots, each with its own index.
    #[cold]
    pub(super) fn grow_to(&mut self, blocks: usize) {
        self.reserve(blocks);
        self.blocks = self.blocks.max(blocks);
        if self.has_generations() {
            grow_with_copies(&mut self.generations, blocks * BLOCK, 0);
        }
        if self.has_moves() {
            for table in [&mut self.by_index, &mut self.by_slot] {
                let new_slots = table.len()..blocks * BLOCK;
                table.extend(new_slots.map(|slot| HandleEntry::new(slot, 0)));
            }
        }
    }

    /// Fills in the indices and generations of `copy`.
    pub(super) fn copy_block(&self, block: usize, copy: &mut EntityBlock) {
        let (entry_blocks, _) = self.by_slot.as_chunks::<BLOCK>();
        if let Some(entries) = entry_blocks.get(block) {
            for (offset, entry) in entries.iter().enumerate() {
                copy.indices[offset] = entry.number() as u32;
                copy.generations[offset] = entry.generation();
            }
        } else {
            let (generation_blocks, _) = self.generations.as_chunks();
            copy.indices = EntityBlock::unused(block).indices;
            copy.generations = *generation_blocks.get(block).unwrap_or(&[0; BLOCK]);
        }
    }

    /// Takes on a block's saved indices and generations. The caller must go on restoring blocks until no two slots
    /// have the same index.
    pub(super) fn restore_block(&mut self, block: usize, saved: &EntityBlock) {
        if !self.has_moves() {
            if are_initial_indices(block, &saved.indices) {
                let (generation_blocks, _) = self.generations.as_chunks_mut();
                generation_blocks[block] = saved.generations;
                return;
            }
            self.begin_moves();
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

buffers!(HandleTable {
    generations,
    by_index,
    by_slot
});
