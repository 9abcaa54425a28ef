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

    #[inline]
    pub fn one_by_one(self) -> Blocks<'w> {
        Blocks {
            is_covered: self.skipped == !0,
            disabled: self.mask.skipped_entities(self.store),
            scan: self,
            first: 0,
            candidates: 0,
        }
    }
}

/// A scan that goes a block at a time. With a batch in it, an iterator could not stay in registers.
#[derive(Clone)]
pub(crate) struct Blocks<'w> {
    /// Has the regions that have not been begun.
    scan: Scan<'w>,
    /// The terms of the walk check every condition, so the mask need not be looked at.
    pub is_covered: bool,
    /// The entities that a covered scan has to leave out even so.
    disabled: Option<&'w PageTable>,
    /// The first block of the present region, and those of its blocks that are left.
    first: usize,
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
        // It is not rare, but this keeps the code out of the way of the many short walks.
        cold_path();
        // For a rare component, the last test is hard to predict, and the first spares it.
        if Fours::of(slots).firsts == 0 || self.candidates == 0 {
            return None;
        }
        let next = self.first + self.candidates.trailing_zeros() as usize;
        (store.entities().alive().word(next) == !0).then_some(next)
    }

    /// What is left, in batches.
    #[inline(always)]
    pub fn batches(&self) -> Batches<'w> {
        let mut scan = self.scan.clone();
        if self.candidates != 0 {
            scan.rest.start = self.first + self.candidates.trailing_zeros() as usize;
        }
        Batches {
            scan,
            batch: None,
            unread: 0..0,
        }
    }

    /// `find` gives a region from that of a block on, and those of its blocks that may match. It
    /// may pass over regions without any.
    #[inline(always)]
    fn next_block(&mut self, find: impl Fn(usize) -> (usize, u64)) -> Option<usize> {
        while self.candidates == 0 {
            let Range { start, end } = self.scan.rest;
            if start >= end {
                return None;
            }
            let (region, candidates) = find(start);
            self.first = region * BLOCK;
            self.scan.rest.start = self.first + BLOCK;
            self.candidates = match end.saturating_sub(self.first) {
                BLOCK.. => candidates,
                len => candidates & below(len),
            };
        }
        Some(self.first + pop_lowest(&mut self.candidates))
    }

    #[inline(always)]
    fn enabled(&self, block: usize) -> u64 {
        let Some(disabled) = self.disabled else {
            return !0;
        };
        cold_path();
        !disabled.bits(block)
    }

    /// The next block of a covered scan. `of_terms` gives the blocks of a region that may match.
    #[inline(always)]
    pub fn next_covered(&mut self, of_terms: impl Fn(usize) -> u64) -> Option<Match> {
        let end = self.scan.rest.end;
        let block = self.next_block(|from| first_region(from..end, &of_terms))?;
        Some((block, self.enabled(block)))
    }

    /// As `next`, but quicker if the scan is covered.
    #[inline(always)]
    pub fn next_with(&mut self, of_terms: impl Fn(usize) -> u64) -> Option<Match> {
        let Scan {
            store,
            mask,
            skipped,
            ..
        } = self.scan;
        let (is_covered, end) = (self.is_covered, self.scan.rest.end);
        let block = self.next_block(|from| match is_covered {
            true => first_region(from..end, &of_terms),
            false => mask.next_region(store, from),
        })?;
        Some((
            block,
            if is_covered {
                self.enabled(block)
            } else {
                mask.slots(store, block, skipped)
            },
        ))
    }
}

/// The first region with candidates among some blocks, or else the last one, and those candidates.
#[inline(always)]
fn first_region(blocks: Range<usize>, candidates: impl Fn(usize) -> u64) -> (usize, u64) {
    let (mut region, mut wanted) = (blocks.start / BLOCK, !below(blocks.start % BLOCK));
    loop {
        let found = candidates(region) & wanted;
        if found != 0 || region >= (blocks.end - 1) / BLOCK {
            return (region, found);
        }
        (region, wanted) = (region + 1, !0);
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
    /// Made when it is first needed, as many a walk never does.
    batch: Option<Batch>,
    unread: Range<usize>,
}

impl Batches<'_> {
    #[inline(never)]
    fn refill(&mut self) -> Option<usize> {
        self.unread = 0..self
            .scan
            .next_batch(self.batch.get_or_insert_with(Batch::new))
            .len();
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
        Some(self.batch.as_ref()?.0[at % BATCH])
    }
}
