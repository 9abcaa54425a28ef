//! Finding the blocks, and the slots in them, that a mask matches. This reads only presence bits.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::Relaxed;

use super::{Mask, Since};
use crate::bits::{BLOCK, BitSet, below, indices, locate, pop_lowest};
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

    /// What stands for the condition among those that a scan skips. Only the first 64 can be.
    #[inline]
    pub(crate) fn bit_of_inc(&self, id: ComponentId) -> u64 {
        match self.inc.iter().position(|&inc| inc == id) {
            Some(position @ ..BLOCK) => 1 << position,
            _ => 0,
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
        let mut count = 0;
        Scan::new(store, self, 0).for_each(|_, slots| count += slots.count_ones() as usize);
        count
    }

    /// Shows `visit` each region from that of block `from` on, with those of its blocks that may
    /// match, until it breaks. A region is the 64 blocks under one summary word.
    #[inline(always)]
    fn each_region(
        &self,
        store: &Store,
        from: usize,
        mut visit: impl FnMut(usize, u64) -> ControlFlow<()>,
    ) {
        #[inline(always)]
        fn each(
            from: usize,
            mut regions: impl Iterator<Item = usize>,
            summary: impl Fn(usize) -> u64,
            visit: &mut impl FnMut(usize, u64) -> ControlFlow<()>,
        ) {
            _ = regions.try_for_each(
                #[inline(always)]
                |region| {
                    let mut candidates = summary(region);
                    if candidates != 0 && region == from / BLOCK {
                        candidates &= !below(from % BLOCK);
                    }
                    match candidates {
                        0 => ControlFlow::Continue(()),
                        _ => visit(region, candidates),
                    }
                },
            );
        }
        let of = |id: &ComponentId, region| store.table(*id).summary(region);
        match (self.since.first(), &self.inc[..]) {
            (Some(since), _) => {
                let slots = since.slots(store);
                each(
                    from,
                    slots.regions_from(from / BLOCK),
                    |region| slots.summary(region),
                    &mut visit,
                );
            }
            (None, []) => {
                let summary = |region| {
                    let of_any =
                        |set: &Vec<_>| set.iter().fold(0, |union, id| union | of(id, region));
                    let alive = store.entities.alive().summary(region);
                    self.any
                        .iter()
                        .map(of_any)
                        .fold(alive, |all, set| all & set)
                };
                each(
                    from,
                    from / BLOCK..store.entities.blocks().div_ceil(BLOCK),
                    summary,
                    &mut visit,
                );
            }
            (None, [first, others @ ..]) => {
                let (second, others) = others.split_first().unwrap_or((first, &[]));
                let [first, second] = [first, second].map(|&id| store.table(id).summaries());
                let summary = |region: usize| match first[region].load(Relaxed)
                    & second[region].load(Relaxed)
                {
                    0 => 0,
                    both => others.iter().fold(both, |all, id| all & of(id, region)),
                };
                each(
                    from,
                    from / BLOCK..first.len().min(second.len()),
                    summary,
                    &mut visit,
                );
            }
        }
    }

    /// The first region from that of block `from` on with blocks that may match, and those blocks.
    #[inline(never)]
    fn next_region(&self, store: &Store, from: usize) -> (usize, u64) {
        let mut found = (0, 0);
        self.each_region(store, from, |region, candidates| {
            found = (region, candidates);
            ControlFlow::Break(())
        });
        found
    }

    /// Whether a scan that skips these conditions has none left to apply.
    fn is_covered_by(&self, skipped: u64) -> bool {
        (1..=skipped.trailing_ones() as usize).contains(&self.inc.len())
            && self.exc.is_empty()
            && self.any.is_empty()
            && self.since.is_empty()
    }
}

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
    store: &'w Store,
    mask: &'w Mask,
    skipped: u64,
    rest: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline]
    pub fn new(store: &'w Store, mask: &'w Mask, skipped: u64) -> Self {
        Self {
            store,
            mask,
            skipped,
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
        debug_assert_eq!(self.rest.end, self.store.entities.blocks());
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
        let Scan {
            store,
            mask,
            skipped,
            ref mut rest,
        } = self.scan;
        let mut region = rest.start / BLOCK;
        if self.candidates == 0 {
            (region, self.candidates) = mask.next_region(store, rest.start);
            if self.candidates == 0 {
                return None;
            }
        }
        let block = region * BLOCK + pop_lowest(&mut self.candidates);
        rest.start = block + 1;
        Some((
            block,
            if self.is_covered {
                !0
            } else {
                mask.slots(store, block, skipped)
            },
        ))
    }
}
