//! One prefab with all that it inherits.
//!
//! Its parts are laid out first. Only then are its own values read, as their labels may name any part.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::context::FileContext;
use super::syntax::{DEEPEST, Definition};
use crate::codec::text::RawText;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::prefab::values::Template;
use crate::prefab::{Prefab, PrefabPart, PrefabPlan};
use crate::relation::{ChildOf, LinkStore, PartName, RelationVTable};
use crate::save::format::syntax::PlacedKey;

/// How many entities one prefab may expand to.
const MOST_PARTS: usize = 1 << 16;

struct ExpandedPart {
    parent: u32,
    depth: usize,
    /// That of the root is the prefab's.
    name: PartName,
    values: Vec<Template>,
}

/// A link that a later one with the same key replaces: its relation, its source, and its target if
/// a source may have several.
type LinkKey = (ComponentId, u32, Option<u32>);

#[derive(Default)]
pub(super) struct Expansion {
    /// The root is first, and each part comes after its parent.
    nodes: Vec<ExpandedPart>,
    children: HashMap<(u32, PartName), u32>,
    links: Vec<([u32; 2], Template)>,
    link_positions: HashMap<LinkKey, usize>,
}

/// For each name, the part that has it, or `None` if several have.
type ByName = HashMap<PartName, Option<u32>>;

