//! Packing the whole world by the components that its entities have now.
//!
//! The plan follows from the world alone. So a call that makes only part of it needs to remember
//! nothing, and a world that is packed already stays as it is.

use std::cmp::Reverse;
use std::ops::Range;

use super::buffers::{EntityClass, MoveBuffers, count_entities};
use super::rare::FEWEST_FOR_A_BLOCK;
use crate::entity::{EntityTable, Kind, MAX_BLOCKS, Moves, Slot};
use crate::storage::Store;
use crate::util::bits::{BLOCK, below};

/// Some blocks, and the kinds that fill them one after the other. That is either one common kind, or all the rare ones.
#[derive(Default)]
struct PackingArea<'c> {
    /// The classes of each kind.
    kinds: Vec<&'c [EntityClass]>,
    blocks: Vec<usize>,
}

impl PackingArea<'_> {
    fn blocks_needed(&self) -> usize {
        let entities: usize = self.kinds.iter().map(|kind| count_entities(kind)).sum();
        entities.div_ceil(BLOCK)
    }
}

/// An area's bid for a block in which it has entities already.
struct BlockBid {
    /// The area's position in the list of areas.
    area: usize,
    block: usize,
    entities: usize,
}

impl BlockBid {
    /// Bids with a higher rank are granted first, and equal ones in the order of their blocks.
    ///
    /// After the blocks that it fills, an area takes the lowest of those that are at least half its own. Taking the
    /// fullest would save some moves, but this leaves neighbouring blocks for the others, which are quicker to walk.
    fn rank(&self) -> usize {
        if self.entities == BLOCK {
            BLOCK
        } else {
            self.entities.min(BLOCK / 2)
        }
    }
}

/// One kind's share of a block. A block that several kinds share has one of these for each.
struct BlockShare {
    kind: Kind,
    block: usize,
    /// The slots whose entities are in the right place already.
    staying: u64,
}

impl Store {
    /// Moves at most `limit` entities, and returns how many it has moved.
    pub fn regroup(&mut self, limit: usize) -> usize {
        if limit == 0 {
            return 0;
        }
        self.with_move_buffers(|store, buffers| store.pack(limit, buffers))
    }

    fn pack(&mut self, limit: usize, buffers: &mut MoveBuffers) -> usize {
        let MoveBuffers { classes, moves, .. } = buffers;
        let occupied: Vec<_> = self.entities.alive().words().collect();
        for (block, slots) in occupied {
            if self.is_movable(block) {
                self.classify(block, slots, classes);
            }
        }
        classes.sort_unstable();
        let mut areas = self.areas(classes);
        if !self.choose_blocks(&mut areas) {
            return 0;
        }
        let shares = plan(&areas, moves);
        if moves.len() > limit {
            *moves = first_moves(moves, limit, &mut self.entities);
        }
        let moved = moves.len();
        self.relocate(buffers, true);
        self.update_placement(&buffers.moves, &shares);
        moved
    }

    /// Tells the placement which slots are in use after the moves, and which kind each block has now.
    fn update_placement(&mut self, moves: &Moves, shares: &[BlockShare]) {
        for moves in moves.blocks() {
            let alive = self.entities.alive().word(moves.block);
            let placement = self.entities.placement();
            let in_use = (placement.in_use(moves.block) & !moves.leaving) | alive;
            placement.reassign(moves.block, placement.kind_of(moves.block), in_use);
            placement.settle(moves.block, moves.leaving);
        }
        for share in shares {
            let alive = self.entities.alive().word(share.block);
            let placement = self.entities.placement();
            placement.reassign(share.block, share.kind, alive);
            placement.settle(share.block, share.staying);
        }
    }

    /// A block with a reserved or retired slot is left alone.
    fn is_movable(&mut self, block: usize) -> bool {
        self.entities.placement().taken(block) == self.entities.alive().word(block)
    }

    /// Makes an area for each common kind, and a last one for the rare kinds. `classes` must be sorted.
    fn areas<'c>(&self, classes: &'c [EntityClass]) -> Vec<PackingArea<'c>> {
        let mut areas = Vec::new();
        let mut rare = PackingArea::default();
        for kind in classes.chunk_by(|a, b| a.kind == b.kind) {
            if count_entities(kind) < FEWEST_FOR_A_BLOCK {
                rare.kinds.push(kind);
            } else {
                areas.push(PackingArea {
                    kinds: vec![kind],
                    blocks: Vec::new(),
                });
            }
        }
        // This order puts the rare kinds that have similar components next to each other.
        rare.kinds
            .sort_by_cached_key(|kind| self.component_kinds(kind[0]));
        areas.push(rare);
        areas
    }

    /// The kind of each component that a class has, sorted.
    fn component_kinds(&self, class: EntityClass) -> Vec<Kind> {
        let mut kinds: Vec<_> = self
            .pools_in(class.block)
            .filter(|pool| pool.table().bits(class.block) & class.slots != 0)
            .map(|pool| pool.kind)
            .filter(|&kind| kind != Kind::default())
            .collect();
        kinds.sort_unstable();
        kinds
    }

    /// Shares out the lowest blocks. Each goes to the area that has the most entities in it, if that area
    /// needs another. False if the world has too few blocks.
    fn choose_blocks(&mut self, areas: &mut [PackingArea<'_>]) -> bool {
        let needs: Vec<_> = areas.iter().map(PackingArea::blocks_needed).collect();

        // Go up the blocks until there are enough that can be used.
        let mut is_free = Vec::new();
        let mut missing: usize = needs.iter().sum();
        while missing > 0 {
            let is_movable = self.is_movable(is_free.len());
            missing -= usize::from(is_movable);
            is_free.push(is_movable);
        }

        // For each block that is granted, the number of entities that its area has in it already.
        let mut own_entities = vec![0; is_free.len()];
        for bid in sorted_bids(areas, is_free.len()) {
            let area = &mut areas[bid.area];
            if is_free[bid.block] && area.blocks.len() < needs[bid.area] {
                area.blocks.push(bid.block);
                is_free[bid.block] = false;
                own_entities[bid.block] = bid.entities;
            }
        }

        let mut unclaimed = (0..is_free.len()).filter(|&block| is_free[block]);
        for (area, need) in areas.iter_mut().zip(needs) {
            let missing = need - area.blocks.len();
            area.blocks.extend(unclaimed.by_ref().take(missing));
            if area.kinds.len() > 1 {
                // Kinds that share blocks need an order that the moves don't change, or the next call would
                // move them again.
                area.blocks.sort_unstable();
            } else {
                // The last block is only partly filled, so make that the one with the fewest entities.
                area.blocks
                    .sort_by_key(|&block| (Reverse(own_entities[block]), block));
            }
        }
        is_free.len() <= MAX_BLOCKS
    }
}

