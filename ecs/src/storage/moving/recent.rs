//! Moving the entities that gained or lost components between their spawn and the next flush.

use super::buffers::{EntityClass, MoveBuffers, count_entities};
use super::classify::classify_by;
use super::rare::{FEWEST_FOR_A_BLOCK, FEWEST_KINDS_TO_PACK};
use super::staying::{keep_blocks, return_blocks};
use crate::entity::{Kind, Slot};
use crate::storage::Store;
use crate::util::bits::BLOCK;

/// The recent entities are a *level* if they are at least this many, and half of all.
const FEWEST_OF_A_LEVEL: usize = 256;

/// The flush of a level sorts the pages if it moves at least this many entities.
const FEWEST_MOVES_TO_SORT: usize = 1024;

impl Store {
    /// Moves each entity that was spawned since the last call, and is unlike its block, to one of the kind that it is
    /// now. A level is packed as well.
    #[inline]
    pub fn regroup_recent(&mut self) {
        if !self.entities.placement().has_recent() {
            return;
        }
        self.merge();
        let mut any_is_misplaced = false;
        let mut recent = 0;
        let mut sparse_blocks = 0;
        self.entities.each_recent(|block, slots, kind| {
            any_is_misplaced = any_is_misplaced || !self.all_belong(kind, block, slots);
            recent += slots.count_ones() as usize;
            sparse_blocks += usize::from(self.is_sparse_and_new(block, slots));
        });
        let is_level = recent >= FEWEST_OF_A_LEVEL.max(self.entities.len() / 2);
        if any_is_misplaced || is_level && sparse_blocks >= FEWEST_KINDS_TO_PACK {
            self.with_move_buffers(|store, buffers| store.move_recent(buffers, is_level));
        }
        self.entities.settle_all();
    }

    /// Whether a game is under way, and has spawned entities that wait for its next frame.
    pub fn has_spawns_between_frames(&self) -> bool {
        let mut any = false;
        self.entities.each_recent(|_, _, _| any = true);
        self.is_started && any
    }

    /// Whether a block holds only its `recent` entities, and too few to deserve it.
    #[inline]
    fn is_sparse_and_new(&self, block: usize, recent: u64) -> bool {
        let is_new = recent == self.entities.alive().word(block);
        is_new && (recent.count_ones() as usize) < FEWEST_FOR_A_BLOCK
    }

    /// Whether the `recent` entities of a block of this kind are all alike, and may stay in it.
    #[inline]
    fn all_belong(&self, kind: Kind, block: usize, recent: u64) -> bool {
        let Some(actual) = self.common_kind(block, recent) else {
            return false;
        };
        actual == kind || Some(actual) == self.usual_kind(block, recent)
    }

    fn move_recent(&mut self, buffers: &mut MoveBuffers, is_level: bool) {
        let MoveBuffers {
            classes,
            mixed,
            kept_blocks,
            moves,
            ..
        } = buffers;
        self.entities.each_recent(|block, slots, kind| {
            self.list_misplaced(kind, block, slots, is_level, classes);
        });
        // Sorting makes the order deterministic, and gives each kind blocks that are next to each other.
        classes.sort_unstable();
        let is_packed = is_level && self.mix_rare_kinds_of_level(classes);
        if !is_packed {
            self.mix_rare_kinds(classes, mixed);
        }

        let placement = self.entities.placement();
        let kinds = classes.chunk_by(|a, b| a.kind == b.kind).count();
        if !placement.can_open(count_entities(classes) / BLOCK + kinds) {
            return;
        }
        keep_blocks(placement, classes, kept_blocks);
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
        return_blocks(placement, kept_blocks);
        let sorts_pages = is_level && moves.len() >= FEWEST_MOVES_TO_SORT;
        self.relocate(buffers, sorts_pages);
    }

    /// Appends the classes of those `recent` entities of a block that may have to move.
    fn list_misplaced(
        &self,
        kind: Kind,
        block: usize,
        recent: u64,
        is_level: bool,
        classes: &mut Vec<EntityClass>,
    ) {
        let may_be_packed = is_level && self.is_sparse_and_new(block, recent);
        if !may_be_packed && self.all_belong(kind, block, recent) {
            return;
        }
        let first = classes.len();
        classify_by(self.telling_pools(block), block, recent, classes);
        let usual_kind = self.usual_kind(block, recent);
        // In a new block of a level, even the entities that have not changed may move, to fill the gaps of the others.
        if is_level && usual_kind.is_none() {
            return;
        }
        for position in (first..classes.len()).rev() {
            let actual = classes[position].kind;
            if actual == kind || Some(actual) == usual_kind {
                classes.swap_remove(position);
            }
        }
    }
}
