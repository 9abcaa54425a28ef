//! Going through the blocks that a mask matches, in batches or one by one.

use std::ops::{ControlFlow, Range};

use super::Mask;
use super::matching::Match;
use crate::storage::{PageTable, Presence};
use crate::util::bits::{BLOCK, Fours, below, cold_path, indices, pop_lowest};

/// Each condition is applied to this many blocks in a loop of its own, so that finding its table is
/// paid for once, and the loads of different blocks overlap.
const BATCH: usize = 32;

/// Room for [`Scan::next_batch`].
pub(crate) struct Batch([Match; BATCH]);

impl Batch {
    #[inline]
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
    /// The bits of the conditions that the scan does not check.
    skipped: u64,
    /// The blocks that have not been looked at.
    rest: Range<usize>,
}

impl Mask {
    /// How many entities match.
    pub(crate) fn count(&self, store: Presence<'_>) -> usize {
        let mut count = 0;
        Scan::new(store, self, 0).for_each(|_, slots| count += slots.count_ones() as usize);
        count
    }
}

impl<'w> Scan<'w> {
    #[inline]
    pub fn new(store: Presence<'w>, mask: &'w Mask, skipped: u64) -> Self {
        store.linkage().assert_current();
        Self {
            store,
            mask,
            skipped,
            rest: 0..store.entities().alive().end(),
        }
    }

    /// Limits a scan that has not begun to a range of blocks.
    #[inline]
    pub fn limited_to(mut self, blocks: Range<usize>) -> Self {
        self.rest = blocks.start..blocks.end.min(self.rest.end);
        self
    }

    #[inline]
    pub fn store(&self) -> Presence<'w> {
        self.store
    }

    /// Returns the next few blocks. The result is empty only at the end of the scan.
    #[inline]
    pub fn next_batch<'b>(&mut self, batch: &'b mut Batch) -> &'b [Match] {
        if self.rest.is_empty() {
            return &[];
        }
        self.fill(batch)
    }

    #[inline(never)]
    fn fill<'b>(&mut self, Batch(batch): &'b mut Batch) -> &'b [Match] {
        let mut len = 0;
        // The block at which the next batch starts. It stays the end of the scan unless this batch stops early.
        let mut next = self.rest.end;
        self.mask.each_region(
            self.store,
            self.rest.start,
            #[inline]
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
        let matches = &mut batch[..len];
        self.mask.narrow(self.store, matches, self.skipped);
        matches
    }

    /// Calls `visit` with each block that has a match.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(usize, u64)) {
        let batch = &mut Batch::new();
        loop {
            let matches = self.next_batch(batch);
            if matches.is_empty() {
                return;
            }
            for &(block, slots) in matches {
                if slots != 0 {
                    visit(block, slots);
                }
            }
        }
    }

    #[inline]
    pub fn one_by_one(self) -> Blocks<'w> {
        let is_covered = self.skipped == !0;
        let disabled = self.mask.skipped_entities(self.store);
        Blocks {
            is_covered,
            disabled,
            is_plain: is_covered && disabled.is_none(),
            scan: self,
            region_start: 0,
            candidates: 0,
        }
    }
}

/// A scan that goes a block at a time. With a batch in it, an iterator could not stay in registers.
#[derive(Clone)]
pub(crate) struct Blocks<'w> {
    /// The scan of the regions that have not been begun.
    scan: Scan<'w>,
    /// Whether the terms of the walk check every condition, so that the mask need not be looked at.
    pub is_covered: bool,
    /// The entities that a covered scan has to leave out even so.
    disabled: Option<&'w PageTable>,
    /// The scan is covered, and leaves nothing out. One test for both keeps the step to the next block short.
    is_plain: bool,
    /// The first block of the current region.
    region_start: usize,
    /// The blocks of the current region that may match and have not been given out.
    candidates: u64,
}

