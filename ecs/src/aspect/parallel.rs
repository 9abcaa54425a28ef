//! The part of a parallel loop that is compiled for its closure.
#![allow(unsafe_code)]

use super::context::QueryContext;
use super::mode::RowMut;
use super::outputs::LoopSink;
use super::pieces::{Pieces, Stretch};
use super::{Aspect, At, Row, TermCheck, rows, sharing, walk};
use crate::entity::Entity;
use crate::mask::Scan;
use crate::selection::Span;
use crate::util::bits::pop_lowest;
use crate::util::threads::{LoopSite, SharingPlan};

/// Calls `f` with each row, on several threads if that is faster. A thread gets at least `smallest` rows at a time.
///
/// # Safety
/// For `'a`, the caller has the only use of what the aspect's rows can write.
#[inline]
#[track_caller]
pub(super) unsafe fn for_each<'a, A: Aspect, S: LoopSink, F: Fn(Row<'a, A>, &mut S) + Sync>(
    aspect: &A,
    smallest: usize,
    sink: &mut S,
    f: F,
) {
    let scan = TermCheck::of(aspect).scan();
    let blocks = scan.store().entities().alive().end();
    let walk: StretchFn<A, S, F> = walk_stretch::<A, S, F>;
    // SAFETY: the scan is the aspect's own and fresh, and our caller has the only use of the rows.
    unsafe {
        match LoopSite::unless_skipped(walk as *const (), blocks) {
            None => walk_blocks(aspect, scan, sink, &f),
            Some(site) => for_each_timed(aspect, site, smallest, sink, &f, walk),
        }
    }
}

/// [`walk_stretch`] for one loop.
type StretchFn<A, S, F> = unsafe fn(&A, Stretch, &mut S, &F);

/// The rest of [`for_each`], which is kept out of the user's system. It gets `walk` as a pointer, because naming the
/// function here would compile the hot loop once more.
///
/// # Safety
/// As for [`for_each`], whose [`walk_stretch`] `walk` is.
#[cold]
#[inline(never)]
unsafe fn for_each_timed<A: Aspect, S: LoopSink, F: Sync>(
    aspect: &A,
    site: LoopSite,
    smallest: usize,
    sink: &mut S,
    f: &F,
    walk: StretchFn<A, S, F>,
) {
    // SAFETY: `run_timed` gives each row to one stretch only, and a whole block only if no other stretch has a part of
    // it. Our caller has the only use of the rows.
    let walk = |stretch, sink: &mut S| unsafe { walk(aspect, stretch, sink, f) };
    let cut = |plan| cut_walk(aspect, smallest, plan);
    sharing::run_timed(site, usize::MAX, &cut, &walk, sink);
}

#[inline(never)]
fn cut_walk<A: Aspect>(aspect: &A, smallest: usize, plan: SharingPlan) -> Pieces {
    let candidates = |region| TermCheck::candidates(aspect, region);
    Pieces::of_walk(QueryContext::of(aspect).scan(), &candidates, smallest, plan)
}

/// Both ways into a loop come through here, so that they share one copy of the hot loop.
///
/// # Safety
/// As for [`walk::fold`].
#[inline]
unsafe fn walk_blocks<'a, A: Aspect, S>(
    aspect: &A,
    scan: Scan<'_>,
    sink: &mut S,
    f: &impl Fn(Row<'a, A>, &mut S),
) {
    // SAFETY: our caller promises the same.
    unsafe { walk::fold(aspect, scan.one_by_one(), (), move |(), row| f(row, sink)) }
}

/// # Safety
/// For `'a`, the caller has the only use of the stretch's rows, and none of them has been yielded. For `Whole`, that is
/// all the rows of its blocks. `Slots` has only slots that matched the whole mask.
// Its address stands for the loop. Without `#[inline]` it would be in another codegen unit than the user's system, and
// each unit would get a copy of the hot loop.
#[inline]
unsafe fn walk_stretch<'a, A: Aspect, S, F: Fn(Row<'a, A>, &mut S)>(
    aspect: &A,
    stretch: Stretch,
    sink: &mut S,
    f: &F,
) {
    let check = TermCheck::of(aspect);
    match stretch {
        Stretch::Whole(blocks) => {
            // SAFETY: the scan is the aspect's own, and our caller has all the rows of these blocks.
            unsafe { walk_blocks(aspect, check.scan().limited_to(blocks), sink, f) }
        }
        // This cannot go through `walk::fold`, whose `with_noalias` would borrow the rows of other threads too.
        Stretch::Slots { block, mut slots } => {
            let pages = aspect.block::<RowMut>(block, &mut slots);
            if slots != 0 {
                TermCheck::mark_written(aspect, block);
            }
            let at = At::new(check.store().entities(), block, 0);
            while slots != 0 {
                let at = at.with_offset(pop_lowest(&mut slots));
                // SAFETY: the slot matched the whole mask when the walk was cut, and loading the block left it set. It
                // comes once, and our caller has its row.
                f(unsafe { A::item::<RowMut>(&pages, at) }, sink);
            }
        }
    }
}

/// As [`for_each`], for the matching entities in a span.
///
/// # Safety
/// As for [`for_each`].
#[inline]
#[track_caller]
pub(super) unsafe fn for_each_in<'a, A: Aspect, F: Fn(Row<'a, A>) + Sync>(
    aspect: &A,
    span: &Span,
    smallest: usize,
    f: F,
) {
    let check = TermCheck::of(aspect);
    check.store().linkage().assert_current();
    let list: &[Entity] = span;
    let Some(site) = LoopSite::unless_skipped(walk_list::<A, F> as *const (), list.len()) else {
        // SAFETY: a span has no handle twice, and our caller has the only use of the rows.
        return unsafe { walk_list(aspect, list, &f) };
    };
    let walk = |stretch, (): &mut ()| {
        let Stretch::Whole(positions) = stretch else {
            unreachable!("a list is cut only between its positions");
        };
        // SAFETY: a span has no handle twice, each position is in one stretch only, and our caller has the only use
        // of the rows.
        unsafe { walk_list(aspect, &list[positions], &f) }
    };
    let cut = |plan| Pieces::of_list(list.len(), smallest, plan);
    sharing::run_timed(site, list.len(), &cut, &walk, &mut ());
}

/// # Safety
/// The list has no handle twice. For `'a`, the caller has the only use of the rows of its entities.
// Its address stands for the loop.
#[inline(never)]
unsafe fn walk_list<'a, A: Aspect, F: Fn(Row<'a, A>)>(aspect: &A, list: &[Entity], f: &F) {
    let check = TermCheck::of(aspect);
    for &entity in list {
        // SAFETY: the term check is the aspect's own, our caller has the row, and no two living handles share a slot.
        if let Some(row) = unsafe { rows::look_up::<_, RowMut>(aspect, &check, entity) } {
            f(row);
        }
    }
}
