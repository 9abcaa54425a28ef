//! The allocator behind one pool's pages.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr;

use crate::util::bits::BLOCK;
use crate::util::buffers::Buffers;

/// Whether each page is an allocation of its own, which is freed when it is released. That is slow, but lets
/// a sanitizer see an overrun between pages, or the use of a released one.
pub(in crate::storage) const SINGLE_PAGES: bool = cfg!(any(fuzzing, ecs_single_pages));

const CACHE_LINE: usize = 64;

/// The most that a pool grows by at once. It bounds the waste, and keeps runs of pages long enough to prefetch.
const USUAL_SLAB_BYTES: usize = 64 << 10;

/// The most that a size hint makes a pool allocate, as the hint may be wrong.
const LARGEST_SLAB_BYTES: usize = 64 << 20;

/// Hands out pages of 64 slots.
pub(in crate::storage) struct Slabs {
    page: Layout,
    slabs: Vec<(*mut u8, Layout)>,
    /// The number of pages in all slabs.
    capacity: usize,
    /// The number of pages that are handed out.
    in_use: usize,
    /// The first of a list of released pages, or null. Each begins with a pointer to the next.
    released: *mut u8,
    /// The part of the newest slab that has never been handed out.
    fresh: *mut u8,
    fresh_pages: usize,
}

impl Slabs {
    /// `value` must have a size.
    pub fn new(value: Layout) -> Self {
        assert_ne!(value.size(), 0);
        Self {
            page: repeat(value, BLOCK, value.align().max(CACHE_LINE)),
            slabs: Vec::new(),
            capacity: 0,
            in_use: 0,
            released: ptr::null_mut(),
            fresh: ptr::null_mut(),
            fresh_pages: 0,
        }
    }

    pub fn page_bytes(&self) -> usize {
        self.page.size()
    }

    pub fn has_spare(&self) -> bool {
        self.in_use < self.capacity
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn in_use(&self) -> usize {
        self.in_use
    }

    /// The number of pages in the next slab, unless more are reserved.
    fn usual_growth(&self) -> usize {
        (self.capacity / 4).min(USUAL_SLAB_BYTES / self.page.size())
    }

    pub fn acquire(&mut self) -> *mut u8 {
        if !self.has_spare() {
            self.add_slab(self.usual_growth());
        }
        self.in_use += 1;
        if self.released.is_null() {
            return self.take_fresh();
        }
        let page = self.released;
        // SAFETY: `link` wrote a pointer at the start of this page, and nobody has used it since.
        self.released = unsafe { page.cast::<*mut u8>().read() };
        page
    }

    fn take_fresh(&mut self) -> *mut u8 {
        let page = self.fresh;
        self.fresh_pages -= 1;
        self.fresh = page.wrapping_add(self.page.size());
        page
    }

    /// # Safety
    /// `page` came from `acquire` on this allocator, and is not used again.
    pub unsafe fn release(&mut self, page: *mut u8) {
        self.in_use -= 1;
        if SINGLE_PAGES {
            let position = self.slabs.iter().rposition(|&(start, _)| start == page);
            let position = position.expect("the page is one of ours");
            let (_, layout) = self.slabs.swap_remove(position);
            self.capacity -= 1;
            // SAFETY: the page is a whole slab, which `add_slab` allocated with this layout.
            unsafe { alloc::dealloc(page, layout) };
            return;
        }
        // SAFETY: the caller gives the page up.
        unsafe { self.link(page) };
    }

    /// Adds a page to the list of released ones.
    ///
    /// # Safety
    /// `page` is one of ours, and is neither in use, fresh nor linked.
    unsafe fn link(&mut self, page: *mut u8) {
        // SAFETY: a page has at least 64 bytes, aligned to 64.
        unsafe { page.cast::<*mut u8>().write(self.released) };
        self.released = page;
    }

    /// Makes room for about `pages` more pages in one piece.
    pub fn reserve(&mut self, pages: usize) {
        let missing = pages.saturating_sub(self.capacity - self.in_use);
        // Smaller amounts are better served by the usual growth.
        if missing > self.usual_growth() {
            self.add_slab(missing.min(LARGEST_SLAB_BYTES / self.page.size()));
        }
    }

    #[cold]
    pub fn add_slab(&mut self, pages: usize) {
        let pages = if SINGLE_PAGES { 1 } else { pages.max(1) };
        let layout = repeat(self.page, pages, self.page.align());
        // Only the newest slab can have fresh pages, so those that are left go on the list of released ones.
        while self.fresh_pages > 0 {
            let page = self.take_fresh();
            // SAFETY: the page was fresh until now.
            unsafe { self.link(page) };
        }
        // SAFETY: a page has a size, and there is at least one.
        let start = allocated(unsafe { alloc::alloc(layout) }, layout);
        self.slabs.push((start, layout));
        self.capacity += pages;
        self.fresh = start;
        self.fresh_pages = pages;
    }
}

impl Buffers for Slabs {
    fn bytes(&self) -> usize {
        self.capacity * self.page.size() + self.slabs.bytes()
    }
}

impl Drop for Slabs {
    fn drop(&mut self) {
        for &(start, layout) in &self.slabs {
            // SAFETY: `add_slab` allocated it with this layout.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}

/// The layout of `count` items in a row, with this alignment.
pub(in crate::storage) fn repeat(item: Layout, count: usize, align: usize) -> Layout {
    let size = item.size().checked_mul(count);
    let layout = size.and_then(|size| Layout::from_size_align(size, align).ok());
    layout.expect("a pool's pages must fit in the address space")
}

/// Passes on what the allocator returned for `layout`, or reports that memory has run out.
pub(in crate::storage) fn allocated(pointer: *mut u8, layout: Layout) -> *mut u8 {
    if pointer.is_null() {
        alloc::handle_alloc_error(layout);
    }
    pointer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_aligned_apart_and_reused() {
        let mut slabs = Slabs::new(Layout::new::<[u8; 3]>());
        slabs.reserve(20);
        let mut pages: Vec<_> = (0..100).map(|_| slabs.acquire()).collect();
        pages.sort_unstable();
        assert!(pages.iter().all(|page| page.addr() % CACHE_LINE == 0));
        assert!(pages.is_sorted_by(|a, b| a.addr() + 3 * BLOCK <= b.addr()));
        let capacity = slabs.capacity;
        for page in pages.drain(..) {
            // SAFETY: each page came from these slabs, and is released once.
            unsafe { slabs.release(page) };
        }
        assert_eq!(slabs.in_use(), 0);
        pages.extend((0..100).map(|_| slabs.acquire()));
        assert_eq!(slabs.capacity, capacity);
    }
}
