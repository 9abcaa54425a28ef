//! A table whose memory follows the keys in use, not the highest of them.

use super::bits::{BLOCK, BitSet, grow, grow_with_copies};
use super::buffers::Buffers;

/// A table becomes one array when at least one in this many of its pages is in use.
const PAGES_FOR_ONE_IN_USE: usize = 4;

/// An entry for every key, in pages of 64. An entry that was never written is vacant.
///
/// The first pages are one array, so a well filled table is read as quickly as a `Vec`. Each later page is allocated
/// when it is first written.
pub(crate) struct KeyTable<T> {
    dense: Vec<T>,
    /// The pages that follow those of `dense`.
    sparse: Vec<Option<Box<[T; BLOCK]>>>,
    /// The pages that have been written.
    used: BitSet,
    used_count: usize,
    vacant: T,
}

impl<T: Copy> KeyTable<T> {
    pub fn new(vacant: T) -> Self {
        Self {
            dense: Vec::new(),
            sparse: Vec::new(),
            used: BitSet::new(),
            used_count: 0,
            vacant,
        }
    }

    /// The number of pages up to the last that has been written.
    #[inline]
    pub fn pages(&self) -> usize {
        self.dense_pages() + self.sparse.len()
    }

    #[inline]
    fn dense_pages(&self) -> usize {
        self.dense.len() / BLOCK
    }

    /// The pages that have been written.
    pub fn used_pages(&self) -> &BitSet {
        &self.used
    }

    /// The entries of the first keys, as far as they lie side by side.
    #[inline]
    pub fn dense(&self) -> &[T] {
        &self.dense
    }

    #[inline]
    pub fn get(&self, key: usize) -> &T {
        if let Some(entry) = self.dense.get(key) {
            return entry;
        }
        match self.sparse.get(key / BLOCK - self.dense_pages()) {
            Some(Some(page)) => &page[key % BLOCK],
            _ => &self.vacant,
        }
    }

    /// The entries of a page. `None` means that they are all vacant.
    #[inline]
    pub fn page(&self, page: usize) -> Option<&[T; BLOCK]> {
        match page.checked_sub(self.dense_pages()) {
            None => self.dense.as_chunks().0.get(page),
            Some(position) => self.sparse.get(position)?.as_deref(),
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
        match page.checked_sub(self.dense_pages()) {
            None => &mut self.dense.as_chunks_mut().0[page],
            Some(position) => self.sparse[position].as_mut().expect("it has been added"),
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.used.insert(page);
        self.used_count += 1;
        let pages = self.pages().max(page + 1);
        if self.used_count * PAGES_FOR_ONE_IN_USE >= pages {
            self.make_dense(pages);
        } else if let Some(position) = page.checked_sub(self.dense_pages()) {
            grow(&mut self.sparse, position + 1, || None);
            self.sparse[position] = Some(Box::new([self.vacant; BLOCK]));
        }
    }

    /// Makes the array this many pages long, which must cover all the sparse ones.
    fn make_dense(&mut self, pages: usize) {
        let first_new = self.dense_pages();
        grow_with_copies(&mut self.dense, pages * BLOCK, self.vacant);
        let new_pages = &mut self.dense.as_chunks_mut().0[first_new..];
        for (target, page) in new_pages.iter_mut().zip(std::mem::take(&mut self.sparse)) {
            if let Some(page) = page {
                *target = *page;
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
            .map(|step| step * 37 % 100 * BLOCK + step % BLOCK)
            .collect();
        for (step, &key) in keys.iter().enumerate() {
            assert_eq!(*table.get(key), usize::MAX);
            *table.get_mut(key) = key;
            assert!(keys[..=step].iter().all(|key| table.get(*key) == key));
            assert_eq!(table.page(key / BLOCK).unwrap()[key % BLOCK], key);
            assert_eq!(table.dense().len() > BLOCK, step >= 24);
        }
        assert_eq!(*table.get(usize::MAX), usize::MAX);
    }
}
