//! Putting a pool's pages side by side, in the order of their blocks, which the processor can prefetch.
//!
//! Pages are handed out as blocks need them, so a component that entities gain at random has its
//! pages at random. So does one whose entities have moved.

use super::RawPool;
use super::raw_pool::Values;
use crate::storage::raw::slabs::SINGLE_PAGES;

/// A pool that grows is first sorted at this size, below which its order matters little. Checked builds begin early.
pub(super) const FIRST_SORT_BYTES: usize = if SINGLE_PAGES { 512 } else { 256 << 10 };

/// Prefetching stops at the end of a page of memory, so larger pages gain nothing.
const LARGEST_PAGE_BYTES: usize = 2 << 10;

impl RawPool {
    /// Does nothing until the pool has grown by half, so a steady state never pays for it.
    #[inline]
    pub(in crate::storage) fn sort_pages_if_grown(&mut self) {
        if let Values::Paged(slabs) = self.values.get_mut()
            && slabs.page_bytes() * slabs.in_use() >= self.next_sort_bytes
        {
            self.sort_pages();
        }
    }

    /// Entities have just left `blocks` of its blocks. Sorting copies every page, so it is skipped if there are many more.
    pub(in crate::storage) fn sort_pages_after_moves(&mut self, blocks: usize) {
        if let Values::Paged(slabs) = self.values.get_mut()
            && slabs.in_use() <= 2 * blocks
        {
            self.sort_pages();
        }
    }

    #[cold]
    fn sort_pages(&mut self) {
        let Values::Paged(slabs) = self.values.get_mut() else {
            return;
        };
        let (page_bytes, pages, capacity) = (slabs.page_bytes(), slabs.in_use(), slabs.capacity());
        self.next_sort_bytes = FIRST_SORT_BYTES.max((page_bytes * pages).saturating_mul(3) / 2);
        if page_bytes > LARGEST_PAGE_BYTES {
            return;
        }
        let (mut runs, mut end) = (0, 0);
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
