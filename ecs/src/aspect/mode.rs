//! The forms in which an aspect yields its values.
//!
//! A derived row takes one as its last argument. `MoversRow` is what `for_each` yields,
//! `MoversRow<RowRef>` what `iter` yields, and `MoversRow<ChunkMut>` what `for_each_chunk` yields.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::slice;

use crate::component::access::Access;
use crate::component::{ChangeFlag, Component, Mut};
use crate::entity::{Entity, EntityTable, HandleEntry, Slot};

/// Where an item is: one slot, or in a chunk mode a run of them.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct At {
    pub(super) block: usize,
    pub(super) offset: usize,
    /// The world's whole table of handles, by index.
    entries: *const HandleEntry,
    /// The world's whole table of indices, by slot. It is empty if no entity has moved.
    indices: *const [u32],
    /// In a chunk mode, the run's entities.
    run: *const [Entity],
}

impl At {
    #[inline]
    pub(super) fn new(entities: &EntityTable, block: usize, offset: usize) -> Self {
        Self {
            block,
            offset,
            entries: entities.handles().entries().as_ptr(),
            indices: entities.handles().indices(),
            run: &[],
        }
    }

    #[inline]
    pub(super) fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    #[inline]
    pub(super) fn with_run(self, run: &[Entity]) -> Self {
        Self { run, ..self }
    }

    /// The position in its block.
    #[inline]
    pub(crate) fn offset(self) -> usize {
        self.offset
    }

    /// The entity in the slot.
    ///
    /// # Safety
    /// The slot holds a living entity, and the world has not changed since `new`.
    #[inline]
    pub(super) unsafe fn entity(self) -> Entity {
        let position = Slot::new(self.block, self.offset).position();
        // SAFETY: both tables cover a living entity's slot and index. Without bounds checks, the loads
        // go away whenever the handle is not used.
        unsafe {
            let index = if self.indices.is_empty() {
                position
            } else {
                self.indices.cast::<u32>().add(position).read() as usize
            };
            Entity::new(index, (*self.entries.add(index)).generation)
        }
    }
}

/// Whether mutable items of `T` need their page's change flags.
pub(super) const fn tracks_writes<T: Component>() -> bool {
    T::Access::IS_TRACKED && !T::Access::IS_REPLACE_ONLY
}

/// One of the types in this module.
pub trait Mode: sealed::SealedMode + 'static {
    /// The form of the entity.
    type Entity<'a>;
    /// The form of a `&T` term.
    type Ref<'a, T: Component>;
    /// The form of a `&mut T` term.
    type Mut<'a, T: Component>;
    /// The read-only counterpart of this mode.
    type ReadOnly: Mode;

    #[doc(hidden)]
    const WRITES: bool;

    /// # Safety
    /// As for `Aspect::item`.
    #[doc(hidden)]
    unsafe fn entity<'a>(at: At) -> Self::Entity<'a>;

    /// # Safety
    /// As for `Aspect::item`, with `first` the value in `at`'s first slot.
    #[doc(hidden)]
    unsafe fn read<'a, T: Component>(first: NonNull<T>, at: At) -> Self::Ref<'a, T>;

    /// # Safety
    /// As for `read`, from a term that may write, with the `flags` of its page.
    #[doc(hidden)]
    unsafe fn write<'a, T: Component>(
        first: NonNull<T>,
        flags: *mut u8,
        at: At,
    ) -> Self::Mut<'a, T>;
}

/// One entity, with `&mut` terms writable.
#[derive(Debug)]
pub enum RowMut {}

impl Mode for RowMut {
    type Entity<'a> = Entity;
    type Ref<'a, T: Component> = &'a T;
    type Mut<'a, T: Component> = Mut<'a, T>;
    type ReadOnly = RowRef;
    const WRITES: bool = true;

    #[inline]
    unsafe fn entity<'a>(at: At) -> Self::Entity<'a> {
        // SAFETY: `at` names a living entity.
        unsafe { at.entity() }
    }

    #[inline]
    unsafe fn read<'a, T: Component>(first: NonNull<T>, _: At) -> Self::Ref<'a, T> {
        // SAFETY: the value is present, and not written during `'a`.
        unsafe { first.as_ref() }
    }

    #[inline]
    unsafe fn write<'a, T: Component>(
        first: NonNull<T>,
        flags: *mut u8,
        at: At,
    ) -> Self::Mut<'a, T> {
        // SAFETY: the value is present, and nothing else uses it or its change flags during `'a`.
        unsafe { T::Access::one(&mut *first.as_ptr(), || &mut *flags.add(at.offset)) }
    }
}

