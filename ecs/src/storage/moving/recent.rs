//! Moving the entities that gained or lost components between their spawn and the next flush.

use super::buffers::{EntityClass, MoveBuffers, count_entities};
use crate::entity::{Kind, Slot};
use crate::storage::Store;
use crate::util::bits::BLOCK;

/// A flush sorts the pages if it moves at least this many entities, and half of all, as when a level is loaded.
const FEWEST_MOVES_OF_A_LEVEL: usize = 1024;

impl Store {
    /// Moves each entity that was spawned since the last call to a block of the kind that it is now.
    #[inline]
    pub fn regroup_recent(&mut self) {
        if !self.entities.placement().has_recent() {
            return;
        }
        self.merge();
        let mut any_differs = false;
        self.entities.each_recent(|block, slots, kind| {
            any_differs |= !self.all_are(kind, block, slots);
        });
        if any_differs {
            self.with_move_buffers(Self::move_recent);
        }
        self.entities.settle_all();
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
        let mut actual_kind = Kind::default();
        // The entities that lack a component which others of them have.
        let mut lacking = 0;
        for &index in self.listed_pools(block) {
            if let Some(pool) = &self.pools[index as usize] {
                let held = pool.table().bits(block) & slots;
                if held != 0 && pool.kind != Kind::default() {
                    actual_kind = actual_kind.with(pool.kind);
                    lacking |= held ^ slots;
                }
            }
        }
        actual_kind == kind && lacking == 0
    }

    fn move_recent(&mut self, buffers: &mut MoveBuffers) {
        let MoveBuffers {
            classes,
            mixed,
            moves,
            ..
        } = buffers;
        self.entities.each_recent(|block, slots, kind| {
            if self.all_are(kind, block, slots) {
                return;
            }
            let first = classes.len();
            self.classify(block, slots, classes);
            // The entities that still have the block's kind stay where they are.
            for position in (first..classes.len()).rev() {
                if classes[position].kind == kind {
                    classes.swap_remove(position);
                }
            }
        });
        // Sorting makes the order deterministic, and gives each kind blocks that are next to each other.
        classes.sort_unstable();
        self.mix_rare_kinds(classes, mixed);
        let placement = self.entities.placement();
        // A block whose entities all have one kind can simply become a block of that kind. One that is not full does
        // so only if that kind has no room elsewhere.
        classes.retain(|&EntityClass { kind, block, slots }| {
            let index = placement.index_of(kind);
            let is_whole_block = slots == placement.in_use(block);
            let stays = is_whole_block && (slots == !0 || !placement.has_room_for(index));
            if stays {
                placement.reassign(block, kind, slots);
            }
            !stays
        });
        let kinds = classes.chunk_by(|a, b| a.kind == b.kind).count();
        if !placement.can_open(count_entities(classes) / BLOCK + kinds) {
            return;
        }
        // Release all the old slots before taking any new one, so that the blocks which empty are used again.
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
        self.relocate(buffers, is_new_level);
    }
}
