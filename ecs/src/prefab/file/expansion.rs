//! One prefab with all that it inherits.
//!
//! Its parts are laid out first. Only then are its own values read, as their labels may name any part.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::blueprint::{PartValue, PrefabBlueprint, ValueSource};
use super::context::FileContext;
use super::layout::{FindParent, PrefabLayout};
use super::overriding::{InheritedLabels, read_override};
use super::part_tree::PartTree;
use super::reading::{LabelledValue, PrefabValueReader};
use super::syntax::PrefabDefinition;
use super::tokens::strings;
use crate::component::{BundleLayout, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::prefab::values::Template;
use crate::relation::{ChildOf, LinkStore, RelationVTable};
use crate::save::format::syntax::PlacedKey;

/// A link that a later one with the same key replaces: its relation, its source, and its target if
/// a source may have several.
type LinkKey = (ComponentId, u32, Option<u32>);

fn link_key(id: ComponentId, [source, target]: [u32; 2]) -> LinkKey {
    let is_many_to_many = RelationVTable::find(id).is_some_and(|links| links.is_many_to_many);
    (id, source, is_many_to_many.then_some(target))
}

pub(super) fn expand<'f>(
    name: &PlacedKey<'_>,
    definition: &'f PrefabDefinition<'f>,
    parent: FindParent<'f>,
    context: &'f FileContext<'f>,
) -> Result<PrefabBlueprint, Error> {
    let layout = PrefabLayout::new(&name.text, definition, parent, context)?;
    let mut expansion = Expansion {
        context,
        tree: layout.tree,
        links: Vec::new(),
        link_positions: HashMap::new(),
        own_links: HashSet::new(),
    };
    for (ends, data) in layout.links {
        expansion.link(ends, data);
    }
    for (part, definition) in layout.definitions {
        expansion.remove_components(part, definition)?;
        expansion.read_components(part, definition)?;
        expansion.check_requirements(part, definition)?;
        expansion.read_links(definition)?;
    }
    expansion.check_labels()?;
    expansion.check_links(name)?;

    let remaining = expansion.tree.remaining().len();
    let mut parts = expansion.tree.parts;
    parts.truncate(remaining);
    parts.shrink_to_fit();
    let links = expansion.links;
    Ok(PrefabBlueprint { parts, links })
}

struct Expansion<'f> {
    context: &'f FileContext<'f>,
    tree: PartTree<'f>,
    links: Vec<([u32; 2], PartValue)>,
    link_positions: HashMap<LinkKey, usize>,
    /// The links that the prefab has written itself.
    own_links: HashSet<LinkKey>,
}

