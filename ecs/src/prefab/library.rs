//! Prefabs by name.

use std::collections::HashMap;
use std::fmt;
use std::ops::Index;
#[cfg(feature = "serde")]
use std::sync::Arc;

use super::Prefab;
#[cfg(feature = "serde")]
use super::file::Ancestor;
use crate::component::access::Direct;
use crate::component::built_in_component;
use crate::component::probe::Probe;
use crate::error::quoted_list;
use crate::meta::built_in_meta;

/// [`Prefab`]s by name. It can be a resource, which snapshots and saves leave alone.
///
/// With the `serde` feature, `Prefabs::parse` reads a file of them. Indexing panics if there is no
/// prefab of that name.
#[derive(Clone, Default)]
pub struct Prefabs {
    all: Vec<(String, Prefab)>,
    /// The position of each name in `all`.
    positions: HashMap<String, usize>,
    /// What later files need of those that come from a file.
    #[cfg(feature = "serde")]
    ancestors: HashMap<String, Arc<Ancestor>>,
}

built_in_meta!(Prefabs, description: &["The prefabs that the game makes instances of."]);

built_in_component!(Prefabs, Direct, |descriptor| {
    Probe(descriptor).find_clone();
    Probe(descriptor).find_debug();
    descriptor.transient();
});

impl fmt::Debug for Prefabs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

impl Prefabs {
    /// The prefab of this name, if there is one.
    pub fn get(&self, name: &str) -> Option<&Prefab> {
        let (_, prefab) = &self.all[*self.positions.get(name)?];
        Some(prefab)
    }

    /// The names, in the order of the file and then of inserting.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    /// Adds a prefab, and returns the one that had its name.
    pub fn insert(&mut self, name: &str, prefab: Prefab) -> Option<Prefab> {
        #[cfg(feature = "serde")]
        self.ancestors.remove(name);
        if let Some(&at) = self.positions.get(name) {
            return Some(std::mem::replace(&mut self.all[at].1, prefab));
        }
        self.positions.insert(name.to_owned(), self.all.len());
        self.all.push((name.to_owned(), prefab));
        None
    }
}

#[cfg(feature = "serde")]
impl Prefabs {
    pub(super) fn insert_parsed(&mut self, name: &str, prefab: Prefab, ancestor: Ancestor) {
        self.insert(name, prefab);
        self.ancestors.insert(name.to_owned(), Arc::new(ancestor));
    }

    pub(super) fn ancestor(&self, name: &str) -> Option<&Ancestor> {
        self.ancestors.get(name).map(Arc::as_ref)
    }
}

impl Index<&str> for Prefabs {
    type Output = Prefab;

    #[track_caller]
    fn index(&self, name: &str) -> &Prefab {
        match self.get(name) {
            Some(prefab) => prefab,
            None => panic!(
                "there is no prefab `{name}`; the names begin with [{}]",
                quoted_list(self.names().take(24))
            ),
        }
    }
}
