//! Finds an entity by its name among many, for a game that asks again and again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::entity::Entity;
use crate::util::buffers::Buffers;
use crate::util::panics::{lock, unlocked};
use crate::util::version::Version;

/// A search that ends within this many entities uses no table, and takes no lock.
const SHORT_SEARCH: usize = 32;

/// A table costs as much as several searches, so it is made only after this many with no change in between.
const SEARCHES_BEFORE_TABLE: u32 = 16;

/// The entities that a search looks at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SearchScope {
    Children(Entity),
    Descendants(Entity),
}

/// This has a lock, because systems on several threads may search at once.
#[derive(Default)]
pub(crate) struct NameCache(Mutex<Option<NameTables>>);

struct NameTables {
    /// The version of the names that the tables are made from.
    version: Version,
    by_scope: HashMap<SearchScope, NameTable>,
}

#[derive(Default)]
struct NameTable {
    searches: u32,
    /// The first entity that has each name, among those that are covered.
    first: HashMap<Arc<str>, Entity>,
    /// How many of the scope's entities are covered, from its start.
    covered: usize,
    is_complete: bool,
}

impl NameCache {
    /// Must be called when a link is made or cut.
    #[inline]
    pub fn clear(&mut self) {
        let tables = unlocked(&mut self.0);
        if tables.is_some() {
            *tables = None;
        }
    }

    /// The first entity of a scope that has this name. `entities` lists the scope with the names, and `version` gives
    /// the present version of all names.
    pub fn find<'n, I: Iterator<Item = (Entity, Option<&'n Arc<str>>)>>(
        &self,
        name: &str,
        scope: SearchScope,
        entities: impl Fn() -> I,
        version: impl FnOnce() -> Version,
    ) -> Option<Entity> {
        let has_name = |own: Option<&Arc<str>>| own.is_some_and(|own| **own == *name);
        let mut rest = entities();
        for _ in 0..SHORT_SEARCH {
            let (entity, own) = rest.next()?;
            if has_name(own) {
                return Some(entity);
            }
        }

        let version = version();
        let mut held = lock(&self.0);
        held.take_if(|tables| tables.version != version);
        let tables = held.get_or_insert_with(|| NameTables {
            version,
            by_scope: HashMap::new(),
        });
        let table = tables.by_scope.entry(scope).or_default();
        if table.searches == SEARCHES_BEFORE_TABLE {
            return table.find(name, entities);
        }
        table.searches += 1;
        drop(held);
        let (entity, _) = rest.find(|&(_, own)| has_name(own))?;
        Some(entity)
    }
}

impl NameTable {
    /// Doubles what the table covers until it has the name. So an early part of a vast tree needs only a small table.
    fn find<'n, I: Iterator<Item = (Entity, Option<&'n Arc<str>>)>>(
        &mut self,
        name: &str,
        entities: impl Fn() -> I,
    ) -> Option<Entity> {
        while !self.is_complete && !self.first.contains_key(name) {
            let wanted = 2 * self.covered.max(SHORT_SEARCH);
            for (entity, own) in entities().take(wanted).skip(self.covered) {
                self.covered += 1;
                if let Some(own) = own {
                    self.first.entry(Arc::clone(own)).or_insert(entity);
                }
            }
            self.is_complete = self.covered < wanted;
        }
        self.first.get(name).copied()
    }
}

impl Buffers for NameCache {
    fn bytes(&self) -> usize {
        lock(&self.0).as_ref().map_or(0, |tables| {
            let each = tables.by_scope.values().map(|table| table.first.bytes());
            tables.by_scope.bytes() + each.sum::<usize>()
        })
    }

    fn shrink_to_fit(&mut self) {
        self.clear();
    }
}
