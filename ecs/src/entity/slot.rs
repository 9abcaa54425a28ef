//! Positions in storage.
//!
//! A handle says who an entity is, and a slot says where its values are. The two have the same
//! number only until the entity moves: see `handles.rs`.

use crate::util::bits::{BLOCK, Ones, all_indices, locate};

/// A position in storage: a block, and one of the 64 offsets in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(usize);

impl Slot {
    #[inline]
    pub const fn new(block: usize, offset: usize) -> Self {
        Self(block * BLOCK + offset)
    }

    /// The slots that the set bits of a block's word stand for, lowest first.
    #[inline]
    pub fn each((block, slots): (usize, u64)) -> impl Iterator<Item = Self> {
        Ones(slots).map(move |offset| Self::new(block, offset))
    }

    /// As [`each`](Self::each), for several blocks in turn.
    #[inline]
    pub fn all(blocks: impl Iterator<Item = (usize, u64)>) -> impl Iterator<Item = Self> {
        all_indices(blocks).map(Self)
    }

    /// Its position in a table that has an element for each slot.
    #[inline]
    pub const fn position(self) -> usize {
        self.0
    }

    #[inline]
    pub const fn block(self) -> usize {
        self.0 / BLOCK
    }

    #[inline]
    pub const fn offset(self) -> usize {
        self.0 % BLOCK
    }

    /// Its bit in the words of its block.
    #[inline]
    pub const fn bit(self) -> u64 {
        1 << self.offset()
    }

    /// Its block, and its bit in that block's words.
    #[inline]
    pub const fn locate(self) -> (usize, u64) {
        locate(self.0)
    }

    /// The opposite of [`position`](Self::position).
    #[inline]
    pub const fn at(position: usize) -> Self {
        Self(position)
    }
}
