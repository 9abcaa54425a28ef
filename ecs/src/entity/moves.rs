//! A list of moves between slots, which are all made at once.

use super::Slot;
use crate::util::bits::{BLOCK, BitSet, Ones, grow};

/// The moves out of one block and into it.
pub(crate) struct BlockMoves {
    pub block: usize,
    pub leaving: u64,
    pub arriving: u64,
    /// The highest block that one of `leaving` goes to.
    pub highest_target: usize,
    targets: [u32; BLOCK],
}

impl BlockMoves {
    /// Where the occupant of one of the `leaving` slots goes.
    #[inline(always)]
    pub fn target(&self, offset: usize) -> Slot {
        Slot::at(self.targets[offset % BLOCK] as usize)
    }
}

/// No slot is left twice, and none is arrived at twice. Pools rely on that.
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

    /// In the order in which they were first named.
    pub fn blocks(&self) -> &[BlockMoves] {
        &self.blocks
    }

    #[inline(always)]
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
        if self
            .positions
            .get(block)
            .is_none_or(|&position| position == 0)
        {
            add(self, block);
        }
        &mut self.blocks[self.positions[block] as usize - 1]
    }

    #[inline(always)]
    pub fn add(&mut self, from: Slot, to: Slot) {
        let source = self.block_mut(from.block());
        assert!(source.leaving & from.locate().1 == 0);
        source.leaving |= from.locate().1;
        source.targets[from.offset()] = to.position() as u32;
        source.highest_target = source.highest_target.max(to.block());
        let target = self.block_mut(to.block());
        assert!(target.arriving & to.locate().1 == 0);
        target.arriving |= to.locate().1;
        self.len += 1;
    }

    /// Where the slot's occupant goes, if anywhere.
    pub fn target(&self, from: Slot) -> Option<Slot> {
        let moves = &self.blocks[self.positions.get(from.block())?.checked_sub(1)? as usize];
        (moves.leaving & from.locate().1 != 0).then(|| moves.target(from.offset()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, Slot)> {
        self.blocks.iter().flat_map(|moves| {
            Ones(moves.leaving).map(|offset| (Slot::new(moves.block, offset), moves.target(offset)))
        })
    }

    /// Has each free slot that is arrived at give its index to one that is left behind. Then the
    /// slots that are left are just those that are arrived at.
    pub fn complete(&mut self) {
        let (mut next, mut vacated) = (0, Ones(0));
        for at in 0..self.blocks.len() {
            let BlockMoves {
                block,
                leaving,
                arriving,
                ..
            } = self.blocks[at];
            for from in Slot::each((block, arriving & !leaving)) {
                let offset = loop {
                    if let Some(offset) = vacated.next() {
                        break offset;
                    }
                    vacated = Ones(self.blocks[next].leaving & !self.blocks[next].arriving);
                    next += 1;
                };
                self.add(from, Slot::new(self.blocks[next - 1].block, offset));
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
        scratch
            .iter()
            .for_each(|&target| set.insert(target as usize));
    }

    pub fn clear(&mut self) {
        for moves in self.blocks.drain(..) {
            self.positions[moves.block] = 0;
        }
        self.len = 0;
    }
}

buffers!(Moves { blocks, positions });
