//! A copy of one block of entities, as snapshots and saves hold it.

use super::{Entity, Kind};
use crate::util::bits::BLOCK;
use crate::util::version::Version;

/// One block of an entity table, without its reservations.
///
/// Every field goes by slot, so a spawn or a despawn changes one block, even if the entity has moved.
#[derive(Clone, PartialEq)]
pub(crate) struct EntityBlock {
    /// The index that each slot has.
    pub indices: [u32; BLOCK],
    /// The raw generation of each of those indices.
    pub generations: [u32; BLOCK],
    /// The block's kind, or the default if no entity is alive.
    pub kind: Kind,
    pub alive: u64,
    /// The living entities that the next flush may move.
    pub recent: u64,
    /// The slots whose index has used up its generations.
    pub retired: u64,
}

/// Gives the copy of a block with its version, or `None` if the block was unused.
pub(crate) type SavedBlocks<'a> = &'a dyn Fn(usize) -> Option<(Version, &'a EntityBlock)>;

impl Default for EntityBlock {
    fn default() -> Self {
        Self::unused(0)
    }
}

impl EntityBlock {
    /// The block with this number, before any entity has lived in it.
    pub fn unused(block: usize) -> Self {
        Self {
            indices: std::array::from_fn(|offset| (block * BLOCK + offset) as u32),
            generations: [0; BLOCK],
            kind: Kind::default(),
            alive: 0,
            recent: 0,
            retired: 0,
        }
    }

    /// The entity that lives at this offset, if one does.
    pub fn entity(&self, offset: usize) -> Option<Entity> {
        if self.alive >> offset & 1 == 0 {
            return None;
        }
        let index = self.indices[offset] as usize;
        Some(Entity::new(index, self.generations[offset]))
    }
}

/// Whether these are the indices that the slots of the block have before any move.
pub(super) fn are_initial_indices(block: usize, indices: &[u32; BLOCK]) -> bool {
    let first = (block * BLOCK) as u32;
    // The loop has no early exit, so that it vectorises.
    let mut differences = 0;
    for (offset, index) in (0..).zip(indices) {
        differences |= index ^ (first + offset);
    }
    differences == 0
}
