//! Going through the blocks that a mask matches, in batches or one by one.

use std::ops::{ControlFlow, Range};

use super::Mask;
use super::matching::Match;
use crate::storage::Presence;
use crate::util::bits::{BLOCK, indices, pop_lowest};

/// Each condition is applied to this many blocks in a loop of its own, so that finding its table is
/// paid for once, and the loads of different blocks overlap.
const BATCH: usize = 32;

/// Room for [`Scan::next_batch`].
pub(crate) struct Batch([Match; BATCH]);

impl Batch {
    #[inline(always)]
    pub const fn new() -> Self {
        Self([(0, 0); BATCH])
    }
}

/// Finds blocks in ascending order, each with its matching slots, of which there may be none.
///
/// A walk has to load its own terms' bits anyway, so it tells the scan to skip those conditions,
/// and ANDs them in itself.
#[derive(Clone)]
pub(crate) struct Scan<'w> {
    store: Presence<'w>,
    mask: &'w Mask,
    skipped: u64,
    rest: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline]
    pub fn new(store: Presence<'w>, mask: &'w Mask, skipped: u64) -> Self {
        Self {
            store,
            mask,
            skipped,
            rest: 0..store.entities().alive().end(),
        }
    }

    /// Narrows a scan that has not begun.
    #[inline]
    pub fn limited_to(mut self, blocks: Range<usize>) -> Self {
        self.rest = blocks.start..blocks.end.min(self.rest.end);
        self
    }

    #[inline]
    pub fn store(&self) -> Presence<'w> {
        self.store
    }

    /// The next few blocks, which are none only at the end.
    #[inline(always)]
    pub fn next_batch<'b>(&mut self, batch: &'b mut Batch) -> &'b [Match] {
        if self.rest.is_empty() {
            return &[];
        }
        self.fill(batch)
    }

    #[inline(never)]
    fn fill<'b>(&mut self, Batch(batch): &'b mut Batch) -> &'b [Match] {
        let (mut len, mut next) = (0, self.rest.end);
        self.mask.each_region(
            self.store,
            self.rest.start,
            #[inline(always)]
            |region, candidates| {
                for block in indices(region, candidates) {
                    if len >= BATCH || block >= next {
                        next = block;
                        return ControlFlow::Break(());
                    }
                    batch[len] = (block, !0);
                    len += 1;
                }
                ControlFlow::Continue(())
            },
        );
        self.rest.start = next;
        self.mask
            .narrow(self.store, &mut batch[..len], self.skipped);
        &batch[..len]
    }

    /// Calls `visit` with each block that has a match.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(usize, u64)) {
        let batch = &mut Batch::new();
        while let matches @ [_, ..] = self.next_batch(batch) {
            for &(block, slots) in matches.iter().filter(|(_, slots)| *slots != 0) {
                visit(block, slots);
            }
        }
    }

    /// The scan must not have been limited.
    #[inline]
    pub fn one_by_one(self) -> Blocks<'w> {
        debug_assert_eq!(self.rest.end, self.store.entities().alive().end());
        Blocks {
            is_covered: self.mask.is_covered_by(self.skipped),
            scan: self,
            candidates: 0,
        }
    }
}

/// A scan that goes a block at a time. With a batch in it, an iterator could not stay in registers.
#[derive(Clone)]
pub(crate) struct Blocks<'w> {
    scan: Scan<'w>,
    is_covered: bool,
    /// What is left of the region in which the scan's rest starts.
    candidates: u64,
}

impl<'w> Blocks<'w> {
    #[inline]
    pub fn into_rest(self) -> Scan<'w> {
        self.scan
    }
}

impl Iterator for Blocks<'_> {
    type Item = Match;

    #[inline(always)]
    fn next(&mut self) -> Option<Match> {
        let (store, mask, rest) = (self.scan.store, self.scan.mask, &mut self.scan.rest);
        let mut region = rest.start / BLOCK;
        if self.candidates == 0 {
            (region, self.candidates) = mask.next_region(store, rest.start);
            if self.candidates == 0 {
                // Another term may yet add a match, but the iterator stays ended.
                rest.start = rest.end;
                return None;
            }
        }
        let block = region * BLOCK + pop_lowest(&mut self.candidates);
        rest.start = block + 1;
        match self.is_covered {
            true => Some((block, !0)),
            false => Some((block, mask.slots(store, block, self.scan.skipped))),
        }
    }
}
