//! The forms in which an aspect yields its values.
//!
//! A derived row takes one as its last argument. `MoversRow` is what `for_each` yields,
//! `MoversRow<RowRef>` what `iter` yields, and `MoversRow<ChunkMut>` what `for_each_chunk` yields.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::slice;

use crate::component::access::Access;
use crate::component::{ChangeFlag, Component, Mut};
use crate::entity::{Entity, EntityTable, Slot};

/// Where an item is: one slot, or in a chunk mode a run of them.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct At {
    pub(super) block: usize,
    pub(super) offset: usize,
    /// The world's whole tables. There are no `indices` if no entity has moved.
    generations: *const u32,
    indices: *const [u32],
    /// In a chunk mode, the run's entities.
    run: *const [Entity],
}

impl At {
    #[inline(always)]
    pub(super) fn new(entities: &EntityTable, block: usize, offset: usize) -> Self {
        Self {
            block,
            offset,
            generations: entities.locations().generations().as_ptr(),
            indices: entities.locations().indices(),
            run: &[],
        }
    }

    #[inline(always)]
    pub(super) fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    #[inline(always)]
    pub(super) fn with_run(self, run: &[Entity]) -> Self {
        Self { run, ..self }
    }

    /// The position in its block.
    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        self.offset
    }

    /// # Safety
    /// The slot holds a living entity, and the world has not changed since `new`.
    #[inline(always)]
    pub(super) unsafe fn entity(self) -> Entity {
        let position = Slot::new(self.block, self.offset).position();
        // SAFETY: both tables cover a living entity's slot and index. Without bounds checks, the loads
        // go away whenever the handle is not used.
        unsafe {
            let index = match self.indices.is_empty() {
                true => position,
                false => self.indices.cast::<u32>().add(position).read() as usize,
            };
            Entity::new(index, self.generations.add(index).read())
        }
    }
}

/// Whether mutable items of `T` need their page's change flags.
pub(super) const fn tracks_writes<T: Component>() -> bool {
    T::Access::IS_TRACKED && !T::Access::IS_REPLACE_ONLY
}

/// One of the types in this module.
pub trait Mode: sealed::Sealed + 'static {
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

macro_rules! mode {
    (
        $(#[$doc:meta])* $Mode:ident, writes: $writes:literal, read only: $ReadOnly:ident, |$first:ident, $flags:ident, $at:ident|
        $Entity:ty = $entity:expr, $Ref:ty = $read:expr, $Mut:ty = $write:expr
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $Mode {}

        impl sealed::Sealed for $Mode {}

        #[allow(unused_variables, reason = "rows need no length")]
        impl Mode for $Mode {
            type Entity<'a> = $Entity;
            type Ref<'a, T: Component> = $Ref;
            type Mut<'a, T: Component> = $Mut;
            type ReadOnly = $ReadOnly;
            const WRITES: bool = $writes;

            #[inline(always)]
            unsafe fn entity<'a>($at: At) -> Self::Entity<'a> {
                // SAFETY: `at` names living entities, and a run's list outlives the item.
                unsafe { $entity }
            }

            #[inline(always)]
            unsafe fn read<'a, T: Component>($first: NonNull<T>, $at: At) -> Self::Ref<'a, T> {
                // SAFETY: the values are present, side by side, and not written during `'a`.
                unsafe { $read }
            }

            #[inline(always)]
            unsafe fn write<'a, T: Component>($first: NonNull<T>, $flags: *mut u8, $at: At) -> Self::Mut<'a, T> {
                // SAFETY: as in `read`. In a mutable mode, nothing else uses them during `'a`.
                unsafe { $write }
            }
        }
    };
}

mode! {
    /// One entity, with `&mut` terms writable.
    RowMut, writes: true, read only: RowRef, |first, flags, at|
    Entity = at.entity(),
    &'a T = first.as_ref(),
    Mut<'a, T> = T::Access::one(&mut *first.as_ptr(), || &mut *flags.add(at.offset))
}

mode! {
    /// One entity, read-only.
    RowRef, writes: false, read only: RowRef, |first, flags, at|
    Entity = at.entity(),
    &'a T = first.as_ref(),
    &'a T = first.as_ref()
}

mode! {
    /// A run of entities as slices, with `&mut` terms writable.
    ChunkMut, writes: true, read only: ChunkRef, |first, flags, at|
    &'a [Entity] = &*at.run,
    &'a [T] = slice::from_raw_parts(first.as_ptr(), at.run.len()),
    <T::Access as Access>::Plain<'a, [T]> = {
        if const { tracks_writes::<T>() } {
            let flags = slice::from_raw_parts_mut(flags.add(at.offset), at.run.len());
            flags.iter_mut().for_each(|flags| *flags |= ChangeFlag::Changed as u8);
        }
        T::Access::plain(slice::from_raw_parts_mut(first.as_ptr(), at.run.len()))
    }
}

mode! {
    /// A run of entities as slices, read-only.
    ChunkRef, writes: false, read only: ChunkRef, |first, flags, at|
    &'a [Entity] = &*at.run,
    &'a [T] = slice::from_raw_parts(first.as_ptr(), at.run.len()),
    &'a [T] = slice::from_raw_parts(first.as_ptr(), at.run.len())
}

mod sealed {
    pub trait Sealed {}
}
