//! A `Vec` of component values whose type is known only at run time.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::ops::Range;
use std::{ptr, slice};

use super::slabs::{allocated, repeat};
use crate::component::{AnyValue, Component, ComponentId};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;

pub(crate) struct Column {
    id: ComponentId,
    start: *mut u8,
    len: usize,
    capacity: usize,
}

// SAFETY: it owns components, which are `Send + Sync`.
unsafe impl Send for Column {}
// SAFETY: as for `Send`.
unsafe impl Sync for Column {}

impl Column {
    pub fn new(id: ComponentId) -> Self {
        let start = ptr::without_provenance_mut(id.info().layout.align());
        Self {
            id,
            start,
            len: 0,
            capacity: 0,
        }
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn layout(&self, capacity: usize) -> Layout {
        let value = self.id.info().layout;
        repeat(value, capacity, value.align())
    }

    /// The address of a position up to the capacity.
    #[inline]
    pub(in crate::storage) fn place(&self, position: usize) -> *mut u8 {
        assert!(position <= self.capacity);
        let size = self.id.info().layout.size();
        self.start.wrapping_add(position * size)
    }

    #[inline]
    pub(in crate::storage) fn reserve(&mut self, more: usize) {
        if more > self.capacity - self.len {
            let needed = self.len.checked_add(more);
            self.grow(needed.expect("a column's length fits a `usize`"));
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let capacity = needed.max(self.capacity.saturating_add(self.capacity / 2));
        let old = self.layout(self.capacity);
        let new = self.layout(capacity);
        // SAFETY: no size of zero reaches the allocator, and `start` was allocated with `old`.
        self.start = unsafe {
            match (old.size(), new.size()) {
                (_, 0) => self.start,
                (0, _) => allocated(alloc::alloc(new), new),
                _ => allocated(alloc::realloc(self.start, old, new.size()), new),
            }
        };
        self.capacity = capacity;
    }

    #[inline]
    pub fn push<T: Component>(&mut self, value: T) {
        assert!(self.id.info().type_id == TypeId::of::<T>());
        self.reserve(1);
        // SAFETY: the column holds `T`s, and has room for one more.
        unsafe { self.start.cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// Appends an exact copy. Nothing happens if the type cannot be cloned, or `value` is of another type.
    pub fn push_clone(&mut self, value: &AnyValue) {
        let info = self.id.info();
        self.reserve(1);
        if let Some(clone) = &info.vtable.clone {
            clone.copy(value, &mut |copy| {
                // SAFETY: the copier gives up one value of its type, for which there is room.
                unsafe { ptr::copy_nonoverlapping(copy, self.place(self.len), info.layout.size()) };
                self.len += 1;
            });
        }
    }

    #[inline]
    pub fn as_slice<T: Component>(&self) -> &[T] {
        assert!(self.id.info().type_id == TypeId::of::<T>());
        // SAFETY: the column holds `len` values of `T`.
        unsafe { slice::from_raw_parts(self.start.cast(), self.len) }
    }

    #[inline]
    pub fn value(&self, position: usize) -> &AnyValue {
        assert!(position < self.len);
        // SAFETY: there is a value of the column's type.
        unsafe { &*(self.id.info().as_value)(self.place(position)) }
    }

    /// Overwrites a value with an exact copy of `source`. If `position` is past the last value, it appends the copy.
    pub fn assign(&mut self, position: usize, source: &AnyValue) {
        let info = self.id.info();
        if let Some(clone) = &info.vtable.clone
            && position < self.len
        {
            // SAFETY: there is a value of the column's type, and `&mut self` is its only user.
            let target = unsafe { &mut *(info.as_value)(self.place(position)) };
            clone.assign(target, source);
        } else {
            self.push_clone(source);
        }
    }

    /// Drops some values, and closes the gap.
    pub fn drop_range(&mut self, doomed: Range<usize>, panics: &mut DeferredPanic) {
        assert!(doomed.start <= doomed.end && doomed.end <= self.len);
        let info = self.id.info();
        let rest = self.len - doomed.end;
        // SAFETY: a panic is caught, so each value is dropped once. The rest then take their place.
        unsafe {
            if info.needs_drop {
                for position in doomed.clone() {
                    panics.catch(|| (info.as_value)(self.place(position)).drop_in_place());
                }
            }
            let bytes = rest * info.layout.size();
            ptr::copy(self.place(doomed.end), self.place(doomed.start), bytes);
        }
        self.len = doomed.start + rest;
    }

    pub fn clear(&mut self, panics: &mut DeferredPanic) {
        self.drop_range(0..self.len, panics);
    }
}

impl Buffers for Column {
    fn bytes(&self) -> usize {
        self.layout(self.capacity).size()
    }

    fn shrink_to_fit(&mut self) {
        let mut exact = Self::new(self.id);
        exact.reserve(self.len);
        // SAFETY: the new column has room for the values, and the old one gives them up.
        unsafe { ptr::copy_nonoverlapping(self.start, exact.start, self.layout(self.len).size()) };
        exact.len = std::mem::take(&mut self.len);
        *self = exact;
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        let mut panics = DeferredPanic::default();
        self.clear(&mut panics);
        if self.bytes() != 0 {
            // SAFETY: `grow` allocated it with this layout.
            unsafe { alloc::dealloc(self.start, self.layout(self.capacity)) };
        }
        panics.resume();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::storage::raw::CountedComponent;

    #[test]
    fn each_value_is_dropped_once_and_the_rest_keep_their_order() {
        let mut column = Column::new(ComponentId::of::<CountedComponent>());
        let count = Arc::new(());
        for number in 0..6 {
            column.push(CountedComponent(number, count.clone()));
        }
        column.drop_range(1..4, &mut DeferredPanic::default());
        column.assign(0, &CountedComponent(8, count.clone()));
        column.assign(3, &CountedComponent(9, count.clone()));
        column.push_clone(&"another type");
        let numbers = column
            .as_slice::<CountedComponent>()
            .iter()
            .map(|value| value.0);
        assert!(numbers.eq([8, 4, 5, 9]));
        assert_eq!(Arc::strong_count(&count), 5);
        drop(column);
        assert_eq!(Arc::strong_count(&count), 1);
    }
}
