//! Moving a pool's values to other slots. No user code runs, and nothing is flagged as changed.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use super::RawPool;
use super::raw_pool::PoolValues;
use crate::entity::{BlockMoves, Slot};

/// Holds the values that are on their way, as one may go to a slot that another has yet to leave.
#[derive(Default)]
pub(in crate::storage) struct Transit {
    /// For each block, the slots whose values move.
    leaving: Vec<u64>,
    /// The bytes of the values that could not go straight to their target.
    values: Vec<MaybeUninit<u8>>,
    /// The position of the target of each of `values`. Between pools, the store uses this as a spare buffer.
    pub targets: Vec<u32>,
}

buffers!(Transit {
    leaving,
    values,
    targets
});

/// Copies one value. Most components are small, and for those a call of `memcpy` would cost more than the copy.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
#[inline]
pub(in crate::storage) unsafe fn copy_value(source: *const u8, target: *mut u8, size: usize) {
    /// Copies the first `N` bytes and the last `N`, which may overlap.
    #[inline]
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
    /// Moves the pool's values. `moves` must have every block in which one of them moves. The table may grow.
    ///
    /// # Safety
    /// The moves are from one complete list, and the entity table makes them too.
    pub(in crate::storage) unsafe fn relocate<'m>(
        &mut self,
        moves: impl Iterator<Item = &'m BlockMoves> + Clone,
        transit: &mut Transit,
    ) {
        let is_slotted = self.id.info().storage_type.is_slotted();
        let size = match self.values.get_mut() {
            PoolValues::Custom(..) => size_of::<u32>(),
            _ => self.id.info().layout.size(),
        };
        let Transit {
            leaving,
            values,
            targets,
        } = transit;
        // Note which values leave before moving any, as those that have arrived must not move again.
        let values_leaving = |moves: &BlockMoves| self.table.bits(moves.block) & moves.leaving;
        leaving.clear();
        leaving.extend(moves.clone().map(values_leaving));
        let moves = moves.zip(&*leaving).filter(|&(_, &leaving)| leaving != 0);
        let highest_target = moves.clone().map(|(moves, _)| moves.highest_target).max();
        if let Some(highest) = highest_target
            && highest >= self.table.blocks()
        {
            self.grow_to(highest + 1);
        }

        // Take each value out. It goes straight to its target if that is vacant, and otherwise waits in `values`.
        values.clear();
        targets.clear();
        for (moves, &leaving) in moves {
            let block = moves.block;
            let page = self.table.covered(block).page();
            values.reserve(leaving.count_ones() as usize * size);
            // SAFETY: `&mut self` is the writer, and each of `leaving` has a value. It is copied to its
            // vacant target or to the reserved room, whose bytes need no initialising. Then its bit is
            // cleared.
            unsafe {
                self.touch(block);
                for from in Slot::each((block, leaving)) {
                    let to = moves.target(from.offset());
                    self.versions.mark_written(to.block());
                    let source = if is_slotted {
                        page.add(from.offset() * size)
                    } else {
                        self.movable_part(from)
                    };
                    if is_slotted && !self.table.contains(to) {
                        let target = self.occupy_slotted(to, size);
                        copy_value(source, target, size);
                        continue;
                    }
                    let spare_room = values.as_mut_ptr_range().end;
                    copy_value(source, spare_room.cast(), size);
                    values.set_len(values.len() + size);
                    targets.push(to.position() as u32);
                    if !is_slotted {
                        self.vacate(from);
                    }
                }
                if is_slotted {
                    let entry = self.table.covered(block);
                    entry.set_bits(entry.bits() & !leaving);
                    if entry.bits() == 0 {
                        self.close_block(block);
                    }
                }
            }
        }

        // Every target is vacant now, so the values that have waited can go in.
        for (at, &target) in targets.iter().enumerate() {
            let to = Slot::at(target as usize);
            assert!(!self.table.contains(to));
            // SAFETY: `&mut self` is the writer, and the slot is vacant. An entity lives there once the
            // table has made the moves, and the value that was taken out for it is put there.
            unsafe {
                let place = if is_slotted {
                    self.occupy_slotted(to, size)
                } else {
                    self.occupy(to);
                    self.movable_part(to)
                };
                copy_value(values.as_ptr().add(at * size).cast(), place, size);
            }
        }
    }

    /// As [`occupy`](Self::occupy), and returns the place for the value.
    ///
    /// # Safety
    /// As for `occupy`. The pool is slotted, and its values have this size.
    #[inline]
    unsafe fn occupy_slotted(&self, slot: Slot, size: usize) -> *mut u8 {
        let entry = self.table.covered(slot.block());
        // SAFETY: the caller is the writer, and an open block has a page of 64 slots.
        unsafe {
            if entry.bits() == 0 {
                self.open_block(slot.block());
            }
            entry.set_bits(entry.bits() | slot.bit());
            entry.page().add(slot.offset() * size)
        }
    }

    /// The address of what moves with a slot. That is the value, except in a custom storage. Such a storage keeps its
    /// values by index, so only the record of the index moves.
    ///
    /// # Safety
    /// The slot's bit is set.
    unsafe fn movable_part(&mut self, slot: Slot) -> *mut u8 {
        match self.values.get_mut() {
            PoolValues::Custom(_, indices) => ptr::from_mut(indices.entry(slot)).cast(),
            // SAFETY: `&mut self` is the writer, and the bit is set.
            _ => unsafe { self.locate(slot) },
        }
    }
}
