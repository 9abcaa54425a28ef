//! Prefab files. `docs/guide/prefabs.md` has their syntax and their limits.

mod context;
mod expansion;

use std::collections::HashMap;
use std::path::Path;

use context::Context;
use expansion::Expansion;
use ron::value::RawValue;
use serde::Deserialize;

use super::Prefabs;
use crate::codec::value::text_fault;
use crate::error::{Error, ErrorKind};
use crate::save::format::source::SaveSource;
use crate::save::format::syntax::{Entries, PlacedKey, present};
use crate::save::read_file;
use crate::world::World;

/// How deep parts may lie below their root, and how long a chain of `is_a` may be.
const DEEPEST: usize = 32;

/// Enough steps of RON's parser for parts that are that deep, with their values.
const PARSER_STEPS: usize = 320;

#[derive(Deserialize)]
#[serde(rename = "Prefabs", deny_unknown_fields)]
struct File<'s> {
    #[serde(default, borrow)]
    versions: Entries<'s, u32>,
    #[serde(borrow)]
    prefabs: Entries<'s, Definition<'s>>,
}

/// What a file says about a prefab or one of its parts.
#[derive(Deserialize)]
#[serde(rename = "Prefab", deny_unknown_fields)]
struct Definition<'s> {
    #[serde(default, borrow, deserialize_with = "present")]
    is_a: Option<PlacedKey<'s>>,
    #[serde(default, borrow)]
    components: Entries<'s, &'s RawValue>,
    #[serde(default, borrow)]
    children: Entries<'s, Definition<'s>>,
    #[serde(default, borrow)]
    links: Entries<'s, Vec<(PlacedKey<'s>, &'s RawValue, PlacedKey<'s>)>>,
}

impl<'s> Definition<'s> {
    /// Shows this and all below it.
    fn visit<'d>(&'d self, visit: &mut dyn FnMut(&'d Self)) {
        visit(self);
        self.children
            .0
            .iter()
            .for_each(|(_, child)| child.visit(visit));
    }
}

impl Prefabs {
    /// Reads a file of prefabs. The types that it names must be [registered](World::register). To take in an edited file while the game runs, parse it
    /// again and replace the resource if that succeeds. Instances that exist stay as they are.
    ///
    /// ```
    /// use ecs::Prefabs;
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// #[component(save)]
    /// #[meta(id = "health")]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// world.register::<Health>()?;
    /// let prefabs = Prefabs::parse(&mut world, r#"(prefabs: {
    ///     "wolf": (components: { "health": (20) }),
    ///     "den": (children: { "sentry": (is_a: "wolf") }),
    /// })"#)?;
    /// let den = world.instantiate(&prefabs["den"], ())?;
    /// let sentry = world.part(den, "sentry").unwrap();
    /// assert_eq!(world.get::<Health>(sentry).unwrap().0, 20);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not valid RON, names something unknown, repeats a name, has a cycle of `is_a`, or is
    /// past a limit. The message has the line and the column.
    pub fn parse(world: &mut World, file: impl AsRef<[u8]>) -> Result<Self, Error> {
        parse(world, file.as_ref()).map_err(|error| error.while_doing("cannot read the prefabs"))
    }

    /// As [`parse`](Self::parse), from a file.
    ///
    /// # Errors
    /// As `parse`, and if the file cannot be read. The message names the file.
    pub fn parse_from(world: &mut World, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        parse(world, &read_file(path)?).map_err(|error| {
            error.while_doing(format_args!(
                "cannot read the prefabs in `{}`",
                path.display()
            ))
        })
    }
}

