//! A set of numbers whose memory follows its members, not the highest of them.

use super::{BLOCK, all_indices, locate};

/// The words that are not empty, each with its position. The lowest is last, as it changes most.
///
/// Placement keeps one of these for each kind. A `BitSet` would span the world for each. A `BTreeSet` frees its nodes
/// as it shrinks and allocates others as it grows, so a game whose blocks keep filling and opening would allocate in
/// every frame. This set keeps its capacity.
#[derive(Default)]
pub(crate) struct SparseBitSet(Vec<(usize, u64)>);

impl SparseBitSet {
    /// The position of a word in the list, or else the position at which to insert it.
    #[inline]
    fn find(&self, word: usize) -> Result<usize, usize> {
        let Some(&(highest, _)) = self.0.first() else {
            return Err(0);
        };
        // Without gaps between the words, the position follows from the number.
        let guess = highest.wrapping_sub(word);
        if self.0.get(guess).is_some_and(|&(held, _)| held == word) {
            return Ok(guess);
        }
        let last = self.0.len() - 1;
        let (lowest, _) = self.0[last];
        if lowest == word {
            return Ok(last);
        }
        // Most sets are short, and then counting is quicker than searching.
        if self.0.len() <= 16 {
            let at = self.0.iter().filter(|&&(held, _)| held > word).count();
            let is_found = self.0.get(at).is_some_and(|&(held, _)| held == word);
            return if is_found { Ok(at) } else { Err(at) };
        }
        self.0.binary_search_by(|(held, _)| word.cmp(held))
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        let (word, bit) = locate(index);
        match self.find(word) {
            Ok(at) => self.0[at].1 |= bit,
            Err(at) => self.0.insert(at, (word, bit)),
        }
    }

    #[inline]
    pub fn remove(&mut self, index: usize) {
        let (word, bit) = locate(index);
        if let Ok(at) = self.find(word) {
            self.0[at].1 &= !bit;
            if self.0[at].1 == 0 {
                self.0.remove(at);
            }
        }
    }

    /// The members, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        all_indices(self.0.iter().rev().copied())
    }

    pub fn first(&self) -> Option<usize> {
        let &(word, bits) = self.0.last()?;
        Some(word * BLOCK + bits.trailing_zeros() as usize)
    }
}

buffers!(SparseBitSet { 0 });

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::util::buffers::Buffers;

    fn pop_all(set: &mut SparseBitSet) -> Vec<usize> {
        let mut popped = Vec::new();
        while let Some(first) = set.first() {
            set.remove(first);
            popped.push(first);
        }
        popped
    }

    #[test]
    fn it_agrees_with_a_tree_with_and_without_gaps() {
        let mut set = SparseBitSet::default();
        let mut expected = BTreeSet::new();
        for step in 0..600_usize {
            let index = step * step * 31 % 101 * 23;
            if expected.remove(&index) {
                set.remove(index);
            } else {
                expected.insert(index);
                set.insert(index);
            }
            assert_eq!(set.first(), expected.first().copied());
        }
        assert_eq!(pop_all(&mut set), Vec::from_iter(expected));
    }

    #[test]
    fn members_come_out_lowest_first_and_take_little_room() {
        let mut set = SparseBitSet::default();
        for index in [1 << 26, 64, 7, 4096, 0, 65] {
            set.insert(index);
        }
        set.remove(64);
        set.remove(5000);
        assert!(set.bytes() <= 128);
        assert_eq!(pop_all(&mut set), [0, 7, 65, 4096, 1 << 26]);
    }
}
