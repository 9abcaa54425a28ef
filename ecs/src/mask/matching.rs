//! Which blocks, and which slots in them, a mask matches. This reads only presence bits.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use super::{ChangeFilter, Mask, Scan};
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::progress::UnseenChanges;
use crate::storage::{PageTable, Presence};
use crate::util::bits::{BLOCK, BitSet, below};

/// A block, and those of its slots that match.
pub(super) type Match = (usize, u64);

impl ChangeFilter {
    pub(super) fn slots<'w>(&self, store: Presence<'w>) -> &'w BitSet {
        static NONE: BitSet = BitSet::new();
        let unseen = store.progress().get::<UnseenChanges>(self.unseen);
        unseen.map_or(&NONE, |unseen| &unseen.slots)
    }
}

#[inline(always)]
fn keep(matches: &mut [Match], wanted: impl Fn(usize) -> u64) {
    for (block, slots) in matches {
        *slots &= wanted(*block);
    }
}

/// So many conditions have a bit. The last bit is left for [`Mask::spare_bits`].
const MOST_SKIPPED: usize = BLOCK - 1;

fn bit_at(position: Option<usize>) -> u64 {
    position
        .filter(|&position| position < MOST_SKIPPED)
        .map_or(0, |position| 1 << position)
}

/// Losing a component sets its flag too, so an entity must still have the one that has changed.
#[inline(never)]
pub(super) fn changed_in_any(set: &[ChangeFilter], store: Presence<'_>, block: usize) -> u64 {
    let changed = |filter: &ChangeFilter| {
        filter.slots(store).word(block) & store.table(filter.id).bits(block)
    };
    set.iter().fold(0, |union, filter| union | changed(filter))
}

impl Mask {
    /// Clears the slots that fail a condition, apart from those whose bits are set in `skipped`.
    #[inline(always)]
    pub(super) fn narrow(&self, store: Presence<'_>, matches: &mut [Match], skipped: u64) {
        // Pools only have bits for living entities.
        if self.inc.is_empty() {
            keep(matches, |block| store.entities().alive().word(block));
        }
        let is_left = |position| position >= BLOCK || skipped >> position & 1 == 0;
        for (position, &id) in self.inc.iter().enumerate() {
            if is_left(position) {
                let table = store.table(id);
                keep(matches, |block| table.bits(block));
            }
        }
        for (position, &id) in (self.inc.len()..).zip(&self.exc) {
            if is_left(position) {
                let table = store.table(id);
                keep(matches, |block| !table.bits(block));
            }
        }
        for set in &self.any {
            keep(matches, |block| {
                set.iter()
                    .fold(0, |union, &id| union | store.table(id).bits(block))
            });
        }
        if let Some(disabled) = self.skipped_entities(store) {
            keep(matches, |block| !disabled.bits(block));
        }
        for set in self.change_sets() {
            match set {
                [filter @ ChangeFilter { any_of: None, .. }] => {
                    let slots = filter.slots(store);
                    keep(matches, |block| slots.word(block));
                }
                _ => keep(matches, |block| changed_in_any(set, store, block)),
            }
        }
        for (position, filter) in (self.inc.len() + self.exc.len()..).zip(&self.targets) {
            if is_left(position) {
                filter.narrow(store, matches);
            }
        }
    }

