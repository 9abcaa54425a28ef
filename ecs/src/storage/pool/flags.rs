//! What has happened to a tracked pool's slots since that was last passed on to its readers.
//!
//! A byte per slot rather than a bit, so that rows on different threads never share a word, and a
//! loop that writes every row still vectorises.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use crate::component::ChangeFlag;
use crate::util::bits::{BLOCK, Ones, grow, indices, locate};
use crate::util::buffers::Buffers;

impl ChangeFlag {
    /// The slots of a block that have this flag.
    #[inline]
    pub(in crate::storage) fn slots(self, flags: &[u8; BLOCK]) -> u64 {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        // SAFETY: the target has SSE2, and each load is of 16 of the block's bytes.
        return unsafe {
            use std::arch::x86_64::{
                _mm_cvtsi32_si128, _mm_loadu_si128, _mm_movemask_epi8, _mm_sll_epi16,
            };
            // `movemask` gathers the top bit of each byte, so the flag is shifted there first.
            let to_top_bit = _mm_cvtsi32_si128((self as u8).leading_zeros() as i32);
            let (quarters, _) = flags.as_chunks::<16>();
            quarters.iter().rev().fold(0, |slots, quarter| {
                let bytes = _mm_loadu_si128(quarter.as_ptr().cast());
                let bits = _mm_movemask_epi8(_mm_sll_epi16(bytes, to_top_bit));
                slots << 16 | bits as u64
            })
        };
        #[allow(unreachable_code)]
        self.slots_portably(flags)
    }

    fn slots_portably(self, flags: &[u8; BLOCK]) -> u64 {
        let (eighths, _) = flags.as_chunks::<8>();
        let to_lowest_bit = (self as u8).ilog2();
        eighths.iter().rev().fold(0, |slots, &eighth| {
            let lowest_bits = (u64::from_le_bytes(eighth) >> to_lowest_bit) & 0x0101_0101_0101_0101;
            // The top byte of this product has the lowest bit of each of the eight bytes.
            let bits = lowest_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56;
            slots << 8 | bits
        })
    }
}

/// The flags of one block, a byte for each slot. They are aligned so that they fill exactly one cache line.
#[repr(align(64))]
struct FlagLine(UnsafeCell<[u8; BLOCK]>);

impl FlagLine {
    fn new() -> Self {
        Self(UnsafeCell::new([0; BLOCK]))
    }
}

/// The flags of every block. A pool uses only one of the two lists.
#[derive(Default)]
struct FlagLines {
    dense: Vec<FlagLine>,
    /// The lines of each 64 blocks, which are allocated when one of them is first used.
    sparse: Vec<OnceCell<Box<[FlagLine; BLOCK]>>>,
}

impl FlagLines {
    #[inline]
    fn get(&self, block: usize) -> &FlagLine {
        match self.dense.get(block) {
            Some(line) => line,
            None => self.get_sparse(block),
        }
    }

    #[cold]
    #[inline(never)]
    fn get_sparse(&self, block: usize) -> &FlagLine {
        let new_lines = || Box::new(std::array::from_fn(|_| FlagLine::new()));
        let lines = self.sparse[block / BLOCK].get_or_init(new_lines);
        &lines[block % BLOCK]
    }

    /// The flags of a block. `None` means that it has none.
    #[inline]
    fn get_mut(&mut self, block: usize) -> Option<&mut [u8; BLOCK]> {
        let line = match self.dense.get_mut(block) {
            Some(line) => line,
            None => {
                let lines = self.sparse.get_mut(block / BLOCK)?.get_mut()?;
                &mut lines[block % BLOCK]
            }
        };
        Some(line.0.get_mut())
    }
}

impl Buffers for FlagLines {
    fn bytes(&self) -> usize {
        let allocated = self.sparse.iter().filter_map(OnceCell::get).count();
        self.dense.bytes() + self.sparse.bytes() + allocated * size_of::<[FlagLine; BLOCK]>()
    }
}

#[derive(Default)]
pub(crate) struct ChangeFlags {
    slots: FlagLines,
    /// A bit for each block that may have flags.
    blocks: Vec<AtomicU64>,
    /// A bit for each word of `blocks` that is not zero.
    regions: Vec<AtomicU64>,
}

