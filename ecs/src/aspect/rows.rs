//! Rows one at a time.
#![allow(unsafe_code)]

use crate::util::bits::cold_path;
use std::fmt;
use std::iter::FusedIterator;
use std::mem::{MaybeUninit, take};

use super::mode::{Mode, RowMut};
use super::{Aspect, At, Read, Row, TermCheck, walk};
use crate::entity::Entity;
use crate::mask::Blocks;
use crate::util::bits::{Fours, Ones, pop_lowest};

/// An iterator over an aspect's rows.
///
/// `fold`, and all that builds on it (`for_each`, `sum`, `max_by_key`), is as fast as
/// [`Aspect::for_each`]. A `for` loop goes a row at a time.
#[must_use = "iterators are lazy"]
pub struct Rows<'a, A: Aspect> {
    /// Stands for an exclusive borrow, unless `A` only reads.
    aspect: &'a A,
    blocks: Blocks<'a>,
    /// Loaded whenever `now` or `later` has a slot.
    block: MaybeUninit<A::Block>,
    at: At,
    /// What is left of `block`, in the two parts of [`Fours::parts`].
    now: u64,
    later: u64,
}

// SAFETY: this acts as a `&mut A`, and aspects are `Send`.
unsafe impl<A: Aspect> Send for Rows<'_, A> {}
// SAFETY: a shared reference gives no rows.
unsafe impl<A: Aspect> Sync for Rows<'_, A> {}

impl<'a, A: Aspect> Rows<'a, Read<A>> {
    #[inline]
    #[track_caller]
    pub(super) fn shared(aspect: &'a A) -> Self {
        // SAFETY: a `Read` yields only shared references.
        unsafe { Self::new(Read::from_ref(aspect)) }
    }
}

impl<'a, A: Aspect> Rows<'a, A> {
    #[inline]
    #[track_caller]
    pub(super) fn exclusive(aspect: &'a mut A) -> Self {
        // SAFETY: the borrow is exclusive.
        unsafe { Self::new(aspect) }
    }

    /// # Safety
    /// Nothing else uses what the aspect's rows can write during `'a`.
    #[inline]
    #[track_caller]
    unsafe fn new(aspect: &'a A) -> Self {
        let scan = TermCheck::of(aspect).scan();
        Self {
            aspect,
            block: MaybeUninit::uninit(),
            at: At::new(scan.store().entities(), 0, 0),
            now: 0,
            later: 0,
            blocks: scan.one_by_one(),
        }
    }

    /// Moves to the next match, whose row may then be made from `block` and the result.
    #[inline(always)]
    fn advance(&mut self) -> Option<At> {
        loop {
            if self.now != 0 {
                return Some(self.at.with_offset(pop_lowest(&mut self.now)));
            }
            // This has the compiler keep its registers for the loop over rows.
            cold_path();
            // The second part is loaded as if it were another block. With a shorter way to it, the
            // compiler would do some of this work for every row.
            let (index, mut slots) = match take(&mut self.later) {
                0 => self
                    .blocks
                    .next_with(|region| TermCheck::candidates(self.aspect, region))?,
                later => (self.at.block, later),
            };
            self.block
                .write(self.aspect.block::<RowMut>(index, &mut slots));
            if slots != 0 {
                TermCheck::mark_written(self.aspect, index);
            }
            if let Some(next) = self.blocks.worth_prefetching(slots) {
                TermCheck::prefetch(self.aspect, next);
            }
            (self.at.block, [self.now, self.later]) = (index, Fours::parts(slots));
        }
    }
}

impl<'a, A: Aspect> Iterator for Rows<'a, A> {
    type Item = Row<'a, A>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let at = self.advance()?;
        // SAFETY: the slot matches, so its block is loaded. It comes only once, and the aspect is borrowed for `'a`.
        Some(unsafe { A::item::<RowMut>(self.block.assume_init_ref(), at) })
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut f: F) -> B {
        // Earlier rows of this block may still be in use, so `with_noalias` would not hold.
        for slot in [self.now, self.later].into_iter().flat_map(Ones) {
            // SAFETY: as in `next`.
            folded = f(folded, unsafe {
                A::item::<RowMut>(self.block.assume_init_ref(), self.at.with_offset(slot))
            });
        }
        // SAFETY: the scan is the aspect's own, and has only blocks left that were not begun.
        unsafe { walk::fold(self.aspect, self.blocks, folded, f) }
    }
}

impl<A: Aspect> FusedIterator for Rows<'_, A> {}

impl<A: Aspect> fmt::Debug for Rows<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").finish_non_exhaustive()
    }
}

/// # Safety
/// `check` is the aspect's own. The caller holds the aspect for `'a`; if `M` is mutable,
/// exclusively, and with no other row of this entity.
#[inline]
pub(super) unsafe fn look_up<'a, A: Aspect, M: Mode>(
    aspect: &A,
    check: &TermCheck<'_>,
    entity: Entity,
) -> Option<Row<'a, A, M>> {
    let store = check.store();
    let slot = store.entities().slot_of(entity)?;
    let (index, bit) = slot.locate();
    let mut slots = bit;
    let block = aspect.block::<M>(index, &mut slots);
    if slots == 0 || check.unskipped_slots(index) & bit == 0 {
        return None;
    }
    if const { M::WRITES } {
        TermCheck::mark_written(aspect, index);
    }
    let at = At::new(store.entities(), index, slot.offset());
    // SAFETY: loading the block left the slot set, and our caller holds the aspect for `'a`.
    Some(unsafe { A::item::<M>(&block, at) })
}

#[inline]
#[track_caller]
pub(super) fn pairs<A: Aspect>(aspect: &mut A, mut f: impl for<'a> FnMut(Row<'a, A>, Row<'a, A>)) {
    let mut outer = Rows::exclusive(aspect);
    while let Some(first) = outer.advance() {
        let mut inner = Rows {
            blocks: outer.blocks.clone(),
            ..outer
        };
        while let Some(second) = inner.advance() {
            // SAFETY: both blocks are loaded. `inner` only reaches slots after `first`, and `f` can keep neither row.
            unsafe {
                f(
                    A::item::<RowMut>(outer.block.assume_init_ref(), first),
                    A::item::<RowMut>(inner.block.assume_init_ref(), second),
                )
            };
        }
    }
}
