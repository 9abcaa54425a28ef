//! Which entities a flush despawns for being empty.
//!
//! Peers differ in their transient components, and a loaded game lacks all that saves leave out. So such a component
//! must not decide how long an entity lives. It keeps an entity alive only if that has never had a *lasting*
//! component, which is one that saves and snapshots both hold.

use super::Store;
use crate::entity::Entity;
use crate::util::bits::{BLOCK, BitSet, pop_lowest};

impl Store {
    /// Makes the next flush look at an entity that may have been given no component.
    pub fn mark_maybe_empty(&mut self, entity: Entity) {
        let slot = self.entities.last_slot_of(entity);
        self.emptiness.maybe_empty.insert(slot.block());
    }

    pub(super) fn mark_all_maybe_empty(&mut self) {
        for region in 0..self.entities.blocks().div_ceil(BLOCK) {
            let blocks = self.entities.alive().summary(region);
            self.emptiness.maybe_empty.insert_bits(region, blocks);
        }
    }

    /// The lowest block that has empty entities, and those entities. The next call goes on after it.
    pub fn take_empty(&mut self) -> Option<(usize, u64)> {
        self.merge();
        while let Some(region) = self.emptiness.maybe_empty.next_word(0) {
            let mut unchecked = self.emptiness.maybe_empty.word(region);
            while unchecked != 0 {
                let block = region * BLOCK + pop_lowest(&mut unchecked);
                let empty = self.empty_entities(block);
                if empty != 0 {
                    self.emptiness.maybe_empty.remove_bits(region, !unchecked);
                    return Some((block, empty));
                }
            }
            self.emptiness.maybe_empty.remove_bits(region, !0);
        }
        None
    }

    #[inline]
    fn empty_entities(&self, block: usize) -> u64 {
        let bare = self.without_lasting(block, self.entities.alive().word(block));
        if bare == 0 {
            return 0;
        }
        bare & !self.kept_alive(block)
    }

    /// Those of `slots` that have no lasting component. The pools must have been merged.
    #[inline]
    pub(super) fn without_lasting(&self, block: usize, mut slots: u64) -> u64 {
        for &index in self.listed_pools(block) {
            if let Some(pool) = &self.pools[index as usize]
                && pool.is_lasting
            {
                slots &= !pool.table().bits(block);
            }
            if slots == 0 {
                break;
            }
        }
        slots
    }

    /// The entities of a block that would outlive a flush even without a lasting component.
    fn kept_alive(&self, block: usize) -> u64 {
        let left_out = self.pools_in(block).filter(|pool| !pool.is_lasting);
        let spared = self.emptiness.spared.word(block);
        let holders = left_out.fold(spared, |holders, pool| holders | pool.table().bits(block));
        holders & !self.emptiness.emptied.word(block)
    }

    /// Whether a living entity has never had a lasting component, so that it is no part of the simulation.
    pub fn is_cosmetic(&mut self, entity: Entity) -> bool {
        let Some(slot) = self.entities.slot_of(entity) else {
            return false;
        };
        self.merge();
        let was_emptied = self.emptiness.emptied.contains(slot.position());
        !was_emptied && self.without_lasting(slot.block(), slot.bit()) != 0
    }

    /// Ends a merge by noting the entities that have lost the last of their lasting components.
    pub(super) fn note_emptied(&mut self) {
        while let Some((block, slots)) = self.emptiness.losses.pop() {
            let emptied = self.without_lasting(block, slots & self.entities.alive().word(block));
            if emptied != 0 {
                self.emptiness.emptied.insert_bits(block, emptied);
                self.emptiness.maybe_empty.insert(block);
                self.maybe_removed.insert_bits(block, emptied);
            }
        }
    }

    /// The entities that have lost their lasting components, by block. The pools must have been merged.
    pub fn emptied(&self) -> impl Iterator<Item = (usize, u64)> {
        let words = self.emptiness.emptied.words();
        let still_empty = words.map(|(block, slots)| (block, self.without_lasting(block, slots)));
        still_empty.filter(|&(_, slots)| slots != 0)
    }

    /// Sets `slots` to the entities that live on without a lasting component. The pools must have been merged.
    pub fn find_kept_alive(&self, slots: &mut BitSet) {
        slots.clear();
        let mut add = |block: usize, holders: u64| {
            let holders = holders & !self.emptiness.emptied.word(block);
            slots.insert_bits(block, self.without_lasting(block, holders));
        };
        for (block, spared) in self.emptiness.spared.words() {
            add(block, spared);
        }
        for pool in self.pools().filter(|pool| !pool.is_lasting) {
            for block in pool.table().occupied() {
                add(block, pool.table().bits(block));
            }
        }
    }

    /// Takes on what [`find_kept_alive`](Self::find_kept_alive) and [`emptied`](Self::emptied) gave when a snapshot
    /// or a save was made.
    pub fn restore_emptiness(&mut self, kept_alive: &BitSet, emptied: &[(usize, u64)]) {
        // Drain the logs of lost values first, or a loss from before the restore would count afterwards.
        self.merge();
        let emptiness = &mut self.emptiness;
        emptiness.spared.clone_from(kept_alive);
        emptiness.emptied.clear();
        for &(block, slots) in emptied {
            emptiness.emptied.insert_bits(block, slots);
        }
        for (block, slots) in kept_alive.words().chain(emptied.iter().copied()) {
            self.maybe_removed.insert_bits(block, slots);
        }
        self.mark_all_maybe_empty();
    }

    /// Those of `slots` that had no component at all when the snapshot or the save that has been restored was made.
    pub(super) fn blank(&self, block: usize, slots: u64) -> u64 {
        let known = self.emptiness.spared.word(block) | self.emptiness.emptied.word(block);
        self.without_lasting(block, slots & !known)
    }
}
