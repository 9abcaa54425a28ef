//! All that decides which entities are alive, and which handles come next.

use super::{Entity, Kind, Slot};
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
    pub fn is_alive(&self, entity: Entity) -> bool {
        Slot::find(entity, |slot| {
            self.generations.get(slot.position()).copied()
        })
        .is_some()
    }

    /// Whether the entity's slot is in one of the blocks.
    #[cfg(feature = "serde")]
    pub fn covers(&self, entity: Entity) -> bool {
        Slot::of(entity).block() < self.blocks.len()
    }

    /// Makes a covered entity alive. False if another one has its slot.
    #[cfg(feature = "serde")]
    pub fn add(&mut self, entity: Entity) -> bool {
        let (block, bit) = Slot::of(entity).locate();
        let state = &mut self.blocks[block];
        let was_free = state.alive & bit == 0;
        (state.alive, state.retired) = (state.alive | bit, state.retired & !bit);
        self.generations[Slot::of(entity).position()] = entity.raw_generation();
        was_free
    }

    pub fn len(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.alive.count_ones() as usize)
            .sum()
    }

    /// Drops the blocks at the end that were never used, so that equal worlds give equal snapshots.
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
