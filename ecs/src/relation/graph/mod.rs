//! Links between entities, without their data.
//!
//! Each link is in two doubly linked lists, its source's and its target's, so any link is made or
//! cut in constant time, and a tree is walked without a stack.

mod name_cache;
mod order;
mod order_cache;
mod snapshot;
mod trees;

use std::collections::HashMap;
use std::iter::successors;

use once_cell::sync::OnceCell;

use crate::aspect::NO_TARGET;
use crate::entity::Entity;
use crate::util::bits::{BLOCK, BitSet, grow};
use crate::util::key_table::KeyTable;
use crate::util::version::PageVersions;
use name_cache::NameCache;
use order_cache::OrderCache;

pub(super) use name_cache::SearchScope;
pub(super) use snapshot::GraphArchive;

/// A position in [`LinkGraph::links`].
pub(crate) type LinkId = u32;

/// Stands for no link, as at the end of a list.
const NONE: LinkId = LinkId::MAX;

fn some_link(link: LinkId) -> Option<LinkId> {
    (link != NONE).then_some(link)
}

/// Picks one end of a link, and so one of the two lists of an entity.
pub(crate) type LinkSide = usize;
pub(super) const SOURCE: LinkSide = 0;
pub(super) const TARGET: LinkSide = 1;
/// In a many-to-many relation, a third list has all links in the order in which they were made.
const ALL: LinkSide = 2;

/// A link with its neighbours in each list. The arrays are indexed by [`LinkSide`].
#[derive(Clone, Copy, PartialEq)]
struct LinkNode {
    ends: [Entity; 2],
    previous: [LinkId; 3],
    /// In a vacant node, `next[0]` is the next vacant node.
    next: [LinkId; 3],
    /// Counts up as links are made. Every list is in ascending order of rank, so one sequence can rebuild them all.
    rank: u64,
}

/// The rank of a link that has been cut.
const VACANT: u64 = u64::MAX;

/// What a graph has besides its tables. A snapshot copies this whole.
#[derive(Clone, Copy)]
struct GraphHeader {
    /// The number of links, which leaves out vacant nodes.
    len: usize,
    first_vacant: LinkId,
    /// The last link in the list of [`ALL`] links.
    newest: LinkId,
    next_rank: u64,
}

impl Default for GraphHeader {
    fn default() -> Self {
        Self {
            len: 0,
            first_vacant: NONE,
            newest: NONE,
            next_rank: 0,
        }
    }
}

/// The links that have one entity on one side.
#[derive(Clone, Copy)]
struct LinkList {
    first: LinkId,
    last: LinkId,
    len: u32,
}

const EMPTY: LinkList = LinkList {
    first: NONE,
    last: NONE,
    len: 0,
};

/// Which entities one relation links.
pub(crate) struct LinkGraph {
    header: GraphHeader,
    links: Vec<LinkNode>,
    /// A version for each page of 64 links. It covers the data of those links too.
    link_versions: PageVersions,
    /// A version for each page of `lists`.
    list_versions: PageVersions,
    /// The two lists of each entity, by [`Entity::key`].
    lists: KeyTable<[LinkList; 2]>,
    /// The keys of all targets.
    targets: BitSet,
    /// Finds a link by its ends. Only a many-to-many relation has this, as other sources have just one link.
    by_ends: Option<HashMap<[Entity; 2], LinkId>>,
    order: OrderCache,
    pub names: NameCache,
    /// See [`first_targets`](Self::first_targets). The table is made when a `Target` first asks for it.
    first_targets: OnceCell<KeyTable<u32>>,
}

buffers!(LinkGraph {
    links,
    link_versions,
    lists,
    list_versions,
    targets,
    by_ends,
    order,
    names,
    first_targets
});

impl LinkGraph {
    pub fn new(is_many_to_many: bool) -> Self {
        Self {
            names: Default::default(),
            header: GraphHeader::default(),
            links: Vec::new(),
            link_versions: PageVersions::default(),
            list_versions: PageVersions::default(),
            lists: KeyTable::new([EMPTY; 2]),
            targets: BitSet::new(),
            by_ends: is_many_to_many.then(HashMap::new),
            order: OrderCache::default(),
            first_targets: OnceCell::new(),
        }
    }

