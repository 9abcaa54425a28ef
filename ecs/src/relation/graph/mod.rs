//! Links between entities, without their data.
//!
//! Each link is in two doubly linked lists, its source's and its target's, so any link is made or
//! cut in constant time, and a tree is walked without a stack.

use crate::aspect::NO_TARGET;
use crate::util::bits::BLOCK;
use crate::util::bits::grow_with_copies;
use crate::util::version::PageVersions;
mod snapshot;

pub(super) use snapshot::GraphArchive;

use once_cell::sync::OnceCell;
use std::collections::HashMap;
use std::iter::successors;

use crate::entity::Entity;
use crate::relation::order::OrderCache;
use crate::util::bits::{BitSet, grow};

/// A position in [`Graph::links`].
pub(crate) type LinkId = u32;

const NONE: LinkId = LinkId::MAX;

/// One end of a link, and so one of the two lists of an entity.
pub(crate) type Side = usize;
pub(super) const SOURCE: Side = 0;
pub(super) const TARGET: Side = 1;
/// In a many-to-many relation, a third list has all links in the order in which they were made.
const ALL: Side = 2;

#[derive(Clone, Copy, PartialEq)]
struct Link {
    ends: [Entity; 2],
    previous: [LinkId; 3],
    /// For a vacant link, the first is the next vacant one.
    next: [LinkId; 3],
    /// Every list is in ascending order of this, so one sequence can rebuild them all.
    rank: u64,
}

/// The rank of a link that has been cut.
const VACANT: u64 = u64::MAX;

/// What a graph has besides its tables.
#[derive(Clone, Copy)]
struct Header {
    len: usize,
    first_vacant: LinkId,
    /// The last of the list of [`ALL`] links.
    newest: LinkId,
    next_rank: u64,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            len: 0,
            first_vacant: NONE,
            newest: NONE,
            next_rank: 0,
        }
    }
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
pub(crate) struct Graph {
    header: Header,
    links: Vec<Link>,
    /// Those of 64 links each, with their data.
    link_versions: PageVersions,
    list_versions: PageVersions,
    /// By [`Entity::key`], in whole pages of 64.
    lists: Vec<[List; 2]>,
    /// The keys of all targets.
    targets: BitSet,
    /// Only where a source may have several links.
    by_ends: Option<HashMap<[Entity; 2], LinkId>>,
    order: OrderCache,
    /// By key, the key of the target of each entity's first link. It is made when a `Target` first asks for it.
    first_targets: OnceCell<Vec<u32>>,
}

impl Graph {
    pub fn new(is_many_to_many: bool) -> Self {
        Self {
            by_ends: is_many_to_many.then(HashMap::new),
            ..Self::default()
        }
    }

    /// Called before a link or its data is changed.
    #[inline]
    pub fn mark_written(&self, link: LinkId) {
        self.link_versions.mark_written(link as usize / BLOCK);
    }

    #[inline]
    fn link_mut(&mut self, link: LinkId) -> &mut Link {
        self.mark_written(link);
        &mut self.links[link as usize]
    }

    #[inline]
    fn list_mut(&mut self, entity: Entity, side: Side) -> &mut List {
        self.list_versions.mark_written(entity.key() / BLOCK);
        &mut self.lists[entity.key()][side]
    }

    #[inline]
    fn grow_lists(&mut self, pages: usize) {
        if self.lists.len() < pages * BLOCK {
            grow_with_copies(&mut self.lists, pages * BLOCK, [EMPTY; 2]);
            self.list_versions.resize(pages);
        }
    }

    pub fn len(&self) -> usize {
        self.header.len
    }

