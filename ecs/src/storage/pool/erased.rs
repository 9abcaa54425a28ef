//! Operations for any storage type, compiled once for all component types.
#![allow(unsafe_code)]

use std::ptr;

use super::RawPool;
use super::raw_pool::Values;
use crate::component::{ChangeFlag, Value};
use crate::storage::raw::boxed::Boxed;
use crate::storage::raw::packed;
use crate::util::bits::{BLOCK, below, indices, locate};
use crate::util::panics::DeferredPanic;

fn count(bits: u64) -> usize {
    bits.count_ones() as usize
}

impl RawPool {
    /// # Safety
    /// The caller is a reader or the writer, and the bit at `index` is set.
    pub unsafe fn locate(&self, index: usize) -> *mut u8 {
        debug_assert!(self.table.contains(index));
        let (entry, slot) = (self.table.covered(index / BLOCK), index % BLOCK);
        // SAFETY: nobody else changes the values.
        let position = match unsafe { &*self.values.get() } {
            Values::Bits | Values::Paged(_) => slot,
            Values::Packed => count(entry.bits() & below(slot)),
            Values::Custom(storage) => return storage.locate(index),
        };
        // SAFETY: the bit is set, so the page has a value at this position.
        unsafe { entry.page().add(position * self.id.info().layout.size()) }
    }

    /// # Safety
    /// The caller is the writer, and the bit at `index` is set.
    pub(super) unsafe fn locate_to_write(&self, index: usize) -> *mut u8 {
        let (block, bit) = locate(index);
        // SAFETY: the caller vouches for this.
        unsafe {
            self.set_flag(block, bit, ChangeFlag::Changed);
            self.locate(index)
        }
    }

    /// # Safety
    /// The caller is a reader or the writer, and the value stays as it is while the result lives.
    pub unsafe fn value(&self, index: usize) -> Option<&Value> {
        // SAFETY: the bit is set, and `as_value` is that of the pool's type.
        let present = || unsafe { &*(self.id.info().as_value)(self.locate(index)) };
        self.table.contains(index).then(present)
    }

    /// Moves a value in. It is taken over even if a custom storage panics.
    ///
    /// # Safety
    /// The caller is the writer. The entity at `index` is alive and has no value yet. `source`
    /// holds a value of the pool's type.
    pub(super) unsafe fn put(&self, index: usize, source: *const u8) {
        let (block, bit) = locate(index);
        let (entry, layout) = (self.table.covered(block), self.id.info().layout);
        let bits = entry.bits();
        debug_assert_eq!(bits & bit, 0);
        // SAFETY: the caller is the writer, and each borrow of the values ends before the next.
        // The only user code runs first, before anything has changed.
        unsafe {
            let mut is_stored = false;
            match &mut *self.values.get() {
                Values::Custom(storage) => {
                    storage.put(index, source);
                    is_stored = true;
                }
                Values::Packed => {
                    let position = count(bits & (bit - 1));
                    entry.set_page(packed::open_gap(
                        entry.page(),
                        layout,
                        count(bits),
                        position,
                    ));
                }
                Values::Bits | Values::Paged(_) => {}
            }
            if bits == 0 {
                self.open_block(block);
            }
            entry.set_bits(bits | bit);
            self.set_flag(block, bit, ChangeFlag::Added);
            if !is_stored {
                ptr::copy_nonoverlapping(source, self.locate(index), layout.size());
            }
        }
    }

    /// Moves a value out.
    ///
    /// # Safety
    /// The caller is the writer, the bit at `index` is set, and `target` has room for the value.
    pub(super) unsafe fn take(&self, index: usize, target: *mut u8) {
        // SAFETY: the caller is the writer, and the value's bit is cleared once it has been copied.
        // A custom storage is asked last, as it may panic.
        unsafe {
            self.touch(index / BLOCK);
            self.set_flag(index / BLOCK, locate(index).1, ChangeFlag::Removed);
            if !matches!(*self.values.get(), Values::Custom(_)) {
                let size = self.id.info().layout.size();
                ptr::copy_nonoverlapping(self.locate(index), target, size);
            }
            self.vacate(index);
            if let Values::Custom(storage) = &mut *self.values.get() {
                storage.take(index, target);
            }
        }
    }

    /// Gives the value to the living entity at `index`, and returns the one that it had.
    pub(in crate::storage) fn put_boxed(
        &mut self,
        index: usize,
        mut value: Boxed,
    ) -> Option<Boxed> {
        assert!(value.id() == self.id);
        if self.table.contains(index) {
            let size = self.id.info().layout.size();
            // SAFETY: `&mut self` is the writer, the bit is set, and both hold values of one type.
            unsafe {
                ptr::swap_nonoverlapping(value.as_mut_ptr(), self.locate_to_write(index), size)
            };
            return Some(value);
        }
        // SAFETY: `&mut self` is the writer, the slot is vacant, and the box gives its value up.
        value.move_with(|source| unsafe { self.put(index, source) });
        None
    }

