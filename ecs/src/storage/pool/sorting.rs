//! Putting a pool's pages side by side, in the order of their blocks, which the processor can prefetch.
//!
//! Pages are handed out as blocks need them, so a component that entities gain at random has its
//! pages at random. So does one whose entities have moved.

use super::RawPool;
use super::raw_pool::{FIRST_SORT_BYTES, PoolValues};

/// Prefetching stops at the end of a page of memory, so larger pages gain nothing.
const LARGEST_PAGE_BYTES: usize = 2 << 10;

impl RawPool {
    /// Sorts the pages if the pool has grown by half since the last time, so a steady state never pays for it.
    #[inline]
    pub(in crate::storage) fn sort_pages_if_grown(&mut self) {
        if let PoolValues::Paged(slabs) = self.values.get_mut()
            && slabs.page_bytes() * slabs.in_use() >= self.next_sort_bytes
        {
            self.sort_pages();
        }
    }

    /// Sorts the pages after entities have left `blocks` of the pool's blocks. Sorting copies every page, so it is
    /// skipped if the pool has many more pages than that.
    pub(in crate::storage) fn sort_pages_after_moves(&mut self, blocks: usize) {
        if let PoolValues::Paged(slabs) = self.values.get_mut()
            && slabs.in_use() <= 2 * blocks
        {
            self.sort_pages();
        }
    }

    #[cold]
    fn sort_pages(&mut self) {
        let PoolValues::Paged(slabs) = self.values.get_mut() else {
            return;
        };
        let page_bytes = slabs.page_bytes();
        let pages = slabs.in_use();
        let capacity = slabs.capacity();
        let grown_by_half = (page_bytes * pages).saturating_mul(3) / 2;
        self.next_sort_bytes = grown_by_half.max(FIRST_SORT_BYTES);
        if page_bytes > LARGEST_PAGE_BYTES {
            return;
        }
        // Count the runs of pages that already lie one after the other.
        let mut runs = 0;
        let mut end = 0;
        for block in self.table.occupied() {
            let start = self.table.covered(block).page().addr();
            runs += usize::from(start != end);
            end = start + page_bytes;
        }
        if runs > 1 + pages / 4 {
            // The old slabs are held until the copy is done, so a pool that was once large gives most of its room up.
            self.move_to_one_slab(capacity.min(2 * pages));
        }
    }
}
