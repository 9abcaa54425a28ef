//! The first step in expanding a prefab: its parts, and all that they inherit.

use super::blueprint::{BlueprintPart, PartValue, PrefabBlueprint};
use super::context::FileContext;
use super::part_tree::{PartMove, PartTree};
use super::syntax::PrefabDefinition;
use crate::error::Error;
use crate::relation::PartName;
use crate::save::format::syntax::PlacedKey;

/// Finds a prefab that an `is_a` names.
pub(super) type FindParent<'f> = &'f dyn Fn(&str) -> &'f PrefabBlueprint;

pub(super) struct PrefabLayout<'f> {
    context: &'f FileContext<'f>,
    parent: FindParent<'f>,
    pub tree: PartTree<'f>,
    /// The inherited links, of which a later one may replace an earlier one.
    pub links: Vec<([u32; 2], PartValue)>,
    /// What the prefab itself says about each part.
    pub definitions: Vec<(u32, &'f PrefabDefinition<'f>)>,
}

impl<'f> PrefabLayout<'f> {
    pub fn new(
        name: &str,
        definition: &'f PrefabDefinition<'f>,
        parent: FindParent<'f>,
        context: &'f FileContext<'f>,
    ) -> Result<Self, Error> {
        let mut this = Self {
            context,
            parent,
            tree: PartTree::new(name),
            links: Vec::new(),
            definitions: Vec::new(),
        };
        this.inherit(0, definition)?;
        this.change(0, definition)?;
        let moves = this.tree.settle();
        this.follow(&moves);
        Ok(this)
    }

    /// Gives a new part all of the prefab that its `is_a` names. The labels in that have been resolved, and only move
    /// along.
    fn inherit(&mut self, at: u32, definition: &PrefabDefinition<'_>) -> Result<(), Error> {
        let Some(is_a) = &definition.is_a else {
            return Ok(());
        };
        let other = (self.parent)(&is_a.text);
        let offset = self.tree.parts.len() as u32 - 1;
        let moved = |part: u32| if part == 0 { at } else { part + offset };
        let move_labels = |value: &mut PartValue| {
            move_targets(value, moved);
            self.context.spend(value.template.targets.len(), is_a.at)
        };
        for (position, part) in other.parts.iter().enumerate() {
            let mut part = part.clone();
            for value in &mut part.values {
                move_labels(value)?;
            }
            if position == 0 {
                self.tree.parts[at as usize].values = part.values;
            } else {
                part.parent = moved(part.parent);
                self.tree.add(part);
            }
        }
        for (ends, data) in &other.links {
            let mut data = data.clone();
            move_labels(&mut data)?;
            self.links.push((ends.map(moved), data));
        }
        Ok(())
    }

    /// Removes, adds and changes the children of a part.
    fn change(&mut self, at: u32, definition: &'f PrefabDefinition<'f>) -> Result<(), Error> {
        self.definitions.push((at, definition));
        for name in &definition.remove_children {
            let Some(child) = self.tree.child(at, &name.text) else {
                let what = format!("{:?} inherits no child", self.tree.path(at));
                let names = self.tree.names_of_children(at);
                return Err(self.context.unknown(name.at, &what, &name.text, names));
            };
            self.tree.remove(child, name.at);
        }
        for (name, definition) in &definition.children.0 {
            let child = self.child(at, name, definition)?;
            self.change(child, definition)?;
        }
        Ok(())
    }

    /// The inherited child that a definition changes, or else a new one.
    fn child(
        &mut self,
        parent: u32,
        name: &PlacedKey<'f>,
        definition: &PrefabDefinition<'_>,
    ) -> Result<u32, Error> {
        if let Some(inherited) = self.tree.child(parent, &name.text) {
            if definition.keeps(self.tree.parts[inherited as usize].is_a.as_deref()) {
                return Ok(inherited);
            }
            self.tree.remove(inherited, name.at);
        }
        let child = self.tree.add(BlueprintPart {
            parent,
            name: PartName::new(&name.text),
            is_a: definition.is_a.as_ref().map(|is_a| (&*is_a.text).into()),
            values: Vec::new(),
        });
        self.inherit(child, definition)?;
        Ok(child)
    }

    /// Corrects all positions after the tree has been settled, and drops the links that go with removed parts.
    fn follow(&mut self, moves: &[PartMove<'_>]) {
        let moved = |part: u32| moves[part as usize].to;
        self.links.retain(|(ends, _)| {
            // A link within a replaced child belongs to it, even if the new child has parts of the same names.
            let is_within_removed = match ends.map(|end| moves[end as usize].removed_at) {
                [Some(source), Some(target)] => std::ptr::eq(source, target),
                _ => false,
            };
            let is_there = |&end: &u32| self.tree.removed_at(moved(end)).is_none();
            !is_within_removed && ends.iter().all(is_there)
        });
        for (ends, data) in &mut self.links {
            *ends = ends.map(moved);
            move_targets(data, moved);
        }
        for value in self.tree.parts.iter_mut().flat_map(|part| &mut part.values) {
            move_targets(value, moved);
        }
        for (part, _) in &mut self.definitions {
            *part = moved(*part);
        }
    }
}

fn move_targets(value: &mut PartValue, moved: impl Fn(u32) -> u32) {
    for target in &mut value.template.targets {
        *target = moved(*target);
    }
}