fn parse(world: &mut World, bytes: &[u8]) -> Result<Prefabs, Error> {
    let source = SaveSource::text(bytes, "not UTF-8 text")?;
    let SaveSource::Text(text) = &source else {
        unreachable!("it was read as text")
    };
    let refusal = |error: ron::error::SpannedError| {
        let is_too_deep = error.code == ron::Error::ExceededRecursionLimit;
        let fault = text_fault(text, error);
        match is_too_deep {
            true => source
                .error(
                    source.offset(fault.at),
                    format_args!(
                        "this is nested too deep; parts may lie {DEEPEST} below their root"
                    ),
                )
                .of_kind(ErrorKind::Limit),
            false => source.error(source.offset(fault.at), fault.cause),
        }
    };
    let file: File<'_> = ron::Options::default()
        .with_recursion_limit(PARSER_STEPS)
        .from_str(text)
        .map_err(refusal)?;
    let extensions = ron::Deserializer::from_str(text)
        .map_err(refusal)?
        .extensions();

    let mut ids = Vec::from_iter(file.versions.0.iter().map(|(id, _)| &*id.text));
    for (_, prefab) in &file.prefabs.0 {
        prefab.visit(&mut |part| ids.extend(part.components.0.iter().map(|(id, _)| &*id.text)));
    }
    crate::save::register_built_in(world, ids.into_iter())?;

    let context = Context::new(world, &source, extensions, &file.versions)?;
    let mut resolver = Resolver {
        positions: context.by_name(&file.prefabs, "prefabs")?,
        definitions: &file.prefabs,
        expanded: file.prefabs.0.iter().map(|_| None).collect(),
        path: Vec::new(),
        context,
    };
    let mut prefabs = Prefabs::default();
    for (at, (name, _)) in file.prefabs.0.iter().enumerate() {
        resolver.expand(at)?;
        prefabs.insert(&name.text, resolver.get(at).0.to_prefab());
    }
    Ok(prefabs)
}

/// Expands each prefab after those that it is made from.
struct Resolver<'f, 's> {
    context: Context<'f>,
    definitions: &'f Entries<'s, Definition<'s>>,
    positions: HashMap<&'f str, usize>,
    /// Each with the length of its longest chain of `is_a`.
    expanded: Vec<Option<(Expansion, usize)>>,
    /// Those that wait for the present one, and that one.
    path: Vec<usize>,
}

impl Resolver<'_, '_> {
    fn get(&self, at: usize) -> &(Expansion, usize) {
        self.expanded[at].as_ref().expect("it has been expanded")
    }

    fn name(&self, at: usize) -> &str {
        &self.definitions.0[at].0.text
    }

    fn expand(&mut self, at: usize) -> Result<(), Error> {
        if self.expanded[at].is_some() {
            return Ok(());
        }
        let ((name, definition), mut parents, mut chain) = (&self.definitions.0[at], Vec::new(), 0);
        definition.visit(&mut |part| parents.extend(&part.is_a));
        self.path.push(at);
        for parent in parents {
            let position = self.find_parent(parent)?;
            if self.path.len() <= DEEPEST {
                self.expand(position)?;
            }
            chain = chain.max(
                self.expanded[position]
                    .as_ref()
                    .map_or(DEEPEST, |(_, chain)| *chain)
                    + 1,
            );
            if chain > DEEPEST {
                let cause = format!("a chain of `is_a` is more than {DEEPEST} long");
                return Err(self.context.error(ErrorKind::Limit, parent.at, cause));
            }
        }
        self.path.pop();
        let parent = |name: &str| &self.get(self.positions[name]).0;
        let expansion = Expansion::new(name, definition, &parent, &self.context)?;
        self.expanded[at] = Some((expansion, chain));
        Ok(())
    }

    fn find_parent(&self, parent: &PlacedKey<'_>) -> Result<usize, Error> {
        let Some(&position) = self.positions.get(&*parent.text) else {
            let others = (0..self.definitions.0.len()).filter(|at| !self.path.contains(at));
            return Err(self.context.unknown(
                parent.at,
                "there is no prefab",
                &parent.text,
                others.map(|at| self.name(at)),
            ));
        };
        let Some(start) = self.path.iter().position(|&waiting| waiting == position) else {
            return Ok(position);
        };
        let names = self.path[start..]
            .iter()
            .chain([&position])
            .map(|&at| format!("{:?}", self.name(at)));
        let cause = format!(
            "`is_a` goes in a cycle, {}; remove one",
            Vec::from_iter(names).join(" to ")
        );
        Err(self.context.error(ErrorKind::Conflict, parent.at, cause))
    }
}
