//! Sorting the entities of a block by the components that they have now.

use super::buffers::EntityClass;
use crate::entity::Kind;
use crate::storage::{RawPool, Store};

/// A tag is scarce in a block if at most one in this many of its entities have it.
const ENTITIES_FOR_A_SCARCE_TAG: u32 = 4;

impl Store {
    /// The pools that have values in a block. They must have been merged.
    #[inline]
    fn merged_pools(&self, block: usize) -> impl Iterator<Item = &RawPool> {
        let indices = self.listed_pools(block).iter();
        indices.filter_map(|&index| self.pools[index as usize].as_deref())
    }

    /// The pools that a flush tells a block's entities apart by. A scarce tag is no reason to move: it wastes no page,
    /// and moving would leave gaps for every other walk. The pools must have been merged.
    #[inline]
    pub(super) fn telling_pools(&self, block: usize) -> impl Iterator<Item = &RawPool> {
        let alive = self.entities.alive().word(block);
        self.merged_pools(block).filter(move |pool| {
            let held = pool.table().bits(block);
            let is_scarce_tag = held != alive
                && pool.id().info().layout.size() == 0
                && held.count_ones() * ENTITIES_FOR_A_SCARCE_TAG <= alive.count_ones();
            !is_scarce_tag
        })
    }

    /// The kind of some living entities, if they all have the same telling components. The pools must have been merged.
    #[inline]
    pub(super) fn common_kind(&self, block: usize, slots: u64) -> Option<Kind> {
        let mut kind = Kind::default();
        // The entities that lack a component which others of them have.
        let mut lacking = 0;
        for pool in self.telling_pools(block) {
            let held = pool.table().bits(block) & slots;
            if held != 0 && pool.kind != Kind::default() {
                kind = kind.with(pool.kind);
                lacking |= held ^ slots;
            }
        }
        (lacking == 0).then_some(kind)
    }

    /// The kind that is made of the components which most of a block's older entities have. It is `None` if all of
    /// the block's entities are `recent`. The pools must have been merged.
    pub(super) fn usual_kind(&self, block: usize, recent: u64) -> Option<Kind> {
        let older = self.entities.alive().word(block) & !recent;
        if older == 0 {
            return None;
        }
        let half = older.count_ones() / 2;
        let mut kind = Kind::default();
        for pool in self.merged_pools(block) {
            let held = pool.table().bits(block) & older;
            if held == older || held.count_ones() > half {
                kind = kind.with(pool.kind);
            }
        }
        Some(kind)
    }

    /// Appends the classes of some living entities, in an order that no result may depend on.
    pub(super) fn classify(&self, block: usize, slots: u64, classes: &mut Vec<EntityClass>) {
        classify_by(self.merged_pools(block), block, slots, classes);
    }
}

/// As [`Store::classify`], going by these pools alone.
pub(super) fn classify_by<'a>(
    pools: impl Iterator<Item = &'a RawPool>,
    block: usize,
    slots: u64,
    classes: &mut Vec<EntityClass>,
) {
    // Start with one class, and let each pool split those of which it holds only a part.
    let first = classes.len();
    classes.push(EntityClass {
        kind: Kind::default(),
        block,
        slots,
    });
    for pool in pools {
        if pool.kind == Kind::default() {
            continue;
        }
        let bits = pool.table().bits(block);
        for position in first..classes.len() {
            let class = &mut classes[position];
            let kind = class.kind.with(pool.kind);
            let held = class.slots & bits;
            if held == class.slots {
                class.kind = kind;
            } else if held != 0 {
                class.slots &= !held;
                classes.push(EntityClass {
                    kind,
                    block,
                    slots: held,
                });
            }
        }
    }
}
