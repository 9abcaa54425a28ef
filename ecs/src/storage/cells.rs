//! A table with one cell for each type, which running systems borrow one by one.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use super::Boxed;
use crate::component::{AnyValue, Component, ComponentId};
use crate::linkage::Linkage;
use crate::util::bits::grow;
use crate::util::buffers::Buffers;

/// A value for each of some types, by [`ComponentId::index`].
///
/// `&Cells` reads every cell. While systems run, only a `WorldCell` leads here, and that gives out
/// nothing but [`pointer`](Self::pointer)s.
pub(crate) struct Cells<T: ?Sized> {
    cells: Vec<Option<(ComponentId, Box<UnsafeCell<T>>)>>,
    linkage: Linkage,
}

// SAFETY: a cell is written through `&Cells` only by a system that has claimed it, while the
// pipeline keeps all its other users away.
unsafe impl<T: ?Sized + Send + Sync> Sync for Cells<T> {}

impl<T: ?Sized> Default for Cells<T> {
    fn default() -> Self {
        Self {
            cells: Vec::new(),
            linkage: Linkage::current(),
        }
    }
}

impl<T: ?Sized> Cells<T> {
    /// The position of the type's cell. It panics for an id from another copy of the library.
    #[inline]
    fn index_of(&self, id: ComponentId) -> usize {
        self.linkage.assert_same(id.linkage());
        id.index()
    }

    /// The cell of the type with this index. It may be written through.
    #[inline]
    pub fn pointer(&self, index: usize) -> Option<NonNull<T>> {
        let (_, cell) = self.cells.get(index)?.as_ref()?;
        NonNull::new(cell.get())
    }

    #[inline]
    pub fn value(&self, id: ComponentId) -> Option<&T> {
        let pointer = self.pointer(self.index_of(id))?;
        // SAFETY: no system writes a cell while safe code has `&Cells`.
        Some(unsafe { pointer.as_ref() })
    }

    /// The version of the type that the cell's value has.
    pub fn version_of(&self, id: ComponentId) -> Option<ComponentId> {
        let (version, _) = self.cells.get(self.index_of(id))?.as_ref()?;
        Some(*version)
    }

    pub fn value_mut(&mut self, id: ComponentId) -> Option<&mut T> {
        let index = self.index_of(id);
        let (_, cell) = self.cells.get_mut(index)?.as_mut()?;
        Some(cell.get_mut())
    }

    /// The values, in an order that no result may depend on.
    pub fn iter(&self) -> impl Iterator<Item = (ComponentId, &T)> {
        let ids = self.cells.iter().flatten().map(|&(id, _)| id);
        ids.filter_map(|id| Some((id, self.value(id)?)))
    }

    /// The values, in an order that no result may depend on.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ComponentId, &mut T)> {
        let cells = self.cells.iter_mut().flatten();
        cells.map(|(id, cell)| (*id, cell.get_mut()))
    }

    /// The types that have a value, sorted.
    pub fn ids(&self) -> Vec<ComponentId> {
        let mut ids: Vec<_> = self.iter().map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }

    /// The bytes of the table itself, without the values.
    pub fn table_bytes(&self) -> usize {
        self.cells.bytes()
    }

    pub fn take(&mut self, id: ComponentId) -> Option<Box<T>> {
        let index = self.index_of(id);
        let (_, cell) = self.cells.get_mut(index)?.take()?;
        let cell = Box::into_raw(cell);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        Some(unsafe { Box::from_raw(UnsafeCell::raw_get(cell)) })
    }

    /// Returns the value that was there. This is private, so that a table of [`AnyValue`]s cannot be given a value of
    /// another type than its id's.
    fn replace(&mut self, id: ComponentId, value: Box<T>) -> Option<Box<T>> {
        let old = self.take(id);
        grow(&mut self.cells, id.index() + 1, || None);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        let cell = unsafe { Box::from_raw(Box::into_raw(value) as *mut UnsafeCell<T>) };
        self.cells[id.index()] = Some((id, cell));
        old
    }
}

impl<T> Cells<T> {
    pub fn value_or_insert_with(&mut self, id: ComponentId, make: fn(ComponentId) -> T) -> &mut T {
        if self.pointer(self.index_of(id)).is_none() {
            self.replace(id, Box::new(make(id)));
        }
        self.value_mut(id).expect("it has been inserted")
    }
}

impl Cells<AnyValue> {
    /// Returns the value that was there.
    pub fn put(&mut self, value: Boxed) -> Option<Box<AnyValue>> {
        self.replace(value.id(), value.into_value())
    }

    #[inline]
    pub fn get<T: Component>(&self) -> Option<&T> {
        let pointer = self.pointer(self.index_of(ComponentId::of::<T>()))?;
        // SAFETY: the cell under `T`'s id holds a `T`, which nobody writes while we have `&self`.
        Some(unsafe { pointer.cast().as_ref() })
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        let pointer = self.pointer(self.index_of(ComponentId::of::<T>()))?;
        // SAFETY: the cell under `T`'s id holds a `T`, and `&mut self` is its only user.
        Some(unsafe { pointer.cast().as_mut() })
    }
}
