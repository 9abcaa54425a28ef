//! Copying and restoring an entity table, a block at a time.

use std::cell::RefCell;
use std::sync::MutexGuard;

use super::block::are_initial_indices;
use super::placement::Placement;
use super::{EntityBlock, EntityTable, Moves, SavedBlocks, Slot};
use crate::util::archive::{LiveTable, dense};
use crate::util::bits::BitSet;
use crate::util::panics::lock;
use crate::util::version::{Stamp, Version};

/// An entity table in which no handle can be reserved for now.
pub(crate) struct LockedEntities<'a> {
    table: &'a EntityTable,
    placement: RefCell<MutexGuard<'a, Placement>>,
}

impl LockedEntities<'_> {
    /// The number of blocks, counting those that have only reservations.
    pub fn blocks(&self) -> usize {
        self.table.blocks().max(self.placement.borrow().blocks())
    }

    #[inline]
    pub fn stamp(&self, block: usize, now: Version) -> Stamp {
        let mut placement = self.placement.borrow_mut();
        Stamp::whole(placement.version(block, self.table.alive(), now))
    }

    pub fn live(&self, now: Version) -> LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp> {
        dense(self.blocks(), move |block| self.stamp(block, now))
    }

    pub fn copy(&self, block: usize, copy: &mut EntityBlock) {
        self.table.handles().copy_block(block, copy);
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

    /// Lists the moves that put every index where it was saved. Only the `changed` blocks differ from their copies.
    pub fn moves_to(&self, changed: &BitSet, saved: SavedBlocks<'_>, moves: &mut Moves) {
        for block in changed.iter() {
            let saved_indices = saved(block).map(|(_, copy)| &copy.indices);
            if self.handles.is_unmoved(block)
                && saved_indices.is_none_or(|indices| are_initial_indices(block, indices))
            {
                continue;
            }
            for to in Slot::each((block, !0)) {
                let index = match saved_indices {
                    Some(indices) => indices[to.offset()] as usize,
                    None => to.position(),
                };
                let from = self.handles.slot(index);
                if from != to {
                    moves.add(from, to);
                }
            }
        }
    }

    /// Makes the `changed` blocks equal to their copies. The table never gets shorter, so a slot that some set or
    /// index remembers stays in bounds.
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
            self.handles.restore_block(block, saved);
            self.len -= self.alive.word(block).count_ones() as usize;
            self.len += saved.alive.count_ones() as usize;
            self.alive.remove_bits(block, !0);
            self.alive.insert_bits(block, saved.alive);
            self.placement().restore_block(block, saved, version);
        }
        self.restores += 1;
    }
}