impl ChangeFlags {
    /// Sparse flags take memory only where they are used, but are slower to set. A pool always makes the same choice.
    pub(in crate::storage) fn grow_to(&mut self, blocks: usize, is_sparse: bool) {
        if is_sparse {
            grow(
                &mut self.slots.sparse,
                blocks.div_ceil(BLOCK),
                OnceCell::new,
            );
        } else {
            grow(&mut self.slots.dense, blocks, FlagLine::new);
        }
        grow(&mut self.blocks, blocks.div_ceil(BLOCK), AtomicU64::default);
        let words = blocks.div_ceil(BLOCK * BLOCK);
        grow(&mut self.regions, words, AtomicU64::default);
    }

    /// Notes that a block may have flags, and returns its bytes. Whoever has the only use of a slot may write its byte.
    #[inline]
    pub fn open(&self, block: usize) -> *mut u8 {
        let (region, bit) = locate(block);
        if self.blocks[region].load(Relaxed) & bit == 0 {
            let blocks_before = self.blocks[region].fetch_or(bit, Relaxed);
            if blocks_before == 0 {
                let (word, bit) = locate(region);
                self.regions[word].fetch_or(bit, Relaxed);
            }
        }
        self.slots.get(block).0.get().cast()
    }

    /// Gives `slots` the flag, and `Changed` with it.
    ///
    /// # Safety
    /// The caller is the pool's writer.
    #[inline]
    pub unsafe fn set(&self, block: usize, slots: u64, flag: ChangeFlag) {
        let flags = self.open(block);
        for slot in Ones(slots) {
            // SAFETY: a block has 64 bytes, which only the writer uses.
            unsafe { *flags.add(slot) |= flag as u8 | ChangeFlag::Changed as u8 };
        }
    }

    pub(in crate::storage) fn set_changed(&mut self, block: usize, slots: u64) {
        // SAFETY: `&mut self` is the only user.
        unsafe { self.set(block, slots, ChangeFlag::Changed) };
    }

    /// The slots of a block that have this flag.
    pub(in crate::storage) fn get(&mut self, block: usize, flag: ChangeFlag) -> u64 {
        self.slots
            .get_mut(block)
            .map_or(0, |flags| flag.slots(flags))
    }

    pub(in crate::storage) fn unset(&mut self, block: usize, slots: u64, flag: ChangeFlag) {
        if let Some(flags) = self.slots.get_mut(block) {
            for slot in Ones(slots) {
                flags[slot] &= !(flag as u8);
            }
        }
    }

    pub(in crate::storage) fn is_empty(&mut self) -> bool {
        self.regions
            .iter_mut()
            .all(|regions| *regions.get_mut() == 0)
    }

    /// Visits each block that may have flags, and clears them.
    pub(in crate::storage) fn drain(&mut self, mut visit: impl FnMut(usize, &[u8; BLOCK])) {
        for (word, regions) in self.regions.iter_mut().enumerate() {
            for region in indices(word, std::mem::take(regions.get_mut())) {
                for block in indices(region, std::mem::take(self.blocks[region].get_mut())) {
                    let flags = self.slots.get_mut(block).expect("it has been opened");
                    visit(block, flags);
                    *flags = [0; BLOCK];
                }
            }
        }
    }
}

buffers!(ChangeFlags {
    slots,
    blocks,
    regions
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_gathering_agree() {
        let flags = std::array::from_fn(|slot| (slot * slot / 3 % 8) as u8);
        for flag in [ChangeFlag::Changed, ChangeFlag::Added, ChangeFlag::Removed] {
            assert_eq!(flag.slots(&flags), flag.slots_portably(&flags));
        }
    }

    #[test]
    fn bytes_become_bits_in_slot_order() {
        let added = 0x8f31_7700_0c1d_e2a9_u64;
        let removed = 0xff00_0000_0000_0181_u64;
        let flags = std::array::from_fn(|slot| {
            (added >> slot & 1) as u8 * 2 + (removed >> slot & 1) as u8 * 4
        });
        let found = [ChangeFlag::Changed, ChangeFlag::Added, ChangeFlag::Removed]
            .map(|flag| flag.slots(&flags));
        assert_eq!(found, [0, added, removed]);
    }
}