impl Expansion<'_> {
    fn remove_components(
        &mut self,
        at: u32,
        definition: &PrefabDefinition<'_>,
    ) -> Result<(), Error> {
        for key in &definition.remove_components {
            let part = &self.tree.parts[at as usize];
            let Some(position) = part.position(self.context.find_type(key)?) else {
                let what = format!("{:?} inherits no component", self.tree.path(at));
                let ids = part.ids().filter_map(|id| id.meta().id());
                return Err(self.context.unknown(key.at, &what, &key.text, ids));
            };
            self.tree.parts[at as usize].values.remove(position);
        }
        Ok(())
    }

    /// An instance would get a removed component back if another requires it.
    fn check_requirements(&self, at: u32, definition: &PrefabDefinition<'_>) -> Result<(), Error> {
        let part = &self.tree.parts[at as usize];
        for key in &definition.remove_components {
            let removed = self.context.find_type(key)?;
            let requires_it = |&id: &ComponentId| {
                let required = BundleLayout::from_iter([id]).required;
                required.iter().any(|required| required.id() == removed)
            };
            if part.position(removed).is_none()
                && let Some(requirer) = part.ids().find(requires_it)
            {
                let cause = format!(
                    "{:?} cannot be removed, as `{requirer}` requires it; remove that too, or give a value",
                    key.text
                );
                return Err(self.context.error(ErrorKind::Conflict, key.at, cause));
            }
        }
        Ok(())
    }

    fn read_components(&mut self, at: u32, definition: &PrefabDefinition<'_>) -> Result<(), Error> {
        let context = self.context;
        let mut own = Vec::new();
        for (key, text) in &definition.components.0 {
            let id = context.find_type(key)?;
            if id.is_internal() {
                let cause = format!("{:?} is a relation, so it belongs under `links`", key.text);
                return Err(context.error(ErrorKind::BadSave, key.at, cause));
            }
            if own.contains(&id) {
                return Err(context.repeated(key, "components"));
            }
            own.push(id);

            let reader = PrefabValueReader::new(context, id, key, *text)?;
            let part = &self.tree.parts[at as usize];
            let position = part.position(id);
            let value = self.read(&reader, position.map(|position| &part.values[position]))?;
            let values = &mut self.tree.parts[at as usize].values;
            match position {
                Some(position) => values[position] = value,
                None => values.push(value),
            }
        }
        Ok(())
    }

    fn read(
        &self,
        reader: &PrefabValueReader<'_>,
        inherited: Option<&PartValue>,
    ) -> Result<PartValue, Error> {
        let (read, inherited_labels) = match inherited {
            Some(inherited) => read_override(inherited, reader, &|label| self.tree.resolve(label))?,
            None => (reader.read(reader.written()?)?, InheritedLabels::new()),
        };
        let LabelledValue {
            value,
            labels,
            written,
        } = read;
        let target = |label: &String| {
            let inherited = inherited_labels.get(label).copied();
            if let Some(part) = inherited.or_else(|| self.tree.resolve(label)) {
                return Ok(part);
            }
            // Only an error needs the label's own place, which takes a search.
            let found = strings(reader.text).find(|(_, string)| string == label);
            let place = found.map_or(reader.text, |(token, _)| token);
            self.tree.find(label, place, self.context)
        };
        let targets = labels.iter().map(target).collect::<Result<_, _>>()?;
        Ok(PartValue {
            template: Template::new(reader.id, value, targets),
            source: Arc::new(ValueSource { written, labels }),
        })
    }

    /// The data of the link between these two parts, if there is one.
    fn link_data(&self, id: ComponentId, ends: [u32; 2]) -> Option<&PartValue> {
        let (linked, data) = &self.links[*self.link_positions.get(&link_key(id, ends))?];
        (*linked == ends).then_some(data)
    }

    fn link(&mut self, ends: [u32; 2], data: PartValue) -> LinkKey {
        let key = link_key(data.template.id(), ends);
        match *self.link_positions.entry(key).or_insert(self.links.len()) {
            at if at == self.links.len() => self.links.push((ends, data)),
            at => self.links[at] = (ends, data),
        }
        key
    }

    fn read_links(&mut self, definition: &PrefabDefinition<'_>) -> Result<(), Error> {
        let context = self.context;
        context.by_name(&definition.links, "links")?;
        for (key, links) in &definition.links.0 {
            let id = self.find_relation(key)?;
            for (source, data, target) in links {
                let from = self.tree.find(&source.text, source.at, context)?;
                let to = self.tree.find(&target.text, target.at, context)?;
                let reader = PrefabValueReader::new(context, id, key, *data)?;
                let data = self.read(&reader, self.link_data(id, [from, to]))?;
                let link = self.link([from, to], data);
                if !self.own_links.insert(link) {
                    let cause = format!(
                        "{:?} is linked by {:?} already; remove one link",
                        source.text, key.text
                    );
                    return Err(context.error(ErrorKind::Duplicate, source.at, cause));
                }
            }
        }
        Ok(())
    }

    fn find_relation(&self, key: &PlacedKey<'_>) -> Result<ComponentId, Error> {
        let child_of = ComponentId::of::<LinkStore<ChildOf>>();
        if child_of.meta().id() == Some(&key.text) {
            let cause = "write a child under `children`";
            return Err(self.context.error(ErrorKind::BadSave, key.at, cause));
        }
        let id = self.context.find_type(key)?;
        if RelationVTable::find(id).is_none() {
            let cause = format!("{:?} is not a relation", key.text);
            return Err(self.context.error(ErrorKind::BadSave, key.at, cause));
        }
        Ok(id)
    }

    /// An inherited value may still have the label of a part that has been removed.
    fn check_labels(&self) -> Result<(), Error> {
        let parts = self.tree.remaining().iter().zip(0..);
        let values = parts.flat_map(|(part, at)| part.values.iter().map(move |value| (at, value)));
        let links = self.links.iter().map(|([source, _], data)| (*source, data));
        for (holder, PartValue { template, .. }) in values.chain(links) {
            for &target in &template.targets {
                let Some(place) = self.tree.removed_at(target) else {
                    continue;
                };
                let cause = format!(
                    "this removes the part {:?}, which the `{}` of {:?} still names; give that value another \
                     label, or remove it too",
                    self.tree.path(target),
                    template.id(),
                    self.tree.path(holder)
                );
                return Err(self.context.error(ErrorKind::Conflict, place, cause));
            }
        }
        Ok(())
    }

    /// Inherited links and its own may close a cycle together.
    fn check_links(&self, name: &PlacedKey<'_>) -> Result<(), Error> {
        let mut checked = HashSet::new();
        for id in self.links.iter().map(|(_, data)| data.template.id()) {
            let Some(relation) = RelationVTable::find(id).filter(|_| checked.insert(id)) else {
                continue;
            };
            let all = (self.links.iter()).filter(|(_, data)| data.template.id() == id);
            let ends: Vec<_> = all.map(|(ends, _)| *ends).collect();
            if let Some((at, fault)) = (relation.first_fault)(&ends) {
                let [source, target] = ends[at].map(|end| self.tree.path(end));
                let cause = format!(
                    "in prefab {:?}, the `{id}` link from {source:?} to {target:?} {fault}",
                    name.text
                );
                return Err(self.context.error(ErrorKind::Conflict, name.at, cause));
            }
        }
        Ok(())
    }
}
