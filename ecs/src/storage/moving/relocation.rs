//! Carrying out a list of moves in everything that goes by slot.
#![allow(unsafe_code)]

use super::buffers::{MoveBuffers, PoolBlock};
use crate::entity::SavedBlocks;
use crate::storage::Store;
use crate::util::bits::BitSet;
use crate::util::buffers::Buffers;

/// Buffers that have grown past this size are freed after use.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// The limit after the first moves, which are often those of a whole level. No frame will need buffers that large.
const MOST_KEPT_BYTES_AT_FIRST: usize = 8 << 10;

impl Store {
    /// Lends the buffers to `work`. It merges first, so that each block's list of pools is exact.
    pub(super) fn with_move_buffers<R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut MoveBuffers) -> R,
    ) -> R {
        self.merge();
        let (mut buffers, most_kept_bytes) = match self.move_buffers.take() {
            Some(buffers) => (buffers, MOST_KEPT_BYTES),
            None => (Box::default(), MOST_KEPT_BYTES_AT_FIRST),
        };
        let result = work(self, &mut buffers);
        buffers.classes.clear();
        buffers.moves.clear();
        if buffers.bytes() > most_kept_bytes {
            *buffers = MoveBuffers::default();
        }
        self.move_buffers = Some(buffers);
        result
    }

    /// Makes the listed moves. Each must end at a slot that is free, or that another move starts from. The caller
    /// has merged, and updates the placement. `sorts_pages` makes later walks quicker, but may allocate.
    pub(super) fn relocate(&mut self, buffers: &mut MoveBuffers, sorts_pages: bool) {
        let MoveBuffers {
            moves,
            pool_blocks,
            transit,
            ..
        } = buffers;
        if moves.len() == 0 {
            return;
        }
        moves.complete();
        // With their flags passed on, the pools have only values to move.
        self.deliver_all_changes();
        self.bundles.forget_entries();

        pool_blocks.clear();
        for (position, moves) in moves.blocks().iter().enumerate() {
            self.emptiness.maybe_empty.insert(moves.block);
            if moves.leaving & self.entities.alive().word(moves.block) != 0 {
                for &pool in self.listed_pools(moves.block) {
                    pool_blocks.push(PoolBlock::new(pool, position));
                }
            }
        }
        pool_blocks.sort_unstable();
        for of_pool in pool_blocks.chunk_by(|a, b| a.pool() == b.pool()) {
            let blocks = of_pool.iter().map(|item| &moves.blocks()[item.position()]);
            let pool = self.prepare_blocks(of_pool[0].pool(), 0);
            // SAFETY: the list is complete, and the entity table makes the same moves below. No user
            // code runs in between.
            unsafe { pool.relocate(blocks, transit) };
            if sorts_pages {
                pool.sort_pages_after_moves(of_pool.len());
            }
        }

        let scratch = &mut transit.targets;
        self.entities.relocate(moves, scratch);
        moves.apply_to(&mut self.emptiness.spared, scratch);
        moves.apply_to(&mut self.emptiness.emptied, scratch);
        moves.apply_to(&mut self.maybe_removed, scratch);
        self.progress
            .each_set_of_slots(|slots| moves.apply_to(slots, scratch));
        self.merge();
    }

    /// Moves each index to the slot that it was saved in, along with its values and unseen changes. So what is not
    /// restored still belongs to the same entity. The caller restores the entities next.
    pub(in crate::storage) fn move_to_saved_slots(
        &mut self,
        changed: &BitSet,
        saved: SavedBlocks<'_>,
    ) {
        self.with_move_buffers(|store, buffers| {
            store.entities.moves_to(changed, saved, &mut buffers.moves);
            store.relocate(buffers, false);
        });
    }
}
