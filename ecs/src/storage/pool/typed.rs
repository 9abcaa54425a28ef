//! The fast paths, for callers that know the component's type.
//!
//! Every method here requires that `T` is the pool's type.

use std::any::TypeId;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};

use super::RawPool;
use crate::bits::{BLOCK, below, locate};
use crate::component::Component;
use crate::storage::Arrangement;

/// One block of a pool as it was at one moment: who has a value, and how to find it.
#[derive(Clone, Copy)]
pub struct Page {
    pub(crate) bits: u64,
    /// The values, or the pool itself if its storage is custom.
    pub(crate) start: *mut u8,
}

impl Page {
    /// The value of the entity in `slot` of `block`.
    ///
    /// # Safety
    /// This is the page of `block` in a pool of `T`, the slot's bit is set, and no value has been
    /// added to or removed from the block since. The caller is a reader or the writer.
    #[inline(always)]
    pub(crate) unsafe fn value<T: Component>(self, block: usize, slot: usize) -> NonNull<T> {
        debug_assert!(self.bits >> slot & 1 == 1);
        // SAFETY: the bit is set, so there is a value at the place that the arrangement gives.
        unsafe {
            NonNull::new_unchecked(match const { T::STORAGE.arrangement() } {
                Arrangement::Bits => ptr::dangling_mut(),
                Arrangement::Paged => self.start.cast::<T>().add(slot),
                Arrangement::Packed => {
                    let position = (self.bits & below(slot)).count_ones() as usize;
                    self.start.cast::<T>().add(position)
                }
                Arrangement::Custom(_) => {
                    let pool = &*self.start.cast::<RawPool>();
                    pool.locate(block * BLOCK + slot).cast()
                }
            })
        }
    }
}

impl RawPool {
    #[inline(always)]
    pub fn page<T: Component>(&self, block: usize) -> Page {
        let Some(entry) = self.table.entry(block) else {
            return Page {
                bits: 0,
                start: ptr::null_mut(),
            };
        };
        debug_assert!(self.id.info().type_id == TypeId::of::<T>());
        Page {
            bits: entry.bits(),
            start: match const { T::STORAGE.arrangement() } {
                Arrangement::Bits => ptr::null_mut(),
                Arrangement::Paged | Arrangement::Packed => entry.page(),
                Arrangement::Custom(_) => ptr::from_ref(self).cast_mut().cast(),
            },
        }
    }

    /// # Safety
    /// The caller is a reader or the writer.
    #[inline(always)]
    pub unsafe fn get<T: Component>(&self, index: usize) -> Option<NonNull<T>> {
        let (block, bit) = locate(index);
        let page = self.page::<T>(block);
        if page.bits & bit == 0 {
            return None;
        }
        // SAFETY: the bit is set in a page that was read just now.
        Some(unsafe { page.value(block, index % BLOCK) })
    }

    /// Returns the value that was there.
    ///
    /// # Safety
    /// The caller is the writer, and the entity at `index` is alive.
    #[inline(always)]
    pub unsafe fn insert<T: Component>(&self, index: usize, value: T) -> Option<T> {
        debug_assert!(self.id.info().type_id == TypeId::of::<T>());
        let (block, bit) = locate(index);
        let entry = self.table.covered(block);
        let bits = entry.bits();
        // SAFETY: the caller is the writer. A set bit means a value to replace. A clear one means
        // a vacant slot, in a page that `open_block` provides if there is none.
        unsafe {
            if bits & bit != 0 {
                return self.get::<T>(index).map(|held| held.replace(value));
            }
            if const { T::STORAGE.arrangement().is_slotted() } {
                if bits == 0 {
                    self.open_block(block);
                }
                entry.page().cast::<T>().add(index % BLOCK).write(value);
                entry.set_bits(bits | bit);
            } else {
                self.put(index, ptr::from_ref(&ManuallyDrop::new(value)).cast());
            }
        }
        None
    }

    /// # Safety
    /// The caller is the writer.
    #[inline(always)]
    pub unsafe fn remove<T: Component>(&self, index: usize) -> Option<T> {
        let (block, bit) = locate(index);
        let entry = self.table.entry(block)?;
        let bits = entry.bits();
        if bits & bit == 0 {
            return None;
        }
        debug_assert!(self.id.info().type_id == TypeId::of::<T>());
        // SAFETY: the caller is the writer and the bit is set. It is cleared as the value moves out.
        unsafe {
            if const { T::STORAGE.arrangement().is_slotted() } {
                let value = entry.page().cast::<T>().add(index % BLOCK).read();
                entry.set_bits(bits & !bit);
                if bits == bit {
                    self.close_block(block);
                }
                self.touch(block);
                Some(value)
            } else {
                let mut value = MaybeUninit::<T>::uninit();
                self.take(index, value.as_mut_ptr().cast());
                Some(value.assume_init())
            }
        }
    }
}
