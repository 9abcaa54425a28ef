//! An aspect that gives the rows of other entities than those that are walked.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use super::fetch::TermContext;
use super::mode::RowRef;
use super::{Aspect, At, Fetch, Fetcher, Plan, Read, Row, TermCheck};
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::error::or_panic;
use crate::storage::Presence;

/// The part of a `Target` that does not depend on the relation.
pub(crate) struct Across<A> {
    /// No code of the user's gets a reference to it, so nothing can swap its terms or write through them.
    inner: ManuallyDrop<A>,
    /// That of the aspect that is walked.
    outer: TermContext,
    /// The bit of the outer mask's condition that the term checks itself, if there is one.
    condition: u64,
    /// The inner terms check all their conditions, so the inner mask need not be looked at.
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
        let (plan, outer) = (or_panic(Plan::of::<Read<A>>()), fetcher.context);
        // SAFETY: the outer aspect reads all that this plan does, and the plan writes nothing.
        let inner =
            ManuallyDrop::new(unsafe { Fetcher::fetch::<A>(outer.world, plan, &plan.mask) });
        Self {
            is_covered: TermCheck::of(&*inner).covers_mask(),
            inner,
            // SAFETY: the result cannot outlive `'w`.
            outer: unsafe { fetcher.term_context() },
            condition: if is_required {
                outer.mask.bit_of_target(relation, &plan.mask)
            } else {
                0
            },
        }
    }

    #[inline(always)]
    pub fn store(&self) -> Presence<'_> {
        self.outer.get().world.presence()
    }

    #[inline(always)]
    pub fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        check.checking_term(self.outer.get(), self.condition);
    }

    /// Those of a block's `slots` whose entities have a target that matches.
    #[inline(always)]
    pub fn with_matching_targets(
        &self,
        block: usize,
        slots: u64,
        target: impl Fn(Entity) -> Option<Entity>,
    ) -> u64 {
        let entities = self.store().entities();
        // Siblings are usually neighbours, so one answer serves several.
        let (mut found, mut latest) = (0, (None, false));
        for slot in Slot::each((block, slots & entities.alive().word(block))) {
            let target = target(entities.entity_at(slot));
            if target != latest.0 {
                let slot = target.and_then(|target| entities.slot_of(target));
                latest = (target, slot.is_some_and(|slot| self.matches(slot)));
            }
            found |= u64::from(latest.1) << slot.offset();
        }
        found
    }

    #[inline(always)]
    fn matches(&self, slot: Slot) -> bool {
        let (block, bit) = slot.locate();
        let mut slots = bit;
        self.inner.block::<RowRef>(block, &mut slots);
        slots != 0
            && (self.is_covered || TermCheck::of(&*self.inner).unskipped_slots(block) & bit != 0)
    }

    /// The row of the target of the entity at `at`.
    ///
    /// # Safety
    /// [`with_matching_targets`](Self::with_matching_targets) has found that entity, with the same `target`. The caller
    /// holds the term for `'a`.
    #[inline(always)]
    pub unsafe fn row<'a>(
        &self,
        at: At,
        target: impl Fn(Entity) -> Option<Entity>,
    ) -> Row<'a, A, RowRef> {
        let entities = self.store().entities();
        // SAFETY: `at` is a living entity's.
        let target =
            target(unsafe { at.entity() }).expect("links stay as they are while they are read");
        let slot = entities.last_slot_of(target);
        let mut slots = slot.locate().1;
        let block = self.inner.block::<RowRef>(slot.block(), &mut slots);
        // SAFETY: the target has matched. A system may have given it an excluded component since, but cannot have removed
        // a value that this term reads, nor despawned it.
        unsafe { A::item::<RowRef>(&block, At::new(entities, slot.block(), slot.offset())) }
    }
}
