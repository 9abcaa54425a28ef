//! The hot loop.
#![allow(unsafe_code)]

use std::mem::transmute;

use super::context::QueryContext;
use super::cpu::{Cpu, Portable};
use super::mode::{ChunkMut, RowMut};
use super::{Aspect, At, Row, TermCheck};
use crate::entity::Entity;
use crate::mask::{Blocks, Scan};
use crate::selection::{Locations, Span};
use crate::util::bits::{BLOCK, Fours, Ones, Runs, pop_lowest};

/// Folds the rows of the blocks that `blocks` has left.
///
/// # Safety
/// The scan comes from the aspect's term check. For `'a`, the caller has the only use of the aspect's rows
/// in those blocks, and none of them has been yielded.
#[inline]
pub(super) unsafe fn fold<'a, A: Aspect, B>(
    aspect: &A,
    blocks: Blocks<'_>,
    init: B,
    f: impl FnMut(B, Row<'a, A>) -> B,
) -> B {
    #[cfg(target_arch = "x86_64")]
    if super::cpu::Avx2::is_available() {
        // SAFETY: the processor has the features. The scan is the aspect's, and its rows are ours.
        return unsafe { avx2::fold(aspect, blocks, init, f) };
    }
    // SAFETY: the scan is the aspect's own, and our caller has the only use of its rows.
    unsafe { fold_portably(aspect, blocks, init, f) }
}

/// The compiler gives each module a codegen unit. With one of their own, these loops are optimised at the same time as
/// the rest of a game, of which they are the largest part.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{Aspect, Blocks, Row, fold_on};
    use crate::aspect::cpu::Avx2;

    /// # Safety
    /// As for [`fold`](super::fold), on a processor with these features.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) unsafe fn fold<'a, A: Aspect, B>(
        aspect: &A,
        blocks: Blocks<'_>,
        init: B,
        f: impl FnMut(B, Row<'a, A>) -> B,
    ) -> B {
        // SAFETY: the processor has AVX2. The scan is the aspect's own, and its rows are ours.
        unsafe { fold_on::<Avx2, A, B>(aspect, blocks, init, f) }
    }
}

/// # Safety
/// As for [`fold`].
// Few x86-64 processors come here. Not inlining it puts it in another codegen unit than the user's
// systems, so the compiler can work on both at once.
#[cfg_attr(target_arch = "x86_64", inline(never))]
#[cfg_attr(not(target_arch = "x86_64"), inline)]
unsafe fn fold_portably<'a, A: Aspect, B>(
    aspect: &A,
    blocks: Blocks<'_>,
    init: B,
    f: impl FnMut(B, Row<'a, A>) -> B,
) -> B {
    // SAFETY: any processor is `Portable`. The scan is the aspect's own, and its rows are ours.
    unsafe { fold_on::<Portable, A, B>(aspect, blocks, init, f) }
}

/// The body of [`fold`], which is compiled once for each instruction set.
///
/// # Safety
/// As for [`fold`], on a processor that is a `C`.
#[inline(always)]
unsafe fn fold_on<'a, C: Cpu, A: Aspect, B>(
    aspect: &A,
    mut blocks: Blocks<'_>,
    mut folded: B,
    mut f: impl FnMut(B, Row<'a, A>) -> B,
) -> B {
    let entities = blocks.store().entities();
    let mut batches = blocks.batches();
    loop {
        let found = if const { C::IS_TUNED } && blocks.is_covered {
            blocks.next_covered(|region| TermCheck::candidates(aspect, region))
        } else {
            batches.next()
        };
        let Some((index, mut slots)) = found else {
            return folded;
        };
        let block = aspect.block::<RowMut>(index, &mut slots);
        if slots == 0 {
            continue;
        }
        TermCheck::mark_written(aspect, index);
        // `fold_block` asks `are_useful` too. The compiler merges the two, so a sparse block pays nothing here.
        if const { C::IS_TUNED }
            && Fours::are_useful(slots)
            && let Some(next) = blocks.worth_prefetching(slots)
        {
            TermCheck::prefetch(aspect, next);
        }
        let at = At::new(entities, index, 0);
        let f = &mut f;
        if const { !C::IS_TUNED } {
            // One loop visits both parts of the block, so that there is only one copy of `f`.
            let [mut now, mut later] = Fours::parts(slots);
            while now != 0 {
                let at = at.with_offset(pop_lowest(&mut now));
                // SAFETY: each slot comes once, and the caller has its row.
                folded = f(folded, unsafe { A::item::<RowMut>(&block, at) });
                if now == 0 {
                    now = later;
                    later = 0;
                }
            }
            continue;
        }
        // SAFETY: the block has matches, each block comes once, and the caller has its rows.
        folded = unsafe {
            A::with_noalias::<C, B>(
                block,
                #[inline]
                move |block| fold_block::<A, B>(&block, at, slots, folded, f),
            )
        };
    }
}

/// Folds the rows of one block's `slots`, in the order of [`Fours`].
///
/// # Safety
/// As for `Aspect::item`, for each of `slots`.
#[inline]
unsafe fn fold_block<'a, A: Aspect, B>(
    block: &A::Block,
    at: At,
    mut slots: u64,
    mut folded: B,
    f: &mut impl FnMut(B, Row<'a, A>) -> B,
) -> B {
    macro_rules! visit {
        ($slot:expr) => {{
            let at = at.with_offset($slot);
            // SAFETY: the loops below visit each of `slots` once, and no other.
            folded = f(folded, unsafe { A::item::<RowMut>(block, at) });
        }};
    }
    if Fours::are_useful(slots) {
        if slots == !0 {
            // A loop of constant length vectorises.
            for offset in 0..BLOCK {
                visit!(offset);
            }
            return folded;
        }
        let Fours { firsts, rest } = Fours::of(slots);
        for first in Ones(firsts) {
            for step in 0..4 {
                visit!(first + step);
            }
        }
        slots = rest;
    }
    while slots != 0 {
        visit!(pop_lowest(&mut slots));
    }
    folded
}