    /// Takes a value that is known to be there.
    pub(in crate::storage) fn take_boxed(&mut self, index: usize) -> Boxed {
        assert!(self.table.contains(index));
        // SAFETY: `&mut self` is the writer and the bit is set, so the value moves to the memory.
        unsafe { Boxed::filled(self.id, |memory| self.take(index, memory)) }
    }

    /// Clears a bit without dropping its value.
    ///
    /// # Safety
    /// The caller is the writer, and the bit at `index` is set.
    unsafe fn vacate(&self, index: usize) {
        let (block, bit) = locate(index);
        let (entry, layout) = (self.table.covered(block), self.id.info().layout);
        let bits = entry.bits();
        entry.set_bits(bits & !bit);
        // SAFETY: the caller is the writer. A packed page holds one value for each of `bits`.
        unsafe {
            if let Values::Packed = *self.values.get() {
                let position = count(bits & (bit - 1));
                entry.set_page(packed::close_gap(
                    entry.page(),
                    layout,
                    count(bits),
                    position,
                ));
            }
            if bits == bit {
                self.close_block(block);
            }
        }
    }

    /// Drops whatever values `slots` have, from entities that live on.
    ///
    /// # Safety
    /// The caller is the writer, and the table covers the block.
    pub unsafe fn remove_slots(&self, block: usize, slots: u64, panics: &mut DeferredPanic) {
        // SAFETY: the caller vouches for this.
        unsafe {
            self.touch(block);
            self.set_flag(block, slots & self.table.bits(block), ChangeFlag::Removed);
            self.discard(block, slots, panics);
        }
    }

    /// Drops whatever values `slots` have, and says whether the block is empty now. It logs nothing.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline]
    pub(in crate::storage) unsafe fn discard(
        &self,
        block: usize,
        slots: u64,
        panics: &mut DeferredPanic,
    ) -> bool {
        let Some(entry) = self.table.entry(block) else {
            return true;
        };
        let bits = entry.bits();
        if bits & slots != 0 {
            // SAFETY: the caller is the writer, and only slots with a value are passed on.
            unsafe {
                if self.is_plain {
                    entry.set_bits(bits & !slots);
                    if bits & !slots == 0 {
                        self.close_block(block);
                    }
                } else {
                    self.drop_each(block, bits & slots, panics);
                }
            }
        }
        bits & !slots == 0
    }

    /// # Safety
    /// The caller is the writer, and each of `slots` has a value.
    #[inline(never)]
    unsafe fn drop_each(&self, block: usize, slots: u64, panics: &mut DeferredPanic) {
        // SAFETY: the caller is the writer.
        unsafe { self.set_flag(block, slots, ChangeFlag::Changed) };
        for index in indices(block, slots) {
            // SAFETY: the caller is the writer. A panic is caught, so each dropped value has its
            // bit cleared and is never dropped again.
            unsafe {
                panics.catch(|| {
                    if let Values::Custom(storage) = &mut *self.values.get() {
                        storage.discard(index);
                    } else {
                        (self.id.info().as_value)(self.locate(index)).drop_in_place();
                    }
                });
                self.vacate(index);
            }
        }
    }

    /// Drops every value. The store does this for all pools before it drops them.
    pub(in crate::storage) fn drop_values(&mut self, panics: &mut DeferredPanic) {
        if self.id.info().needs_drop || !self.id.info().storage_type.is_slotted() {
            for block in self.table.occupied() {
                // SAFETY: `&mut self` makes this the writer.
                unsafe { self.discard(block, !0, panics) };
            }
        }
    }

    /// The page of `block`, for the caller to fill and then [`commit`](Self::commit).
    ///
    /// # Safety
    /// The pool is slotted, and at least one slot is committed before any other use of the pool.
    #[inline]
    pub(in crate::storage) unsafe fn page_to_fill(&mut self, block: usize) -> *mut u8 {
        if self.table.bits(block) == 0 {
            // SAFETY: `&mut self` makes this the writer.
            unsafe { self.open_block(block) };
        }
        self.table.covered(block).page()
    }

    /// # Safety
    /// Each of `slots` was vacant, and now holds a value in the page from `page_to_fill`.
    pub(in crate::storage) unsafe fn commit(&mut self, block: usize, slots: u64) {
        let entry = self.table.covered(block);
        debug_assert_eq!(entry.bits() & slots, 0);
        entry.set_bits(entry.bits() | slots);
        // SAFETY: `&mut self` makes this the writer.
        unsafe { self.set_flag(block, slots, ChangeFlag::Added) };
    }
}
