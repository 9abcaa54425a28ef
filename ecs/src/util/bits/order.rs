//! The order in which a walk visits a block's slots.

/// A block that has no match past this slot is walked in ascending order. Most such blocks have
/// few entities, and then a second loop costs more than it saves.
const ASCENDING_SLOTS: u32 = 48;

/// A run from the first slot is worth a loop over fours only if it reaches this bit.
const SHORT_RUN: u64 = 1 << 12;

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
    /// Whether a block's fours are visited before its other slots, rather than all in ascending order.
    #[inline]
    const fn come_first(slots: u64) -> bool {
        slots >> ASCENDING_SLOTS != 0
    }

    /// Whether a walk may take the fours first. One unbroken run has the same order either way.
    #[inline]
    pub const fn are_useful(slots: u64) -> bool {
        // Leaving out the lowest slot gives all blocks with one match the same answer at the first
        // test. Otherwise a walk over a rare component would mispredict for most of them.
        let without_lowest = slots & slots.wrapping_sub(1);
        without_lowest >= SHORT_RUN && (Self::come_first(slots) || Self::is_one_run(slots))
    }

    /// Whether the slots are one unbroken run from the first. The block must not be full.
    #[inline]
    const fn is_one_run(slots: u64) -> bool {
        slots & (slots + 1) == 0
    }

    #[inline]
    pub const fn of(slots: u64) -> Self {
        const EVERY_FOURTH_SLOT: u64 = 0x1111_1111_1111_1111;
        // A bit of `pairs` says that its slot and the next are both there.
        let pairs = slots & (slots >> 1);
        let firsts = pairs & (pairs >> 2) & EVERY_FOURTH_SLOT;
        Self {
            firsts,
            rest: slots ^ firsts.wrapping_mul(0b1111),
        }
    }

    /// Two words whose bits, lowest first, are in the order of a walk. The second is empty if one
    /// word will do.
    #[inline]
    pub const fn parts(slots: u64) -> [u64; 2] {
        if !Self::come_first(slots) || slots == !0 {
            return [slots, 0];
        }
        let rest = Self::of(slots).rest;
        let fours = slots ^ rest;
        let lowest_of_rest = rest & rest.wrapping_neg();
        // If all the fours lie below the other slots, ascending order takes them first anyway.
        if fours < lowest_of_rest {
            [slots, 0]
        } else {
            [fours, rest]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::bits::Ones;

    #[test]
    fn whole_aligned_fours_come_first_in_a_block_that_is_filled_far_enough() {
        let walked = |slots| Vec::from_iter(Fours::parts(slots).into_iter().flat_map(Ones));
        assert_eq!(walked(0b1111_0010), [1, 4, 5, 6, 7]);
        assert_eq!(walked(0b1111_0010 << 48), [52, 53, 54, 55, 49]);
        assert_eq!(walked(0b1_1110 << 48), [49, 50, 51, 52]);
        assert!(walked(!0).into_iter().eq(0..64));
    }
}
