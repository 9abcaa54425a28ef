//! A growable set of numbers.

use std::mem::take;

use super::{BLOCK, Ones, all_indices, cold_path, grow, indices, locate};
use crate::util::buffers::Buffers;

/// A growable set of indices. One summary bit per word says that the word is not empty.
#[derive(Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    summary: Vec<u64>,
}

// A derived `clone_from` would not reuse the buffers.
impl Clone for BitSet {
    fn clone(&self) -> Self {
        Self {
            words: self.words.clone(),
            summary: self.summary.clone(),
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        self.summary.clone_from(&source.summary);
    }
}

/// Returns a bit for each of up to 64 words, which is set if the word is not zero. It has no branches, as in a
/// sparse set a branch for each word would be mispredicted.
#[inline]
fn non_zero(words: &[u64]) -> u64 {
    words
        .iter()
        .rev()
        .fold(0, |bits, &word| bits << 1 | u64::from(word != 0))
}

impl BitSet {
    pub const fn new() -> Self {
        Self {
            words: Vec::new(),
            summary: Vec::new(),
        }
    }

    #[inline]
    pub fn word(&self, word: usize) -> u64 {
        self.words.get(word).copied().unwrap_or(0)
    }

    #[inline]
    pub fn summary(&self, region: usize) -> u64 {
        self.summary.get(region).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        let (word, bit) = locate(index);
        self.word(word) & bit != 0
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        let (word, bit) = locate(index);
        match self.words.get_mut(word) {
            // The summary already knows of a word that is not zero.
            Some(held) if *held != 0 => *held |= bit,
            _ => {
                cold_path();
                self.insert_bits(word, bit)
            }
        }
    }

    /// Returns a word unless it is zero. The caller may add bits to it, as the summary knows of it already.
    #[inline]
    pub fn occupied_word_mut(&mut self, word: usize) -> Option<&mut u64> {
        self.words.get_mut(word).filter(|bits| **bits != 0)
    }

    #[inline]
    pub fn remove(&mut self, index: usize) {
        let (word, bit) = locate(index);
        self.remove_bits(word, bit);
    }

    pub fn set(&mut self, index: usize, is_member: bool) {
        if is_member {
            self.insert(index);
        } else {
            self.remove(index);
        }
    }

    #[inline]
    pub fn insert_bits(&mut self, word: usize, bits: u64) {
        if bits == 0 {
            return;
        }
        let (region, bit) = locate(word);
        match self.words.get_mut(word) {
            // Always set the summary bit. A branch on the old word might have to wait for that to come from memory.
            Some(held) => {
                *held |= bits;
                self.summary[region] |= bit;
            }
            None => self.start_word(word, bits),
        }
    }

    /// Grows the set to hold a word past its end.
    #[cold]
    fn start_word(&mut self, word: usize, bits: u64) {
        let (region, bit) = locate(word);
        grow(&mut self.words, word + 1, || 0);
        grow(&mut self.summary, region + 1, || 0);
        self.words[word] = bits;
        self.summary[region] |= bit;
    }

    #[inline]
    pub fn remove_bits(&mut self, word: usize, bits: u64) {
        let Some(held) = self.words.get_mut(word) else {
            return;
        };
        *held &= !bits;
        if *held == 0 {
            let (region, bit) = locate(word);
            self.summary[region] &= !bit;
        }
    }

    /// The first word at or after `from` that is not empty.
    pub fn next_word(&self, from: usize) -> Option<usize> {
        let mut wanted = !0 << (from % BLOCK);
        for region in from / BLOCK..self.summary.len() {
            if let Some(word) = Ones(self.summary[region] & wanted).next() {
                return Some(region * BLOCK + word);
            }
            wanted = !0;
        }
        None
    }

    /// The words that are not empty, each with its position.
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let summaries = self.regions_from(0).map(|at| (at, self.summary[at]));
        all_indices(summaries).map(|word| (word, self.words[word]))
    }

    /// The positions of the summary words that are not empty, from `first` on.
    #[inline]
    pub fn regions_from(&self, first: usize) -> impl Iterator<Item = usize> {
        let chunks = self.summary.get(first..).unwrap_or_default().chunks(BLOCK);
        let offsets = all_indices(chunks.map(non_zero).enumerate());
        offsets.map(move |offset| first + offset)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        all_indices(self.words())
    }

    pub fn clear(&mut self) {
        self.drain(|_, _| {});
    }

    /// Removes the members that are not in another set. `wanted` gives that set's word at a position.
    pub fn keep(&mut self, wanted: impl Fn(usize) -> u64) {
        for region in 0..self.summary.len() {
            for word in indices(region, self.summary[region]) {
                self.remove_bits(word, !wanted(word));
            }
        }
    }

    /// Clears each word that is not empty, and calls `visit` with its position and the bits that it had.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(usize, u64)) {
        for (chunk, summaries) in self.summary.chunks_mut(BLOCK).enumerate() {
            for at in Ones(non_zero(summaries)) {
                let region = chunk * BLOCK + at;
                let summary = take(&mut summaries[at]);
                for word in indices(region, summary) {
                    visit(word, take(&mut self.words[word]));
                }
            }
        }
    }

    pub fn first(&self) -> Option<usize> {
        let word = self.next_word(0)?;
        Some(word * BLOCK + self.words[word].trailing_zeros() as usize)
    }

    pub fn pop_first(&mut self) -> Option<usize> {
        let first = self.first()?;
        self.remove(first);
        Some(first)
    }

    /// No word from this one on has a member.
    #[inline]
    pub fn end(&self) -> usize {
        self.words.len()
    }

    /// Lowers [`end`](Self::end) as far as it can go.
    pub fn trim(&mut self) {
        let last_region = self.summary.iter().rposition(|&words| words != 0);
        let end = match last_region {
            Some(region) => region * BLOCK + self.summary[region].ilog2() as usize + 1,
            None => 0,
        };
        self.words.truncate(end);
        self.summary.truncate(self.words.len().div_ceil(BLOCK));
    }
}

impl Buffers for BitSet {
    fn bytes(&self) -> usize {
        self.words.bytes() + self.summary.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.trim();
        self.words.shrink_to_fit();
        self.summary.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pops_in_order_across_summary_words() {
        let mut set = BitSet::default();
        for index in [300_000, 64, 4096, 0, 4095, 7] {
            set.insert(index);
        }
        set.remove(7);
        set.remove(1 << 30);
        set.shrink_to_fit();
        let popped: Vec<_> = std::iter::from_fn(|| set.pop_first()).collect();
        assert_eq!(popped, [0, 64, 4095, 4096, 300_000]);
        set.shrink_to_fit();
        assert_eq!(set.bytes(), 0);
    }
}
