//! What planning and making moves works with.

use crate::entity::{Kind, Moves};
use crate::storage::pool::Transit;

/// The entities of one block that have the same components now. Transient components don't count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EntityClass {
    pub kind: Kind,
    pub block: usize,
    pub slots: u64,
}

impl EntityClass {
    pub fn len(&self) -> usize {
        self.slots.count_ones() as usize
    }
}

pub(super) fn count_entities(classes: &[EntityClass]) -> usize {
    classes.iter().map(EntityClass::len).sum()
}

/// A block in which one class stays.
pub(super) struct KeptBlock {
    pub class: EntityClass,
    /// The kind that the block had.
    pub spawned_as: Kind,
    /// Whether the block gets that kind back after the moves.
    pub takes_spawns: bool,
}

/// How many entities were spawned as the first kind of `change`, and are of the second now.
pub(super) struct SpawnOutcome {
    pub change: (Kind, Kind),
    pub entities: usize,
}

/// The blocks that a flush keeps, in the order of their classes, and a buffer for choosing them.
#[derive(Default)]
pub(super) struct KeptBlocks {
    pub kept: Vec<KeptBlock>,
    pub outcomes: Vec<SpawnOutcome>,
}

buffers!(KeptBlocks { kept, outcomes });

/// A pool, and a block in which it may have values to move. The two share one word, which sorts quickly by pool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PoolBlock(u64);

impl PoolBlock {
    pub fn new(pool: u32, position: usize) -> Self {
        Self(u64::from(pool) << 32 | position as u64)
    }

    /// The pool's index.
    pub fn pool(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// The block's position in [`Moves::blocks`].
    pub fn position(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Buffers that the store keeps, so that a frame with a few moves allocates nothing.
#[derive(Default)]
pub(in crate::storage) struct MoveBuffers {
    pub(super) classes: Vec<EntityClass>,
    /// The classes of the block that rare kinds are filling.
    pub(super) mixed: Vec<EntityClass>,
    pub(super) kept_blocks: KeptBlocks,
    pub(super) moves: Moves,
    pub(super) pool_blocks: Vec<PoolBlock>,
    pub(super) transit: Transit,
}

buffers!(MoveBuffers {
    classes,
    mixed,
    kept_blocks,
    moves,
    pool_blocks,
    transit
});
