//! Putting a pool's pages in the order of their blocks, which the processor can prefetch.
//!
//! Pages are handed out as blocks need them, so a component that entities gain at random has its
//! pages at random.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use super::RawPool;
use super::raw_pool::Values;

/// A smaller pool stays in the cache, in whatever order.
pub(super) const FIRST_SORT_BYTES: usize = 256 << 10;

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
                // SAFETY: the pool is paged, and that is the size of its pages.
                unsafe { self.sort_pages(page_bytes) };
            }
        }
    }

    /// # Safety
    /// Each occupied block has a page of its own, of `page_bytes`.
    #[cold]
    unsafe fn sort_pages(&mut self, page_bytes: usize) {
        let entries: Vec<_> = self
            .table
            .occupied()
            .map(|block| self.table.covered(block))
            .collect();
        let steps_back = entries
            .windows(2)
            .filter(|pair| pair[0].page() > pair[1].page());
        if steps_back.count() < entries.len() / 4 {
            return;
        }
        // For each page by address, the entry that has it. In the end, each has its own position.
        let mut owners: Vec<usize> = (0..entries.len()).collect();
        owners.sort_unstable_by_key(|&owner| entries[owner].page());
        for position in 0..owners.len() {
            while owners[position] != position {
                let owner = owners[position];
                let (a, b) = (entries[owner], entries[owners[owner]]);
                let (page_a, page_b) = (a.page(), b.page());
                // SAFETY: these are two different entries, and `&mut self` is the only user of
                // their pages. Each entry follows its values.
                unsafe {
                    ptr::swap_nonoverlapping::<MaybeUninit<u8>>(
                        page_a.cast(),
                        page_b.cast(),
                        page_bytes,
                    )
                };
                a.set_page(page_b);
                b.set_page(page_a);
                owners.swap(position, owner);
            }
        }
    }
}
