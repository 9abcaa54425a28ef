//! Moving a pool's values to other slots. No user code runs, and nothing is flagged as changed.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use super::RawPool;
use super::raw_pool::Values;
use crate::entity::{BlockMoves, Slot};

/// Holds the values that are on their way, as one may go to a slot that another has yet to leave.
#[derive(Default)]
pub(in crate::storage) struct Transit {
    /// For each block, the slots whose values move.
    leaving: Vec<u64>,
    values: Vec<MaybeUninit<u8>>,
    /// For each value, its target. Others may use it between pools.
    pub targets: Vec<u32>,
}

buffers!(Transit {
    leaving,
    values,
    targets
});

/// Most components are small, and for those a call of `memcpy` would cost more than the copy.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
#[inline(always)]
pub(in crate::storage) unsafe fn copy_value(source: *const u8, target: *mut u8, size: usize) {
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
        moves: impl Iterator<Item = &'m BlockMoves> + Clone,
        transit: &mut Transit,
    ) {
        let is_slotted = self.id.info().storage_type.is_slotted();
        let size = match self.values.get_mut() {
            Values::Custom(..) => size_of::<u32>(),
            _ => self.id.info().layout.size(),
        };
        let Transit {
            leaving,
            values,
            targets,
        } = transit;
        // Noted first, as values that have arrived must not move again.
        leaving.clear();
        leaving.extend(
            moves
                .clone()
                .map(|moves| self.table.bits(moves.block) & moves.leaving),
        );
        let moves = moves.zip(&*leaving).filter(|&(_, &leaving)| leaving != 0);
        let blocks = moves
            .clone()
            .map(|(moves, _)| moves.highest_target + 1)
            .max();
        if let Some(blocks) = blocks.filter(|&blocks| blocks > self.table.blocks()) {
            self.grow_to(blocks);
        }

        values.clear();
        targets.clear();
        for (moves, &leaving) in moves {
            let (block, page) = (moves.block, self.table.covered(moves.block).page());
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
                        copy_value(source, self.occupy_slotted(to, size), size);
                        continue;
                    }
                    copy_value(source, values.as_mut_ptr_range().end.cast(), size);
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
    #[inline(always)]
    unsafe fn occupy_slotted(&self, slot: Slot, size: usize) -> *mut u8 {
        let entry = self.table.covered(slot.block());
        // SAFETY: the caller is the writer, and an open block has a page of 64 slots.
        unsafe {
            if entry.bits() == 0 {
                self.open_block(slot.block());
            }
            entry.set_bits(entry.bits() | slot.locate().1);
            entry.page().add(slot.offset() * size)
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
