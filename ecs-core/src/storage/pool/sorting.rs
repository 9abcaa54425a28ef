//! Putting a pool's pages in the order of their blocks, which the processor can prefetch.
//!
//! Pages are handed out as blocks need them, so a component that entities gain at random has its
//! pages at random.

use super::RawPool;
use super::raw_pool::Values;
use crate::storage::raw::slabs::SINGLE_PAGES;
use crate::util::lists::CollectVec;
use crate::util::sort::sort_by_key;

/// A smaller pool stays in the cache, in whatever order. Checked builds sort small pools too.
pub(super) const FIRST_SORT_BYTES: usize = if SINGLE_PAGES { 512 } else { 256 << 10 };

/// Prefetching stops at the end of a page of memory, so larger pages gain nothing.
const LARGEST_PAGE_BYTES: usize = 2 << 10;

impl RawPool {
    /// Does nothing until the pool has grown by half, so a steady state never pays for it.
    #[inline]
    pub(in crate::storage) fn sort_pages_if_grown(&mut self) {
        if let Values::Paged(slabs) = self.values.get_mut() {
            let (page_bytes, bytes) = (slabs.page_bytes(), slabs.page_bytes() * slabs.in_use());
            if bytes >= self.next_sort_bytes && page_bytes <= LARGEST_PAGE_BYTES {
                self.next_sort_bytes = bytes.saturating_add(bytes / 2);
                self.sort_pages();
            }
        }
    }

    /// Does nothing if the pool is small.
    pub(in crate::storage) fn sort_pages_now(&mut self) {
        self.next_sort_bytes = FIRST_SORT_BYTES;
        self.sort_pages_if_grown();
    }

    #[cold]
    fn sort_pages(&mut self) {
        let blocks = self.table.occupied().collect_vec();
        let page = |at: usize| self.table.covered(blocks[at]).page();
        let steps_back = (1..blocks.len()).filter(|&at| page(at - 1) > page(at));
        if steps_back.count() < blocks.len() / 4 {
            return;
        }
        // For each page in the order of addresses, the position of the block that has it.
        let mut owners = (0..blocks.len()).collect_vec();
        sort_by_key(&mut owners, |&owner| page(owner));
        for position in 0..owners.len() {
            while owners[position] != position {
                let owner = owners[position];
                self.swap_pages(blocks[owner], blocks[owners[owner]]);
                owners.swap(position, owner);
            }
        }
    }
}
