//! Pages that hold only the values present. A page's capacity follows from its length.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr;

use super::slabs::{allocated, repeat};

/// The layout of a page of `len` values. A page grows by two values at a time, which halves the reallocations.
pub(in crate::storage) fn page_layout(value: Layout, len: usize) -> Layout {
    let capacity = if len <= 1 {
        len
    } else {
        len.next_multiple_of(2)
    };
    repeat(value, capacity, value.align())
}

/// Opens a gap at `position` and returns the page's new address.
///
/// # Safety
/// `value` has a size, `page` came from this module for `len` values of it (or `len` is 0), and
/// `position <= len`.
pub(in crate::storage) unsafe fn open_gap(
    page: *mut u8,
    value: Layout,
    len: usize,
    position: usize,
) -> *mut u8 {
    // SAFETY: the resized page has room for `len + 1` values, and both ranges lie within those.
    unsafe {
        let page = resize(page, page_layout(value, len), page_layout(value, len + 1));
        let gap = page.add(position * value.size());
        ptr::copy(gap, gap.add(value.size()), (len - position) * value.size());
        page
    }
}

/// Closes the gap at `position` and returns the page's new address.
///
/// # Safety
/// As for [`open_gap`], with `position < len`. The value there has been moved out or dropped.
pub(in crate::storage) unsafe fn close_gap(
    page: *mut u8,
    value: Layout,
    len: usize,
    position: usize,
) -> *mut u8 {
    // SAFETY: both ranges lie within the page's `len` values.
    unsafe {
        let gap = page.add(position * value.size());
        let bytes_after = (len - position - 1) * value.size();
        ptr::copy(gap.add(value.size()), gap, bytes_after);
        resize(page, page_layout(value, len), page_layout(value, len - 1))
    }
}

/// # Safety
/// `page` was allocated with `old`, unless that has no size. The two alignments are equal.
unsafe fn resize(page: *mut u8, old: Layout, new: Layout) -> *mut u8 {
    // SAFETY: the match keeps every size of zero away from the allocator.
    unsafe {
        match (old.size(), new.size()) {
            (old_size, new_size) if old_size == new_size => page,
            (0, _) => allocated(alloc::alloc(new), new),
            (_, 0) => {
                alloc::dealloc(page, old);
                ptr::null_mut()
            }
            (_, new_size) => allocated(alloc::realloc(page, old, new_size), new),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_open_and_close_as_in_a_vec() {
        let value = Layout::new::<u32>();
        let mut page = ptr::null_mut();
        let mut model = Vec::new();
        // SAFETY: the page always holds as many values as the model, and positions are within it.
        unsafe {
            for number in 0..64 {
                let position = number as usize * 7 % (model.len() + 1) / 2;
                page = open_gap(page, value, model.len(), position);
                page.cast::<u32>().add(position).write(number);
                model.insert(position, number);
            }
            for len in (1..=64).rev() {
                assert_eq!(std::slice::from_raw_parts(page.cast::<u32>(), len), model);
                page = close_gap(page, value, len, len / 3);
                model.remove(len / 3);
            }
        }
        assert!(page.is_null());
    }
}
