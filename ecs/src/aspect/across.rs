//! An aspect that gives the rows of other entities than those that are walked.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use super::mode::RowRef;
use super::pool::TermContext;
use super::{Aspect, At, Fetch, Fetcher, Plan, Read, Row, TermCheck};
use crate::component::ComponentId;
use crate::entity::Slot;
use crate::error::or_panic;
use crate::storage::Presence;
use crate::util::bits::{BLOCK, Ones};
use crate::util::key_table::KeyTable;

/// The entry in a table of targets for an entity that has no target. No entity has this key.
pub(crate) const NO_TARGET: u32 = u32::MAX;

/// The key of each entity's target, under the entity's own key. It needs no generations, as links are cut before a
/// despawned entity's key is used again.
pub(crate) type TargetTable = KeyTable<u32>;

/// Where the rows of one block find their targets in a [`TargetTable`].
#[derive(Clone, Copy)]
pub(crate) struct BlockTargets {
    /// Adding the key of an entity that has a target gives the address of its entry.
    origin: *const u32,
    /// False if the entries are scattered, so that `origin` means nothing.
    has_origin: bool,
}

/// The part of a `Target` that does not depend on the relation.
pub(crate) struct Across<A> {
    /// The aspect of the targets. No code of the user's gets a reference to it, so nothing can swap its terms or
    /// write through them.
    inner: ManuallyDrop<A>,
    /// The context of the aspect that is walked.
    outer: TermContext,
    /// The bit of the outer mask's condition that the term checks itself, if there is one.
    condition: u64,
    /// Whether the inner terms check all their conditions, so the inner mask need not be looked at.
    is_covered: bool,
}

impl<A: Aspect> Across<A> {
    /// # Safety
    /// The aspect that `fetcher` is for has described `Read<A>` as a target. The result cannot outlive `'w`.
    #[inline]
    pub unsafe fn fetch<'w>(fetcher: &Fetcher<'w>, relation: ComponentId, is_required: bool) -> Self
    where
        A: Fetch<'w>,
    {
        let plan = or_panic(Plan::of::<Read<A>>());
        let outer = fetcher.context;
        // SAFETY: the outer aspect reads all that this plan does, and the plan writes nothing.
        let inner = unsafe { Fetcher::fetch::<A>(outer.world, &plan.terms, &plan.mask) };
        let inner = ManuallyDrop::new(inner);
        let is_covered = TermCheck::of(&*inner).covers_mask();
        let condition = if is_required {
            outer.mask.bit_of_target(relation, &plan.mask)
        } else {
            0
        };
        Self {
            inner,
            // SAFETY: the result cannot outlive `'w`.
            outer: unsafe { fetcher.term_context() },
            condition,
            is_covered,
        }
    }

    #[inline]
    pub fn store(&self) -> Presence<'_> {
        self.outer.get().world.presence()
    }

    #[inline]
    pub fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        check.checking_term(self.outer.get(), self.condition);
    }

    /// Returns those of a block's `slots` whose entities have a target that matches.
    #[inline]
    pub fn with_matching_targets(&self, block: usize, slots: u64, targets: &TargetTable) -> u64 {
        let found = self.keep(
            block,
            slots,
            targets,
            #[inline]
            |slot| {
                let (block, mut bit) = slot.locate();
                self.inner.block::<RowRef>(block, &mut bit);
                bit != 0
            },
        );
        if self.is_covered {
            found
        } else {
            self.with_other_conditions(block, found, targets)
        }
    }

    /// Applies the conditions that the inner terms don't check themselves, such as being alive or not disabled.
    #[inline(never)]
    fn with_other_conditions(&self, block: usize, slots: u64, targets: &TargetTable) -> u64 {
        let check = TermCheck::of(&*self.inner);
        self.keep(block, slots, targets, |slot| {
            let (target_block, bit) = slot.locate();
            check.unskipped_slots(target_block) & bit != 0
        })
    }

    /// Returns those of a block's `slots` whose entities have a target in a slot for which `is_wanted` is true.
    #[inline]
    fn keep(
        &self,
        block: usize,
        slots: u64,
        targets: &TargetTable,
        is_wanted: impl Fn(Slot) -> bool,
    ) -> u64 {
        let entities = self.store().entities();
        let slots = slots & entities.alive().word(block);
        let at = At::new(entities, block, 0);
        let has_wanted = |target: u32, slot: Slot| target != NO_TARGET && is_wanted(slot);
        let mut kept = 0;

        // While no entity has moved, keys are slots, and the block's targets lie side by side.
        if !entities.handles().has_moves()
            && let Some(block_targets) = targets.page(block)
        {
            for offset in Ones(slots) {
                let target = block_targets[offset % BLOCK];
                let target_slot = Slot::at(target as usize);
                kept |= u64::from(has_wanted(target, target_slot)) << offset;
            }
            return kept;
        }

        for offset in Ones(slots) {
            // SAFETY: the slot has a living entity.
            let entity = unsafe { at.with_offset(offset).entity() };
            let target = *targets.get(entity.key());
            let target_slot = entities.handles().slot(target as usize);
            kept |= u64::from(has_wanted(target, target_slot)) << offset;
        }
        kept
    }

    /// Works out once for a block how its rows find their targets.
    #[inline]
    pub fn block_targets(&self, block: usize, targets: &TargetTable) -> BlockTargets {
        let mut array = targets.as_array();
        // While no entity has moved, keys are slots, and one page has all the block's targets.
        if array.is_none() && !self.store().entities().handles().has_moves() {
            array = targets
                .page(block)
                .map(|page| (block * BLOCK, page.as_slice()));
        }
        let (first_key, entries) = array.unwrap_or_default();
        BlockTargets {
            origin: entries.as_ptr().wrapping_sub(first_key),
            has_origin: array.is_some(),
        }
    }

    /// The row of the target of the entity at `at`.
    ///
    /// # Safety
    /// [`with_matching_targets`](Self::with_matching_targets) has found that entity, with the same `targets`.
    /// `of_block` is from those too, and for the entity's block. The caller holds the term for `'a`.
    #[inline]
    pub unsafe fn row<'a>(
        &self,
        at: At,
        targets: &TargetTable,
        of_block: BlockTargets,
    ) -> Row<'a, A, RowRef> {
        #[cold]
        #[inline(never)]
        fn look_up(targets: &TargetTable, key: usize) -> u32 {
            *targets.get(key)
        }
        let entities = self.store().entities();
        // SAFETY: `at` is a living entity's.
        let key = unsafe { at.entity() }.key();
        let target = if of_block.has_origin {
            // SAFETY: the entity has been seen to have a target, so its entry is in the array that `origin` is for.
            unsafe { *of_block.origin.wrapping_add(key) }
        } else {
            look_up(targets, key)
        };
        let slot = entities.handles().slot(target as usize);
        let (index, mut slots) = slot.locate();
        let block = self.inner.block::<RowRef>(index, &mut slots);
        let target_at = At::new(entities, index, slot.offset());
        // SAFETY: the target has matched. A system may have given it an excluded component since, but cannot have
        // removed a value that this term reads, nor despawned it.
        unsafe { A::item::<RowRef>(&block, target_at) }
    }
}
