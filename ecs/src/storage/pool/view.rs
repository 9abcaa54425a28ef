//! The fast paths, for callers that know the component's type.
//!
//! Every generic method here requires that `T` is the pool's type, unless the pool is empty.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};

use super::{PageEntry, RawPool};
use crate::component::access::Access;
use crate::component::{ChangeFlag, Component, Mut, StorageType};
use crate::entity::{Entity, Finder, Slot};
use crate::util::bits::{below, cold_path};
use crate::util::version::KeptVersions;

/// One block of a pool as it was at one moment: who has a value, and how to find it.
#[derive(Clone, Copy)]
pub struct Page {
    pub(crate) bits: u64,
    /// The values, or the pool itself if its storage is custom.
    pub(crate) start: *mut u8,
    /// The block's change flags, if its values are to be written and the type is tracked.
    pub(crate) flags: *mut u8,
}

impl Page {
    /// The value of the entity in `slot` of `block`.
    ///
    /// # Safety
    /// This is the page of `block` in a pool of `T`, the slot's bit is set, and no value has been
    /// added to or removed from the block since. The caller is a reader or the writer.
    #[inline(always)]
    pub(crate) unsafe fn value<T: Component>(self, block: usize, offset: usize) -> NonNull<T> {
        debug_assert!(self.bits >> offset & 1 == 1);
        // SAFETY: the bit is set, so there is a value at the place that the storage type gives.
        unsafe {
            NonNull::new_unchecked(match const { T::STORAGE.storage_type() } {
                StorageType::Bits => ptr::dangling_mut(),
                StorageType::Paged => self.start.cast::<T>().add(offset),
                StorageType::Packed => {
                    let position = (self.bits & below(offset)).count_ones() as usize;
                    self.start.cast::<T>().add(position)
                }
                StorageType::Custom(_) => {
                    let pool = &*self.start.cast::<RawPool>();
                    pool.locate(Slot::new(block, offset)).cast()
                }
            })
        }
    }
}

/// A pool and its world's entities, with the addresses of their tables at hand, so that a loop over
/// handles keeps them in registers.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pool: NonNull<RawPool>,
    entries: NonNull<PageEntry>,
    /// How many entries there are. For a writer, they cover the whole world.
    blocks: usize,
    /// Its real lifetime is that of the borrow of the pool.
    finder: Finder<'static>,
    pub is_observed: bool,
    /// The pool is observed or keeps versions. One test for both keeps a loop of inserts short.
    pub is_watched: bool,
    /// This stays current, as a pool begins to keep versions only while it has no writer. Its real lifetime is that
    /// of `finder`.
    versions: KeptVersions<'static>,
}

// SAFETY: this stands for shared references to a pool and an entity table, which are `Sync`.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

/// A value, and the slot that has it.
pub(crate) type FoundValue<T> = (Slot, NonNull<T>);

impl View {
    /// # Safety
    /// `finder` is that of the pool's world. The view is only used while both are borrowed.
    #[inline(always)]
    pub unsafe fn new(pool: &RawPool, finder: Finder<'_>) -> Self {
        let versions = pool.versions.kept();
        // SAFETY: our caller keeps both borrowed, and the versions are part of the pool.
        unsafe {
            Self {
                is_watched: pool.is_observed | !versions.is_empty(),
                versions: std::mem::transmute::<KeptVersions<'_>, KeptVersions<'static>>(versions),
                ..Self::for_reading(pool, finder)
            }
        }
    }

    /// As [`new`](Self::new), and quicker. A write through this view would not reach snapshots or observers.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    #[inline(always)]
    pub unsafe fn for_reading(pool: &RawPool, finder: Finder<'_>) -> Self {
        Self {
            pool: pool.into(),
            entries: NonNull::from(pool.table.entries()).cast(),
            blocks: pool.table.blocks(),
            // SAFETY: the lifetime is gone only from the type, and no reference leaves the view.
            finder: unsafe { std::mem::transmute::<Finder<'_>, Finder<'static>>(finder) },
            is_observed: pool.is_observed,
            is_watched: false,
            versions: KeptVersions::default(),
        }
    }

