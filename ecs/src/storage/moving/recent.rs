//! Moving the entities that gained or lost components between their spawn and the next flush.

use super::count;
use super::{Class, Scratch};
use crate::entity::{Kind, Slot};
use crate::storage::Store;
use crate::util::bits::BLOCK;

/// A flush that moves fewer entities than this, or than half of all, leaves the pages in any order.
const FEWEST_MOVES_OF_A_LEVEL: usize = 1024;

impl Store {
    /// Puts each entity that was spawned since the last call with its like.
    #[inline]
    pub fn regroup_recent(&mut self) {
        if self.entities.placement().has_recent() {
            self.merge();
            let mut any_differs = false;
            self.entities
                .each_recent(|block, slots, kind| any_differs |= !self.all_are(kind, block, slots));
            if any_differs {
                self.with_scratch(Self::move_recent);
            }
            self.entities.settle_all();
        }
    }

    /// Whether a game is under way, and has spawned entities that wait for its next frame.
    pub fn has_spawns_between_frames(&self) -> bool {
        let mut any = false;
        self.entities.each_recent(|_, _, _| any = true);
        self.is_started && any
    }

    /// Whether these entities all have just the components of `kind`, as most that were spawned do.
    #[inline]
    fn all_are(&self, kind: Kind, block: usize, slots: u64) -> bool {
        let (mut sum, mut partly_held) = (Kind::default(), 0);
        for &index in self.listed_pools(block) {
            if let Some(pool) = &self.pools[index as usize] {
                let held = pool.table().bits(block) & slots;
                if held != 0 && pool.kind != Kind::default() {
                    (sum, partly_held) = (sum.with(pool.kind), partly_held | held ^ slots);
                }
            }
        }
        sum == kind && partly_held == 0
    }

    fn move_recent(&mut self, scratch: &mut Scratch) {
        let Scratch { classes, moves, .. } = scratch;
        self.entities.each_recent(|block, slots, kind| {
            if self.all_are(kind, block, slots) {
                return;
            }
            let first = classes.len();
            self.classify(block, slots, classes);
            classes
                .extract_if(first.., |class| class.kind == kind)
                .count();
        });
        // This also gives each kind blocks that are next to each other.
        classes.sort_unstable();
        let placement = self.entities.placement();
        // A block that has one kind only can simply become a block of that kind.
        classes.retain(|&Class { kind, block, slots }| {
            let index = placement.index_of(kind);
            let stays =
                slots == placement.in_use(block) && (slots == !0 || !placement.has_room_for(index));
            if stays {
                placement.reassign(block, kind, slots);
            }
            !stays
        });
        let kinds = classes.chunk_by(|a, b| a.kind == b.kind).count();
        if !placement.can_open(count(classes) / BLOCK + kinds) {
            return;
        }
        // All leave before any arrives, so that the blocks which they leave are used again.
        for class in &*classes {
            placement.release(class.block, class.slots);
        }
        for class in &*classes {
            let kind = placement.index_of(class.kind);
            for from in Slot::each((class.block, class.slots)) {
                let to = placement
                    .take_lowest(kind)
                    .expect("there is room for more blocks");
                if to != from {
                    moves.add(from, to);
                }
            }
        }
        let is_new_level = moves.len() >= FEWEST_MOVES_OF_A_LEVEL.max(self.entities.len() / 2);
        self.relocate(scratch, is_new_level);
    }
}
