//! Operations for any storage type, compiled once for all component types.
#![allow(unsafe_code)]

use std::ptr;

use super::RawPool;
use super::raw_pool::PoolValues;
use crate::component::{AnyValue, ChangeFlag, ComponentId};
use crate::entity::{Entity, EntityTable, Slot};
use crate::storage::raw::boxed::Boxed;
use crate::storage::raw::packed;
use crate::util::bits::below;
use crate::util::panics::DeferredPanic;

fn count(bits: u64) -> usize {
    bits.count_ones() as usize
}

impl RawPool {
    /// The address of the slot's value.
    ///
    /// # Safety
    /// The caller is a reader or the writer, and the slot's bit is set.
    pub unsafe fn locate(&self, slot: Slot) -> *mut u8 {
        debug_assert!(self.table.contains(slot));
        let entry = self.table.covered(slot.block());
        let offset = slot.offset();
        // SAFETY: nobody else changes the values.
        let position = match unsafe { &*self.values.get() } {
            PoolValues::Bits | PoolValues::Paged(_) => offset,
            PoolValues::Packed => count(entry.bits() & below(offset)),
            PoolValues::Custom(storage, indices) => return storage.locate(indices.of(slot)),
        };
        // SAFETY: the bit is set, so the page has a value at this position.
        unsafe { entry.page().add(position * self.id.info().layout.size()) }
    }

    /// As [`locate`](Self::locate), and the value counts as changed from now on.
    ///
    /// # Safety
    /// The caller is the writer, and the slot's bit is set.
    pub(super) unsafe fn locate_to_write(&self, slot: Slot) -> *mut u8 {
        let (block, bit) = slot.locate();
        // SAFETY: the caller is the writer, and the slot's bit is set.
        unsafe {
            self.note_change(block, bit, ChangeFlag::Changed);
            self.locate(slot)
        }
    }

    /// The slot's value, if it has one.
    ///
    /// # Safety
    /// The caller is a reader or the writer, and the value stays as it is while the result lives.
    pub unsafe fn value(&self, slot: Slot) -> Option<&AnyValue> {
        if !self.table.contains(slot) {
            return None;
        }
        // SAFETY: the bit is set, and `as_value` is that of the pool's type.
        Some(unsafe { &*(self.id.info().as_value)(self.locate(slot)) })
    }

    /// As [`value`](Self::value), to change. It counts as changed from now on.
    ///
    /// # Safety
    /// The caller is the writer, and nothing else uses the value during `'a`.
    pub unsafe fn value_mut<'a>(&self, slot: Slot) -> Option<&'a mut AnyValue> {
        if !self.table.contains(slot) {
            return None;
        }
        // SAFETY: the bit is set, and `as_value` is that of the pool's type.
        Some(unsafe { &mut *(self.id.info().as_value)(self.locate_to_write(slot)) })
    }