    #[inline(always)]
    pub fn pool(&self) -> &RawPool {
        // SAFETY: the pool is still borrowed.
        unsafe { self.pool.as_ref() }
    }

    #[inline(always)]
    pub fn mark_written(&self, block: usize) {
        self.versions.mark_written(block);
    }

    #[inline(always)]
    fn entry(&self, block: usize) -> Option<&PageEntry> {
        if block >= self.blocks {
            return None;
        }
        // SAFETY: the table covers the block, and cannot move while the pool is borrowed.
        Some(unsafe { self.entries.add(block).as_ref() })
    }

    /// The table that leads from a handle to a slot.
    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        self.finder
    }

    /// # Safety
    /// The table covers the slot, as a writer's does any slot of its world.
    #[inline(always)]
    unsafe fn covered_entry(&self, slot: Slot) -> &PageEntry {
        debug_assert!(slot.block() < self.blocks);
        // SAFETY: the table covers the block, and cannot move while the pool is borrowed.
        unsafe { self.entries.add(slot.block()).as_ref() }
    }

    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        let entry = self.entry(slot.block());
        entry.is_some_and(|entry| entry.bits() & slot.bit() != 0)
    }

    /// A block's presence bits if `is_wanted`, and otherwise zero.
    #[inline]
    pub fn bits_if(&self, is_wanted: bool, block: usize) -> u64 {
        // A loop computes this limit once, and then makes one comparison for both conditions.
        let limit = if is_wanted { self.blocks } else { 0 };
        if block < limit {
            // SAFETY: the table covers the block, and cannot move while the pool is borrowed.
            unsafe { self.entries.add(block).as_ref() }.bits()
        } else {
            0
        }
    }

    #[inline(always)]
    pub fn page<T: Component>(&self, block: usize) -> Page {
        match self.entry(block) {
            Some(entry) => self.page_of::<T>(entry),
            None => {
                cold_path();
                Page {
                    bits: 0,
                    start: ptr::null_mut(),
                    flags: ptr::null_mut(),
                }
            }
        }
    }

    #[inline(always)]
    fn page_of<T: Component>(&self, entry: &PageEntry) -> Page {
        debug_assert!(self.pool().id.info().type_id == TypeId::of::<T>());
        Page {
            bits: entry.bits(),
            flags: ptr::null_mut(),
            start: match const { T::STORAGE.storage_type() } {
                StorageType::Bits => ptr::null_mut(),
                StorageType::Paged | StorageType::Packed => entry.page(),
                StorageType::Custom(_) => self.pool.as_ptr().cast(),
            },
        }
    }

    /// The slot's value, if it has one.
    ///
    /// # Safety
    /// The caller is a reader or the writer. If `COVERS`, the table covers the slot.
    #[inline(always)]
    pub unsafe fn get<T: Component, const COVERS: bool>(
        &self,
        slot: Slot,
    ) -> Option<FoundValue<T>> {
        let entry = if COVERS {
            // SAFETY: the caller says that the table covers the slot.
            unsafe { self.covered_entry(slot) }
        } else {
            self.entry(slot.block())?
        };
        let page = self.page_of::<T>(entry);
        if page.bits >> slot.offset() & 1 == 0 {
            return None;
        }
        // SAFETY: the bit is set in a page that was read just now.
        Some((slot, unsafe { page.value(slot.block(), slot.offset()) }))
    }

    /// Mutable access to what [`get`](Self::get) found.
    ///
    /// # Safety
    /// The caller is the writer, and nothing else uses this value during `'a`.
    #[inline(always)]
    pub unsafe fn value_mut<'a, T: Component>(
        self,
        (slot, mut value): FoundValue<T>,
    ) -> Mut<'a, T> {
        if const { !T::Access::IS_REPLACE_ONLY } {
            self.mark_written(slot.block());
        }
        // SAFETY: only the caller uses the slot's value and its change flags.
        unsafe {
            let flags = || &mut *self.pool().flags.open(slot.block()).add(slot.offset());
            T::Access::one(value.as_mut(), flags)
        }
    }

    /// Gives the slot a change flag if `T` is tracked, and ends the pool's version if `T` is `replace_only`.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline(always)]
    pub unsafe fn set_flag<T: Component>(&self, slot: Slot, flag: ChangeFlag) {
        if const { T::Access::IS_REPLACE_ONLY } {
            self.pool().version.mark_written();
        }
        if const { T::Access::IS_TRACKED } {
            let (block, bit) = slot.locate();
            // SAFETY: the caller is the writer.
            unsafe { self.pool().flags.set(block, bit, flag) };
        }
    }

    /// Returns the value that was there.
    ///
    /// # Safety
    /// The caller is the writer, and `entity` lives in `slot` of the pool's world.
    #[inline(always)]
    pub unsafe fn insert<T: Component>(&self, slot: Slot, entity: Entity, value: T) -> Option<T> {
        // SAFETY: our caller is the writer, and has the entity's slot.
        let old = unsafe { self.put(slot, entity, value) };
        self.mark_written(slot.block());
        old
    }

    /// As [`insert`](Self::insert), but it does not mark the page as written.
    ///
    /// # Safety
    /// As for [`insert`](Self::insert). If the pool is watched, the caller marks the page as written.
    #[inline(always)]
    pub unsafe fn put<T: Component>(&self, slot: Slot, entity: Entity, value: T) -> Option<T> {
        // SAFETY: a writer's table covers its world, of which this is a slot.
        let entry = unsafe { self.covered_entry(slot) };
        let (block, bit) = slot.locate();
        let page = self.page_of::<T>(entry);
        // SAFETY: the caller is the writer. A set bit means a value to replace. A clear one means
        // a vacant slot, in a page that `open_block` provides if there is none.
        unsafe {
            if page.bits & bit != 0 {
                // Replacing is not rare. The hint only lays the code out so that adding takes no jump.
                cold_path();
                self.set_flag::<T>(slot, ChangeFlag::Changed);
                return Some(page.value::<T>(block, slot.offset()).replace(value));
            }
            if const { !T::STORAGE.storage_type().is_slotted() } {
                let value = ManuallyDrop::new(value);
                self.pool().put(slot, entity, ptr::from_ref(&value).cast());
                return None;
            }
            let start = match page.bits {
                0 => self.pool().open_block(block),
                _ => page.start,
            };
            let page = Page {
                bits: page.bits | bit,
                start,
                ..page
            };
            page.value::<T>(block, slot.offset()).write(value);
            entry.set_bits(page.bits);
            self.set_flag::<T>(slot, ChangeFlag::Added);
        }
        None
    }

    /// # Safety
    /// The caller is the writer, and the slot is one of the pool's world.
    #[inline(always)]
    pub unsafe fn remove<T: Component>(&self, slot: Slot) -> Option<T> {
        // SAFETY: a writer's table covers its world, of which this is a slot.
        let entry = unsafe { self.covered_entry(slot) };
        let (block, bit) = slot.locate();
        let page = self.page_of::<T>(entry);
        if page.bits & bit == 0 {
            return None;
        }
        // SAFETY: the caller is the writer and the bit is set. It is cleared as the value moves out.
        unsafe {
            if const { !T::STORAGE.storage_type().is_slotted() } {
                let mut value = MaybeUninit::<T>::uninit();
                self.pool().take(slot, value.as_mut_ptr().cast());
                return Some(value.assume_init());
            }
            let value = page.value::<T>(block, slot.offset()).read();
            entry.set_bits(page.bits ^ bit);
            if page.bits == bit {
                self.pool().close_block(block);
            }
            self.pool().log_loss(block, bit, page.bits);
            self.set_flag::<T>(slot, ChangeFlag::Removed);
            Some(value)
        }
    }
}