    fn is_many_to_many(&self) -> bool {
        self.by_ends.is_some()
    }

    /// Must be called before a link or its data is changed, so that the next snapshot copies its page.
    #[inline]
    pub fn mark_written(&self, link: LinkId) {
        self.link_versions.mark_written(link as usize / BLOCK);
    }

    #[inline]
    fn link_mut(&mut self, link: LinkId) -> &mut LinkNode {
        self.mark_written(link);
        &mut self.links[link as usize]
    }

    #[inline]
    fn list_mut(&mut self, entity: Entity, side: LinkSide) -> &mut LinkList {
        self.list_versions.mark_written(entity.key() / BLOCK);
        &mut self.lists.get_mut(entity.key())[side]
    }

    pub fn len(&self) -> usize {
        self.header.len
    }

    /// Whether most of the nodes are left over from links that have been cut.
    pub fn is_mostly_vacant(&self) -> bool {
        self.links.len() > 5 * self.len() + 1024
    }

    /// Whether every [`LinkId`] is in use.
    pub fn is_full(&self) -> bool {
        self.len() == NONE as usize
    }

    /// The source and the target of a link.
    #[inline]
    pub fn ends(&self, link: LinkId) -> [Entity; 2] {
        self.links[link as usize].ends
    }

    /// One of the entity's lists. A stale handle gets an empty one, even if another entity now has its key.
    #[inline]
    fn list(&self, entity: Entity, side: LinkSide) -> LinkList {
        let list = self.lists.get(entity.key())[side];
        match self.links.get(list.first as usize) {
            Some(first) if first.ends[side] == entity => list,
            _ => EMPTY,
        }
    }

    /// The first link that has the entity on that side.
    #[inline]
    pub fn first(&self, entity: Entity, side: LinkSide) -> Option<LinkId> {
        some_link(self.list(entity, side).first)
    }

    /// How many links have the entity on that side.
    pub fn count(&self, entity: Entity, side: LinkSide) -> usize {
        self.list(entity, side).len as usize
    }

    /// The links that have the entity on that side, oldest first.
    #[inline]
    pub fn links(&self, entity: Entity, side: LinkSide) -> impl Iterator<Item = LinkId> {
        successors(self.first(entity, side), move |&link| {
            some_link(self.links[link as usize].next[side])
        })
    }

    /// A number that changes whenever the link is put at the end of its lists.
    pub fn rank(&self, link: LinkId) -> u64 {
        self.links[link as usize].rank
    }

    #[cfg(feature = "serde")]
    pub fn targets(&self, source: Entity) -> Vec<Entity> {
        let links = self.links(source, SOURCE);
        links.map(|link| self.ends(link)[TARGET]).collect()
    }

    #[cfg(feature = "serde")]
    pub fn sources(&self, target: Entity) -> Vec<Entity> {
        let links = self.links(target, TARGET);
        links.map(|link| self.ends(link)[SOURCE]).collect()
    }

    pub fn find(&self, ends: [Entity; 2]) -> Option<LinkId> {
        match &self.by_ends {
            Some(by_ends) => by_ends.get(&ends).copied(),
            None => self
                .first(ends[SOURCE], SOURCE)
                .filter(|&link| self.ends(link) == ends),
        }
    }

