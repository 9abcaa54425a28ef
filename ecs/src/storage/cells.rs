//! A table with one cell for each type, which running systems borrow one by one.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use super::Boxed;
use crate::component::{Component, ComponentId, Value};
use crate::util::bits::grow;
use crate::util::buffers::Buffers;

/// By [`ComponentId::index`].
///
/// `&Cells` reads every cell. While systems run, only a `WorldCell` leads here, and that gives out
/// nothing but [`pointer`](Self::pointer)s.
pub(crate) struct Cells<T: ?Sized>(Vec<Option<(ComponentId, Box<UnsafeCell<T>>)>>);

// SAFETY: a cell is written through `&Cells` only by a system that has claimed it, while the
// pipeline keeps all its other users away.
unsafe impl<T: ?Sized + Send + Sync> Sync for Cells<T> {}

impl<T: ?Sized> Default for Cells<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: ?Sized> Cells<T> {
    /// The cell of the type with this index. It may be written through.
    #[inline(always)]
    pub fn pointer(&self, index: usize) -> Option<NonNull<T>> {
        NonNull::new(self.0.get(index)?.as_ref()?.1.get())
    }

    #[inline]
    pub fn value(&self, id: ComponentId) -> Option<&T> {
        // SAFETY: no system writes a cell while safe code has `&Cells`.
        Some(unsafe { self.pointer(id.index())?.as_ref() })
    }

    pub fn value_mut(&mut self, id: ComponentId) -> Option<&mut T> {
        Some(self.0.get_mut(id.index())?.as_mut()?.1.get_mut())
    }

    /// In an order that no result may depend on.
    pub fn iter(&self) -> impl Iterator<Item = (ComponentId, &T)> {
        self.0.iter().filter_map(|cell| {
            let id = cell.as_ref()?.0;
            Some((id, self.value(id)?))
        })
    }

    /// In an order that no result may depend on.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ComponentId, &mut T)> {
        self.0
            .iter_mut()
            .filter_map(|held| held.as_mut().map(|(id, cell)| (*id, cell.get_mut())))
    }

    /// In the order of their ids.
    pub fn ids(&self) -> Vec<ComponentId> {
        let mut ids = self.iter().map(|(id, _)| id).collect::<Vec<_>>();
        ids.sort_unstable();
        ids
    }

    /// Without the values.
    pub fn table_bytes(&self) -> usize {
        self.0.bytes()
    }

    pub fn take(&mut self, id: ComponentId) -> Option<Box<T>> {
        let cell = Box::into_raw(self.0.get_mut(id.index())?.take()?.1);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        Some(unsafe { Box::from_raw(UnsafeCell::raw_get(cell)) })
    }

    /// Private, so that a table of [`Value`]s holds only the type of each id.
    fn replace(&mut self, id: ComponentId, value: Box<T>) -> Option<Box<T>> {
        let old = self.take(id);
        grow(&mut self.0, id.index() + 1, || None);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        let cell = unsafe { Box::from_raw(Box::into_raw(value) as *mut UnsafeCell<T>) };
        self.0[id.index()] = Some((id, cell));
        old
    }
}

impl<T> Cells<T> {
    pub fn value_or_insert_with(&mut self, id: ComponentId, make: fn(ComponentId) -> T) -> &mut T {
        if self.pointer(id.index()).is_none() {
            self.replace(id, Box::new(make(id)));
        }
        self.value_mut(id).expect("it has been inserted")
    }
}

impl Cells<Value> {
    /// Returns the value that was there.
    pub fn put(&mut self, value: Boxed) -> Option<Box<Value>> {
        self.replace(value.id(), value.into_value())
    }

    #[inline]
    pub fn get<T: Component>(&self) -> Option<&T> {
        // SAFETY: the cell under `T`'s id holds a `T`, which nobody writes while we have `&self`.
        Some(unsafe {
            self.pointer(ComponentId::of::<T>().index())?
                .cast()
                .as_ref()
        })
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        // SAFETY: the cell under `T`'s id holds a `T`, and `&mut self` is its only user.
        Some(unsafe {
            self.pointer(ComponentId::of::<T>().index())?
                .cast()
                .as_mut()
        })
    }
}
