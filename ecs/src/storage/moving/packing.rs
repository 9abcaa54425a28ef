//! Packing the whole world by the components that its entities have now.
//!
//! The plan follows from the world alone. So a call that makes only part of it needs to remember
//! nothing, and a world that is packed already stays as it is.

use std::cmp::Reverse;

use super::count;
use super::{Class, Scratch};
use crate::entity::{EntityTable, Kind, MAX_BLOCKS, Moves, Slot};
use crate::storage::Store;

use crate::util::bits::{BLOCK, below, pop_lowest};

/// Kinds with fewer entities than this share their blocks.
const FEWEST_FOR_A_BLOCK: usize = 32;

/// Some blocks, and the kinds that fill them one after the other: a common one, or all rare ones.
#[derive(Default)]
struct Area<'c> {
    /// The classes of each kind.
    kinds: Vec<&'c [Class]>,
    blocks: Vec<usize>,
}

/// What a block is to hold. Where kinds share one, it has several of these.
struct Share {
    kind: Kind,
    block: usize,
    /// The slots whose entities are in the right place already.
    staying: u64,
}

impl Store {
    /// Moves at most `limit` entities, and says how many it has.
    pub fn regroup(&mut self, limit: usize) -> usize {
        if limit == 0 {
            return 0;
        }
        self.with_scratch(|store, scratch| store.pack(limit, scratch))
    }

    fn pack(&mut self, limit: usize, scratch: &mut Scratch) -> usize {
        let Scratch { classes, moves, .. } = scratch;
        let occupied = self.entities.alive().words().collect::<Vec<_>>();
        for &(block, slots) in &occupied {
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
        self.relocate(scratch, true);

        for moves in scratch.moves.blocks() {
            let (alive, placement) = (
                self.entities.alive().word(moves.block),
                self.entities.placement(),
            );
            let in_use = placement.in_use(moves.block) & !moves.leaving | alive;
            placement.reassign(moves.block, placement.kind_of(moves.block), in_use);
            placement.settle(moves.block, moves.leaving);
        }
        for &Share {
            kind,
            block,
            staying,
        } in &shares
        {
            let (alive, placement) = (self.entities.alive().word(block), self.entities.placement());
            placement.reassign(block, kind, alive);
            placement.settle(block, staying);
        }

        moved
    }

    /// A block with a reserved or retired slot is left alone.
    fn is_movable(&mut self, block: usize) -> bool {
        self.entities.placement().taken(block) == self.entities.alive().word(block)
    }

    /// The rare kinds come last, in an order that puts those with like components together.
    fn areas<'c>(&self, classes: &'c [Class]) -> Vec<Area<'c>> {
        let (mut areas, mut rare) = (Vec::new(), Area::default());
        for kind in classes.chunk_by(|a, b| a.kind == b.kind) {
            match count(kind) {
                ..FEWEST_FOR_A_BLOCK => rare.kinds.push(kind),
                _ => areas.push(Area {
                    kinds: vec![kind],
                    blocks: Vec::new(),
                }),
            }
        }
        let components = |kind: &&[Class]| {
            let Class { block, slots, .. } = kind[0];
            let held = self
                .pools_in(block)
                .filter(|pool| pool.table().bits(block) & slots != 0);
            let kinds = held
                .map(|pool| pool.kind)
                .filter(|&kind| kind != Kind::default());
            let mut components = kinds.collect::<Vec<_>>();
            components.sort_by_key(|&item| item);
            components
        };
        let keys = rare.kinds.iter().map(components).collect::<Vec<_>>();
        let mut order = (0..keys.len()).collect::<Vec<_>>();
        order.sort_by_key(|&at| &keys[at]);
        rare.kinds = order
            .into_iter()
            .map(|at| rare.kinds[at])
            .collect::<Vec<_>>();
        areas.push(rare);
        areas
    }

    /// Shares out the lowest blocks. Each goes to the area that has the most entities in it, if that
    /// needs another. False if the world has too few blocks.
    fn choose_blocks(&mut self, areas: &mut [Area<'_>]) -> bool {
        let need = |area: &Area<'_>| {
            area.kinds
                .iter()
                .map(|kind| count(kind))
                .sum::<usize>()
                .div_ceil(BLOCK)
        };
        let needs = areas.iter().map(need).collect::<Vec<_>>();
        let (mut is_free, mut missing) = (Vec::new(), needs.iter().sum::<usize>());
        while missing > 0 {
            let is_movable = self.is_movable(is_free.len());
            missing -= usize::from(is_movable);
            is_free.push(is_movable);
        }
        let (mut claims, mut counts) = (Vec::new(), vec![0; is_free.len()]);
        for (position, area) in areas.iter().enumerate() {
            let mut classes: Vec<&Class> = Vec::new();
            for &kind in &area.kinds {
                classes.extend(kind.iter().filter(|class| class.block < is_free.len()));
            }
            for class in &classes {
                counts[class.block] += class.len();
            }
            for &&Class { block, .. } in &classes {
                let count = std::mem::take(&mut counts[block]);
                claims.extend((count > 0).then_some((count, block, position)));
            }
        }
        // After the blocks that it fills, an area takes the lowest of those that are at least half its own. The fullest
        // would save some moves, but this leaves neighbouring blocks for the others, which are quicker to walk.
        let rank = |count: usize| {
            if count == BLOCK {
                count
            } else {
                count.min(BLOCK / 2)
            }
        };
        claims.sort_by_key(|&(count, block, position)| (Reverse(rank(count)), block, position));
        let mut own = vec![0; is_free.len()];
        for &(count, block, position) in &claims {
            if is_free[block] && areas[position].blocks.len() < needs[position] {
                areas[position].blocks.push(block);
                (is_free[block], own[block]) = (false, count);
            }
        }
        let mut unclaimed = (0..is_free.len()).filter(|&block| is_free[block]);
        for (area, need) in areas.iter_mut().zip(needs) {
            area.blocks
                .extend(unclaimed.by_ref().take(need - area.blocks.len()));
            // One kind leaves its emptiest block partly filled. Several need an order that lasts.
            let is_shared = area.kinds.len() > 1;
            area.blocks
                .sort_by_key(|&block| (Reverse(if is_shared { 0 } else { own[block] }), block));
        }
        is_free.len() <= MAX_BLOCKS
    }
}