    /// Adds a link, last in each of its lists.
    pub fn add(&mut self, ends: [Entity; 2]) -> LinkId {
        let mut link = LinkNode {
            ends,
            previous: [NONE; 3],
            next: [NONE; 3],
            rank: self.header.next_rank,
        };

        // Take a vacant node. If there is none, append one, whose `next[0]` says that there is no further one.
        let mut id = self.header.first_vacant;
        if id == NONE {
            id = self.header.len as LinkId;
            grow(&mut self.links, self.header.len + 1, || link);
            self.link_versions.resize(self.links.len().div_ceil(BLOCK));
        }
        self.header.first_vacant = self.links[id as usize].next[0];
        self.header.next_rank += 1;
        self.header.len += 1;
        self.order.note_change(ends);
        self.names.clear();

        // Make the link the last of each list.
        for side in [SOURCE, TARGET] {
            let list = self.list_mut(ends[side], side);
            link.previous[side] = std::mem::replace(&mut list.last, id);
            list.len += 1;
            if link.previous[side] == NONE {
                list.first = id;
            }
        }
        self.list_versions.resize(self.lists.pages());
        if let Some(by_ends) = &mut self.by_ends {
            by_ends.insert(ends, id);
            link.previous[ALL] = std::mem::replace(&mut self.header.newest, id);
        }

        // Point the links that were last at the new one.
        for side in [SOURCE, TARGET, ALL] {
            if let Some(previous) = some_link(link.previous[side]) {
                self.link_mut(previous).next[side] = id;
            }
        }
        *self.link_mut(id) = link;
        self.targets.insert(ends[TARGET].key());
        self.update_first_target(ends[SOURCE].key());
        id
    }

    /// Cuts a link. The next link that is added gets its id, and until then its ends can still be read.
    pub fn remove(&mut self, id: LinkId) {
        let LinkNode {
            ends,
            previous,
            next,
            ..
        } = self.links[id as usize];

        // Join the link's neighbours in each list.
        for side in [SOURCE, TARGET, ALL] {
            if let Some(previous) = some_link(previous[side]) {
                self.link_mut(previous).next[side] = next[side];
            }
            if let Some(next) = some_link(next[side]) {
                self.link_mut(next).previous[side] = previous[side];
            }
        }

        // Correct whatever else points at the link.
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
        if let Some(by_ends) = &mut self.by_ends {
            by_ends.remove(&ends);
        }

        // Put the node first among the vacant ones.
        let next_vacant = std::mem::replace(&mut self.header.first_vacant, id);
        let link = self.link_mut(id);
        link.rank = VACANT;
        link.next[0] = next_vacant;
        self.header.len -= 1;
        self.update_first_target(ends[SOURCE].key());
        self.order.note_change(ends);
        self.names.clear();
    }

    /// The first link to each target, in the order of the targets' keys.
    fn first_links(&self) -> impl Iterator<Item = LinkId> {
        self.targets
            .iter()
            .map(|key| self.lists.get(key)[TARGET].first)
    }

    /// Every link, in an order that keeps that of each list.
    pub fn in_order(&self) -> Vec<LinkId> {
        if self.is_many_to_many() {
            let newest_first = successors(some_link(self.header.newest), |&link| {
                some_link(self.links[link as usize].previous[ALL])
            });
            let mut all: Vec<_> = newest_first.collect();
            all.reverse();
            return all;
        }
        // A source has only one link here, so only the targets' lists have an order to keep.
        self.first_links()
            .flat_map(|first| self.links(self.ends(first)[TARGET], TARGET))
            .collect()
    }

    /// The links among some entities, in the order of [`in_order`](Self::in_order). `includes` tells whether an
    /// entity is one of them.
    pub fn among(&self, entities: &[Entity], includes: &dyn Fn(Entity) -> bool) -> Vec<LinkId> {
        let mut found: Vec<_> = entities
            .iter()
            .flat_map(|&entity| self.links(entity, SOURCE))
            .filter(|&link| includes(self.ends(link)[TARGET]))
            .collect();
        let is_by_target = !self.is_many_to_many();
        found.sort_by_key(|&link| {
            let LinkNode { ends, rank, .. } = self.links[link as usize];
            (is_by_target.then_some(ends[TARGET]), rank)
        });
        found
    }

    /// For each key, the key of the target of that entity's first link, or [`NO_TARGET`]. This is far less memory to
    /// read than the links.
    #[inline]
    pub fn first_targets(&self) -> &KeyTable<u32> {
        self.first_targets.get_or_init(|| {
            let mut table = KeyTable::new(NO_TARGET);
            for page in self.lists.used_pages().iter() {
                for (offset, target) in table.page_mut(page).iter_mut().enumerate() {
                    *target = self.first_target(page * BLOCK + offset);
                }
            }
            table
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
            *table.get_mut(key) = target;
        }
    }
}
