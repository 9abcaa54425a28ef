//! Links between entities, without their data.
//!
//! Each link is in two doubly linked lists, its source's and its target's, so any link is made or
//! cut in constant time, and a tree is walked without a stack.

use std::collections::HashMap;
use std::iter::successors;

use super::order::OrderCache;
use crate::entity::Entity;
use crate::util::bits::{BitSet, buffer_bytes, grow, map_bytes};

/// A position in [`Graph::links`].
pub(super) type LinkId = u32;

const NONE: LinkId = LinkId::MAX;

/// One end of a link, and so one of the two lists of an entity.
pub(super) type Side = usize;
pub(super) const SOURCE: Side = 0;
pub(super) const TARGET: Side = 1;

#[derive(Clone, Copy)]
struct Link {
    ends: [Entity; 2],
    previous: [LinkId; 2],
    next: [LinkId; 2],
    /// Every list is in ascending order of this, so one sequence can rebuild them all.
    rank: u64,
}

#[derive(Clone, Copy)]
struct List {
    first: LinkId,
    last: LinkId,
    len: u32,
}

const EMPTY: List = List {
    first: NONE,
    last: NONE,
    len: 0,
};

fn some(link: LinkId) -> Option<LinkId> {
    (link != NONE).then_some(link)
}

#[derive(Default)]
pub(super) struct Graph {
    links: Vec<Link>,
    vacant: Vec<LinkId>,
    /// By [`Entity::key`].
    lists: Vec<[List; 2]>,
    /// The keys of all targets.
    targets: BitSet,
    /// Only where a source may have several links.
    by_ends: Option<HashMap<[Entity; 2], LinkId>>,
    next_rank: u64,
    order: OrderCache,
}

impl Graph {
    pub fn new(is_many_to_many: bool) -> Self {
        Self {
            by_ends: is_many_to_many.then(HashMap::new),
            ..Self::default()
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.links.clone_from(&other.links);
        self.vacant.clone_from(&other.vacant);
        self.lists.clone_from(&other.lists);
        self.targets.clone_from(&other.targets);
        self.by_ends.clone_from(&other.by_ends);
        self.next_rank = other.next_rank;
        self.order.note_replacement();
    }

    pub fn len(&self) -> usize {
        self.links.len() - self.vacant.len()
    }

    pub fn bytes(&self) -> usize {
        let by_ends = self.by_ends.as_ref().map_or(0, map_bytes);
        let tables = buffer_bytes(&self.links) + buffer_bytes(&self.vacant);
        tables + buffer_bytes(&self.lists) + self.targets.bytes() + by_ends + self.order.bytes()
    }

    /// Whether most of its room is left over from links that have gone.
    pub fn is_mostly_vacant(&self) -> bool {
        self.vacant.len() > 4 * self.len() + 1024
    }

    pub fn is_full(&self) -> bool {
        self.len() == NONE as usize
    }

    #[inline]
    pub fn ends(&self, link: LinkId) -> [Entity; 2] {
        self.links[link as usize].ends
    }

    /// Empty for a stale handle.
    #[inline]
    fn list(&self, entity: Entity, side: Side) -> List {
        let list = self
            .lists
            .get(entity.key())
            .map_or(EMPTY, |lists| lists[side]);
        match self.links.get(list.first as usize) {
            Some(first) if first.ends[side] == entity => list,
            _ => EMPTY,
        }
    }

    /// The first link that has the entity on that side.
    #[inline]
    pub fn first(&self, entity: Entity, side: Side) -> Option<LinkId> {
        some(self.list(entity, side).first)
    }

    pub fn count(&self, entity: Entity, side: Side) -> usize {
        self.list(entity, side).len as usize
    }

    #[inline]
    pub fn links(&self, entity: Entity, side: Side) -> impl Iterator<Item = LinkId> {
        successors(self.first(entity, side), move |&link| {
            some(self.links[link as usize].next[side])
        })
    }

    pub fn find(&self, ends: [Entity; 2]) -> Option<LinkId> {
        match &self.by_ends {
            Some(by_ends) => by_ends.get(&ends).copied(),
            None => self
                .first(ends[SOURCE], SOURCE)
                .filter(|&link| self.ends(link) == ends),
        }
    }

    /// Adds a link, last in both its lists.
    pub fn add(&mut self, ends: [Entity; 2]) -> LinkId {
        let id = self.vacant.pop().unwrap_or(self.links.len() as LinkId);
        let mut link = Link {
            ends,
            previous: [NONE; 2],
            next: [NONE; 2],
            rank: self.next_rank,
        };
        self.next_rank += 1;
        self.order.note_change(ends);
        let highest = ends[SOURCE].key().max(ends[TARGET].key());
        grow(&mut self.lists, highest + 1, || [EMPTY; 2]);
        for side in [SOURCE, TARGET] {
            let list = &mut self.lists[ends[side].key()][side];
            link.previous[side] = std::mem::replace(&mut list.last, id);
            list.len += 1;
            match link.previous[side] {
                NONE => list.first = id,
                previous => self.links[previous as usize].next[side] = id,
            }
        }
        grow(&mut self.links, id as usize + 1, || link);
        self.links[id as usize] = link;
        self.targets.insert(ends[TARGET].key());
        self.by_ends
            .as_mut()
            .map(|by_ends| by_ends.insert(ends, id));
        id
    }

    /// The next link that is added gets its id.
    pub fn remove(&mut self, id: LinkId) {
        let link = self.links[id as usize];
        let (ends, previous, next) = (link.ends, link.previous, link.next);
        for side in [SOURCE, TARGET] {
            let list = &mut self.lists[ends[side].key()][side];
            list.len -= 1;
            match previous[side] {
                NONE => list.first = next[side],
                previous => self.links[previous as usize].next[side] = next[side],
            }
            match next[side] {
                NONE => list.last = previous[side],
                next => self.links[next as usize].previous[side] = previous[side],
            }
        }
        if previous[TARGET] == NONE && next[TARGET] == NONE {
            self.targets.remove(ends[TARGET].key());
        }
        self.by_ends.as_mut().map(|by_ends| by_ends.remove(&ends));
        self.vacant.push(id);
        self.order.note_change(ends);
    }

    /// The first link to each target, by the target's key.
    fn first_links(&self) -> impl Iterator<Item = LinkId> {
        self.targets.iter().map(|key| self.lists[key][TARGET].first)
    }

    /// Every link, in an order that keeps that of each list.
    pub fn in_order(&self) -> Vec<LinkId> {
        let mut all: Vec<_> = self
            .first_links()
            .flat_map(|first| self.links(self.ends(first)[TARGET], TARGET))
            .collect();
        if self.by_ends.is_some() {
            all.sort_unstable_by_key(|&link| self.links[link as usize].rank);
        }
        all
    }
}

impl Graph {
    /// The links among some entities, in the order of [`in_order`](Self::in_order).
    pub fn among(&self, entities: &[Entity], includes: impl Fn(Entity) -> bool) -> Vec<LinkId> {
        let from = entities
            .iter()
            .flat_map(|&entity| self.links(entity, SOURCE));
        let mut found = Vec::from_iter(from.filter(|&link| includes(self.ends(link)[TARGET])));
        found.sort_unstable_by_key(|&link| {
            let Link { ends, rank, .. } = self.links[link as usize];
            (self.by_ends.is_none().then_some(ends[TARGET]), rank)
        });
        found
    }
}

/// For a graph of trees, whose links go from child to parent.
impl Graph {
    #[inline]
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        Some(self.ends(self.first(child, SOURCE)?)[TARGET])
    }