/// Calls `f` with each run of matching entities whose values lie side by side.
#[inline]
#[track_caller]
pub(super) fn chunks<A: Aspect>(aspect: &mut A, mut f: impl FnMut(Row<'_, A, ChunkMut>)) {
    let mut blocks = TermCheck::of(aspect).scan().one_by_one();
    let entities = blocks.store().entities();
    let mut handles = [Entity::new(0, 0); BLOCK];
    while let Some((index, mut slots)) =
        blocks.next_with(|region| TermCheck::candidates(aspect, region))
    {
        let block = aspect.block::<ChunkMut>(index, &mut slots);
        if slots != 0 {
            TermCheck::mark_written(aspect, index);
        }
        let runs = |part| Runs::new(part, A::breaks(&block));
        for run in Fours::parts(slots).into_iter().flat_map(runs) {
            let at = At::new(entities, index, run.start);
            let handles = &mut handles[run];
            // SAFETY: the run's entities match, so they are alive, and no break parts their values.
            // The aspect is held exclusively, and `f` cannot keep the chunk.
            unsafe {
                for (offset, handle) in handles.iter_mut().enumerate() {
                    *handle = at.with_offset(at.offset + offset).entity();
                }
                f(A::item::<ChunkMut>(&block, at.with_run(handles)));
            }
        }
    }
}

/// The entities that match, in the order of a walk.
#[inline]
#[track_caller]
pub(super) fn entities(aspect: &impl Aspect) -> Span {
    entities_of(QueryContext::of(aspect).scan())
}

/// The locations of the entities that match, in the order of a walk.
#[inline]
#[track_caller]
pub(super) fn locations<'w>(aspect: &(impl Aspect + 'w)) -> Locations<'w> {
    let context = QueryContext::of(aspect);
    // SAFETY: the type of every term names the lifetime for which it borrows its world, so that lifetime outlives
    // `'w`. The result keeps only the world's entities, which change only under `&mut World`.
    let context = unsafe { transmute::<QueryContext<'_>, QueryContext<'w>>(context) };
    locations_of(context.scan())
}

/// The entities that a scan finds.
fn entities_of(scan: Scan<'_>) -> Span {
    let entities = scan.store().entities();
    let fill = |list: &mut Vec<Entity>| {
        scan.for_each(|block, slots| entities.list_as_walked(block, slots, list))
    };
    // SAFETY: a scan gives each block once.
    unsafe { Span::build(fill) }
}

/// The locations of the entities that a scan finds.
fn locations_of(scan: Scan<'_>) -> Locations<'_> {
    Locations::build(scan.store().entities(), |parts| {
        scan.for_each(|block, slots| {
            for part in Fours::parts(slots) {
                if part != 0 {
                    parts.push((block as u32, part));
                }
            }
        });
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Component, Entities, Inc, World};

    #[derive(Component)]
    #[ecs(crate = crate)]
    struct Amount(f32);

    #[derive(Component)]
    #[ecs(crate = crate)]
    struct Rate(f32);

    type Both<'w> = (Entities<'w>, Inc<&'w mut Amount>, Inc<&'w Rate>);

    /// A block for each loop: full, fours with and without others, and scattered.
    const PATTERNS: [u64; 9] = [
        !0,
        !0 << 1,
        !(1 << 20 | 1 << 63),
        0x5555_5555_5555_5555,
        1 << 63,
        0b101,
        0b1_0101,
        0,
        0x8f31_7700_0c1d_e2a9,
    ];

    fn patterned_world() -> World {
        let mut world = World::new();
        let values = (0..PATTERNS.len() * BLOCK).map(|i| Amount(1.0 / (i + 3) as f32));
        for (i, entity) in world.spawn_batch(values).into_iter().enumerate() {
            if PATTERNS[i / BLOCK] >> (i % BLOCK) & 1 == 1 {
                world.insert(entity, Rate((i as f32).sqrt())).unwrap();
            }
        }
        world
    }

    fn step(mut seen: Vec<(Entity, u32)>, (entity, value, rate): Row<Both>) -> Vec<(Entity, u32)> {
        value.0 = value.0 * rate.0 + 0.1;
        seen.push((entity, value.0.to_bits()));
        seen
    }

    #[test]
    fn every_path_gives_the_same_rows_and_bits() {
        let mut expected = Vec::new();
        for row in patterned_world().aspect::<Both>().iter_mut() {
            expected = step(expected, row);
        }
        let matches: u32 = PATTERNS.into_iter().map(u64::count_ones).sum();
        assert_eq!(expected.len(), matches as usize);

        let mut world = patterned_world();
        let both: Both = world.aspect();
        let blocks = TermCheck::of(&both).scan().one_by_one();
        // SAFETY: the scan is the aspect's own, and nothing else uses the aspect.
        let portable = unsafe { fold_portably(&both, blocks, Vec::new(), step) };
        assert_eq!(portable, expected);

        let mut world = patterned_world();
        let dispatched = world.aspect::<Both>().iter_mut().fold(Vec::new(), step);
        assert_eq!(dispatched, expected);
    }
}
