//! All that decides which entities are alive, where they are, and which handles come next, a block at a time.

use super::placement::Placement;
use super::{Entity, EntityTable, Kind, Moves, Slot};
use crate::util::archive::{LiveTable, dense};
use crate::util::bits::{BLOCK, BitSet};
use crate::util::panics::lock;
use crate::util::version::{Stamp, Version};
use std::cell::RefCell;

/// One block of an entity table, without its reservations.
///
/// All of it goes by slot, so a spawn or a despawn changes one block, even if the entity has moved.
#[derive(Clone, PartialEq)]
pub(crate) struct EntityBlock {
    pub indices: [u32; BLOCK],
    /// Those of the indices, as [`Locations`](super::Locations) keeps them.
    pub generations: [u32; BLOCK],
    /// The default if no entity is alive.
    pub kind: Kind,
    pub alive: u64,
    /// The living entities that the next flush may move.
    pub recent: u64,
    pub retired: u64,
}

impl Default for EntityBlock {
    fn default() -> Self {
        Self::unused(0)
    }
}

impl EntityBlock {
    pub fn unused(block: usize) -> Self {
        Self {
            indices: std::array::from_fn(|offset| (block * BLOCK + offset) as u32),
            generations: [0; BLOCK],
            kind: Kind::default(),
            alive: 0,
            recent: 0,
            retired: 0,
        }
    }

    pub fn entity(&self, offset: usize) -> Option<Entity> {
        (self.alive >> offset & 1 == 1)
            .then(|| Entity::new(self.indices[offset] as usize, self.generations[offset]))
    }
}

/// Gives the copy of a block with its version, or `None` if the block was unused.
pub(crate) type SavedBlocks<'a> = &'a dyn Fn(usize) -> Option<(Version, &'a EntityBlock)>;

/// An entity table in which no handle can be reserved for now.
pub(crate) struct LockedEntities<'a> {
    table: &'a EntityTable,
    placement: RefCell<std::sync::MutexGuard<'a, Placement>>,
}

impl LockedEntities<'_> {
    /// With the blocks that have only reservations.
    pub fn blocks(&self) -> usize {
        self.table.blocks().max(self.placement.borrow().blocks())
    }

    #[inline]
    pub fn stamp(&self, block: usize, now: Version) -> Stamp {
        Stamp::whole(
            self.placement
                .borrow_mut()
                .version(block, self.table.alive(), now),
        )
    }

    pub fn live(&self, now: Version) -> LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp> {
        dense(self.blocks(), move |block| self.stamp(block, now))
    }

    pub fn copy(&self, block: usize, copy: &mut EntityBlock) {
        self.table.locations().copy_block(block, copy);
        copy.alive = self.table.alive().word(block);
        self.placement.borrow().copy_block(block, copy);
    }
}

impl EntityTable {
    pub fn locked(&self) -> LockedEntities<'_> {
        LockedEntities {
            table: self,
            placement: RefCell::new(lock(&self.placement)),
        }
    }

    /// Lists the moves that put every index where it was saved. All other blocks than `changed` agree.
    pub fn moves_to(&self, changed: &BitSet, saved: SavedBlocks<'_>, moves: &mut Moves) {
        for block in changed.iter() {
            let saved = saved(block);
            if self.locations.is_unmoved(block)
                && saved.is_none_or(|(_, saved)| super::locations::are_own(block, &saved.indices))
            {
                continue;
            }
            for to in Slot::each((block, !0)) {
                let index = saved.map_or(to.position(), |(_, saved)| {
                    saved.indices[to.offset()] as usize
                });
                if self.locations.slot(index) != to {
                    moves.add(self.locations.slot(index), to);
                }
            }
        }
    }

    /// The table never gets shorter, so a slot that some set or index remembers stays in bounds.
    pub fn restore(&mut self, changed: &BitSet, saved: SavedBlocks<'_>) {
        for block in changed.iter() {
            let unused;
            let (version, saved) = match saved(block) {
                Some(saved) => saved,
                None => {
                    unused = EntityBlock::unused(block);
                    (Version::NONE, &unused)
                }
            };
            self.grow_to(block);
            self.locations.restore_block(block, saved);
            self.len = self.len - self.alive.word(block).count_ones() as usize
                + saved.alive.count_ones() as usize;
            self.alive.remove_bits(block, !0);
            self.alive.insert_bits(block, saved.alive);
            self.placement().restore_block(block, saved, version);
        }
        self.restores += 1;
    }
}