    /// The parent of whichever entity has this key now. The key must have had a link.
    pub fn parent_by_key(&self, key: usize) -> Option<Entity> {
        some(self.lists[key][SOURCE].first).map(|link| self.ends(link)[TARGET])
    }

    /// The entity that has this key now, if it has children. The key must have had a link.
    pub fn target_by_key(&self, key: usize) -> Option<Entity> {
        some(self.lists[key][TARGET].first).map(|link| self.ends(link)[TARGET])
    }

    /// Every child with its parent, and each tree depth first.
    pub fn parents_first(&self) -> &[[Entity; 2]] {
        self.order.get(self)
    }

    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        successors(self.parent(entity), |&parent| self.parent(parent))
    }

    /// The links below `root`, depth first.
    #[inline]
    pub fn below(&self, root: Entity) -> impl Iterator<Item = LinkId> {
        successors(self.first(root, TARGET), move |&id| {
            let mut link = &self.links[id as usize];
            let mut next = self.lists[link.ends[SOURCE].key()][TARGET].first;
            while next == NONE {
                next = link.next[TARGET];
                if next == NONE {
                    let parent = Some(link.ends[TARGET]).filter(|&parent| parent != root)?;
                    link = &self.links[self.lists[parent.key()][SOURCE].first as usize];
                }
            }
            Some(next)
        })
    }

    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        let parents = self.first_links().map(|link| self.ends(link)[TARGET]);
        parents.filter(|parent| self.lists[parent.key()][SOURCE].len == 0)
    }

    /// The `n`th ancestor has at least `n` descendants, so the shorter walk decides. That keeps
    /// building a chain linear, from either end.
    pub fn would_cycle(&self, [child, parent]: [Entity; 2]) -> bool {
        let mut steps = self.ancestors(parent).zip(self.below(child));
        child == parent || steps.any(|(ancestor, _)| ancestor == child)
    }
}
