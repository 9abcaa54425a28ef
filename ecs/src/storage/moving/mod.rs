//! Moving entities to other slots, so that those with the same components lie together.

mod packing;
mod recent;
mod relocation;

use super::Store;
use super::pool::Transit;
use crate::entity::{Kind, Moves};
use crate::util::buffers::Buffers;

/// The entities of one block that have the same components now. Transient ones don't count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    kind: Kind,
    block: usize,
    slots: u64,
}

impl Class {
    fn len(&self) -> usize {
        self.slots.count_ones() as usize
    }
}

fn count(classes: &[Class]) -> usize {
    classes.iter().map(Class::len).sum()
}

/// Buffers that are kept, so that a frame with a few moves allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    classes: Vec<Class>,
    moves: Moves,
    /// The upper half of each is the index of a pool. The lower half is an index into `moves.blocks()`, of a block
    /// in which that pool has values.
    work: Vec<u64>,
    transit: Transit,
}

buffers!(Scratch {
    classes,
    work,
    moves,
    transit
});

impl Store {
    /// Lends the buffers, and merges first, so that each block's list of pools is exact.
    fn with_scratch<R>(&mut self, work: impl FnOnce(&mut Self, &mut Scratch) -> R) -> R {
        /// The first moves are often those of a whole level, whose buffers no frame will need.
        const MOST_BYTES_AT_FIRST: usize = 8 << 10;
        const MOST_BYTES: usize = 1 << 20;
        self.merge();
        let most = if self.scratch.is_some() {
            MOST_BYTES
        } else {
            MOST_BYTES_AT_FIRST
        };
        let mut scratch = self.scratch.take().unwrap_or_default();
        let result = work(self, &mut scratch);
        scratch.classes.clear();
        scratch.moves.clear();
        if scratch.bytes() > most {
            *scratch = Scratch::default();
        }
        self.scratch = Some(scratch);
        result
    }

    /// Appends the classes of some living entities. They come in no order that a result may depend on.
    fn classify(&self, block: usize, slots: u64, classes: &mut Vec<Class>) {
        let first = classes.len();
        classes.push(Class {
            kind: Kind::default(),
            block,
            slots,
        });
        for pool in self.pools_in(block) {
            let (kind, bits) = (pool.kind, pool.table().bits(block));
            if kind == Kind::default() {
                continue;
            }
            for at in first..classes.len() {
                let class = &mut classes[at];
                let (kind, slots) = (class.kind.with(kind), class.slots & bits);
                if slots == class.slots {
                    class.kind = kind;
                } else if slots != 0 {
                    class.slots &= !bits;
                    classes.push(Class { kind, block, slots });
                }
            }
        }
    }
}
