//! A list of moves between slots, which are all made at once.

use super::Slot;
use crate::util::bits::{BLOCK, BitSet, Ones, grow, pop_lowest};

/// The moves out of one block and into it.
pub(crate) struct BlockMoves {
    pub block: usize,
    /// The slots of this block that a move starts from.
    pub leaving: u64,
    /// The slots of this block that a move ends at.
    pub arriving: u64,
    /// The highest block that one of `leaving` goes to.
    pub highest_target: usize,
    /// For each of `leaving`, the position of the slot that it goes to.
    targets: [u32; BLOCK],
}

impl BlockMoves {
    /// Where the occupant of one of the `leaving` slots goes.
    #[inline]
    pub fn target(&self, offset: usize) -> Slot {
        Slot::at(self.targets[offset % BLOCK] as usize)
    }
}

/// A list of moves in which no two start from the same slot, and no two end at the same slot. Pools rely on that.
#[derive(Default)]
pub(crate) struct Moves {
    blocks: Vec<BlockMoves>,
    /// For each block, its position in `blocks` plus one, or zero.
    positions: Vec<u32>,
    len: usize,
}

impl Moves {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The blocks that a move starts or ends in, in the order in which they were first named.
    pub fn blocks(&self) -> &[BlockMoves] {
        &self.blocks
    }

    #[inline]
    fn block_mut(&mut self, block: usize) -> &mut BlockMoves {
        #[cold]
        fn add(this: &mut Moves, block: usize) {
            this.blocks.push(BlockMoves {
                block,
                leaving: 0,
                arriving: 0,
                highest_target: 0,
                targets: [0; BLOCK],
            });
            grow(&mut this.positions, block + 1, || 0);
            this.positions[block] = this.blocks.len() as u32;
        }
        let is_listed = self
            .positions
            .get(block)
            .is_some_and(|&position| position != 0);
        if !is_listed {
            add(self, block);
        }
        &mut self.blocks[self.positions[block] as usize - 1]
    }

    #[inline(always)]
    pub fn add(&mut self, from: Slot, to: Slot) {
        let source = self.block_mut(from.block());
        assert!(source.leaving & from.bit() == 0);
        source.leaving |= from.bit();
        source.targets[from.offset()] = to.position() as u32;
        source.highest_target = source.highest_target.max(to.block());
        let target = self.block_mut(to.block());
        assert!(target.arriving & to.bit() == 0);
        target.arriving |= to.bit();
        self.len += 1;
    }

    /// Where the slot's occupant goes, if anywhere.
    pub fn target(&self, from: Slot) -> Option<Slot> {
        let position = self.positions.get(from.block())?.checked_sub(1)?;
        let moves = &self.blocks[position as usize];
        let is_leaving = moves.leaving & from.bit() != 0;
        is_leaving.then(|| moves.target(from.offset()))
    }

    /// Each move, as the slots that it starts from and ends at.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, Slot)> {
        self.blocks.iter().flat_map(|moves| {
            Ones(moves.leaving).map(|offset| (Slot::new(moves.block, offset), moves.target(offset)))
        })
    }

    /// Makes the list a permutation. Where a move ends at a free slot, that slot's index needs a new home, so this adds
    /// a move from there to a slot that would be left without an index.
    pub fn complete(&mut self) {
        // The slots of block `self.blocks[searched - 1]` that are left, and that no move ends at yet.
        let mut vacated = 0;
        let mut searched = 0;
        for position in 0..self.blocks.len() {
            let moves = &self.blocks[position];
            let displaced = moves.arriving & !moves.leaving;
            for from in Slot::each((moves.block, displaced)) {
                while vacated == 0 {
                    let candidate = &self.blocks[searched];
                    vacated = candidate.leaving & !candidate.arriving;
                    searched += 1;
                }
                let block = self.blocks[searched - 1].block;
                self.add(from, Slot::new(block, pop_lowest(&mut vacated)));
            }
        }
    }

    /// Moves the members of a set of slots. The list must be complete.
    pub fn apply_to(&self, set: &mut BitSet, scratch: &mut Vec<u32>) {
        scratch.clear();
        for moves in &self.blocks {
            let held = set.word(moves.block) & moves.leaving;
            if held != 0 {
                scratch.extend(Ones(held).map(|offset| moves.targets[offset]));
                set.remove_bits(moves.block, held);
            }
        }
        for &target in scratch.iter() {
            set.insert(target as usize);
        }
    }

    pub fn clear(&mut self) {
        for moves in self.blocks.drain(..) {
            self.positions[moves.block] = 0;
        }
        self.len = 0;
    }
}

buffers!(Moves { blocks, positions });