/// The bids of all areas for the first `blocks` blocks, in the order in which to grant them.
fn sorted_bids(areas: &[PackingArea<'_>], blocks: usize) -> Vec<BlockBid> {
    let mut bids = Vec::new();
    let mut entities_in = vec![0; blocks];
    for (position, area) in areas.iter().enumerate() {
        let classes = area.kinds.iter().copied().flatten();
        let classes = classes.filter(|class| class.block < blocks);
        for class in classes.clone() {
            entities_in[class.block] += class.len();
        }
        for class in classes {
            // Taking the count makes one bid for each block, and clears the table for the next area.
            let entities = std::mem::take(&mut entities_in[class.block]);
            if entities > 0 {
                bids.push(BlockBid {
                    area: position,
                    block: class.block,
                    entities,
                });
            }
        }
    }
    bids.sort_by_key(|bid| (Reverse(bid.rank()), bid.block, bid.area));
    bids
}

/// Gives each kind its slots, and lists the moves of the entities that are not in one of those.
fn plan(areas: &[PackingArea<'_>], moves: &mut Moves) -> Vec<BlockShare> {
    let mut shares = Vec::new();
    for area in areas {
        let mut start = 0;
        for &classes in &area.kinds {
            let end = start + count_entities(classes);
            let wanted = slots_in_range(&area.blocks, start..end);
            plan_kind(classes, wanted, moves, &mut shares);
            start = end;
        }
    }
    shares
}

/// Numbers the slots of `blocks` in a row, and returns those in `range`, as words in ascending order of their blocks.
fn slots_in_range(blocks: &[usize], range: Range<usize>) -> Vec<(usize, u64)> {
    let mut words = Vec::new();
    let mut next = range.start;
    while next < range.end {
        let offset = next % BLOCK;
        let len = (BLOCK - offset).min(range.end - next);
        let up_to_last = u64::MAX >> (BLOCK - offset - len);
        words.push((blocks[next / BLOCK], up_to_last & !below(offset)));
        next += len;
    }
    words.sort_unstable();
    words
}

/// Lists the moves that bring the entities of one kind into the `wanted` slots, and the kind's share of each block.
fn plan_kind(
    classes: &[EntityClass],
    mut wanted: Vec<(usize, u64)>,
    moves: &mut Moves,
    shares: &mut Vec<BlockShare>,
) {
    // Take the entities that are in a wanted slot already out of both lists. Both are in ascending order of blocks.
    // Two classes are in the same block only if their kinds collide.
    let mut misplaced: Vec<_> = classes
        .iter()
        .map(|class| (class.block, class.slots))
        .collect();
    let mut unvisited = misplaced.iter_mut().peekable();
    for (block, open) in &mut wanted {
        let mut staying = 0;
        while let Some((held_block, slots)) = unvisited.next_if(|(held, _)| held <= block) {
            if held_block == block {
                staying |= *slots & *open;
                *slots &= !*open;
            }
        }
        *open &= !staying;
        shares.push(BlockShare {
            kind: classes[0].kind,
            block: *block,
            staying,
        });
    }

    let mut open_slots = Slot::all(wanted.into_iter());
    for from in Slot::all(misplaced.into_iter()) {
        let to = open_slots
            .next()
            .expect("a kind has a slot for each entity");
        moves.add(from, to);
    }
}

/// Chooses at most `limit` moves that can be made without the rest of the plan.
fn first_moves(plan: &Moves, limit: usize, entities: &mut EntityTable) -> Moves {
    let mut chosen = Moves::default();
    let is_free = |slot: Slot| !entities.alive().contains(slot.position());
    for (from, to) in plan.iter().filter(|&(_, to)| is_free(to)).take(limit) {
        chosen.add(from, to);
    }
    // Each of the other moves pushes an entity out, which must go on to its own place. Follow those chains.
    for (start, _) in plan.iter() {
        let mut from = start;
        while chosen.len() < limit
            && chosen.target(from).is_none()
            && let Some(to) = plan.target(from)
        {
            if chosen.len() + 1 < limit || chosen.target(to).is_some() {
                chosen.add(from, to);
            } else if from != start {
                // The limit cuts the chain short, so its last entity takes the slot that the first has left.
                chosen.add(from, start);
            } else {
                // One move cannot swap two entities. Stepping aside lets the next call go on.
                let placement = entities.placement();
                let kind = placement.index_of(placement.kind_of(from.block()));
                if limit == 1
                    && let Ok(aside) = placement.take_lowest(kind)
                {
                    chosen.add(from, aside);
                }
                return chosen;
            }
            from = to;
        }
        if chosen.len() == limit {
            break;
        }
    }
    chosen
}
