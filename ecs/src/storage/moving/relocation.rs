//! Making a list of moves in everything that goes by slot.
#![allow(unsafe_code)]

use super::Scratch;
use crate::entity::SavedBlocks;
use crate::storage::Store;
use crate::util::bits::BitSet;

impl Store {
    /// Makes the listed moves, each of which ends at a slot that is free or is left too. The caller
    /// has merged, and sees to the placement. `sorts_pages` makes later walks quicker, but may allocate.
    pub(super) fn relocate(
        &mut self,
        Scratch {
            moves,
            work,
            transit,
            ..
        }: &mut Scratch,
        sorts_pages: bool,
    ) {
        if moves.len() == 0 {
            return;
        }
        moves.complete();
        // With their flags passed on, the pools have only values to move.
        self.deliver_all_changes();
        self.bundles.forget_entries();
        work.clear();
        for (position, moves) in (0..).zip(moves.blocks()) {
            self.maybe_empty.insert(moves.block);
            if moves.leaving & self.entities.alive().word(moves.block) != 0 {
                for &pool in self.listed_pools(moves.block) {
                    work.push(u64::from(pool) << 32 | position);
                }
            }
        }
        work.sort_unstable();
        for work in work.chunk_by(|a, b| a >> 32 == b >> 32) {
            let blocks = work
                .iter()
                .map(|&item| &moves.blocks()[item as u32 as usize]);
            let pool = self.prepare_blocks((work[0] >> 32) as usize, 0);
            // SAFETY: the list is complete, and the entity table makes the same moves below. No user
            // code runs in between.
            unsafe { pool.relocate(blocks, transit) };
            if sorts_pages {
                pool.sort_pages_after_moves(work.len());
            }
        }
        let scratch = &mut transit.targets;
        self.entities.relocate(moves, scratch);
        moves.apply_to(&mut self.spared, scratch);
        moves.apply_to(&mut self.maybe_removed, scratch);
        self.progress
            .each_set_of_slots(|slots| moves.apply_to(slots, scratch));
        self.merge();
    }

    /// Has values and unseen changes follow their index to the slot that it was saved in, so that what is not
    /// restored still belongs to the same entity. The caller restores the entities next.
    pub(in crate::storage) fn move_to_saved_slots(
        &mut self,
        changed: &BitSet,
        saved: SavedBlocks<'_>,
    ) {
        self.with_scratch(|store, scratch| {
            store.entities.moves_to(changed, saved, &mut scratch.moves);
            store.relocate(scratch, false);
        });
    }
}