    /// Appends the values that `slots` have.
    ///
    /// # Safety
    /// As for [`value`](Self::value).
    #[cfg(feature = "serde")]
    pub(in crate::storage) unsafe fn list_values<'p>(
        &'p self,
        block: usize,
        slots: u64,
        list: &mut Vec<&'p AnyValue>,
    ) {
        let info = self.id.info();
        let mut slots = slots & self.table.bits(block);
        if slots == 0 || !info.storage_type.is_slotted() {
            // SAFETY: our caller makes the promise that `value` needs.
            let value_in = |slot| unsafe { self.value(slot) };
            list.extend(Slot::each((block, slots)).filter_map(value_in));
            return;
        }
        let page = self.table.covered(block).page();
        let size = info.layout.size();
        // Extend from a range, whose length is trusted, so that the capacity is checked only once.
        list.extend((0..count(slots)).map(|_| {
            let offset = crate::util::bits::pop_lowest(&mut slots);
            // SAFETY: each slot has a value, which in a slotted page is at its offset.
            unsafe { &*(info.as_value)(page.add(offset * size)) }
        }));
    }

    /// Moves a value in. It is taken over even if a custom storage panics.
    ///
    /// # Safety
    /// The caller is the writer. `entity` lives in `slot`, and has no value yet. `source` holds a
    /// value of the pool's type.
    pub(super) unsafe fn put(&self, slot: Slot, entity: Entity, source: *const u8) {
        // SAFETY: the caller is the writer, and each borrow of the values ends before the next.
        // The only user code runs first, before anything has changed.
        unsafe {
            if let PoolValues::Custom(storage, indices) = &mut *self.values.get() {
                storage.put(entity.index(), source);
                if indices.of(slot) != entity.index() {
                    *indices.entry(slot) = entity.index();
                }
                self.occupy(slot);
            } else {
                self.occupy(slot);
                ptr::copy_nonoverlapping(source, self.locate(slot), self.id.info().layout.size());
            }
            self.note_change(slot.block(), slot.bit(), ChangeFlag::Added);
        }
    }

    /// Sets a bit, and makes room for its value.
    ///
    /// # Safety
    /// The caller is the writer, the slot's bit is clear, and the caller supplies the value.
    pub(super) unsafe fn occupy(&self, slot: Slot) {
        let (block, bit) = slot.locate();
        let entry = self.table.covered(block);
        let layout = self.id.info().layout;
        let bits = entry.bits();
        debug_assert_eq!(bits & bit, 0);
        // SAFETY: the caller is the writer. A packed page holds one value for each of `bits`.
        unsafe {
            if let PoolValues::Packed = *self.values.get() {
                let position = count(bits & (bit - 1));
                let page = packed::open_gap(entry.page(), layout, count(bits), position);
                entry.set_page(page);
            }
            if bits == 0 {
                self.open_block(block);
            }
        }
        entry.set_bits(bits | bit);
    }

    /// Moves a value out.
    ///
    /// # Safety
    /// The caller is the writer, the slot's bit is set, and `target` has room for the value.
    pub(super) unsafe fn take(&self, slot: Slot, target: *mut u8) {
        let (block, bit) = slot.locate();
        // SAFETY: the caller is the writer, and the value's bit is cleared once it has been copied.
        // A custom storage is asked last, as it may panic.
        unsafe {
            self.log_loss(block, bit, bit);
            self.note_change(block, bit, ChangeFlag::Removed);
            if !matches!(*self.values.get(), PoolValues::Custom(..)) {
                let size = self.id.info().layout.size();
                ptr::copy_nonoverlapping(self.locate(slot), target, size);
            }
            self.vacate(slot);
            if let PoolValues::Custom(storage, indices) = &mut *self.values.get() {
                storage.take(indices.of(slot), target);
            }
        }
    }

    /// Gives the value to the living entity in `slot`, and returns the one that it had.
    pub(in crate::storage) fn put_boxed(
        &mut self,
        slot: Slot,
        entity: Entity,
        mut value: Boxed,
    ) -> Option<Boxed> {
        assert!(value.id().is_same_version(self.id));
        if self.table.contains(slot) {
            let size = self.id.info().layout.size();
            // SAFETY: `&mut self` is the writer, the bit is set, and both hold values of one type.
            unsafe {
                ptr::swap_nonoverlapping(value.as_mut_ptr(), self.locate_to_write(slot), size)
            };
            return Some(value);
        }
        // SAFETY: `&mut self` is the writer, the slot is vacant, and the box gives its value up.
        value.move_with(|source| unsafe { self.put(slot, entity, source) });
        None
    }

    /// Gives a copy of `value` to the living entity in `slot`, which has no value yet. The type's copy function comes
    /// before its `Clone`, and nothing happens if it has neither.
    #[inline]
    pub(in crate::storage) fn put_copy(&mut self, slot: Slot, entity: Entity, value: &Boxed) {
        assert!(value.id().is_same_version(self.id) && !self.table.contains(slot));
        let vtable = &self.id.info().vtable;
        if let Some(copier) = vtable.custom_copy.as_ref().or(vtable.clone.as_ref()) {
            copier.copy(value.value(), &mut |copy| {
                // SAFETY: `&mut self` is the writer, the slot is vacant, and the copier gives up a value of the
                // pool's type.
                unsafe { self.put(slot, entity, copy) }
            });
        }
    }

    /// See [`Store::change_version`](crate::storage::Store::change_version). The logs and flags must have been drained.
    pub(in crate::storage) fn change_version(
        &mut self,
        id: ComponentId,
        values: Vec<Boxed>,
        entities: &EntityTable,
    ) {
        assert!(id == self.id && values.len() == self.table.len());
        let mut old = self.give_way_to(id);
        for (slot, value) in old.table.slots().zip(values) {
            self.put_boxed(slot, entities.entity_at(slot), value);
        }
        if id.info().is_tracked {
            // No entity has gained the component, so the flags for that go.
            self.flags.drain(|_, _| {});
            for block in self.table.occupied() {
                self.flags.set_changed(block, self.table.bits(block));
            }
        }
        let mut panics = DeferredPanic::default();
        old.drop_values(&mut panics);
        panics.resume();
    }

    /// Takes a value that is known to be there.
    pub fn take_boxed(&mut self, slot: Slot) -> Boxed {
        assert!(self.table.contains(slot));
        // SAFETY: `&mut self` is the writer and the bit is set, so the value moves to the memory.
        unsafe { Boxed::filled(self.id, |memory| self.take(slot, memory)) }
    }

    /// Clears a bit without dropping its value.
    ///
    /// # Safety
    /// The caller is the writer, and the slot's bit is set.
    pub(super) unsafe fn vacate(&self, slot: Slot) {
        let (block, bit) = slot.locate();
        let entry = self.table.covered(block);
        let layout = self.id.info().layout;
        let bits = entry.bits();
        entry.set_bits(bits & !bit);
        // SAFETY: the caller is the writer. A packed page holds one value for each of `bits`.
        unsafe {
            if let PoolValues::Packed = *self.values.get() {
                let position = count(bits & (bit - 1));
                let page = packed::close_gap(entry.page(), layout, count(bits), position);
                entry.set_page(page);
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
        let removed = slots & self.table.bits(block);
        // SAFETY: the caller is the writer, and the table covers the block.
        unsafe {
            self.log_loss(block, removed, removed);
            self.note_change(block, removed, ChangeFlag::Removed);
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

    /// Drops the values of `slots` one by one, for a type that takes more than clearing bits.
    ///
    /// # Safety
    /// The caller is the writer, and each of `slots` has a value.
    #[inline(never)]
    unsafe fn drop_each(&self, block: usize, slots: u64, panics: &mut DeferredPanic) {
        // SAFETY: the caller is the writer.
        unsafe { self.note_change(block, slots, ChangeFlag::Changed) };
        for slot in Slot::each((block, slots)) {
            // SAFETY: the caller is the writer. A panic is caught, so each dropped value has its
            // bit cleared and is never dropped again.
            unsafe {
                panics.catch(|| {
                    if let PoolValues::Custom(storage, indices) = &mut *self.values.get() {
                        storage.discard(indices.of(slot));
                    } else {
                        (self.id.info().as_value)(self.locate(slot)).drop_in_place();
                    }
                });
                self.vacate(slot);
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

    /// Sets the bits of values that have been written, and flags them as added.
    ///
    /// # Safety
    /// Each of `slots` was vacant, and now holds a value in the page from `page_to_fill`.
    #[inline]
    pub(in crate::storage) unsafe fn commit(&mut self, block: usize, slots: u64) {
        let entry = self.table.covered(block);
        debug_assert_eq!(entry.bits() & slots, 0);
        entry.set_bits(entry.bits() | slots);
        // SAFETY: `&mut self` makes this the writer.
        unsafe { self.note_change(block, slots, ChangeFlag::Added) };
    }
}
