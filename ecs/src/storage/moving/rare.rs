//! Choosing the kinds that are too rare for a flush to give them a block.
//!
//! A block costs the same memory however few entities it has. So only a limited number of kinds get one before they
//! have shown that they will fill it.

use super::buffers::{EntityClass, count_entities};
use crate::entity::Kind;
use crate::storage::Store;

/// While fewer kinds than this have a partly filled block, one entity is enough to get a block.
const KINDS_ON_TRUST: usize = 128;

/// That limit grows by one for this many entities in the world.
const ENTITIES_FOR_A_FURTHER_KIND: usize = 256;

/// A kind with this many entities always gets a block.
const FEWEST_OF_A_COMMON_KIND: usize = 16;

/// When a level or the whole world is packed, kinds with fewer entities than this share their blocks.
pub(super) const FEWEST_FOR_A_BLOCK: usize = 32;

/// A level's rare kinds are worth packing only if there are this many.
pub(super) const FEWEST_KINDS_TO_PACK: usize = 16;

impl Store {
    /// Changes the kind of all of a level's rare classes to [`Kind::MIXED`], if there are enough of them. A walk pays
    /// for each block, however few entities it has. `classes` is sorted, and stays so.
    pub(super) fn mix_rare_kinds_of_level(&mut self, classes: &mut Vec<EntityClass>) -> bool {
        let placement = self.entities.placement();
        let is_rare = |of_kind: &[EntityClass]| {
            let kind = of_kind[0].kind;
            let is_in_own_block = |class: &&EntityClass| placement.kind_of(class.block) == kind;
            let listed_blocks = of_kind.iter().filter(is_in_own_block).count();
            let has_no_others = placement.block_count(kind) == listed_blocks;
            has_no_others && count_entities(of_kind) < FEWEST_FOR_A_BLOCK
        };
        let kinds = classes.chunk_by(|a, b| a.kind == b.kind);
        if kinds.filter(|of_kind| is_rare(of_kind)).count() < FEWEST_KINDS_TO_PACK {
            return false;
        }
        mix(classes, is_rare);
        true
    }

    /// Changes the kind of the rare classes to [`Kind::MIXED`]. `classes` is sorted, and stays so. `mixed` is a buffer.
    pub(super) fn mix_rare_kinds(
        &mut self,
        classes: &mut Vec<EntityClass>,
        mixed: &mut Vec<EntityClass>,
    ) {
        let limit = KINDS_ON_TRUST + self.entities.len() / ENTITIES_FOR_A_FURTHER_KIND;
        let placement = self.entities.placement();
        if classes
            .iter()
            .all(|class| placement.block_count(class.kind) > 0)
        {
            return;
        }
        let spare_blocks = limit.saturating_sub(placement.kinds_with_room());

        // The entities that earlier flushes have mixed count too. So a kind that arrives one at a time gets its block
        // once it turns out to be common.
        mixed.clear();
        if let Some(block) = placement.next_block_of(Kind::MIXED) {
            self.classify(block, self.entities.alive().word(block), mixed);
        }
        let placement = self.entities.placement();
        let size_of_newcomer = |of_kind: &[EntityClass]| {
            let kind = of_kind[0].kind;
            if placement.block_count(kind) > 0 {
                return None;
            }
            let earlier = mixed.iter().filter(|class| class.kind == kind);
            let earlier: usize = earlier.map(EntityClass::len).sum();
            Some(earlier + count_entities(of_kind))
        };

        let kinds = classes.chunk_by(|a, b| a.kind == b.kind);
        let Some(largest) = largest_to_mix(kinds.filter_map(size_of_newcomer), spare_blocks) else {
            return;
        };
        mix(classes, |of_kind| {
            size_of_newcomer(of_kind).is_some_and(|size| size <= largest)
        });
    }
}

/// The size up to which kinds must be mixed, so that the other rare ones need no more than `spare_blocks`. It is `None`
/// if there are blocks for all.
fn largest_to_mix(sizes: impl Iterator<Item = usize>, spare_blocks: usize) -> Option<usize> {
    let mut kinds_of_size = [0; FEWEST_OF_A_COMMON_KIND];
    for size in sizes.filter(|&size| size < FEWEST_OF_A_COMMON_KIND) {
        kinds_of_size[size] += 1;
    }
    let mut needed = 0;
    for (size, kinds) in kinds_of_size.into_iter().enumerate().rev() {
        needed += kinds;
        if needed > spare_blocks {
            return Some(size);
        }
    }
    None
}

/// Makes the rare kinds [`Kind::MIXED`], sorts the classes again, and joins those that have the same kind and block. A
/// block that has only rare entities is then one class, which can stay where it is.
fn mix(classes: &mut Vec<EntityClass>, is_rare: impl Fn(&[EntityClass]) -> bool) {
    for of_kind in classes.chunk_by_mut(|a, b| a.kind == b.kind) {
        if is_rare(of_kind) {
            for class in of_kind {
                class.kind = Kind::MIXED;
            }
        }
    }
    classes.sort_unstable();
    classes.dedup_by(|next, kept| {
        let is_same = (next.kind, next.block) == (kept.kind, kept.block);
        if is_same {
            kept.slots |= next.slots;
        }
        is_same
    });
}
