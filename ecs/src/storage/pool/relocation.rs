//! Moving a pool's values to other slots. No user code runs, and nothing is flagged as changed.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use super::RawPool;
use super::raw_pool::Values;
use crate::entity::{BlockMoves, Slot};
use crate::util::bits::{Ones, buffer_bytes};

/// Holds the values that are on their way, as one may go to a slot that another has yet to leave.
#[derive(Default)]
pub(in crate::storage) struct Transit {
    values: Vec<MaybeUninit<u8>>,
    /// For each value, its target. Others may use it between pools.
    pub targets: Vec<u32>,
}

impl Transit {
    pub fn bytes(&self) -> usize {
        buffer_bytes(&self.values) + buffer_bytes(&self.targets)
    }
}

/// Most components are small, and for those a call of `memcpy` would cost more than the copy.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy(source: *const u8, target: *mut u8, size: usize) {
    /// Copies the first `N` bytes and the last.
    #[inline(always)]
    unsafe fn ends<const N: usize>(source: *const u8, target: *mut u8, size: usize) {
        // SAFETY: `size` is at least `N`, so both ranges lie within the caller's.
        unsafe {
            ptr::copy_nonoverlapping(source, target, N);
            ptr::copy_nonoverlapping(source.add(size - N), target.add(size - N), N);
        }
    }
    // SAFETY: each arm copies just the caller's range.
    unsafe {
        match size {
            0 => {}
            4..8 => ends::<4>(source, target, size),
            8..16 => ends::<8>(source, target, size),
            16..32 => ends::<16>(source, target, size),
            32..=64 => ends::<32>(source, target, size),
            _ => ptr::copy_nonoverlapping(source, target, size),
        }
    }
}

impl RawPool {
    /// `moves` must have every block in which the pool has a value that moves. The table may grow.
    ///
    /// # Safety
    /// The moves are from one complete list, and the entity table makes them too.
    pub(in crate::storage) unsafe fn relocate<'m>(
        &mut self,
        moves: impl Iterator<Item = &'m BlockMoves>,
        transit: &mut Transit,
    ) {
        let (storage_type, size) = match self.values.get_mut() {
            Values::Custom(..) => (self.id.info().storage_type, size_of::<u32>()),
            _ => (self.id.info().storage_type, self.id.info().layout.size()),
        };
        let Transit { values, targets } = transit;
        values.clear();
        targets.clear();
        for moves in moves {
            let (block, bits) = (moves.block, self.table.bits(moves.block));
            let leaving = bits & moves.leaving;
            if leaving == 0 {
                continue;
            }
            values.reserve(leaving.count_ones() as usize * size);
            targets.extend(Ones(leaving).map(|offset| moves.target(offset).position() as u32));
            // SAFETY: `&mut self` is the writer, and each of `leaving` has a value. It is copied to the
            // room that was reserved, whose bytes need no initialising, and then its bit is cleared.
            unsafe {
                let (mut next, page) = (
                    values.as_mut_ptr_range().end.cast::<u8>(),
                    self.table.covered(block).page(),
                );
                values.set_len(values.len() + leaving.count_ones() as usize * size);
                self.touch(block);
                if !storage_type.is_slotted() {
                    for slot in Slot::each((block, leaving)) {
                        copy(self.movable_part(slot), next, size);
                        self.vacate(slot);
                        next = next.add(size);
                    }
                    continue;
                }
                for offset in Ones(leaving) {
                    copy(page.add(offset * size), next, size);
                    next = next.add(size);
                }
                self.table.covered(block).set_bits(bits & !leaving);
                if bits == leaving {
                    self.close_block(block);
                }
            }
        }
        let blocks = targets
            .iter()
            .max()
            .map_or(0, |&highest| Slot::at(highest as usize).block() + 1);
        if blocks > self.table.blocks() {
            self.grow_to(blocks);
        }
        for (at, &target) in targets.iter().enumerate() {
            let slot = Slot::at(target as usize);
            let ((block, bit), entry) = (slot.locate(), self.table.covered(slot.block()));
            assert!(entry.bits() & bit == 0);
            // SAFETY: `&mut self` is the writer, and the slot is vacant. An entity lives there once the
            // table has made the moves. Its bit is set, and the value that was taken out is put there.
            unsafe {
                let place = if storage_type.is_slotted() {
                    if entry.bits() == 0 {
                        self.open_block(block);
                    }
                    entry.set_bits(entry.bits() | bit);
                    entry.page().add(slot.offset() * size)
                } else {
                    self.occupy(slot);
                    self.movable_part(slot)
                };
                copy(values.as_ptr().add(at * size).cast(), place, size);
            }
        }
    }

    /// A custom storage keeps its values by index, so only the record of that index moves.
    ///
    /// # Safety
    /// The slot's bit is set.
    unsafe fn movable_part(&mut self, slot: Slot) -> *mut u8 {
        match self.values.get_mut() {
            Values::Custom(_, indices) => ptr::from_mut(indices.entry(slot)).cast(),
            // SAFETY: `&mut self` is the writer, and the bit is set.
            _ => unsafe { self.locate(slot) },
        }
    }
}