    /// Whether most of its room is left over from links that have gone.
    pub fn is_mostly_vacant(&self) -> bool {
        self.links.len() > 5 * self.len() + 1024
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
        let mut link = Link {
            ends,
            previous: [NONE; 3],
            next: [NONE; 3],
            rank: self.header.next_rank,
        };
        let id = some(self.header.first_vacant).unwrap_or_else(|| {
            grow(&mut self.links, self.header.len + 1, || link);
            self.link_versions.resize(self.links.len().div_ceil(BLOCK));
            self.header.len as LinkId
        });
        self.header.first_vacant = self.links[id as usize].next[0];
        self.header.next_rank += 1;
        self.header.len += 1;
        self.order.note_change(ends);
        self.grow_lists(ends[SOURCE].key().max(ends[TARGET].key()) / BLOCK + 1);
        for side in [SOURCE, TARGET] {
            let list = self.list_mut(ends[side], side);
            link.previous[side] = std::mem::replace(&mut list.last, id);
            list.len += 1;
            if link.previous[side] == NONE {
                list.first = id;
            }
        }
        if let Some(by_ends) = &mut self.by_ends {
            by_ends.insert(ends, id);
            link.previous[ALL] = std::mem::replace(&mut self.header.newest, id);
        }
        for side in [SOURCE, TARGET, ALL] {
            if let Some(previous) = some(link.previous[side]) {
                self.link_mut(previous).next[side] = id;
            }
        }
        *self.link_mut(id) = link;
        self.targets.insert(ends[TARGET].key());
        self.update_first_target(ends[SOURCE].key());
        id
    }

    /// The next link that is added gets its id.
    pub fn remove(&mut self, id: LinkId) {
        let Link {
            ends,
            previous,
            next,
            ..
        } = self.links[id as usize];
        for side in [SOURCE, TARGET, ALL] {
            if let Some(previous) = some(previous[side]) {
                self.link_mut(previous).next[side] = next[side];
            }
            if let Some(next) = some(next[side]) {
                self.link_mut(next).previous[side] = previous[side];
            }
        }
        for side in [SOURCE, TARGET] {
            let list = self.list_mut(ends[side], side);
            list.len -= 1;
            if list.first == id {
                list.first = next[side];
            }
            if list.last == id {
                list.last = previous[side];
            }
        }
        if self.header.newest == id {
            self.header.newest = previous[ALL];
        }
        if previous[TARGET] == NONE && next[TARGET] == NONE {
            self.targets.remove(ends[TARGET].key());
        }
        self.by_ends.as_mut().map(|by_ends| by_ends.remove(&ends));
        let next_vacant = std::mem::replace(&mut self.header.first_vacant, id);
        let link = self.link_mut(id);
        (link.rank, link.next[0]) = (VACANT, next_vacant);
        self.header.len -= 1;
        self.update_first_target(ends[SOURCE].key());
        self.order.note_change(ends);
    }

    /// The first link to each target, by the target's key.
    fn first_links(&self) -> impl Iterator<Item = LinkId> {
        self.targets.iter().map(|key| self.lists[key][TARGET].first)
    }

    /// Every link, in an order that keeps that of each list.
    pub fn in_order(&self) -> Vec<LinkId> {
        let mut all = Vec::new();
        if self.by_ends.is_none() {
            for first in self.first_links() {
                all.extend(self.links(self.ends(first)[TARGET], TARGET));
            }
            return all;
        }
        all.extend(successors(some(self.header.newest), |&link| {
            some(self.links[link as usize].previous[ALL])
        }));
        all.reverse();
        all
    }
}

buffers!(Graph {
    links,
    link_versions,
    lists,
    list_versions,
    targets,
    by_ends,
    order,
    first_targets
});

impl Graph {
    /// The links among some entities, in the order of [`in_order`](Self::in_order).
    pub fn among(&self, entities: &[Entity], includes: impl Fn(Entity) -> bool) -> Vec<LinkId> {
        let mut found = Vec::new();
        for &entity in entities {
            for link in self.links(entity, SOURCE) {
                if includes(self.ends(link)[TARGET]) {
                    found.push(link);
                }
            }
        }
        found.sort_by_key(|&link| {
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

    /// [`parent_by_key`](Self::parent_by_key) as a table of keys, which is far less memory to read. It may end early.
    #[inline]
    pub fn first_targets(&self) -> &[u32] {
        self.first_targets.get_or_init(|| {
            (0..self.lists.len())
                .map(|key| self.first_target(key))
                .collect()
        })
    }

    fn first_target(&self, key: usize) -> u32 {
        self.parent_by_key(key).map_or(NO_TARGET, Entity::index)
    }

    #[inline]
    fn update_first_target(&mut self, key: usize) {
        if self.first_targets.get().is_some() {
            let target = self.first_target(key);
            let table = self.first_targets.get_mut().expect("it is there");
            grow_with_copies(table, self.lists.len(), NO_TARGET);
            table[key] = target;
        }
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
