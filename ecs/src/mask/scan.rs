//! Finding the blocks, and the slots in them, that a mask matches. This reads only presence bits.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::{Mask, Since};
use crate::bits::{BLOCK, BitSet, below, locate, pop_lowest};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::storage::Store;

/// Each condition is applied to this many blocks in a loop of its own, so that finding its table is
/// paid for once, and the loads of different blocks overlap.
const BATCH: usize = 32;

/// A block, and those of its slots that match.
pub(crate) type Match = (usize, u64);

impl Since {
    pub(super) fn slots<'w>(&self, store: &'w Store) -> &'w BitSet {
        static NONE: BitSet = BitSet::new();
        store.memos.get(self.memo).map_or(&NONE, |memo| &memo.slots)
    }
}

#[inline(always)]
fn keep(matches: &mut [Match], wanted: impl Fn(usize) -> u64) {
    for (block, slots) in matches {
        *slots &= wanted(*block);
    }
}

impl Mask {
    /// Clears the slots that fail a condition, apart from those of `inc` whose positions are set in
    /// `skipped`.
    #[inline(always)]
    fn narrow(&self, store: &Store, matches: &mut [Match], skipped: u64) {
        // Pools only have bits for living entities.
        if self.inc.is_empty() {
            keep(matches, |block| store.entities.alive().word(block));
        }
        for (position, &id) in self.inc.iter().enumerate() {
            if position >= BLOCK || skipped >> position & 1 == 0 {
                let table = store.table(id);
                keep(matches, |block| table.bits(block));
            }
        }
        for &id in &self.exc {
            let table = store.table(id);
            keep(matches, |block| !table.bits(block));
        }
        for set in &self.any {
            keep(matches, |block| {
                set.iter()
                    .fold(0, |union, &id| union | store.table(id).bits(block))
            });
        }
        for since in &self.since {
            let slots = since.slots(store);
            keep(matches, |block| slots.word(block));
        }
    }

    /// One block of a [`Scan`].
    #[inline(never)]
    pub(crate) fn slots(&self, store: &Store, block: usize, skipped: u64) -> u64 {
        let mut only = [(block, !0)];
        self.narrow(store, &mut only, skipped);
        only[0].1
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

    /// Takes the first blocks that may match off `rest`. `summary` leaves out only some that cannot.
    #[inline(always)]
    fn gather(
        rest: &mut Range<usize>,
        batch: &mut [Match; BATCH],
        summary: impl Fn(usize) -> u64,
    ) -> usize {
        let (mut len, mut wanted) = (0, !below(rest.start % BLOCK));
        for region in rest.start / BLOCK..rest.end.div_ceil(BLOCK) {
            let mut candidates = summary(region) & std::mem::replace(&mut wanted, !0);
            while candidates != 0 {
                let block = region * BLOCK + pop_lowest(&mut candidates);
                if len >= BATCH || block >= rest.end {
                    rest.start = block;
                    return len;
                }
                batch[len] = (block, !0);
                len += 1;
            }
        }
        rest.start = rest.end;
        len
    }

    /// Fills the batch with the next blocks, and says how many there are.
    #[inline(never)]
    fn refill(
        &self,
        store: &Store,
        rest: &mut Range<usize>,
        skipped: u64,
        batch: &mut [Match; BATCH],
    ) -> usize {
        let of = |id: &ComponentId, region| store.table(*id).summary(region);
        let len = match (self.since.first(), &self.inc[..]) {
            (Some(since), _) => {
                let (mut len, mut next) = (0, rest.end);
                _ = since
                    .slots(store)
                    .positions_from(rest.start)
                    .try_for_each(|block| {
                        if len >= BATCH || block >= rest.end {
                            next = block;
                            return None;
                        }
                        batch[len] = (block, !0);
                        len += 1;
                        Some(())
                    });
                rest.start = next;
                len
            }
            (None, []) => Self::gather(rest, batch, |region| {
                let of_any = |set: &Vec<_>| set.iter().fold(0, |union, id| union | of(id, region));
                self.any
                    .iter()
                    .map(of_any)
                    .fold(store.entities.alive().summary(region), |all, set| all & set)
            }),
            (None, [first, others @ ..]) => {
                let (second, others) = others.split_first().unwrap_or((first, &[]));
                let [first, second] = [first, second].map(|&id| store.table(id).summaries());
                let regions = first.len().min(second.len());
                rest.end = rest.end.min(regions * BLOCK);
                Self::gather(rest, batch, |region| {
                    match first[region].load(Relaxed) & second[region].load(Relaxed) {
                        0 => 0,
                        both => others.iter().fold(both, |all, id| all & of(id, region)),
                    }
                })
            }
        };
        self.narrow(store, &mut batch[..len], skipped);
        len
    }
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
    rest: Range<usize>,
    batch: [Match; BATCH],
    unread: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline]
    pub fn new(store: &'w Store, mask: &'w Mask, skipped: u64) -> Self {
        Self {
            store,
            mask,
            skipped,
            rest: 0..store.entities.blocks(),
            batch: [(0, 0); BATCH],
            unread: 0..0,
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

    /// The next few blocks, which are none only at the end.
    #[inline(never)]
    pub fn next_batch(&mut self) -> &[Match] {
        if self.unread.is_empty() && !self.rest.is_empty() {
            self.unread =
                0..self
                    .mask
                    .refill(self.store, &mut self.rest, self.skipped, &mut self.batch);
        }
        &self.batch[std::mem::take(&mut self.unread)]
    }
}

impl Iterator for Scan<'_> {
    type Item = Match;

    #[inline(always)]
    fn next(&mut self) -> Option<Match> {
        if self.unread.is_empty() {
            // Working on a copy lets an iterator that holds the scan stay in registers.
            let (mut rest, mut batch) = (self.rest.clone(), [(0, 0); BATCH]);
            self.unread = 0..self
                .mask
                .refill(self.store, &mut rest, self.skipped, &mut batch);
            (self.rest, self.batch) = (rest, batch);
        }
        Some(self.batch[self.unread.next()? % BATCH])
    }
}
