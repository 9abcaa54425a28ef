//! The order of `parents_first`, kept ready between walks.
//!
//! It is always the trees by the key of their roots, each depth first. So it follows from the
//! present links alone, however it was brought up to date.

use std::ops::Range;
use std::sync::Mutex;

use once_cell::sync::OnceCell;

use super::graph::Graph;
use crate::entity::Entity;
use crate::util::bits::BitSet;
use crate::util::panics::{lock, unlocked};

#[derive(Default)]
struct Trees {
    /// Each child with its parent.
    pairs: Vec<[Entity; 2]>,
    /// Each root, with its part of `pairs`.
    roots: Vec<(Entity, Range<usize>)>,
}

#[derive(Default)]
struct Order {
    trees: Trees,
    /// The buffers for the next update.
    spare: Trees,
    /// The keys of the ends of the links that were made or cut since. `None` if all trees must be walked again.
    /// They are `u64`, as the library compiles a sort for that type anyway.
    changed: Option<Vec<u64>>,
    /// During an update, the keys of those ends and of their ancestors.
    marked: BitSet,
}

/// Holds nothing until the first walk.
#[derive(Default)]
pub(super) struct OrderCache {
    ready: OnceCell<Box<Order>>,
    /// Locked, because systems on several threads may walk at once.
    stale: Mutex<Option<Box<Order>>>,
}

impl OrderCache {
    pub fn get(&self, graph: &Graph) -> &[[Entity; 2]] {
        let update = || {
            let mut order = lock(&self.stale).take().unwrap_or_default();
            order.update(graph);
            order
        };
        &self.ready.get_or_init(update).trees.pairs
    }

    #[inline]
    fn make_stale(&mut self) -> Option<&mut Order> {
        let stale = unlocked(&mut self.stale);
        if let Some(order) = self.ready.take() {
            *stale = Some(order);
        }
        stale.as_deref_mut()
    }

    /// Called when a link is made or cut.
    #[inline]
    pub fn note_change(&mut self, ends: [Entity; 2]) {
        if let Some(order) = self.make_stale()
            && let Some(changed) = &mut order.changed
        {
            changed.extend_from_slice(&[ends[0].key() as u64, ends[1].key() as u64]);
            // A game may never walk again, so the list must not grow for ever.
            if changed.len() > order.trees.pairs.len() + 1024 {
                order.changed = None;
            }
        }
    }
}

buffers!(OrderCache { stale, ready });

impl Trees {
    fn clear(&mut self) {
        self.pairs.clear();
        self.roots.clear();
    }

    fn walk(&mut self, root: Entity, graph: &Graph) {
        let start = self.pairs.len();
        self.pairs
            .extend(graph.below(root).map(|link| graph.ends(link)));
        self.roots.push((root, start..self.pairs.len()));
    }

    fn copy(&mut self, root: Entity, pairs: &[[Entity; 2]]) {
        self.roots
            .push((root, self.pairs.len()..self.pairs.len() + pairs.len()));
        self.pairs.extend_from_slice(pairs);
    }
}

buffers!(Order {
    trees,
    spare,
    changed,
    marked
});
buffers!(Trees { pairs, roots });

impl Order {
    /// Walks the trees in which a link has changed, and copies the others.
    fn update(&mut self, graph: &Graph) {
        let Some(changed) = &mut self.changed else {
            self.trees.clear();
            graph.roots().for_each(|root| self.trees.walk(root, graph));
            self.changed = Some(Vec::new());
            return;
        };
        // Each changed end gives way to its root, unless an earlier one has led there.
        self.marked.clear();
        changed.retain_mut(|key| {
            while !self.marked.contains(*key as usize) {
                self.marked.insert(*key as usize);
                match graph.parent_by_key(*key as usize) {
                    Some(parent) => *key = parent.key() as u64,
                    None => return true,
                }
            }
            false
        });
        changed.sort_unstable();

        std::mem::swap(&mut self.trees, &mut self.spare);
        self.trees.clear();
        let mut roots = (changed.iter())
            .filter_map(|&key| graph.target_by_key(key as usize))
            .peekable();
        for (root, range) in &self.spare.roots {
            while let Some(earlier) = roots.next_if(|other| other.key() <= root.key()) {
                self.trees.walk(earlier, graph);
            }
            if !self.marked.contains(root.key()) {
                self.trees.copy(*root, &self.spare.pairs[range.clone()]);
            }
        }
        roots.for_each(|root| self.trees.walk(root, graph));
        changed.clear();
    }
}
