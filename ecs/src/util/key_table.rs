//! A table whose memory follows the keys in use, not the highest of them.

use super::bits::{BLOCK, BitSet, grow, grow_with_copies};
use super::buffers::Buffers;

/// A table becomes one array when at least one in this many pages is in use, from its first used page to its last.
const PAGES_FOR_ONE_IN_USE: usize = 4;

/// An entry for every key, in pages of 64. An entry that was never written is vacant.
///
/// One range of pages is an array, so keys that lie close together are read as quickly as from a `Vec`. Any other page
/// is allocated when it is first written.
pub(crate) struct KeyTable<T> {
    dense: Vec<T>,
    /// The key of the first entry of `dense`, which is the first of a page.
    dense_start: usize,
    /// The pages outside `dense`, by their numbers. It is empty if there are none.
    sparse: Vec<Option<Box<[T; BLOCK]>>>,
    /// The pages that have been written.
    used: BitSet,
    used_count: usize,
    pages: usize,
    vacant: T,
}

impl<T: Copy> KeyTable<T> {
    pub fn new(vacant: T) -> Self {
        Self {
            dense: Vec::new(),
            dense_start: 0,
            sparse: Vec::new(),
            used: BitSet::new(),
            used_count: 0,
            pages: 0,
            vacant,
        }
    }

    /// The number of pages up to the last that has been written.
    #[inline]
    pub fn pages(&self) -> usize {
        self.pages
    }

    /// The pages that have been written.
    pub fn used_pages(&self) -> &BitSet {
        &self.used
    }

    /// If all the entries that have been written are in one array: the key of its first entry, and the array.
    #[inline]
    pub fn as_array(&self) -> Option<(usize, &[T])> {
        self.sparse
            .is_empty()
            .then_some((self.dense_start, &self.dense))
    }

    #[inline]
    pub fn get(&self, key: usize) -> &T {
        if let Some(entry) = self.dense.get(key.wrapping_sub(self.dense_start)) {
            return entry;
        }
        match self.sparse.get(key / BLOCK) {
            Some(Some(page)) => &page[key % BLOCK],
            _ => &self.vacant,
        }
    }

    /// The page's position in `dense`, if it is there.
    #[inline]
    fn dense_position(&self, page: usize) -> Option<usize> {
        let position = page.wrapping_sub(self.dense_start / BLOCK);
        (position < self.dense.len() / BLOCK).then_some(position)
    }

    /// The entries of a page. `None` means that they are all vacant.
    #[inline]
    pub fn page(&self, page: usize) -> Option<&[T; BLOCK]> {
        match self.dense_position(page) {
            Some(position) => Some(&self.dense.as_chunks().0[position]),
            None => self.sparse.get(page)?.as_deref(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, key: usize) -> &mut T {
        &mut self.page_mut(key / BLOCK)[key % BLOCK]
    }

    #[inline]
    pub fn page_mut(&mut self, page: usize) -> &mut [T; BLOCK] {
        if !self.used.contains(page) {
            self.add_page(page);
        }
        match self.dense_position(page) {
            Some(position) => &mut self.dense.as_chunks_mut().0[position],
            None => self.sparse[page].as_mut().expect("it has been added"),
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.used.insert(page);
        self.used_count += 1;
        self.pages = self.pages.max(page + 1);
        let first_page = self.used.first().unwrap_or(page);
        if self.used_count * PAGES_FOR_ONE_IN_USE >= self.pages - first_page {
            self.make_dense(first_page * BLOCK);
        } else if self.dense_position(page).is_none() {
            grow(&mut self.sparse, page + 1, || None);
            self.sparse[page] = Some(Box::new([self.vacant; BLOCK]));
        }
    }

    /// Makes the array cover all the pages in use, of which the first begins at `first_key`.
    fn make_dense(&mut self, first_key: usize) {
        if self.dense.is_empty() {
            self.dense_start = first_key;
        } else if first_key < self.dense_start {
            // Leave room in front, or writing keys in descending order would copy the array for every page.
            let room = (self.dense.len() / 4).next_multiple_of(BLOCK);
            let start = first_key.saturating_sub(room);
            let in_front = vec![self.vacant; self.dense_start - start];
            self.dense = [in_front.as_slice(), &self.dense].concat();
            self.dense_start = start;
        }
        let len = self.pages * BLOCK - self.dense_start;
        grow_with_copies(&mut self.dense, len, self.vacant);
        for (page, entries) in std::mem::take(&mut self.sparse).into_iter().enumerate() {
            if let Some(entries) = entries {
                *self.page_mut(page) = *entries;
            }
        }
    }
}

impl<T> Buffers for KeyTable<T> {
    fn bytes(&self) -> usize {
        let in_pages = self.sparse.iter().flatten().count() * size_of::<[T; BLOCK]>();
        self.dense.bytes() + self.sparse.bytes() + in_pages + self.used.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_survive_when_the_table_becomes_dense() {
        let mut table = KeyTable::new(usize::MAX);
        let keys: Vec<_> = (0..100)
            .map(|step| (50 + step * 37) % 100 * BLOCK + step % BLOCK)
            .collect();
        for (step, &key) in keys.iter().enumerate() {
            assert_eq!(*table.get(key), usize::MAX);
            *table.get_mut(key) = key;
            assert!(keys[..=step].iter().all(|key| table.get(*key) == key));
            assert_eq!(table.page(key / BLOCK).unwrap()[key % BLOCK], key);
            assert_eq!(table.as_array().is_some(), step == 0 || step >= 24);
        }
        assert_eq!(*table.get(usize::MAX), usize::MAX);
    }
}
