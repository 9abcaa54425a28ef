//! Which blocks, and which slots in them, a mask matches. This reads only presence bits.
//!
//! The terms of a walk check some conditions themselves, and the mask then skips those. A `skipped` word has one bit
//! for each condition that can be skipped: first those of `inc`, then those of `exc`, then those on targets.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use super::{ChangeFilter, Mask, TargetFilter};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::progress::UnseenChanges;
use crate::storage::{PageTable, Presence};
use crate::util::bits::{BLOCK, BitSet, below};

/// A block, and those of its slots that match.
pub(super) type Match = (usize, u64);

impl ChangeFilter {
    /// The slots with a change of this kind that the system has not seen yet.
    pub(super) fn slots<'w>(&self, store: Presence<'w>) -> &'w BitSet {
        static NONE: BitSet = BitSet::new();
        let unseen = store.progress().get::<UnseenChanges>(self.unseen);
        unseen.map_or(&NONE, |unseen| &unseen.slots)
    }
}

/// Keeps, in each block, only the slots that `wanted` gives for that block.
#[inline]
fn keep(matches: &mut [Match], wanted: impl Fn(usize) -> u64) {
    for (block, slots) in matches {
        *slots &= wanted(*block);
    }
}

/// How many conditions can have a bit in a `skipped` word. The last bit is left for [`Mask::spare_bits`].
const MOST_SKIPPED: usize = BLOCK - 1;

/// The bit of the condition at `position`. It is zero if there is no such condition, or if that has no bit.
fn bit_at(position: Option<usize>) -> u64 {
    match position {
        Some(position) if position < MOST_SKIPPED => 1 << position,
        _ => 0,
    }
}

