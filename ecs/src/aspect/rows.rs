//! Rows one at a time.
#![allow(unsafe_code)]

use std::fmt;
use std::hint::black_box;
use std::iter::FusedIterator;
use std::mem::{ManuallyDrop, MaybeUninit, take};

use super::context::QueryContext;
use super::mode::{Mode, RowMut};
use super::{Aspect, At, Read, Row, TermCheck, walk};
use crate::entity::Entity;
use crate::error::Error;
use crate::mask::Blocks;
use crate::util::bits::{Fours, Ones, cold_path, pop_lowest};

/// An iterator over an aspect's rows.
///
/// `fold`, and all that builds on it (`for_each`, `sum`, `max_by_key`), is as fast as
/// [`Aspect::for_each`]. A `for` loop goes a row at a time.
#[must_use = "iterators are lazy"]
pub struct Rows<'a, A: Aspect> {
    /// This reference stands for an exclusive borrow, unless `A` only reads.
    aspect: &'a A,
    /// The blocks that have not been begun.
    blocks: Blocks<'a>,
    /// The pages of the current block. They are initialised whenever `now` or `later` has a slot.
    block: MaybeUninit<A::Block>,
    /// The position of the current block.
    at: At,
    /// The slots that are left of the block's first part, as [`Fours::parts`] divides it.
    now: u64,
    /// The slots of the block's second part.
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
            // Marking the move to another block as cold makes the compiler keep its registers for the loop over rows.
            cold_path();
            if self.later != 0 {
                // Without `black_box`, the compiler would make this choice for every row, to save the branch.
                self.now = black_box(take(&mut self.later));
                continue;
            }
            let candidates = |region| TermCheck::candidates(self.aspect, region);
            let (index, mut slots) = self.blocks.next_with(candidates)?;
            let block = self.aspect.block::<RowMut>(index, &mut slots);
            self.block.write(block);
            if slots != 0 {
                TermCheck::mark_written(self.aspect, index);
            }
            if let Some(next) = self.blocks.worth_prefetching(slots) {
                TermCheck::prefetch(self.aspect, next);
            }
            self.at.block = index;
            [self.now, self.later] = Fours::parts(slots);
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
        // Finish the current block here. Its earlier rows may still be in use, so the promise that `walk::fold` makes
        // with `with_noalias` would not hold for it.
        for offset in [self.now, self.later].into_iter().flat_map(Ones) {
            let at = self.at.with_offset(offset);
            // SAFETY: as in `next`.
            let row = unsafe { A::item::<RowMut>(self.block.assume_init_ref(), at) };
            folded = f(folded, row);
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

/// Returns the entity's row, if it matches.
///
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

/// Returns the one entity that matches, with its row, for `Single`. It is an error if several match.
///
/// # Safety
/// The caller gives up the aspect, whose borrows last for `'w`.
pub(crate) unsafe fn only_row<'w, A: Aspect>(
    aspect: A,
) -> Result<Option<(Entity, Row<'w, A>)>, Error> {
    // The aspect is never dropped, as a user's `Drop` impl could reach the pools while the row lives.
    let aspect = &*ManuallyDrop::new(aspect);
    let Some(entity) = QueryContext::of(aspect).at_most_one()? else {
        return Ok(None);
    };
    // SAFETY: this is the only row that the aspect will ever give.
    let row = unsafe { look_up(aspect, &TermCheck::of(aspect), entity) };
    Ok(row.map(|row| (entity, row)))
}

/// Calls `f` once for each unordered pair of different rows.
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
                let first_row = A::item::<RowMut>(outer.block.assume_init_ref(), first);
                let second_row = A::item::<RowMut>(inner.block.assume_init_ref(), second);
                f(first_row, second_row);
            }
        }
    }
}
