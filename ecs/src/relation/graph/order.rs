//! Works out the order of `parents_first`.
//!
//! The trees are always sorted by the keys of their roots, and each is depth first. So the order follows from the
//! present links alone, however it was brought up to date.

use super::LinkGraph;
use super::order_cache::{FlatTrees, TreeOrder};
use crate::entity::Entity;
use crate::util::bits::BitSet;

impl LinkGraph {
    /// Every child with its parent, and each tree depth first.
    pub fn parents_first(&self) -> &[[Entity; 2]] {
        let order = self.order.get_or_update(|order| order.update(self));
        &order.trees.pairs
    }

    /// Marks a key and those of its ancestors, and returns the key of its root. Returns `None` on meeting a key that is
    /// marked already, as an earlier call has then returned that root.
    fn mark_up_to_root(&self, mut key: usize, marked: &mut BitSet) -> Option<usize> {
        while !marked.contains(key) {
            marked.insert(key);
            match self.parent_by_key(key) {
                Some(parent) => key = parent.key(),
                None => return Some(key),
            }
        }
        None
    }
}

impl TreeOrder {
    /// Walks the trees in which a link has changed, and copies the others.
    fn update(&mut self, graph: &LinkGraph) {
        let Some(changed) = &mut self.changed else {
            self.trees.clear();
            for root in graph.roots() {
                self.trees.push_walked(root, graph);
            }
            self.changed = Some(Vec::new());
            return;
        };

        // Replace the changed ends by their roots, each of which is then listed once.
        self.marked.clear();
        changed.retain_mut(|key| {
            let Some(root) = graph.mark_up_to_root(*key, &mut self.marked) else {
                return false;
            };
            *key = root;
            true
        });
        changed.sort_unstable();

        // Merge the changed trees with the unchanged ones. Both are sorted by the keys of their roots.
        std::mem::swap(&mut self.trees, &mut self.spare);
        self.trees.clear();
        let old = &self.spare;
        let mut changed_roots = changed
            .iter()
            .filter_map(|&key| graph.target_by_key(key))
            .peekable();
        for (old_root, range) in &old.roots {
            while let Some(root) = changed_roots.next_if(|root| root.key() <= old_root.key()) {
                self.trees.push_walked(root, graph);
            }
            if !self.marked.contains(old_root.key()) {
                self.trees.push_copied(*old_root, &old.pairs[range.clone()]);
            }
        }
        for root in changed_roots {
            self.trees.push_walked(root, graph);
        }
        changed.clear();
    }
}

impl FlatTrees {
    fn clear(&mut self) {
        self.pairs.clear();
        self.roots.clear();
    }

    /// Appends a tree by walking the graph.
    fn push_walked(&mut self, root: Entity, graph: &LinkGraph) {
        let start = self.pairs.len();
        let pairs = graph.below(root).map(|link| graph.ends(link));
        self.pairs.extend(pairs);
        self.roots.push((root, start..self.pairs.len()));
    }

    /// Appends a tree whose pairs are known.
    fn push_copied(&mut self, root: Entity, pairs: &[[Entity; 2]]) {
        let start = self.pairs.len();
        self.pairs.extend_from_slice(pairs);
        self.roots.push((root, start..self.pairs.len()));
    }
}
