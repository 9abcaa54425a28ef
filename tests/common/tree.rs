use std::collections::BTreeMap;

use ecs::{Component, Storage, Stored};

/// A storage written outside the crate.
pub struct Tree<T>(BTreeMap<u32, Stored<T>>);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Component> Storage for Tree<T> {
    type Component = T;

    fn insert(&mut self, index: u32, value: Stored<T>) {
        assert!(self.0.insert(index, value).is_none());
    }

    fn get(&self, index: u32) -> Option<&Stored<T>> {
        self.0.get(&index)
    }

    fn remove(&mut self, index: u32) -> Option<Stored<T>> {
        self.0.remove(&index)
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<Stored<T>>()
    }
}