impl<'w> Blocks<'w> {
    #[inline]
    pub fn store(&self) -> Presence<'w> {
        self.scan.store
    }

    /// The block that comes next, if it is worth prefetching: the world is too large for the nearer
    /// caches, the present block has many matches, and the next has no vacant slots. Prefetching
    /// blocks with holes has been measured to slow a walk down.
    #[inline(always)]
    pub fn worth_prefetching(&self, slots: u64) -> Option<usize> {
        let store = self.scan.store;
        if !store.is_large() {
            return None;
        }
        // A large world is not rare, but marking it as cold keeps this code out of the way of the many short walks.
        cold_path();
        // For a rare component, it is hard to predict whether the next block is full. The test for fours spares that.
        if Fours::of(slots).firsts == 0 || self.candidates == 0 {
            return None;
        }
        let next = self.region_start + self.candidates.trailing_zeros() as usize;
        (store.entities().alive().word(next) == !0).then_some(next)
    }

    /// The rest of the scan, as one that finds its blocks in batches.
    #[inline]
    pub fn batches(&self) -> Batches<'w> {
        let mut scan = self.scan.clone();
        if self.candidates != 0 {
            scan.rest.start = self.region_start + self.candidates.trailing_zeros() as usize;
        }
        Batches {
            scan,
            batch: None,
            unread: 0..0,
        }
    }

    /// Returns the next block that may match.
    ///
    /// Given a block, `find` returns a region at or after it, with those of its blocks that may match. It may
    /// pass over regions without any.
    #[inline(always)]
    fn next_block(&mut self, find: impl Fn(usize) -> (usize, u64)) -> Option<usize> {
        while self.candidates == 0 {
            let Range { start, end } = self.scan.rest;
            if start >= end {
                return None;
            }
            let (region, candidates) = find(start);
            self.region_start = region * BLOCK;
            self.scan.rest.start = self.region_start + BLOCK;
            // The scan may end inside the region.
            let blocks_left = end.saturating_sub(self.region_start);
            self.candidates = if blocks_left >= BLOCK {
                candidates
            } else {
                candidates & below(blocks_left)
            };
        }
        Some(self.region_start + pop_lowest(&mut self.candidates))
    }

    /// The slots of a block that are not left out as disabled.
    #[inline]
    fn enabled(&self, block: usize) -> u64 {
        let Some(disabled) = self.disabled else {
            return !0;
        };
        cold_path();
        !disabled.bits(block)
    }

    /// The next block of a covered scan. `of_terms` gives the blocks of a region that may match.
    #[inline]
    pub fn next_covered(&mut self, of_terms: impl Fn(usize) -> u64) -> Option<Match> {
        let end = self.scan.rest.end;
        let block = self.next_block(|from| first_region(from..end, &of_terms))?;
        Some((block, self.enabled(block)))
    }

    /// As [`next_covered`](Self::next_covered) if the scan is covered, and otherwise as `next`.
    #[inline(always)]
    pub fn next_with(&mut self, of_terms: impl Fn(usize) -> u64) -> Option<Match> {
        let Scan {
            store,
            mask,
            skipped,
            ..
        } = self.scan;
        let is_covered = self.is_covered;
        let end = self.scan.rest.end;
        let block = self.next_block(|from| {
            if is_covered {
                first_region(from..end, &of_terms)
            } else {
                mask.next_region(store, from)
            }
        })?;
        if self.is_plain {
            return Some((block, !0));
        }
        cold_path();
        let slots = if is_covered {
            self.enabled(block)
        } else {
            mask.slots(store, block, skipped)
        };
        Some((block, slots))
    }
}

/// Returns the first region that has candidates among `blocks`, together with those candidates. If no region has any,
/// it returns the last one.
#[inline]
fn first_region(blocks: Range<usize>, candidates: impl Fn(usize) -> u64) -> (usize, u64) {
    let mut region = blocks.start / BLOCK;
    let mut wanted = !below(blocks.start % BLOCK);
    loop {
        let found = candidates(region) & wanted;
        if found != 0 || region >= (blocks.end - 1) / BLOCK {
            return (region, found);
        }
        region += 1;
        wanted = !0;
    }
}

impl Iterator for Blocks<'_> {
    type Item = Match;

    #[inline]
    fn next(&mut self) -> Option<Match> {
        let Scan {
            store,
            mask,
            skipped,
            ..
        } = self.scan;
        let block = self.next_block(|from| mask.next_region(store, from))?;
        Some((block, mask.slots(store, block, skipped)))
    }
}

/// A scan that finds its blocks in batches, and gives them out one by one.
pub(crate) struct Batches<'w> {
    scan: Scan<'w>,
    /// The batch is made on first use, as a covered walk never needs it.
    batch: Option<Batch>,
    /// The positions in `batch` that have not been given out.
    unread: Range<usize>,
}

impl Batches<'_> {
    /// Finds the next batch, and takes its first position.
    #[inline(never)]
    fn refill(&mut self) -> Option<usize> {
        let batch = self.batch.get_or_insert_with(Batch::new);
        self.unread = 0..self.scan.next_batch(batch).len();
        self.unread.next()
    }
}

impl Iterator for Batches<'_> {
    type Item = Match;

    #[inline(always)]
    fn next(&mut self) -> Option<Match> {
        let at = match self.unread.next() {
            Some(at) => at,
            None => self.refill()?,
        };
        let Batch(matches) = self.batch.as_ref()?;
        // The position is always in range. Taking the remainder spares a bounds check.
        Some(matches[at % BATCH])
    }
}
