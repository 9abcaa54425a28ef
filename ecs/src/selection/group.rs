//! A set of entity handles.

use std::collections::{BTreeMap, BTreeSet, btree_map, btree_set};
use std::fmt;
use std::iter::FusedIterator;

use crate::entity::Entity;
use crate::util::bits::{BLOCK, BitSet, Ones, grow};
use crate::util::buffers::Buffers;

/// A group's tables may always cover this many blocks, and one more for each member.
const FREE_BLOCKS: usize = 1 << 10;

/// A set of entity handles, with O(1) insertion, removal and look-up.
///
/// It holds handles, not slots, so it never takes a slot's new occupant for a member. It is tied to
/// no world: a despawned member stays until it is removed, and aspects skip it. Equal groups iterate
/// in the same order.
///
/// ```
/// # use ecs::prelude::*;
/// let mut world = World::new();
/// let [a, b, c] = [(); 3].map(|()| world.spawn(()));
/// let mut selected: Group = [a, b].into_iter().collect();
/// assert!(selected.insert(c) && selected.remove(a));
///
/// world.despawn(b);
/// let newcomer = world.spawn(());
/// assert_eq!(newcomer.index(), b.index());
/// assert!(!selected.contains(newcomer));
///
/// selected.retain(|e| world.is_alive(e));
/// assert_eq!(selected.len(), 1);
/// ```
#[derive(Clone, Default)]
pub struct Group {
    /// The indices that have a member, among those that `generations` covers.
    indices: BitSet,
    /// For each of `indices`, the raw generation of its newest member.
    generations: Vec<Option<Box<[u32; BLOCK]>>>,
    /// The newest member of each index past the end of `generations`. Keeping these apart means that a handle with a
    /// huge index costs no more than any other.
    far: BTreeMap<usize, Entity>,
    /// Members that share their index with a newer one. Usually there are none.
    older: BTreeSet<Entity>,
    len: usize,
}

impl Group {
    /// An empty group.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of members, dead ones included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The member with the highest generation among those with this index.
    #[inline]
    fn newest(&self, index: usize) -> Option<Entity> {
        let Some(page) = self.generations.get(index / BLOCK) else {
            return self.far.get(&index).copied();
        };
        let generations = page.as_deref()?;
        let member = Entity::new(index, generations[index % BLOCK]);
        self.indices.contains(index).then_some(member)
    }

    #[inline]
    fn set_newest(&mut self, entity: Entity) {
        let block = entity.key() / BLOCK;
        if block >= self.generations.len() && !self.extend_tables(block) {
            self.far.insert(entity.key(), entity);
            return;
        }
        let generations = self.generations[block].get_or_insert_with(|| Box::new([0; BLOCK]));
        generations[entity.key() % BLOCK] = entity.raw_generation();
        self.indices.insert(entity.key());
    }

    /// Grows the tables to cover `block`, and moves the far members that now fit into them. It returns false and does
    /// nothing if that size would be out of proportion to the number of members.
    #[cold]
    fn extend_tables(&mut self, block: usize) -> bool {
        if block > FREE_BLOCKS + self.len {
            return false;
        }
        grow(&mut self.generations, block + 1, || None);
        while let Some(lowest) = self.far.first_entry()
            && lowest.key() / BLOCK <= block
        {
            let member = lowest.remove();
            self.set_newest(member);
        }
        true
    }

    /// Whether this very handle is a member.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        let newest = self.newest(entity.key());
        newest.is_some_and(|newest| newest == entity || self.older.contains(&entity))
    }

    /// Adds a member, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let is_new = match self.newest(entity.key()) {
            Some(newest) if newest == entity => false,
            Some(newest) if newest > entity => self.older.insert(entity),
            displaced => {
                if let Some(displaced) = displaced {
                    self.older.insert(displaced);
                }
                self.set_newest(entity);
                true
            }
        };
        self.len += usize::from(is_new);
        is_new
    }

    /// Removes a member, and says whether it was one.
    #[inline]
    pub fn remove(&mut self, entity: Entity) -> bool {
        let was_member = if self.newest(entity.key()) == Some(entity) {
            self.indices.remove(entity.key());
            self.far.remove(&entity.key());
            // If there are older members with this index, the newest of them takes over.
            let mut same_index = self.older.range(Entity::new(entity.key(), 0)..entity);
            if let Some(&successor) = same_index.next_back() {
                self.older.remove(&successor);
                self.set_newest(successor);
            }
            true
        } else {
            self.older.remove(&entity)
        };
        self.len -= usize::from(was_member);
        was_member
    }

    /// Removes every member, and keeps the memory.
    pub fn clear(&mut self) {
        self.indices.clear();
        self.far.clear();
        self.older.clear();
        self.len = 0;
    }

    /// The members.
    pub fn iter(&self) -> GroupIter<'_> {
        GroupIter {
            group: self,
            block: 0,
            offsets: Ones(self.indices.word(0)),
            far: self.far.values(),
            older: self.older.iter(),
            remaining: self.len,
        }
    }
}

impl Buffers for Group {
    fn bytes(&self) -> usize {
        let pages = self.generations.iter().flatten().count() * size_of::<[u32; BLOCK]>();
        let far = self.far.len() * size_of::<(usize, Entity)>();
        let older = self.older.len() * size_of::<Entity>();
        self.indices.bytes() + self.generations.bytes() + pages + far + older
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

impl Extend<Entity> for Group {
    fn extend<I: IntoIterator<Item = Entity>>(&mut self, entities: I) {
        for entity in entities {
            self.insert(entity);
        }
    }
}

impl FromIterator<Entity> for Group {
    fn from_iter<I: IntoIterator<Item = Entity>>(entities: I) -> Self {
        let mut group = Self::new();
        group.extend(entities);
        group
    }
}

impl<'a> IntoIterator for &'a Group {
    type Item = Entity;
    type IntoIter = GroupIter<'a>;

    fn into_iter(self) -> GroupIter<'a> {
        self.iter()
    }
}

/// The members of a [`Group`].
#[derive(Clone)]
pub struct GroupIter<'a> {
    group: &'a Group,
    /// The current block of the group's tables.
    block: usize,
    /// The members of that block that are left.
    offsets: Ones,
    /// These members come after those in the tables.
    far: btree_map::Values<'a, usize, Entity>,
    older: btree_set::Iter<'a, Entity>,
    remaining: usize,
}

impl Iterator for GroupIter<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.remaining = self.remaining.checked_sub(1)?;
        loop {
            if let Some(offset) = self.offsets.next() {
                return self.group.newest(self.block * BLOCK + offset);
            }
            let Some(block) = self.group.indices.next_word(self.block + 1) else {
                return self.far.next().or_else(|| self.older.next()).copied();
            };
            self.block = block;
            self.offsets = Ones(self.group.indices.word(block));
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for GroupIter<'_> {}
impl FusedIterator for GroupIter<'_> {}

impl fmt::Debug for GroupIter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
