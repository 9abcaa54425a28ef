//! The entities of a save, as blocks.

use super::block::are_initial_indices;
use super::{Entity, EntityBlock, EntityTable, Kind, Slot};
use crate::util::bits::{BLOCK, BitSet};
use crate::util::version::Version;

/// All that a save knows of a world's entities: which are alive, where they are, and which handles come next.
pub(crate) struct EntityLayout {
    pub blocks: Vec<EntityBlock>,
    /// The slot of each index. It is empty if no index has moved.
    slots: Vec<u32>,
}

impl EntityLayout {
    /// Blocks at the end that were never used are left out, so that equal worlds give equal layouts.
    pub fn of(table: &EntityTable) -> Self {
        let locked = table.locked();
        let mut blocks = vec![EntityBlock::default(); table.blocks()];
        for (block, copy) in blocks.iter_mut().enumerate() {
            locked.copy(block, copy);
        }
        while let Some(last) = blocks.last()
            && *last == EntityBlock::unused(blocks.len() - 1)
        {
            blocks.pop();
        }
        Self {
            blocks,
            slots: table.handles().slots(),
        }
    }

    /// A layout without entities. `moved` lists the slots that have another slot's index, each with that index.
    /// Returns `None` unless that leaves each index of the blocks in exactly one slot.
    pub fn vacant(kinds: impl Iterator<Item = Kind>, moved: &[(u32, u32)]) -> Option<Self> {
        let unused_block = |(block, kind)| EntityBlock {
            kind,
            ..EntityBlock::unused(block)
        };
        let mut blocks: Vec<_> = kinds.enumerate().map(unused_block).collect();
        if moved.is_empty() {
            return Some(Self {
                blocks,
                slots: Vec::new(),
            });
        }

        let slot_count = (blocks.len() * BLOCK) as u32;
        let mut slots: Vec<u32> = (0..slot_count).collect();
        for &(position, index) in moved {
            *slots.get_mut(index as usize)? = position;
            let slot = Slot::at(position as usize);
            blocks.get_mut(slot.block())?.indices[slot.offset()] = index;
        }
        let indices = blocks.iter().flat_map(|block| block.indices);
        let is_permutation = (0..slot_count)
            .zip(indices)
            .all(|(slot, index)| slots[index as usize] == slot);
        is_permutation.then_some(Self { blocks, slots })
    }

    #[inline]
    fn slot(&self, index: usize) -> Slot {
        Slot::at(self.slots.get(index).map_or(index, |&slot| slot as usize))
    }

    /// Each slot that has another slot's index, with that index.
    pub fn moved(&self) -> impl Iterator<Item = (u32, u32)> {
        self.blocks
            .iter()
            .enumerate()
            .filter(|(block, copy)| !are_initial_indices(*block, &copy.indices))
            .flat_map(|(block, copy)| {
                let first_slot = (block * BLOCK) as u32;
                (first_slot..).zip(copy.indices)
            })
            .filter(|(slot, index)| slot != index)
    }

    pub fn is_alive(&self, entity: Entity) -> bool {
        let slot = self.slot(entity.key());
        let block = self.blocks.get(slot.block());
        block.is_some_and(|block| block.entity(slot.offset()) == Some(entity))
    }

    /// The generation of the next handle with this index, or `None` if there will be none.
    #[inline]
    pub fn next_generation(&self, index: usize) -> Option<u32> {
        let slot = self.slot(index);
        let block = &self.blocks[slot.block()];
        let offset = slot.offset();
        if block.retired >> offset & 1 == 1 {
            return None;
        }
        let is_alive = block.alive >> offset & 1 == 1;
        Some(block.generations[offset] / 2 + u32::from(is_alive))
    }

    /// The opposite of [`next_generation`](Self::next_generation), for an index that is not in use.
    #[inline]
    pub fn set_next_generation(&mut self, index: usize, generation: Option<u32>) {
        let slot = self.slot(index);
        let block = &mut self.blocks[slot.block()];
        block.generations[slot.offset()] = generation.map_or(u32::MAX - 1, |next| next * 2);
        block.retired |= u64::from(generation.is_none()) << slot.offset();
    }

    /// Whether the entity's index is in one of the blocks.
    #[inline]
    pub fn covers(&self, entity: Entity) -> bool {
        entity.key() / BLOCK < self.blocks.len()
    }

    /// Makes a covered entity alive. False if another one has its index.
    #[inline]
    pub fn add(&mut self, entity: Entity) -> bool {
        let slot = self.slot(entity.key());
        let block = &mut self.blocks[slot.block()];
        let bit = slot.bit();
        let was_free = block.alive & bit == 0;
        block.alive |= bit;
        block.retired &= !bit;
        block.generations[slot.offset()] = entity.raw_generation();
        was_free
    }

    /// One block, in the form that [`SavedBlocks`](super::SavedBlocks) gives.
    pub fn saved(&self, block: usize) -> Option<(Version, &EntityBlock)> {
        Some((Version::NONE, self.blocks.get(block)?))
    }

    /// The blocks in which the layout may differ from the table. A save has no versions, so that is all of them.
    pub fn differences(&self, table: &EntityTable) -> BitSet {
        let mut all = BitSet::new();
        let blocks = table.locked().blocks().max(self.blocks.len());
        for block in 0..blocks {
            all.insert(block);
        }
        all
    }
}
