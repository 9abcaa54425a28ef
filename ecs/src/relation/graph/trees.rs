//! Walks of a graph whose links go from child to parent.

use std::iter::successors;

use super::{LinkGraph, LinkId, NONE, SOURCE, TARGET, some_link};
use crate::entity::Entity;

impl LinkGraph {
    /// The target of the entity's first link.
    #[inline]
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        let link = self.first(child, SOURCE)?;
        Some(self.ends(link)[TARGET])
    }

    /// The parent of whichever entity has this key now.
    pub(super) fn parent_by_key(&self, key: usize) -> Option<Entity> {
        let link = some_link(self.lists.get(key)[SOURCE].first)?;
        Some(self.ends(link)[TARGET])
    }

    /// The entity that has this key now, if it has children.
    pub(super) fn target_by_key(&self, key: usize) -> Option<Entity> {
        let link = some_link(self.lists.get(key)[TARGET].first)?;
        Some(self.ends(link)[TARGET])
    }

    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        successors(self.parent(entity), |&parent| self.parent(parent))
    }

    /// The links below `root`, depth first.
    #[inline]
    pub fn below(&self, root: Entity) -> impl Iterator<Item = LinkId> {
        successors(self.first(root, TARGET), move |&id| {
            // Go down to the first child, if there is one.
            let mut link = &self.links[id as usize];
            let mut next = self.lists.get(link.ends[SOURCE].key())[TARGET].first;
            while next == NONE {
                // Otherwise go on to the next sibling. After the last sibling, try that of the parent.
                next = link.next[TARGET];
                if next == NONE {
                    let parent = link.ends[TARGET];
                    if parent == root {
                        return None;
                    }
                    let parents_link = self.lists.get(parent.key())[SOURCE].first;
                    link = &self.links[parents_link as usize];
                }
            }
            Some(next)
        })
    }

    /// The entities that have children and no parent, in the order of their keys.
    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        self.first_links()
            .map(|link| self.ends(link)[TARGET])
            .filter(|parent| self.lists.get(parent.key())[SOURCE].len == 0)
    }

    /// Whether a new link would make `child` its own ancestor.
    pub fn would_cycle(&self, [child, parent]: [Entity; 2]) -> bool {
        // If `child` is the nth ancestor of `parent`, it has at least n descendants. So the search upwards can stop
        // when a walk downwards runs out, which keeps building a chain linear in time, from either end.
        let mut steps = self.ancestors(parent).zip(self.below(child));
        child == parent || steps.any(|(ancestor, _)| ancestor == child)
    }
}
