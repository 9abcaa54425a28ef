//! Words of 64 bits, and sets made of them.

mod order;
mod set;
mod sparse;

use std::ops::Range;

pub(crate) use order::Fours;
pub(crate) use set::BitSet;
pub(crate) use sparse::SparseBitSet;

/// The slots in a block, and the blocks under one summary word.
pub(crate) const BLOCK: usize = 64;

/// Up to this size, a table doubles when it grows.
const SMALL_TABLE_BYTES: usize = 8 << 10;

/// The word that holds bit `index`, and that bit within it.
#[inline]
pub(crate) const fn locate(index: usize) -> (usize, u64) {
    (index / BLOCK, 1 << (index % BLOCK))
}

/// The bits below `position`, which is less than 64.
#[inline]
pub(crate) const fn below(position: usize) -> u64 {
    (1 << position) - 1
}

/// Clears the lowest set bit and returns its position.
#[inline]
pub(crate) const fn pop_lowest(word: &mut u64) -> usize {
    let position = word.trailing_zeros() as usize;
    *word &= word.wrapping_sub(1);
    position
}

/// The positions of a word's set bits, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct Ones(pub u64);

impl Iterator for Ones {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        Some(pop_lowest(&mut self.0))
    }
}

/// The indices that the set bits of word number `word` stand for, lowest first.
#[inline]
pub(crate) fn indices(word: usize, bits: u64) -> impl Iterator<Item = usize> {
    Ones(bits).map(move |at| word * BLOCK + at)
}

/// The [`indices`] of several words in turn. Each word comes with its number.
#[inline]
pub(crate) fn all_indices(
    words: impl Iterator<Item = (usize, u64)>,
) -> impl Iterator<Item = usize> {
    words.flat_map(|(word, bits)| indices(word, bits))
}

/// The unbroken runs of a word's set bits, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct Runs {
    /// The first bit of each run that is left.
    firsts: u64,
    /// The last bit of each run that is left.
    lasts: u64,
}

impl Runs {
    /// A set bit in `breaks` starts a new run even where the last one could go on.
    #[inline]
    pub fn new(word: u64, breaks: u64) -> Self {
        // These bits continue the run of the bit below them.
        let joined = word & (word << 1) & !breaks;
        Self {
            firsts: word & !joined,
            lasts: word & !(joined >> 1),
        }
    }
}

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        if self.firsts == 0 {
            return None;
        }
        let first = pop_lowest(&mut self.firsts);
        let last = pop_lowest(&mut self.lasts);
        Some(first..last + 1)
    }
}

/// Tells the compiler that the branch which calls this is seldom taken.
#[cold]
#[inline]
pub(crate) fn cold_path() {}

/// Makes a table's capacity at least `len`. Tables span the world, so a large one grows by an
/// eighth only.
pub(crate) fn make_room<T>(table: &mut Vec<T>, len: usize) {
    if len <= table.capacity() {
        return;
    }
    let step_while_small = table.capacity().min(SMALL_TABLE_BYTES / size_of::<T>());
    let step = step_while_small.max(table.capacity() / 8);
    let capacity = (table.capacity() + step).max(len).max(16);
    table.reserve_exact(capacity - table.len());
}

/// Makes a table's length at least `len`.
#[inline]
pub(crate) fn grow<T>(table: &mut Vec<T>, len: usize, fill: impl FnMut() -> T) {
    if len > table.len() {
        make_room(table, len);
        table.resize_with(len, fill);
    }
}

/// As [`grow`], filling the new part with copies of `item`.
#[inline]
pub(crate) fn grow_with_copies<T: Copy>(table: &mut Vec<T>, len: usize, item: T) {
    grow(table, len, || item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_end_at_gaps_and_breaks() {
        let runs = |word, breaks| Runs::new(word, breaks).collect::<Vec<_>>();
        assert_eq!(runs(0, !0), []);
        assert_eq!(runs(0b1110_0101, 0), [0..1, 2..3, 5..8]);
        assert_eq!(runs(!0, 1 | 1 << 63), [0..63, 63..64]);
        assert_eq!(runs(0b111, !0), [0..1, 1..2, 2..3]);
    }
}