    /// The disabled entities, if there may be any and the mask skips them.
    #[inline(always)]
    pub(crate) fn skipped_entities<'w>(&self, store: Presence<'w>) -> Option<&'w PageTable> {
        store.disabled().filter(|_| !self.includes_disabled)
    }

    /// An entity must meet one condition of each.
    #[inline(always)]
    pub(super) fn change_sets(&self) -> impl Iterator<Item = &[ChangeFilter]> {
        self.changes
            .chunk_by(|a, b| a.any_of.is_some() && a.any_of == b.any_of)
    }

    /// What stands for the condition among those that a scan skips. Only the first 63 can be.
    pub(crate) fn bit_of_inc(&self, id: ComponentId) -> u64 {
        bit_at(self.inc.iter().position(|&inc| inc == id))
    }

    /// As [`bit_of_inc`](Self::bit_of_inc). These come after those.
    pub(crate) fn bit_of_exc(&self, id: ComponentId) -> u64 {
        bit_at(
            self.exc
                .iter()
                .position(|&exc| exc == id)
                .map(|at| self.inc.len() + at),
        )
    }

    /// As [`bit_of_exc`](Self::bit_of_exc). These come after those.
    pub(crate) fn bit_of_target(&self, relation: ComponentId, mask: &Self) -> u64 {
        let at = self
            .targets
            .iter()
            .position(|filter| filter.relation == relation && filter.mask == *mask);
        bit_at(at.map(|at| self.inc.len() + self.exc.len() + at))
    }

    /// One block of a [`Scan`].
    #[inline(never)]
    pub(crate) fn slots(&self, store: Presence<'_>, block: usize, skipped: u64) -> u64 {
        let mut only = [(block, !0)];
        self.narrow(store, &mut only, skipped);
        only[0].1
    }

    #[inline]
    pub(crate) fn matches(&self, store: Presence<'_>, entity: Entity) -> bool {
        let slot = store.entities().slot_of(entity).map(Slot::locate);
        slot.is_some_and(|(block, bit)| self.slots(store, block, 0) & bit != 0)
    }

    pub(crate) fn count(&self, store: Presence<'_>) -> usize {
        let mut count = 0;
        Scan::new(store, self, 0).for_each(|_, slots| count += slots.count_ones() as usize);
        count
    }

    /// Shows `visit` each region from that of block `from` on, with those of its blocks that may
    /// match, until it breaks. A region is the 64 blocks under one summary word.
    #[inline(always)]
    pub(super) fn each_region(
        &self,
        store: Presence<'_>,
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
        match (self.changes.first(), &self.inc[..]) {
            (
                Some(ChangeFilter {
                    any_of: Some(_), ..
                }),
                _,
            ) => {
                let summary = |region| {
                    self.changes.iter().fold(0, |union, filter| {
                        union | filter.slots(store).summary(region)
                    })
                };
                let end = store.entities().alive().end().div_ceil(BLOCK);
                each(from, from / BLOCK..end, summary, &mut visit);
            }
            (Some(filter), _) => {
                let slots = filter.slots(store);
                let regions = slots.regions_from(from / BLOCK);
                each(from, regions, |region| slots.summary(region), &mut visit);
            }
            (None, []) => {
                let summary = |region| {
                    let of_any =
                        |set: &Vec<_>| set.iter().fold(0, |union, id| union | of(id, region));
                    let alive = store.entities().alive().summary(region);
                    self.any
                        .iter()
                        .map(of_any)
                        .fold(alive, |all, set| all & set)
                };
                let end = store.entities().alive().end().div_ceil(BLOCK);
                each(from, from / BLOCK..end, summary, &mut visit);
            }
            (None, [first, others @ ..]) => {
                let (second, others) = others.split_first().unwrap_or((first, &[]));
                let (first, second) = (store.table(*first), store.table(*second));
                let (first, second) = (first.summaries(), second.summaries());
                let summary = |region: usize| match first[region].load(Relaxed)
                    & second[region].load(Relaxed)
                {
                    0 => 0,
                    both => others.iter().fold(both, |all, id| all & of(id, region)),
                };
                let end = store.entities().alive().end().div_ceil(BLOCK);
                let end = end.min(first.len()).min(second.len());
                each(from, from / BLOCK..end, summary, &mut visit);
            }
        }
    }

    /// The first region from that of block `from` on with blocks that may match, and those blocks.
    /// If there is none, it is a region past the end.
    #[inline(never)]
    pub(super) fn next_region(&self, store: Presence<'_>, from: usize) -> (usize, u64) {
        let mut found = (store.entities().blocks().div_ceil(BLOCK), 0);
        self.each_region(store, from, |region, candidates| {
            found = (region, candidates);
            ControlFlow::Break(())
        });
        found
    }

    /// The bits that stand for no condition. A term with a pool sets them along with the bit of its own
    /// condition. So all bits are set just if the terms check the whole mask, apart from `Disabled`, and a
    /// walk need not load the mask to find that out.
    ///
    /// There are none if some condition has no bit, or if there is no `inc` to keep dead entities out.
    pub(crate) fn spare_bits(&self) -> u64 {
        let conditions = self.inc.len() + self.exc.len() + self.targets.len();
        let can_be_covered = conditions <= MOST_SKIPPED
            && !self.inc.is_empty()
            && self.any.is_empty()
            && self.changes.is_empty();
        if can_be_covered {
            !below(conditions)
        } else {
            0
        }
    }
}
