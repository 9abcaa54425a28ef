//! The parts of a prefab while it is expanded, and finding them by their labels.

use std::collections::HashMap;

use super::blueprint::BlueprintPart;
use super::context::FileContext;
use crate::error::{Error, ErrorKind};
use crate::relation::PartName;

/// A part is known by its position in `parts`.
pub(super) struct PartTree<'f> {
    /// The root is first.
    pub parts: Vec<BlueprintPart>,
    children: HashMap<(u32, PartName), u32>,
    /// For each part that has been removed, the place in the file that removes it.
    removals: HashMap<u32, &'f str>,
    /// For each name, the part that has it, or `None` if several have. [`settle`](Self::settle) fills it.
    by_name: HashMap<PartName, Option<u32>>,
}

/// What [`PartTree::settle`] has done with a part.
#[derive(Clone, Copy)]
pub(super) struct PartMove<'f> {
    /// Its new position. For a removed part, it is that of the part that now has its path, if there is one.
    pub to: u32,
    pub removed_at: Option<&'f str>,
}

impl<'f> PartTree<'f> {
    pub fn new(name: &str) -> Self {
        let root = BlueprintPart {
            parent: 0,
            name: PartName::new(name),
            is_a: None,
            values: Vec::new(),
        };
        Self {
            parts: vec![root],
            children: HashMap::new(),
            removals: HashMap::new(),
            by_name: HashMap::new(),
        }
    }

    pub fn root_name(&self) -> &str {
        self.parts[0].name.as_str()
    }

    pub fn child(&self, parent: u32, name: &str) -> Option<u32> {
        self.children.get(&(parent, PartName::new(name))).copied()
    }

    pub fn names_of_children(&self, parent: u32) -> impl Iterator<Item = &str> {
        let children = (self.parts[1..].iter()).filter(move |part| part.parent == parent);
        let names = children.map(|part| part.name.as_str());
        names.filter(move |name| self.child(parent, name).is_some())
    }

    pub fn add(&mut self, part: BlueprintPart) -> u32 {
        let at = self.parts.len() as u32;
        self.children.insert((part.parent, part.name.clone()), at);
        self.parts.push(part);
        at
    }

    /// Takes a part and all below it out of the tree. They stay in `parts`, as inherited labels may name them.
    pub fn remove(&mut self, at: u32, place: &'f str) {
        let part = &self.parts[at as usize];
        self.children.remove(&(part.parent, part.name.clone()));
        self.removals.insert(at, place);
    }

    pub fn removed_at(&self, part: u32) -> Option<&'f str> {
        self.removals.get(&part).copied()
    }

    /// The parts that have not been removed, once the tree has been settled.
    pub fn remaining(&self) -> &[BlueprintPart] {
        &self.parts[..self.parts.len() - self.removals.len()]
    }

    /// Ends the adding and removing. The removed parts go to the end, and a child that replaces another takes its
    /// place among the siblings. Returns what became of each part.
    pub fn settle(&mut self) -> Vec<PartMove<'f>> {
        let (order, successors) = self.new_order();
        let mut positions = vec![0; order.len()];
        for (&old, new) in order.iter().zip(0..) {
            positions[old as usize] = new;
        }
        let moves = successors.iter().zip(0..).map(|(successor, old)| PartMove {
            to: positions[successor.unwrap_or(old) as usize],
            removed_at: self.removed_at(old),
        });
        let moves = moves.collect();
        if !self.removals.is_empty() {
            self.reorder(&order, &positions);
        }
        let remaining = self.remaining().len() as u32;
        for (part, at) in self.parts.iter().zip(0..remaining) {
            let only = self.by_name.entry(part.name.clone());
            only.and_modify(|only| *only = None).or_insert(Some(at));
        }
        moves
    }

    /// Marks the descendants of removed parts as removed. Returns the parts in their new order, and for each part the
    /// remaining one that has its path.
    fn new_order(&mut self) -> (Vec<u32>, Vec<Option<u32>>) {
        let mut successors = Vec::new();
        let mut ranks = Vec::from_iter(0..self.parts.len() as u32);
        for (part, at) in self.parts.iter().zip(0..) {
            let parents_removal = self.removals.get(&part.parent).copied();
            let Some(place) = parents_removal.or(self.removals.get(&at).copied()) else {
                successors.push(Some(at));
                continue;
            };
            self.removals.insert(at, place);
            let parent: Option<u32> = successors[part.parent as usize];
            let successor = parent.and_then(|parent| self.child(parent, part.name.as_str()));
            successors.push(successor);
            if let (Some(successor), None) = (successor, parents_removal) {
                ranks[successor as usize] = at;
            }
            ranks[at as usize] = u32::MAX;
        }
        let mut order = Vec::from_iter(0..self.parts.len() as u32);
        order.sort_by_key(|&at| ranks[at as usize]);
        (order, successors)
    }

    fn reorder(&mut self, order: &[u32], positions: &[u32]) {
        let old_parts = std::mem::take(&mut self.parts);
        let old_removals = std::mem::take(&mut self.removals);
        self.children.clear();
        for (old, new) in order.iter().zip(0..) {
            let mut part = old_parts[*old as usize].clone();
            part.parent = positions[part.parent as usize];
            if let Some(place) = old_removals.get(old) {
                self.removals.insert(new, place);
            } else if new > 0 {
                self.children.insert((part.parent, part.name.clone()), new);
            }
            self.parts.push(part);
        }
    }

    /// A label is a name that just one part has, or a path from the root, with or without its name.
    pub fn resolve(&self, label: &str) -> Option<u32> {
        let follow =
            |path: &str| (path.split('/')).try_fold(0, |parent, name| self.child(parent, name));
        let root = self.root_name();
        if label == root {
            return Some(0);
        }
        (follow(label).or_else(|| follow(label.strip_prefix(root)?.strip_prefix('/')?)))
            .or_else(|| *self.by_name.get(&PartName::new(label))?)
    }

    /// As [`resolve`](Self::resolve), with an error at `place`.
    pub fn find(&self, label: &str, place: &str, context: &FileContext<'_>) -> Result<u32, Error> {
        if let Some(part) = self.resolve(label) {
            return Ok(part);
        }
        let (root, parts) = (self.root_name(), self.remaining());
        if let Some(first) = parts.iter().position(|part| part.name.as_str() == label) {
            let cause = format!(
                "several parts of {root:?} are named {label:?}; write a path, such as {:?}",
                self.path(first as u32)
            );
            return Err(context.error(ErrorKind::Conflict, place, cause));
        }
        let name = |(part, at): (&BlueprintPart, u32)| {
            if label.contains('/') {
                self.path(at)
            } else {
                part.name.as_str().to_owned()
            }
        };
        let names = Vec::from_iter(parts.iter().zip(0..).map(name));
        let what = format!("prefab {root:?} has no part");
        Err(context.unknown(place, &what, label, names.iter().map(String::as_str)))
    }

    pub fn path(&self, at: u32) -> String {
        let BlueprintPart { parent, name, .. } = &self.parts[at as usize];
        match parent {
            0 => name.as_str().to_owned(),
            _ => format!("{}/{}", self.path(*parent), name.as_str()),
        }
    }
}
