//! A set of numbers whose memory follows its members, not the highest of them.

use super::{BLOCK, locate};

/// The words that are not empty, each with its position. The lowest is last, as it changes most.
#[derive(Default)]
pub(crate) struct SparseBitSet(Vec<(usize, u64)>);

impl SparseBitSet {
    #[inline]
    fn find(&self, word: usize) -> Result<usize, usize> {
        let (Some(&(highest, _)), Some(&(lowest, _))) = (self.0.first(), self.0.last()) else {
            return Err(0);
        };
        // Without gaps between the words, the position follows from the number.
        let guess = highest.wrapping_sub(word);
        if self.0.get(guess).is_some_and(|&(held, _)| held == word) {
            return Ok(guess);
        }
        if lowest == word {
            return Ok(self.0.len() - 1);
        }
        // Most sets are short, and then counting is quicker than searching.
        if self.0.len() <= 16 {
            let at = self.0.iter().filter(|&&(held, _)| held > word).count();
            return if self.0.get(at).is_some_and(|&(held, _)| held == word) {
                Ok(at)
            } else {
                Err(at)
            };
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

    pub fn first(&self) -> Option<usize> {
        let &(word, bits) = self.0.last()?;
        Some(word * BLOCK + bits.trailing_zeros() as usize)
    }
}

buffers!(SparseBitSet { 0 });

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_tree_with_and_without_gaps() {
        let (mut set, mut expected) = (SparseBitSet::default(), std::collections::BTreeSet::new());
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
        let popped = std::iter::from_fn(|| set.first().inspect(|&first| set.remove(first)));
        assert!(popped.eq(expected));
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
        let popped = std::iter::from_fn(|| set.first().inspect(|&first| set.remove(first)));
        assert!(popped.eq([0, 7, 65, 4096, 1 << 26]));
    }
}