impl Expansion {
    pub fn new<'e>(
        name: &PlacedKey<'_>,
        definition: &Definition<'_>,
        parent: &dyn Fn(&str) -> &'e Self,
        context: &FileContext<'_>,
    ) -> Result<Self, Error> {
        let mut this = Self::default();
        let mut placed = Vec::new();
        this.nodes.push(ExpandedPart {
            parent: 0,
            depth: 0,
            name: PartName::new(&name.text),
            values: Vec::new(),
        });
        this.lay_out(0, definition, parent, context, &mut placed)?;

        let mut by_name = ByName::new();
        for (node, at) in this.nodes.iter().zip(0..) {
            by_name
                .entry(node.name.clone())
                .and_modify(|only| *only = None)
                .or_insert(Some(at));
        }
        let mut own_links = HashSet::new();
        for (at, definition) in placed {
            this.read_components(at, definition, &by_name, context)?;
            this.read_links(definition, &mut own_links, &by_name, context)?;
        }
        this.check_links(name, context)?;
        Ok(this)
    }

    /// Adds what a definition inherits and its children, and lists each definition with its part.
    fn lay_out<'d, 's, 'e>(
        &mut self,
        at: u32,
        definition: &'d Definition<'s>,
        parent: &dyn Fn(&str) -> &'e Self,
        context: &FileContext<'_>,
        placed: &mut Vec<(u32, &'d Definition<'s>)>,
    ) -> Result<(), Error> {
        if let Some(key) = &definition.is_a {
            self.inherit(at, parent(&key.text), key.at, context)?;
        }
        placed.push((at, definition));
        context.by_name(&definition.children, "children")?;
        for (name, child) in &definition.children.0 {
            let part = self.child(at, PartName::new(&name.text), name.at, context)?;
            self.lay_out(part, child, parent, context, placed)?;
        }
        Ok(())
    }

    /// The child of this name, which is added if there is none.
    fn child(
        &mut self,
        parent: u32,
        name: PartName,
        place: &str,
        context: &FileContext<'_>,
    ) -> Result<u32, Error> {
        context.spend(1, place)?;
        let next = self.nodes.len() as u32;
        let depth = self.nodes[parent as usize].depth + 1;
        let part = *self.children.entry((parent, name.clone())).or_insert(next);
        if part == next {
            self.nodes.push(ExpandedPart {
                parent,
                depth,
                name,
                values: Vec::new(),
            });
        }
        let excess = if self.nodes.len() > MOST_PARTS {
            format!("expands to more than {MOST_PARTS} entities")
        } else if depth > DEEPEST {
            format!("has parts more than {DEEPEST} below its root")
        } else {
            return Ok(part);
        };
        let cause = format!("prefab {:?} {excess}", self.nodes[0].name.as_str());
        Err(context.error(ErrorKind::Limit, place, cause))
    }

    /// Lays another prefab over the part `at`. Its labels have been resolved, and only move along.
    fn inherit(
        &mut self,
        at: u32,
        other: &Self,
        place: &str,
        context: &FileContext<'_>,
    ) -> Result<(), Error> {
        let mut parts = vec![at];
        for node in &other.nodes[1..] {
            parts.push(self.child(
                parts[node.parent as usize],
                node.name.clone(),
                place,
                context,
            )?);
        }
        let moved = |template: &Template| {
            context.spend(1 + template.targets.len(), place)?;
            let mut template = template.clone();
            template
                .targets
                .iter_mut()
                .for_each(|target| *target = parts[*target as usize]);
            Ok::<_, Error>(template)
        };
        for (node, &part) in other.nodes.iter().zip(&parts) {
            for template in &node.values {
                self.set(part, moved(template)?);
            }
        }
        for (ends, data) in &other.links {
            self.link(ends.map(|end| parts[end as usize]), moved(data)?);
        }
        Ok(())
    }

    fn set(&mut self, part: u32, template: Template) {
        let values = &mut self.nodes[part as usize].values;
        match values
            .iter_mut()
            .find(|earlier| earlier.id() == template.id())
        {
            Some(earlier) => *earlier = template,
            None => values.push(template),
        }
    }

    fn link(&mut self, ends: [u32; 2], data: Template) -> LinkKey {
        let is_many_to_many =
            RelationVTable::find(data.id()).is_some_and(|links| links.is_many_to_many);
        let key = (data.id(), ends[0], is_many_to_many.then_some(ends[1]));
        match *self.link_positions.entry(key).or_insert(self.links.len()) {
            at if at == self.links.len() => self.links.push((ends, data)),
            at => self.links[at] = (ends, data),
        }
        key
    }

    fn read_components(
        &mut self,
        part: u32,
        definition: &Definition<'_>,
        by_name: &ByName,
        context: &FileContext<'_>,
    ) -> Result<(), Error> {
        let mut own = Vec::new();
        for (key, value) in &definition.components.0 {
            let id = context.find_type(key)?;
            if id.is_internal() {
                let cause = format!("{:?} is a relation, so it belongs under `links`", key.text);
                return Err(context.error(ErrorKind::BadSave, key.at, cause));
            }
            if own.contains(&id) {
                return Err(context.repeated(key, "components"));
            }
            own.push(id);
            self.set(part, self.template(id, key, *value, by_name, context)?);
        }
        Ok(())
    }

    fn read_links(
        &mut self,
        definition: &Definition<'_>,
        own: &mut HashSet<LinkKey>,
        by_name: &ByName,
        context: &FileContext<'_>,
    ) -> Result<(), Error> {
        context.by_name(&definition.links, "links")?;
        for (key, links) in &definition.links.0 {
            let child_of = ComponentId::of::<LinkStore<ChildOf>>();
            if child_of.meta().id() == Some(&key.text) {
                return Err(context.error(
                    ErrorKind::BadSave,
                    key.at,
                    "write a child under `children`",
                ));
            }
            let id = context.find_type(key)?;
            if RelationVTable::find(id).is_none() {
                return Err(context.error(
                    ErrorKind::BadSave,
                    key.at,
                    format_args!("{:?} is not a relation", key.text),
                ));
            }
            for (source, data, target) in links {
                let [from, to] =
                    [source, target].map(|end| self.find(&end.text, end.at, by_name, context));
                let data = self.template(id, key, *data, by_name, context)?;
                if !own.insert(self.link([from?, to?], data)) {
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

    fn template(
        &self,
        id: ComponentId,
        key: &PlacedKey<'_>,
        text: RawText<'_>,
        by_name: &ByName,
        context: &FileContext<'_>,
    ) -> Result<Template, Error> {
        let (value, labels) = context.read(id, key, text)?;
        let text = text.0.trim();
        let target = |label: &String| {
            if let Some(part) = self.resolve(label, by_name) {
                return Ok(part);
            }
            // Only an error needs the label's own place, which takes a search.
            let start = text.find(&format!("{label:?}")).unwrap_or(0);
            self.find(label, &text[start..], by_name, context)
        };
        let targets = labels.iter().map(target).collect::<Result<_, _>>()?;
        Ok(Template::new(id, value, targets))
    }

    /// A label is a name that just one part has, or a path from the root, with or without its name.
    fn resolve(&self, label: &str, by_name: &ByName) -> Option<u32> {
        let follow = |path: &str| {
            (path.split('/')).try_fold(0, |parent, name| {
                self.children.get(&(parent, PartName::new(name))).copied()
            })
        };
        let root = self.nodes[0].name.as_str();
        if label == root {
            return Some(0);
        }
        (follow(label).or_else(|| follow(label.strip_prefix(root)?.strip_prefix('/')?)))
            .or_else(|| *by_name.get(&PartName::new(label))?)
    }

    fn find(
        &self,
        label: &str,
        place: &str,
        by_name: &ByName,
        context: &FileContext<'_>,
    ) -> Result<u32, Error> {
        self.resolve(label, by_name).ok_or_else(|| {
            let root = self.nodes[0].name.as_str();
            if let Some(first) = (self.nodes.iter()).position(|node| node.name.as_str() == label) {
                let cause = format!(
                    "several parts of {root:?} are named {label:?}; write a path, such as {:?}",
                    self.path(first)
                );
                return context.error(ErrorKind::Conflict, place, cause);
            }
            let name = |at: usize| {
                if label.contains('/') && at > 0 {
                    self.path(at)
                } else {
                    self.nodes[at].name.as_str().to_owned()
                }
            };
            let names = Vec::from_iter((0..self.nodes.len()).map(name));
            context.unknown(
                place,
                &format!("prefab {root:?} has no part"),
                label,
                names.iter().map(String::as_str),
            )
        })
    }

    fn path(&self, at: usize) -> String {
        match &self.nodes[at] {
            ExpandedPart {
                depth: 0 | 1, name, ..
            } => name.as_str().to_owned(),
            ExpandedPart { parent, name, .. } => {
                format!("{}/{}", self.path(*parent as usize), name.as_str())
            }
        }
    }

    /// Inherited links and its own may close a cycle together.
    fn check_links(&self, name: &PlacedKey<'_>, context: &FileContext<'_>) -> Result<(), Error> {
        let mut checked = HashSet::new();
        for id in self.links.iter().map(|(_, data)| data.id()) {
            let Some(relation) = RelationVTable::find(id).filter(|_| checked.insert(id)) else {
                continue;
            };
            let all = self.links.iter().filter(|(_, data)| data.id() == id);
            let ends: Vec<_> = all.map(|(ends, _)| *ends).collect();
            if let Some((at, fault)) = (relation.first_fault)(&ends) {
                let [source, target] = ends[at].map(|end| self.path(end as usize));
                let cause = format!(
                    "in prefab {:?}, the `{id}` link from {source:?} to {target:?} {fault}",
                    name.text
                );
                return Err(context.error(ErrorKind::Conflict, name.at, cause));
            }
        }
        Ok(())
    }

    pub fn to_prefab(&self) -> Prefab {
        let child_of = Template::new(
            ComponentId::of::<LinkStore<ChildOf>>(),
            Box::new(ChildOf),
            Default::default(),
        );
        let name_id = ComponentId::of::<PartName>();
        let mut plan = PrefabPlan::default();
        for (node, at) in self.nodes.iter().zip(0..) {
            let mut values = node.values.clone();
            if at > 0 {
                values.retain(|value| value.id() != name_id);
                values.push(Template::new(
                    name_id,
                    Box::new(node.name.clone()),
                    Default::default(),
                ));
                plan.links.push(([at, node.parent], child_of.clone()));
            }
            plan.parts.push(PrefabPart::new(values));
        }
        plan.links.extend_from_slice(&self.links);
        Prefab(Arc::new(plan))
    }
}