/// The slots of a block in which any component of an `AnyChanged` set has changed.
///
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
        // Pools only have bits for living entities, so any `inc` condition already keeps the others out.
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
                let mut union = 0;
                for &id in set {
                    union |= store.table(id).bits(block);
                }
                union
            });
        }
        if let Some(disabled) = self.skipped_entities(store) {
            keep(matches, |block| !disabled.bits(block));
        }
        for set in self.change_sets() {
            if let [filter] = set
                && filter.any_of.is_none()
            {
                let slots = filter.slots(store);
                keep(matches, |block| slots.word(block));
            } else {
                keep(matches, |block| changed_in_any(set, store, block));
            }
        }
        for (position, filter) in (self.inc.len() + self.exc.len()..).zip(&self.targets) {
            if is_left(position) {
                filter.narrow(store, matches);
            }
        }
    }

    /// The disabled entities, if there may be any and the mask skips them.
    #[inline]
    pub(crate) fn skipped_entities<'w>(&self, store: Presence<'w>) -> Option<&'w PageTable> {
        /// Keeping this out of line spares most walks its code, and loading the mask.
        #[cold]
        #[inline(never)]
        fn find<'w>(mask: &Mask, store: Presence<'w>) -> Option<&'w PageTable> {
            store.disabled().filter(|_| !mask.includes_disabled)
        }
        if !store.knows_disabled() {
            return None;
        }
        find(self, store)
    }

    /// The conditions on changes, in sets of alternatives. An entity must meet one condition of each set.
    #[inline]
    pub(super) fn change_sets(&self) -> impl Iterator<Item = &[ChangeFilter]> {
        self.changes
            .chunk_by(|a, b| a.any_of.is_some() && a.any_of == b.any_of)
    }

    /// The bit of an `inc` condition in a `skipped` word, or zero if it has none.
    pub(crate) fn bit_of_inc(&self, id: ComponentId) -> u64 {
        bit_at(self.inc.iter().position(|&inc| inc == id))
    }

    /// The bit of an `exc` condition in a `skipped` word, or zero if it has none.
    pub(crate) fn bit_of_exc(&self, id: ComponentId) -> u64 {
        let position = self.exc.iter().position(|&exc| exc == id);
        bit_at(position.map(|position| self.inc.len() + position))
    }

    /// The bit of a condition on a target in a `skipped` word, or zero if it has none.
    pub(crate) fn bit_of_target(&self, relation: ComponentId, mask: &Self) -> u64 {
        let is_wanted = |filter: &TargetFilter| filter.relation == relation && filter.mask == *mask;
        let position = self.targets.iter().position(is_wanted);
        bit_at(position.map(|position| self.inc.len() + self.exc.len() + position))
    }

    /// The slots of one block that meet every condition, apart from those whose bits are set in `skipped`.
    #[inline(never)]
    pub(crate) fn slots(&self, store: Presence<'_>, block: usize, skipped: u64) -> u64 {
        let mut only = [(block, !0)];
        self.narrow(store, &mut only, skipped);
        let [(_, slots)] = only;
        slots
    }

    #[inline]
    pub(crate) fn matches(&self, store: Presence<'_>, entity: Entity) -> bool {
        let Some(slot) = store.entities().slot_of(entity) else {
            return false;
        };
        let (block, bit) = slot.locate();
        self.slots(store, block, 0) & bit != 0
    }

    /// Calls `visit` with each region and those of its blocks that may match, from block `from` on, until `visit`
    /// breaks. A region is the 64 blocks under one summary word.
    #[inline]
    pub(super) fn each_region(
        &self,
        store: Presence<'_>,
        from: usize,
        mut visit: impl FnMut(usize, u64) -> ControlFlow<()>,
    ) {
        let first_region = from / BLOCK;
        let region_count = || store.entities().alive().end().div_ceil(BLOCK);
        let summary_of = |id: ComponentId, region| store.table(id).summary(region);
        match (self.changes.first(), self.inc.as_slice()) {
            // `changes` is sorted, so all of them are `AnyChanged`. A block may match if it has any of these changes.
            (Some(filter), _) if filter.any_of.is_some() => {
                let summary = |region| {
                    let mut blocks = 0;
                    for filter in &self.changes {
                        blocks |= filter.slots(store).summary(region);
                    }
                    blocks
                };
                visit_regions(from, first_region..region_count(), summary, &mut visit);
            }
            // Every match has this change, so only the blocks that have it are looked at.
            (Some(filter), _) => {
                let slots = filter.slots(store);
                let regions = slots.regions_from(first_region);
                visit_regions(from, regions, |region| slots.summary(region), &mut visit);
            }
            // No component is required. A block needs a living entity, and a component of each `any` set.
            (None, []) => {
                let summary = |region| {
                    let mut blocks = store.entities().alive().summary(region);
                    for set in &self.any {
                        let mut with_any = 0;
                        for &id in set {
                            with_any |= summary_of(id, region);
                        }
                        blocks &= with_any;
                    }
                    blocks
                };
                visit_regions(from, first_region..region_count(), summary, &mut visit);
            }
            // A block needs every required component. The tables of the first two are found once, and those of the
            // others only for a region that both of these have. A single component serves as both.
            (None, [first, others @ ..]) => {
                let (second, others) = others.split_first().unwrap_or((first, &[]));
                let first = store.table(*first).summaries();
                let second = store.table(*second).summaries();
                let summary = |region: usize| {
                    let mut blocks = first[region].load(Relaxed) & second[region].load(Relaxed);
                    if blocks == 0 {
                        return 0;
                    }
                    for &id in others {
                        blocks &= summary_of(id, region);
                    }
                    blocks
                };
                let end = region_count().min(first.len()).min(second.len());
                visit_regions(from, first_region..end, summary, &mut visit);
            }
        }
    }

    /// The first region with blocks that may match, from block `from` on, together with those blocks.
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

    /// The bits of a `skipped` word that stand for no condition.
    ///
    /// A term with a pool sets them along with the bit of its own condition. So the word has all its bits set
    /// exactly if the terms check the whole mask, apart from `Disabled`, and a walk need not load the mask to find
    /// that out.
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

/// The loop of [`Mask::each_region`]. `summary` gives the blocks of a region that may match. Those before block
/// `from` are left out, and a region without any is not visited.
#[inline]
fn visit_regions(
    from: usize,
    mut regions: impl Iterator<Item = usize>,
    summary: impl Fn(usize) -> u64,
    visit: &mut impl FnMut(usize, u64) -> ControlFlow<()>,
) {
    // The result only says whether `visit` broke off, which no caller needs to be told.
    let _ = regions.try_for_each(
        #[inline]
        |region| {
            let mut candidates = summary(region);
            if candidates != 0 && region == from / BLOCK {
                candidates &= !below(from % BLOCK);
            }
            if candidates == 0 {
                return ControlFlow::Continue(());
            }
            visit(region, candidates)
        },
    );
}
