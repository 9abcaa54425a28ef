//! The order in which a walk visits a block's slots.

use super::{BLOCK, pop_lowest};

/// A block's slots, in the two parts that a walk visits in turn.
///
/// Four neighbours need one address and can share vector instructions. Taking them as they come,
/// between the others, would cost a mispredicted branch for each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fours {
    /// The first slot of each aligned four that is whole.
    pub firsts: u64,
    /// The slots that are in no such four.
    pub rest: u64,
}

impl Fours {
    #[inline(always)]
    pub const fn of(slots: u64) -> Self {
        let pairs = slots & slots >> 1;
        let firsts = pairs & pairs >> 2 & 0x1111_1111_1111_1111;
        Self {
            firsts,
            rest: slots ^ firsts.wrapping_mul(0b1111),
        }
    }

    /// Two words whose bits, lowest first, are in the order of a walk. The second is empty if one
    /// word will do.
    #[inline(always)]
    pub const fn parts(slots: u64) -> [u64; 2] {
        let rest = Self::of(slots).rest;
        match slots ^ rest {
            fours if fours < rest & rest.wrapping_neg() => [slots, 0],
            fours => [fours, rest],
        }
    }
}

/// A block's slots, one by one in the order of [`Fours`].
#[derive(Clone, Copy, Default)]
pub(crate) struct InWalkOrder {
    /// Counting up to `end` is quicker than finding each bit.
    next: usize,
    end: usize,
    later: Fours,
}

impl InWalkOrder {
    #[inline(always)]
    pub fn new(slots: u64) -> Self {
        match slots {
            u64::MAX => Self {
                end: BLOCK,
                ..Self::default()
            },
            _ => Self {
                later: Fours::of(slots),
                ..Self::default()
            },
        }
    }
}

impl Iterator for InWalkOrder {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next == self.end {
            if self.later.firsts == 0 {
                if self.later.rest == 0 {
                    return None;
                }
                return Some(pop_lowest(&mut self.later.rest));
            }
            self.next = pop_lowest(&mut self.later.firsts);
            self.end = self.next + 4;
        }
        self.next += 1;
        Some(self.next - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::bits::Ones;

    #[test]
    fn only_whole_aligned_fours_come_first() {
        let walked = |slots| InWalkOrder::new(slots).collect::<Vec<_>>();
        assert_eq!(walked(0x3c), [2, 3, 4, 5]);
        assert_eq!(
            walked(0xf << 60 | 0x1f4),
            [4, 5, 6, 7, 60, 61, 62, 63, 2, 8]
        );
        assert_eq!(Fours::parts(0x7f), [0x7f, 0]);
        for slots in (0..1 << 12).flat_map(|low: u64| [low, low.reverse_bits(), !low]) {
            let by_parts = Fours::parts(slots).into_iter().flat_map(Ones);
            assert!(by_parts.eq(walked(slots)), "{slots:#x}");
            assert_eq!(walked(slots).len(), slots.count_ones() as usize);
        }
    }
}
