//! Prefab files. `docs/guide/prefabs.md` has their syntax and their limits.

mod context;
mod expansion;
mod inheritance;
mod syntax;

use std::path::Path;

use context::FileContext;
use syntax::PrefabFile;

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
    let (file, extensions) = PrefabFile::parse(&source)?;
    register_built_in(world, file.ids().into_iter())?;
    let context = FileContext::new(world, &source, extensions, &file.versions)?;
    inheritance::expand_all(&file.prefabs, context)
}
