//! Finding the blocks, and the slots in them, that a mask matches. This reads only presence bits.

use std::ops::Range;

use super::{Mask, Since};
use crate::bits::{BLOCK, below, locate, pop_lowest};
use crate::entity::Entity;
use crate::storage::Store;

impl Since {
    pub(super) fn slots(&self, store: &Store, block: usize) -> u64 {
        store
            .memos
            .get(self.memo)
            .map_or(0, |memo| memo.slots.word(block))
    }
}

impl Mask {
    /// The slots of `block` that match, apart from the `inc` conditions whose positions are set in
    /// `skipped`.
    #[inline(never)]
    pub(crate) fn slots(&self, store: &Store, block: usize, skipped: u64) -> u64 {
        let bits = |id: &_| store.table(*id).bits(block);
        // Pools only have bits for living entities.
        let mut slots = match self.inc.is_empty() {
            true => store.entities.alive().word(block),
            false => !0,
        };
        for (position, id) in self.inc.iter().enumerate() {
            if position >= BLOCK || skipped >> position & 1 == 0 {
                slots &= bits(id);
            }
        }
        for id in &self.exc {
            slots &= !bits(id);
        }
        for set in &self.any {
            slots &= set.iter().fold(0, |union, id| union | bits(id));
        }
        for since in &self.since {
            slots &= since.slots(store, block);
        }
        slots
    }

    #[inline]
    pub(crate) fn matches(&self, store: &Store, entity: Entity) -> bool {
        let (block, bit) = locate(entity.slot());
        store.entities.is_alive(entity) && self.slots(store, block, 0) & bit != 0
    }

    pub(crate) fn count(&self, store: &Store) -> usize {
        let counts = Scan::new(store, self, 0).map(|(_, slots)| slots.count_ones());
        counts.map(|count| count as usize).sum()
    }

    /// The first region with a block in `blocks` that may match.
    #[inline(never)]
    fn next_region(&self, store: &Store, blocks: Range<usize>, skipped: u64) -> Option<Region> {
        let leader = self.inc.first().map(|&id| store.table(id));
        for index in blocks.start / BLOCK..blocks.end.div_ceil(BLOCK) {
            let summary = |id: &_| store.table(*id).summary(index);
            let mut candidates = match leader {
                Some(table) => table.summary(index),
                None => store.entities.alive().summary(index),
            };
            if candidates == 0 {
                continue;
            }
            let first = index * BLOCK;
            candidates &= !below(blocks.start.saturating_sub(first));
            if blocks.end - first < BLOCK {
                candidates &= below(blocks.end - first);
            }
            for id in self.inc.iter().skip(1) {
                candidates &= summary(id);
            }
            for set in &self.any {
                candidates &= set.iter().fold(0, |union, id| union | summary(id));
            }
            for since in &self.since {
                candidates &= store
                    .memos
                    .get(since.memo)
                    .map_or(0, |memo| memo.slots.summary(index));
            }
            if candidates != 0 {
                let skips_all = skipped != 0 && skipped.count_ones() as usize == self.inc.len();
                let undecided = match skips_all && self.any.is_empty() && self.since.is_empty() {
                    true => self.exc.iter().fold(0, |union, id| union | summary(id)),
                    false => !0,
                };
                return Some(Region {
                    first,
                    candidates,
                    undecided,
                });
            }
        }
        None
    }

    /// The first block at or after `from` with matches, and those. It holds no borrow, so the
    /// caller can change the world between calls.
    pub(crate) fn next_match(&self, store: &Store, from: usize) -> Option<(usize, u64)> {
        let mut scan = Scan::new(store, self, 0).limited_to(from..store.entities.blocks());
        scan.find(|&(_, slots)| slots != 0)
    }
}

/// The 64 blocks under one summary word.
#[derive(Clone, Copy, Default)]
struct Region {
    first: usize,
    candidates: u64,
    /// The blocks in which the conditions that are not skipped can rule a slot out.
    undecided: u64,
}

/// Yields blocks in ascending order, each with its matching slots, of which there may be none.
///
/// A walk has to load its own terms' bits anyway, so it tells the scan to skip those conditions,
/// and ANDs them in itself.
#[derive(Clone)]
pub(crate) struct Scan<'w> {
    store: &'w Store,
    mask: &'w Mask,
    skipped: u64,
    region: Region,
    rest: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline]
    pub fn new(store: &'w Store, mask: &'w Mask, skipped: u64) -> Self {
        Self {
            store,
            mask,
            skipped,
            region: Region::default(),
            rest: 0..store.entities.blocks(),
        }
    }

    /// Narrows a scan that has not begun.
    #[inline]
    pub fn limited_to(mut self, blocks: Range<usize>) -> Self {
        self.rest = blocks.start..blocks.end.min(self.rest.end);
        self
    }

    #[inline]
    pub fn store(&self) -> &'w Store {
        self.store
    }
}

impl Iterator for Scan<'_> {
    type Item = (usize, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, u64)> {
        if self.region.candidates == 0 {
            let rest = std::mem::take(&mut self.rest);
            self.region = self
                .mask
                .next_region(self.store, rest.clone(), self.skipped)?;
            self.rest = self.region.first + BLOCK..rest.end;
        }
        let at = pop_lowest(&mut self.region.candidates);
        let block = self.region.first + at;
        match self.region.undecided >> at & 1 {
            0 => Some((block, !0)),
            _ => Some((block, self.mask.slots(self.store, block, self.skipped))),
        }
    }
}
