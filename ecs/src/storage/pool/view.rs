//! The fast paths, for callers that know the component's type.
//!
//! Every generic method here requires that `T` is the pool's type, unless the pool is empty.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};

use super::{Entry, RawPool};
use crate::component::access::Access;
use crate::component::{ChangeFlag, Component, Mut, StorageType};
use crate::entity::{Entity, EntityTable, Slot};
use crate::util::bits::{BLOCK, below, cold_path};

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

/// A pool and its world's raw generations, with the addresses of both tables at hand, so that a loop over
/// handles keeps them in registers and checks one bound for both.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pool: NonNull<RawPool>,
    entries: *const Entry,
    generations: *const u32,
    entities: NonNull<EntityTable>,
    /// How many blocks both tables cover. For a writer, that is the whole world.
    blocks: usize,
    pub is_observed: bool,
}

// SAFETY: this stands for shared references to a pool and an entity table, which are `Sync`.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

/// A value, and the slot that has it.
pub(crate) type Found<T> = (Slot, NonNull<T>);

/// A living entity's place in a [`View`].
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    entry: &'a Entry,
    slot: Slot,
    entity: Entity,
}

impl Place<'_> {
    #[inline(always)]
    pub fn has_value(self) -> bool {
        self.entry.bits() & self.slot.locate().1 != 0
    }
}

impl View {
    /// # Safety
    /// `entities` are those of the pool's world, and `generations` are theirs. The view is only used
    /// while all are borrowed.
    #[inline(always)]
    pub unsafe fn new(pool: &RawPool, entities: &EntityTable, generations: &[u32]) -> Self {
        Self {
            entities: entities.into(),
            pool: pool.into(),
            entries: pool.table.entries().as_ptr(),
            generations: generations.as_ptr(),
            blocks: pool.table.blocks().min(generations.len() / BLOCK),
            is_observed: pool.is_observed,
        }
    }

    #[inline(always)]
    pub fn pool(&self) -> &RawPool {
        // SAFETY: the pool is still borrowed.
        unsafe { self.pool.as_ref() }
    }

    #[inline(always)]
    fn entry(&self, block: usize) -> Option<&Entry> {
        if block >= self.blocks {
            return None;
        }
        // SAFETY: the table covers the block, and cannot move while the pool is borrowed.
        Some(unsafe { &*self.entries.add(block) })
    }

    /// `None` if the entity is not alive, or, for a reader, lies past the pool's last value.
    #[inline(always)]
    pub fn place(&self, entity: Entity) -> Option<Place<'_>> {
        self.find(entity, |entities, slot| {
            entities.alive().contains(slot.position())
        })
    }

    /// As [`place`](Self::place), but a dead entity may get a free slot, which has no value.
    #[inline(always)]
    pub fn place_of_value(&self, entity: Entity) -> Option<Place<'_>> {
        self.find(entity, |_, _| true)
    }

    #[inline(always)]
    fn find(
        &self,
        entity: Entity,
        accepts_moved: impl FnOnce(&EntityTable, Slot) -> bool,
    ) -> Option<Place<'_>> {
        let slot = Slot::of_unmoved(entity);
        if let Some(entry) = self.entry(slot.block())
            // SAFETY: the generations cover the first `blocks` blocks, as the entries do.
            && unsafe { self.generations.add(entity.key()).read() } == entity.raw_generation()
        {
            return Some(Place {
                entry,
                slot,
                entity,
            });
        }
        // SAFETY: the table is still borrowed.
        let entities = unsafe { self.entities.as_ref() };
        let slot = entities.locations().find_moved(entity)?;
        let entry = self.entry(slot.block())?;
        accepts_moved(entities, slot).then_some(Place {
            entry,
            slot,
            entity,
        })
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
    fn page_of<T: Component>(&self, entry: &Entry) -> Page {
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

    /// # Safety
    /// The caller is a reader or the writer.
    #[inline(always)]
    pub unsafe fn get<T: Component>(&self, entity: Entity) -> Option<Found<T>> {
        let Place { entry, slot, .. } = self.place_of_value(entity)?;
        let page = self.page_of::<T>(entry);
        if page.bits >> (slot.offset()) & 1 == 0 {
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
    pub unsafe fn value_mut<'a, T: Component>(self, (slot, mut value): Found<T>) -> Mut<'a, T> {
        // SAFETY: only the caller uses the slot's value and its change flags.
        unsafe {
            let flags = || &mut *self.pool().flags.open(slot.block()).add(slot.offset());
            T::Access::one(value.as_mut(), flags)
        }
    }

    /// # Safety
    /// The caller is the writer.
    #[inline(always)]
    pub unsafe fn set_flag<T: Component>(&self, slot: Slot, flag: ChangeFlag) {
        if const { T::Access::IS_TRACKED } {
            let (block, bit) = slot.locate();
            // SAFETY: the caller is the writer.
            unsafe { self.pool().flags.set(block, bit, flag) };
        }
    }

    /// Returns the value that was there.
    ///
    /// # Safety
    /// The caller is the writer, and `place` is from this view's [`place`](Self::place).
    #[inline(always)]
    pub unsafe fn insert<T: Component>(&self, place: Place<'_>, value: T) -> Option<T> {
        let Place {
            entry,
            slot,
            entity,
        } = place;
        let ((block, bit), page) = (slot.locate(), self.page_of::<T>(entry));
        // SAFETY: the caller is the writer. A set bit means a value to replace. A clear one means
        // a vacant slot, in a page that `open_block` provides if there is none.
        unsafe {
            if page.bits & bit != 0 {
                self.set_flag::<T>(slot, ChangeFlag::Changed);
                return Some(page.value::<T>(block, slot.offset()).replace(value));
            }
            if const { !T::STORAGE.storage_type().is_slotted() } {
                self.pool().put(
                    slot,
                    entity,
                    ptr::from_ref(&ManuallyDrop::new(value)).cast(),
                );
                return None;
            }
            let start = match page.bits {
                0 => self.pool().open_block(block),
                _ => page.start,
            };
            let bits = page.bits | bit;
            let flags = page.flags;
            Page { bits, start, flags }
                .value::<T>(block, slot.offset())
                .write(value);
            entry.set_bits(bits);
            self.set_flag::<T>(slot, ChangeFlag::Added);
        }
        None
    }

    /// # Safety
    /// The caller is the writer.
    #[inline(always)]
    pub unsafe fn remove<T: Component>(&self, entity: Entity) -> Option<T> {
        let Place { entry, slot, .. } = self.place_of_value(entity)?;
        let ((block, bit), page) = (slot.locate(), self.page_of::<T>(entry));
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
            self.pool().touch(block);
            if const { T::IS_TRANSIENT } {
                self.pool().log_loss((block, bit));
            }
            self.set_flag::<T>(slot, ChangeFlag::Removed);
            Some(value)
        }
    }
}