/// Gives each kind its slots, and lists the moves of the entities that are not in one of those.
fn plan(areas: &[Area<'_>], moves: &mut Moves) -> Vec<Share> {
    let (mut shares, mut wanted) = (Vec::new(), Vec::new());
    for area in areas {
        let mut next = 0;
        for &classes in &area.kinds {
            let end = next + count(classes);
            wanted.clear();
            while next < end {
                let (offset, len) = (next % BLOCK, (BLOCK - next % BLOCK).min(end - next));
                wanted.push((
                    area.blocks[next / BLOCK],
                    !0 >> (BLOCK - offset - len) & !below(offset),
                ));
                next += len;
            }
            wanted.sort_by_key(|&item| item);
            // Both lists are in the order of blocks. Two classes share one only if their kinds collide.
            let mut misplaced = classes
                .iter()
                .map(|class| (class.block, class.slots))
                .collect::<Vec<_>>();
            let mut at = 0;
            for (block, open) in &mut wanted {
                let mut staying = 0;
                while let Some((held, slots)) =
                    misplaced.get_mut(at).filter(|(held, _)| held <= block)
                {
                    if held == block {
                        staying |= *slots & *open;
                        *slots &= !*open;
                    }
                    at += 1;
                }
                *open &= !staying;
                shares.push(Share {
                    kind: classes[0].kind,
                    block: *block,
                    staying,
                });
            }
            let (mut rest, mut open) = (wanted.iter(), (0, 0));
            for from in Slot::all(misplaced.iter().copied()) {
                while open.1 == 0 {
                    open = *rest.next().expect("a kind has a slot for each entity");
                }
                moves.add(from, Slot::new(open.0, pop_lowest(&mut open.1)));
            }
        }
    }
    shares
}

/// Chooses at most `limit` moves that can be made without the rest of the plan.
fn first_moves(plan: &Moves, limit: usize, entities: &mut EntityTable) -> Moves {
    let mut chosen = Moves::default();
    let is_free = |slot: Slot| !entities.alive().contains(slot.position());
    for (from, to) in plan.iter().filter(|&(_, to)| is_free(to)).take(limit) {
        chosen.add(from, to);
    }
    // The others each push an entity out, which goes on to its own place.
    for (start, _) in plan.iter() {
        let mut from = start;
        while chosen.len() < limit
            && chosen.target(from).is_none()
            && let Some(to) = plan.target(from)
        {
            if chosen.len() + 1 < limit || chosen.target(to).is_some() {
                chosen.add(from, to);
            } else if from != start {
                chosen.add(from, start);
            } else {
                // One move cannot swap two entities. Stepping aside lets the next call go on.
                let placement = entities.placement();
                let kind = placement.index_of(placement.kind_of(from.block()));
                if let Some(Ok(aside)) = (limit == 1).then(|| placement.take_lowest(kind)) {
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
