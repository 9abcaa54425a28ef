//! Prefab files. `docs/guide/prefabs.md` has their syntax and their limits.

mod ancestor;
mod blueprint;
mod context;
mod expansion;
mod inheritance;
mod layout;
mod merge;
mod outline;
mod overriding;
mod part_tree;
mod reading;
mod syntax;
mod tokens;
mod written;

use std::path::Path;
use std::sync::Arc;

pub(super) use ancestor::Ancestor;
use context::FileContext;
use syntax::PrefabFile;
use written::SourceFile;

use super::Prefabs;
use crate::error::Error;
use crate::save::format::source::SaveSource;
use crate::save::{read_file, register_built_in};
use crate::world::World;

impl Prefabs {
    /// Reads a file of prefabs. The types that it names must be [registered](World::register). To take in an
    /// edited file while the game runs, parse it again and replace the resource if that succeeds. Instances that exist
    /// stay as they are.
    ///
    /// ```
    /// use ecs::Prefabs;
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// #[component(save = "health")]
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
        let mut prefabs = Self::default();
        prefabs.extend(world, file)?;
        Ok(prefabs)
    }

    /// As [`parse`](Self::parse), from a file.
    ///
    /// # Errors
    /// As `parse`, and if the file cannot be read. The message names the file.
    pub fn parse_from(world: &mut World, path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut prefabs = Self::default();
        prefabs.extend_from(world, path)?;
        Ok(prefabs)
    }

    /// Adds the prefabs of a further file, whose `is_a` may name those of the earlier files.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # let mut world = World::new();
    /// let mut prefabs = Prefabs::parse(&mut world, r#"(prefabs: { "cart": (children: { "wheel": () }) })"#)?;
    /// prefabs.extend(&mut world, r#"(prefabs: { "wagon": (is_a: "cart") })"#)?;
    /// let wagon = world.instantiate(&prefabs["wagon"], ())?;
    /// assert!(world.part(wagon, "wheel").is_some());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`parse`](Self::parse), and if a prefab has the name of an earlier one. Nothing is added then.
    pub fn extend(&mut self, world: &mut World, file: impl AsRef<[u8]>) -> Result<(), Error> {
        let outcome = self.add_file(world, file.as_ref(), None);
        outcome.map_err(|error| error.while_doing("cannot read the prefabs"))
    }

    /// As [`extend`](Self::extend), from a file.
    ///
    /// # Errors
    /// As `extend`, and if the file cannot be read. The message names the file.
    pub fn extend_from(&mut self, world: &mut World, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let outcome = self.add_file(world, &read_file(path)?, Some(path));
        outcome.map_err(|error| {
            error.while_doing(format_args!(
                "cannot read the prefabs in `{}`",
                path.display()
            ))
        })
    }

    fn add_file(
        &mut self,
        world: &mut World,
        bytes: &[u8],
        path: Option<&Path>,
    ) -> Result<(), Error> {
        let SaveSource::Text(text) = SaveSource::text(bytes, "not UTF-8 text")? else {
            unreachable!("a prefab file is read as text")
        };
        let source = Arc::new(SourceFile {
            path: path.map(Path::to_owned),
            source: SaveSource::Text(text.into_owned().into()),
        });
        let (file, extensions) = PrefabFile::parse(&source.source)?;
        register_built_in(world, file.ids().into_iter())?;
        let context = FileContext::new(world, &source, extensions, &file.versions)?;
        let expanded = inheritance::expand_all(&file.prefabs, self, &context)?;
        for ((name, _), ancestor) in file.prefabs.0.iter().zip(expanded) {
            self.insert_parsed(&name.text, ancestor.blueprint.to_prefab(), ancestor);
        }
        Ok(())
    }
}
