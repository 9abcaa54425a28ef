//! Cutting a walk into pieces for threads. One after another, the pieces have the rows in the order of the walk.

use std::ops::Range;

use crate::mask::Scan;
use crate::util::bits::{BLOCK, Fours, Ones};
use crate::util::threads::{Nanos, SharingPlan};

/// How long a piece should take. Pieces are short, as the work may cluster in a few of them.
const PIECE_TIME: Nanos = 2_000;
/// Even short work has this many pieces for each thread, so that the threads end at about the same time.
const FEWEST_PIECES_PER_THREAD: usize = 6;
const UNTIMED_PIECES_PER_THREAD: usize = 64;
const MOST_PIECES: usize = 8_192;

/// If a block has less work than this, counting its rows beforehand would take too much of the time.
const WORTH_COUNTING: Nanos = 500;

/// Some rows of a piece, which one call can walk.
pub(super) enum Stretch {
    /// All the rows of these blocks, or of these positions in a list.
    Whole(Range<usize>),
    /// Some slots of a block, in ascending order. Other threads may have the rest of it.
    Slots { block: usize, slots: u64 },
}

/// The place between two pieces.
#[derive(Clone, Copy)]
struct PieceCut {
    /// The block that the cut is in or before, or the position in a list.
    position: usize,
    /// For a cut inside a block, all its matching slots.
    slots: u64,
    /// Those of `slots` that come before the cut.
    passed: u64,
}

impl PieceCut {
    fn before(position: usize) -> Self {
        Self {
            position,
            slots: 0,
            passed: 0,
        }
    }

    /// Visits some slots of the cut's block, in the order of a walk over the whole block.
    fn visit_slots(self, wanted: u64, visit: &mut dyn FnMut(Stretch)) {
        let block = self.position;
        for part in Fours::parts(self.slots) {
            let slots = part & wanted;
            if slots != 0 {
                visit(Stretch::Slots { block, slots });
            }
        }
    }
}

/// Pieces that have each row of a walk once, as the cuts around them, in the order of the walk.
pub(super) struct Pieces(Vec<PieceCut>);

impl Pieces {
    /// Cuts a walk into pieces of at least `smallest` rows. `matches` checks every condition, and `candidates` gives
    /// the blocks of a region that may match.
    pub fn of_walk(
        matches: Scan<'_>,
        candidates: &dyn Fn(usize) -> u64,
        smallest: usize,
        plan: SharingPlan,
    ) -> Self {
        let regions = matches.store().entities().alive().end().div_ceil(BLOCK);
        let count_blocks = |region| candidates(region).count_ones() as usize;
        let blocks: usize = (0..regions).map(count_blocks).sum();
        let has_light_blocks = |work| work < blocks as Nanos * WORTH_COUNTING;
        if smallest <= 1 && plan.work.is_some_and(has_light_blocks) {
            let size = blocks.div_ceil(wanted_pieces(plan));
            return Self::by_blocks((0..regions).map(candidates), size);
        }

        let mut found = Vec::new();
        let mut rows = 0;
        matches.for_each(|block, slots| {
            found.push((block, slots));
            rows += slots.count_ones() as usize;
        });
        let size = rows.div_ceil(wanted_pieces(plan)).max(smallest).max(1);
        // A whole block is walked faster than its parts, which matters unless its rows are heavy.
        let has_heavy_blocks = |work| work > found.len() as Nanos * PIECE_TIME;
        let splits_blocks = size < BLOCK && plan.work.is_none_or(has_heavy_blocks);
        Self::by_rows(&found, size, splits_blocks)
    }

    /// Cuts a list into pieces of at least `smallest` positions.
    pub fn of_list(len: usize, smallest: usize, plan: SharingPlan) -> Self {
        let size = len.div_ceil(wanted_pieces(plan)).max(smallest).max(1);
        // The last piece also takes what is left over.
        let starts = (0..(len / size).max(1)).map(|piece| piece * size);
        Self(starts.chain([len]).map(PieceCut::before).collect())
    }

    /// Cuts after about each `size` of the blocks that may match, which are given as a word for each region.
    fn by_blocks(regions: impl Iterator<Item = u64>, size: usize) -> Self {
        let mut cuts = Vec::with_capacity(BLOCK);
        cuts.push(PieceCut::before(0));
        // How many more blocks come before the next cut.
        let mut wanted = size;
        for (region, blocks) in regions.enumerate() {
            let count = blocks.count_ones() as usize;
            while wanted < count {
                // Taking the region's blocks to be evenly spread is close enough, and spares going through them.
                let first = blocks.trailing_zeros() as usize;
                let span = blocks.ilog2() as usize + 1 - first;
                let block = region * BLOCK + first + wanted * span / count;
                cuts.push(PieceCut::before(block));
                wanted += size;
            }
            wanted -= count;
        }
        cuts.push(PieceCut::before(usize::MAX));
        Self(cuts)
    }

