//! Expanding each prefab of a file after those that it is made from.

use std::collections::HashMap;

use super::context::FileContext;
use super::expansion::Expansion;
use super::syntax::{DEEPEST, Definition};
use crate::error::{Error, ErrorKind};
use crate::prefab::Prefabs;
use crate::save::format::syntax::{Entries, PlacedKey};

pub(super) fn expand_all<'f>(
    definitions: &'f Entries<'_, Definition<'_>>,
    context: FileContext<'f>,
) -> Result<Prefabs, Error> {
    let mut inheritance = Inheritance {
        positions: context.by_name(definitions, "prefabs")?,
        definitions,
        expanded: definitions.0.iter().map(|_| None).collect(),
        path: Vec::new(),
        context,
    };
    let mut prefabs = Prefabs::default();
    for (at, (name, _)) in definitions.0.iter().enumerate() {
        inheritance.expand(at)?;
        prefabs.insert(&name.text, inheritance.expansion(at).to_prefab());
    }
    Ok(prefabs)
}

struct Inheritance<'f, 's> {
    context: FileContext<'f>,
    definitions: &'f Entries<'s, Definition<'s>>,
    positions: HashMap<&'f str, usize>,
    /// Each expansion has the length of its longest chain of `is_a` beside it.
    expanded: Vec<Option<(Expansion, usize)>>,
    /// The prefab that is being expanded comes last, after those that wait for it.
    path: Vec<usize>,
}

impl Inheritance<'_, '_> {
    fn expansion(&self, at: usize) -> &Expansion {
        let (expansion, _) = self.expanded[at]
            .as_ref()
            .expect("the prefab has been expanded");
        expansion
    }

    fn name(&self, at: usize) -> &str {
        &self.definitions.0[at].0.text
    }

    fn expand(&mut self, at: usize) -> Result<(), Error> {
        if self.expanded[at].is_some() {
            return Ok(());
        }
        let (name, definition) = &self.definitions.0[at];
        let mut parents = Vec::new();
        definition.visit(&mut |part| parents.extend(&part.is_a));

        let mut longest_chain = 0;
        self.path.push(at);
        for parent in parents {
            longest_chain = longest_chain.max(self.expand_parent(parent)?);
        }
        self.path.pop();

        let parent = |name: &str| self.expansion(self.positions[name]);
        let expansion = Expansion::new(name, definition, &parent, &self.context)?;
        self.expanded[at] = Some((expansion, longest_chain));
        Ok(())
    }

    /// Returns the length of the longest chain that goes through this parent.
    fn expand_parent(&mut self, parent: &PlacedKey<'_>) -> Result<usize, Error> {
        let position = self.find_parent(parent)?;
        if self.path.len() <= DEEPEST {
            self.expand(position)?;
        }
        match self.expanded[position] {
            Some((_, chain)) if chain < DEEPEST => Ok(chain + 1),
            _ => {
                let cause = format!("a chain of `is_a` is more than {DEEPEST} long");
                Err(self.context.error(ErrorKind::Limit, parent.at, cause))
            }
        }
    }

    fn find_parent(&self, parent: &PlacedKey<'_>) -> Result<usize, Error> {
        let Some(&position) = self.positions.get(&*parent.text) else {
            let others = (0..self.definitions.0.len()).filter(|at| !self.path.contains(at));
            let names = others.map(|at| self.name(at));
            return Err(self
                .context
                .unknown(parent.at, "there is no prefab", &parent.text, names));
        };
        let Some(start) = self.path.iter().position(|&waiting| waiting == position) else {
            return Ok(position);
        };
        let cycle = self.path[start..].iter().chain([&position]);
        let names: Vec<_> = cycle.map(|&at| format!("{:?}", self.name(at))).collect();
        let cause = format!("`is_a` goes in a cycle, {}; remove one", names.join(" to "));
        Err(self.context.error(ErrorKind::Conflict, parent.at, cause))
    }
}