/// One entity, read-only.
#[derive(Debug)]
pub enum RowRef {}

impl Mode for RowRef {
    type Entity<'a> = Entity;
    type Ref<'a, T: Component> = &'a T;
    type Mut<'a, T: Component> = &'a T;
    type ReadOnly = RowRef;
    const WRITES: bool = false;

    #[inline]
    unsafe fn entity<'a>(at: At) -> Self::Entity<'a> {
        // SAFETY: `at` names a living entity.
        unsafe { at.entity() }
    }

    #[inline]
    unsafe fn read<'a, T: Component>(first: NonNull<T>, _: At) -> Self::Ref<'a, T> {
        // SAFETY: the value is present, and not written during `'a`.
        unsafe { first.as_ref() }
    }

    #[inline]
    unsafe fn write<'a, T: Component>(first: NonNull<T>, _: *mut u8, _: At) -> Self::Mut<'a, T> {
        // SAFETY: the value is present, and not written during `'a`.
        unsafe { first.as_ref() }
    }
}

/// A run of entities as slices, with `&mut` terms writable.
#[derive(Debug)]
pub enum ChunkMut {}

impl Mode for ChunkMut {
    type Entity<'a> = &'a [Entity];
    type Ref<'a, T: Component> = &'a [T];
    type Mut<'a, T: Component> = <T::Access as Access>::Plain<'a, [T]>;
    type ReadOnly = ChunkRef;
    const WRITES: bool = true;

    #[inline]
    unsafe fn entity<'a>(at: At) -> Self::Entity<'a> {
        // SAFETY: the run's list of entities outlives the item.
        unsafe { &*at.run }
    }

    #[inline]
    unsafe fn read<'a, T: Component>(first: NonNull<T>, at: At) -> Self::Ref<'a, T> {
        // SAFETY: the values are present, side by side, and not written during `'a`.
        unsafe { slice::from_raw_parts(first.as_ptr(), at.run.len()) }
    }

    #[inline]
    unsafe fn write<'a, T: Component>(
        first: NonNull<T>,
        flags: *mut u8,
        at: At,
    ) -> Self::Mut<'a, T> {
        let len = at.run.len();
        // A slice cannot tell which of its values are written, so all of them count as changed.
        if const { tracks_writes::<T>() } {
            // SAFETY: a tracked page has change flags for each slot, and nothing else uses those of this run.
            let run_flags = unsafe { slice::from_raw_parts_mut(flags.add(at.offset), len) };
            for slot_flags in run_flags {
                *slot_flags |= ChangeFlag::Changed as u8;
            }
        }
        // SAFETY: the values are present and side by side, and nothing else uses them during `'a`.
        T::Access::plain(unsafe { slice::from_raw_parts_mut(first.as_ptr(), len) })
    }
}

/// A run of entities as slices, read-only.
#[derive(Debug)]
pub enum ChunkRef {}

impl Mode for ChunkRef {
    type Entity<'a> = &'a [Entity];
    type Ref<'a, T: Component> = &'a [T];
    type Mut<'a, T: Component> = &'a [T];
    type ReadOnly = ChunkRef;
    const WRITES: bool = false;

    #[inline]
    unsafe fn entity<'a>(at: At) -> Self::Entity<'a> {
        // SAFETY: the run's list of entities outlives the item.
        unsafe { &*at.run }
    }

    #[inline]
    unsafe fn read<'a, T: Component>(first: NonNull<T>, at: At) -> Self::Ref<'a, T> {
        // SAFETY: the values are present, side by side, and not written during `'a`.
        unsafe { slice::from_raw_parts(first.as_ptr(), at.run.len()) }
    }

    #[inline]
    unsafe fn write<'a, T: Component>(first: NonNull<T>, _: *mut u8, at: At) -> Self::Mut<'a, T> {
        // SAFETY: the values are present, side by side, and not written during `'a`.
        unsafe { slice::from_raw_parts(first.as_ptr(), at.run.len()) }
    }
}

mod sealed {
    /// Keeps other crates from implementing [`Mode`](super::Mode).
    pub trait SealedMode {}

    impl SealedMode for super::RowMut {}
    impl SealedMode for super::RowRef {}
    impl SealedMode for super::ChunkMut {}
    impl SealedMode for super::ChunkRef {}
}
