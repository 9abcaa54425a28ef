//! Running a game's own migration on a save, in a world of its own.

use std::collections::HashMap;
use std::fmt;

use super::{Loaded, load, types};
use crate::codec::handles::Label;
use crate::component::{Bundle, BundleLayout, ComponentId};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::relation::{LinkStore, Relation};
use crate::save::format::source::SaveSource;
use crate::save::{LoadOptions, gather, write};
use crate::world::World;

type Migrate<'a> = Box<dyn FnOnce(&mut World, &Loaded) -> Result<(), Error> + 'a>;

/// A game's own code for bringing older saves up to date. See [`World::load_migrated`].
///
/// ```
/// use ecs::prelude::*;
/// use ecs::{LoadOptions, Migration};
/// use serde::{Deserialize, Serialize};
///
/// // Version 2 of the game has split this in two.
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save)]
/// #[meta(id = "stats")]
/// struct Stats(u32, u32);
///
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save)]
/// #[meta(id = "health")]
/// struct Health(u32);
///
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save)]
/// #[meta(id = "mana")]
/// struct Mana(u32);
///
/// let migration = Migration::new(2, |world, _| {
///     for entity in world.aspect::<(Inc<&Stats>, Opt<&ecs::Disabled>)>().entities() {
///         let Stats(health, mana) = world.remove(entity).unwrap();
///         world.insert_bundle(entity, (Health(health), Mana(mana)))?;
///     }
///     Ok(())
/// });
/// let old = r#"(format: 2, game_version: 1, entities: { "hero": { "stats": (10, 4) } })"#;
/// let mut world = World::new();
/// let loaded = world.load_migrated(old, &LoadOptions::replace(), migration.retired::<Stats>())?;
/// assert_eq!(world.get::<Mana>(loaded.entity("hero").unwrap()).unwrap().0, 4);
/// # Ok::<(), ecs::Error>(())
/// ```
#[must_use = "give it to `World::load_migrated`"]
pub struct Migration<'a> {
    version: u32,
    retired: Result<Vec<ComponentId>, Error>,
    migrate: Migrate<'a>,
}

impl<'a> Migration<'a> {
    /// `migrate` is for the saves whose [`game_version`](Loaded::game_version) is below `version`, or
    /// that have none. It gets a world that holds only the save, and in which no hook is called.
    pub fn new(
        version: u32,
        migrate: impl FnOnce(&mut World, &Loaded) -> Result<(), Error> + 'a,
    ) -> Self {
        Self {
            version,
            retired: Ok(Vec::new()),
            migrate: Box::new(migrate),
        }
    }

    /// Names a type, or a tuple of them, that old saves have and the game no longer does. Whatever
    /// the migration leaves of them is dropped.
    pub fn retired<B: Bundle>(self) -> Self {
        self.retire(BundleLayout::of::<B>().map(|layout| &layout.ids[..]))
    }

    /// As [`retired`](Self::retired), for a relation.
    pub fn retired_relation<R: Relation>(self) -> Self {
        self.retire(Ok(&[ComponentId::of::<LinkStore<R>>()]))
    }

    fn retire(mut self, ids: Result<&[ComponentId], Error>) -> Self {
        self.retired = self
            .retired
            .and_then(|earlier| Ok([&earlier, ids?].concat()));
        self
    }

    fn load(self, world: &mut World, save: &[u8], options: &LoadOptions) -> Result<Loaded, Error> {
        let source = SaveSource::new(save)?;
        let document = source.parse()?;
        let (is_whole, is_text) = (
            document.layout.is_some(),
            matches!(source, SaveSource::Text(_)),
        );
        match document.extras.game_version {
            Some(version) if version > self.version => {
                let message = format!(
                    "it is from version {version} of the game, and this is version {}",
                    self.version
                );
                return Err(Error::new(ErrorKind::BadSave, message));
            }
            Some(version) if version == self.version => return load(world, save, options),
            _ => drop(document),
        }

        let (retired, mut staging) = (self.retired?, world.staging());
        for id in types::saved(world).chain(retired.iter().copied()) {
            staging.register_id(id)?;
        }
        let first = load(
            &mut staging,
            save,
            &LoadOptions {
                replaces: true,
                ..options.clone()
            },
        )?;
        (self.migrate)(&mut staging, &first)
            .map_err(|error| error.while_doing("its migration failed"))?;

        // Going through a save again gives the world every check of a load.
        staging.before_capture()?;
        let (mut document, mut left_out) = gather::save(&staging, None);
        left_out.retain(|id| !retired.contains(id) && !is_only_required(*id, &staging));
        if !left_out.is_empty() {
            let message = format!(
                "its migration has added {}, which would be lost; give each type `save`",
                quoted_list(left_out)
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
        document
            .sections
            .retain(|section| !retired.contains(&section.values.id));
        document.layout.take_if(|_| !is_whole);
        let migrated = write(&staging, &document, is_text)?;
        for section in &document.sections {
            world.register_id(section.values.id)?;
        }
        Ok(joined(first, load(world, &migrated, options)?))
    }
}

/// Whether a load makes values of the type again.
fn is_only_required(id: ComponentId, world: &World) -> bool {
    (world
        .store
        .components_in_use()
        .flat_map(ComponentId::requirements))
    .any(|requirement| requirement.id() == id)
}

/// What the save itself had to report, with the entities as they are in the end.
fn joined(first: Loaded, last: Loaded) -> Loaded {
    let staged = first.entities.iter().map(|&entity| Label::Handle(entity));
    let mut labels: HashMap<_, _> = staged.zip(first.labels).collect();
    let original = |staged| labels.remove(staged).unwrap_or(Label::Name("".into()));
    Loaded {
        labels: last.labels.iter().map(original).collect(),
        positions: Default::default(),
        entities: last.entities,
        removed_resources: last.removed_resources,
        unclaimed_progress: last.unclaimed_progress,
        ..first
    }
}

impl World {
    /// As [`load`](Self::load), but an older save is first loaded into a world of its own, where
    /// the [`Migration`] changes it. If that fails or panics, this world is as it was.
    ///
    /// # Errors
    /// As `load`, and if the migration fails or the save is from a later version of the game than the
    /// migration.
    pub fn load_migrated(
        &mut self,
        save: impl AsRef<[u8]>,
        options: &LoadOptions,
        migration: Migration<'_>,
    ) -> Result<Loaded, Error> {
        migration
            .load(self, save.as_ref(), options)
            .map_err(|error| error.while_doing("cannot load the save"))
    }
}

impl fmt::Debug for Migration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration")
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
