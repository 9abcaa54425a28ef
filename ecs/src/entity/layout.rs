//! The entities of a save, as blocks.

use super::locations::are_own;
use super::{Entity, EntityBlock, EntityTable, Kind, Slot};
use crate::util::bits::{BLOCK, BitSet};
use crate::util::version::Version;

pub(crate) struct EntityLayout {
    pub blocks: Vec<EntityBlock>,
    /// The slot of each index, or nothing if each has its own.
    slots: Vec<u32>,
}

impl EntityLayout {
    /// Blocks at the end that were never used are left out, so that equal worlds give equal layouts.
    pub fn of(table: &EntityTable) -> Self {
        let locked = table.locked();
        let mut blocks = vec![EntityBlock::default(); table.blocks()];
        blocks
            .iter_mut()
            .enumerate()
            .for_each(|(block, copy)| locked.copy(block, copy));
        while blocks
            .last()
            .is_some_and(|last| *last == EntityBlock::unused(blocks.len() - 1))
        {
            blocks.pop();
        }
        Self {
            blocks,
            slots: table.locations().slots().to_vec(),
        }
    }

    /// A layout without entities. `moved` has the slots that have another's index, each with that index.
    /// `None` if those are not an exchange of indices among the blocks.
    pub fn vacant(kinds: impl Iterator<Item = Kind>, moved: &[(u32, u32)]) -> Option<Self> {
        let mut blocks = Vec::from_iter(kinds.enumerate().map(|(at, kind)| EntityBlock {
            kind,
            ..EntityBlock::unused(at)
        }));
        let mut slots = Vec::from_iter(
            0..if moved.is_empty() {
                0
            } else {
                (blocks.len() * BLOCK) as u32
            },
        );
        for &(slot, index) in moved {
            *slots.get_mut(index as usize)? = slot;
            blocks.get_mut(slot as usize / BLOCK)?.indices[slot as usize % BLOCK] = index;
        }
        let indices = blocks
            .iter()
            .flat_map(|block| block.indices)
            .take(slots.len());
        let is_exchange = (0..)
            .zip(indices)
            .all(|(slot, index)| slots[index as usize] == slot);
        is_exchange.then_some(Self { blocks, slots })
    }

    #[inline]
    fn slot(&self, index: usize) -> Slot {
        Slot::at(self.slots.get(index).map_or(index, |&slot| slot as usize))
    }

    /// Each slot that has another's index, with that index.
    pub fn moved(&self) -> impl Iterator<Item = (u32, u32)> {
        let blocks = self
            .blocks
            .iter()
            .enumerate()
            .filter(|(at, block)| !are_own(*at, &block.indices));
        blocks
            .flat_map(|(at, block)| ((at * BLOCK) as u32..).zip(block.indices))
            .filter(|(slot, index)| slot != index)
    }

    pub fn is_alive(&self, entity: Entity) -> bool {
        let slot = self.slot(entity.key());
        self.blocks
            .get(slot.block())
            .and_then(|block| block.entity(slot.offset()))
            == Some(entity)
    }

    /// The generation of the next handle with this index, or `None` if there will be none.
    #[inline]
    pub fn next_generation(&self, index: usize) -> Option<u32> {
        let slot = self.slot(index);
        let (block, offset) = (&self.blocks[slot.block()], slot.offset());
        (block.retired >> offset & 1 == 0)
            .then(|| block.generations[offset] / 2 + (block.alive >> offset & 1) as u32)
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
        let (block, bit) = (&mut self.blocks[slot.block()], slot.locate().1);
        let was_free = block.alive & bit == 0;
        (block.alive, block.retired) = (block.alive | bit, block.retired & !bit);
        block.generations[slot.offset()] =
            entity.raw_generation() - u32::from(slot.position() != entity.key());
        was_free
    }

    pub fn saved(&self, block: usize) -> Option<(Version, &EntityBlock)> {
        Some((Version::NONE, self.blocks.get(block)?))
    }

    /// The blocks in which it may differ from the table.
    pub fn differences(&self, table: &EntityTable) -> BitSet {
        let mut all = BitSet::new();
        (0..table.locked().blocks().max(self.blocks.len())).for_each(|block| all.insert(block));
        all
    }
}