    /// Cuts after each `size` rows, or if it may not split blocks, at the end of the block in which that happens.
    fn by_rows(found: &[(usize, u64)], size: usize, splits_blocks: bool) -> Self {
        let mut cuts = vec![PieceCut::before(0)];
        // The rows since the last cut.
        let mut rows = 0;
        for &(position, slots) in found {
            if splits_blocks {
                let mut passed = 0;
                for offset in Fours::parts(slots).into_iter().flat_map(Ones) {
                    passed |= 1 << offset;
                    rows += 1;
                    if rows >= size && passed != slots {
                        cuts.push(PieceCut {
                            position,
                            slots,
                            passed,
                        });
                        rows = 0;
                    }
                }
            } else {
                rows += slots.count_ones() as usize;
            }
            if rows >= size {
                cuts.push(PieceCut::before(position + 1));
                rows = 0;
            }
        }
        // The last piece has no end, so that it also takes the rows that are left over.
        if cuts.len() > 1 {
            cuts.pop();
        }
        cuts.push(PieceCut::before(usize::MAX));
        Self(cuts)
    }

    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// Visits the stretches of a piece, in order.
    pub fn visit(&self, piece: usize, visit: &mut dyn FnMut(Stretch)) {
        let from = self.0[piece];
        let to = self.0[piece + 1];
        if from.position == to.position {
            to.visit_slots(to.passed & !from.passed, visit);
            return;
        }
        let mut first_whole = from.position;
        if from.passed != 0 {
            from.visit_slots(!from.passed, visit);
            first_whole += 1;
        }
        if first_whole < to.position {
            visit(Stretch::Whole(first_whole..to.position));
        }
        to.visit_slots(to.passed, visit);
    }
}

fn wanted_pieces(plan: SharingPlan) -> usize {
    let Some(work) = plan.work else {
        return plan.threads * UNTIMED_PIECES_PER_THREAD;
    };
    let pieces = (work / PIECE_TIME).min(MOST_PIECES as Nanos) as usize;
    pieces.max(plan.threads * FEWEST_PIECES_PER_THREAD)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOUND: [(usize, u64); 7] = [
        (1, !0),
        (2, !(1 << 20 | 1 << 63)),
        (3, 1 << 63),
        (9, 0b101),
        (63, 0x8f31_7700_0c1d_e2a9),
        (64, !0 << 1),
        (200, 0x5555_5555_5555_5555),
    ];

    fn rows_of(stretch: Stretch) -> Vec<usize> {
        let rows = |block: usize, slots| Ones(slots).map(move |offset| block * BLOCK + offset);
        match stretch {
            Stretch::Slots { block, slots } => rows(block, slots).collect(),
            Stretch::Whole(blocks) => {
                let found = FOUND
                    .into_iter()
                    .filter(|(block, _)| blocks.contains(block));
                let parts =
                    found.flat_map(|(block, slots)| Fours::parts(slots).map(|part| (block, part)));
                parts.flat_map(|(block, part)| rows(block, part)).collect()
            }
        }
    }

    /// Checks that the pieces make up the walk, and returns how many rows each has.
    fn sizes(pieces: &Pieces) -> Vec<usize> {
        let mut rows = Vec::new();
        let mut sizes = Vec::new();
        for piece in 0..pieces.count() {
            let before = rows.len();
            pieces.visit(piece, &mut |stretch| rows.extend(rows_of(stretch)));
            sizes.push(rows.len() - before);
        }
        assert_eq!(rows, rows_of(Stretch::Whole(0..usize::MAX)));
        sizes
    }

    #[test]
    fn pieces_have_each_row_once_and_in_order() {
        for size in 1..130 {
            let split = sizes(&Pieces::by_rows(&FOUND, size, true));
            let (last, others) = split.split_last().unwrap();
            assert!(others.iter().all(|&rows| rows == size));
            assert!((size..2 * size).contains(last));

            let whole = sizes(&Pieces::by_rows(&FOUND, size, false));
            assert!(whole.iter().all(|&rows| rows >= size));

            let regions = [1 << 63 | 0b10_0000_1110, 1, 0, 0xff00];
            sizes(&Pieces::by_blocks(regions.into_iter(), size));
        }
    }
}
