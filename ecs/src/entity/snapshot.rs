//! All that decides which entities are alive, and which handles come next.

use super::Kind;
use crate::util::bits::BLOCK;

/// An entity table without its reservations, and without anything that depends on its history.
#[derive(Default)]
pub(crate) struct EntitySnapshot {
    /// 64 for each block.
    pub generations: Vec<u32>,
    pub blocks: Vec<BlockSnapshot>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BlockSnapshot {
    /// The default if no entity is alive.
    pub kind: Kind,
    pub alive: u64,
    pub retired: u64,
}

impl EntitySnapshot {
    pub fn is_alive(&self, entity: super::Entity) -> bool {
        self.generations.get(entity.slot()) == Some(&entity.raw_generation())
    }

    pub fn len(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.alive.count_ones() as usize)
            .sum()
    }

    /// Blocks at the end that were never used are the same as none.
    pub(super) fn trim(&mut self) {
        let used = self
            .generations
            .iter()
            .rposition(|&raw_generation| raw_generation != 0);
        self.blocks
            .truncate(used.map_or(0, |last| last / BLOCK + 1));
        self.generations.truncate(self.blocks.len() * BLOCK);
    }
}
