//! Expanding each prefab of a file after those that it is made from.

use std::collections::HashMap;
use std::sync::Arc;

use super::ancestor::{Ancestor, Lineage};
use super::blueprint::PrefabBlueprint;
use super::context::FileContext;
use super::expansion::expand;
use super::outline::Outliner;
use super::syntax::{DEEPEST, PrefabDefinition};
use crate::error::{Error, ErrorKind};
use crate::prefab::Prefabs;
use crate::save::format::syntax::{Entries, PlacedKey};

/// The prefabs of a file, in its order. They may be made from the `earlier` ones.
pub(super) fn expand_all<'f>(
    definitions: &'f Entries<'f, PrefabDefinition<'f>>,
    earlier: &'f Prefabs,
    context: &'f FileContext<'f>,
) -> Result<Vec<Ancestor>, Error> {
    let mut inheritance = Inheritance {
        context,
        earlier,
        definitions: &definitions.0,
        positions: context.by_name(definitions, "prefabs")?,
        lineages: vec![None; definitions.0.len()],
        order: Vec::new(),
        path: Vec::new(),
    };
    for at in 0..definitions.0.len() {
        inheritance.check_name(at)?;
        inheritance.trace(at)?;
    }
    let blueprints = inheritance.blueprints()?.into_iter().flatten();
    let lineages = inheritance.lineages.into_iter().flatten();
    let ancestor = |(lineage, blueprint)| Ancestor { lineage, blueprint };
    Ok(lineages.zip(blueprints).map(ancestor).collect())
}

struct Inheritance<'f> {
    context: &'f FileContext<'f>,
    earlier: &'f Prefabs,
    definitions: &'f [(PlacedKey<'f>, PrefabDefinition<'f>)],
    positions: HashMap<&'f str, usize>,
    /// Each prefab has one once it has been traced.
    lineages: Vec<Option<Lineage>>,
    /// The prefabs that have been traced, each after those that it is made from.
    order: Vec<usize>,
    /// The prefab that is being traced comes last, after those that wait for it.
    path: Vec<usize>,
}

impl Inheritance<'_> {
    fn name(&self, at: usize) -> &str {
        &self.definitions[at].0.text
    }

    /// Replacing an earlier prefab would leave its heirs as they were, so it is refused.
    fn check_name(&self, at: usize) -> Result<(), Error> {
        let (name, _) = &self.definitions[at];
        if self.earlier.get(&name.text).is_none() {
            return Ok(());
        }
        let cause = format!(
            "there is a prefab {:?} already; rename this one, or to take in an edited file, parse all files again",
            name.text
        );
        Err(self.context.error(ErrorKind::Duplicate, name.at, cause))
    }

    /// Finds what a prefab is made from, and checks it against the limits.
    fn trace(&mut self, at: usize) -> Result<(), Error> {
        if self.lineages[at].is_some() {
            return Ok(());
        }
        let (name, definition) = &self.definitions[at];
        let mut parents = Vec::new();
        definition.visit(&mut |part| parents.extend(&part.is_a));

        let mut chain = 0;
        self.path.push(at);
        for parent in parents {
            chain = chain.max(self.trace_parent(parent)?);
        }
        self.path.pop();

        let outliner = Outliner {
            context: self.context,
            prefab: &name.text,
            parent: &|name| Arc::clone(&self.lineage(name).expect("it has been traced").outline),
        };
        let outline = Arc::new(outliner.outline(name, definition, None, 0)?);
        self.lineages[at] = Some(Lineage { outline, chain });
        self.order.push(at);
        Ok(())
    }

    fn lineage(&self, name: &str) -> Option<&Lineage> {
        match self.positions.get(name) {
            Some(&at) => self.lineages[at].as_ref(),
            None => Some(&self.earlier.ancestor(name)?.lineage),
        }
    }

    /// Returns the length of the longest chain that goes through this parent.
    fn trace_parent(&mut self, parent: &PlacedKey<'_>) -> Result<usize, Error> {
        if let Some(&position) = self.positions.get(&*parent.text) {
            self.check_name(position)?;
            self.check_for_cycle(position, parent)?;
            if self.path.len() <= DEEPEST {
                self.trace(position)?;
            }
        } else if self.earlier.ancestor(&parent.text).is_none() {
            return Err(self.missing(parent));
        }
        match self.lineage(&parent.text) {
            Some(lineage) if lineage.chain < DEEPEST => Ok(lineage.chain + 1),
            _ => {
                let cause = format!("a chain of `is_a` is more than {DEEPEST} long");
                Err(self.context.error(ErrorKind::Limit, parent.at, cause))
            }
        }
    }

    fn missing(&self, parent: &PlacedKey<'_>) -> Error {
        if self.earlier.get(&parent.text).is_some() {
            let cause = format!(
                "{:?} was added with `insert`, and only a prefab that was parsed can be built on; write it in a file",
                parent.text
            );
            return self.context.error(ErrorKind::Missing, parent.at, cause);
        }
        let others = (0..self.definitions.len()).filter(|at| !self.path.contains(at));
        let names = others.map(|at| self.name(at)).chain(self.earlier.names());
        (self.context).unknown(parent.at, "there is no prefab", &parent.text, names)
    }

    fn check_for_cycle(&self, position: usize, parent: &PlacedKey<'_>) -> Result<(), Error> {
        let Some(start) = self.path.iter().position(|&waiting| waiting == position) else {
            return Ok(());
        };
        let cycle = self.path[start..].iter().chain([&position]);
        let names: Vec<_> = cycle.map(|&at| format!("{:?}", self.name(at))).collect();
        let cause = format!("`is_a` goes in a cycle, {}; remove one", names.join(" to "));
        Err(self.context.error(ErrorKind::Conflict, parent.at, cause))
    }

    /// Expands all the prefabs, which have been traced.
    fn blueprints(&self) -> Result<Vec<Option<PrefabBlueprint>>, Error> {
        let mut blueprints: Vec<Option<PrefabBlueprint>> = Vec::new();
        blueprints.resize_with(self.definitions.len(), || None);
        for &at in &self.order {
            let (name, definition) = &self.definitions[at];
            let parent = |name: &str| {
                let blueprint = match self.positions.get(name) {
                    Some(&at) => blueprints[at].as_ref(),
                    None => self.earlier.ancestor(name).map(|found| &found.blueprint),
                };
                blueprint.expect("a parent is expanded before its heirs")
            };
            blueprints[at] = Some(expand(name, definition, &parent, self.context)?);
        }
        Ok(blueprints)
    }
}
