//! Running a game's own migration on a save, in a world of its own.

use std::collections::HashMap;
use std::fmt;

use super::loaded::Loaded;
use super::run::{CarriedValues, load, load_with};
use crate::codec::handles::Label;
use crate::codec::table::is_saved;
use crate::component::{Bundle, BundleLayout, ComponentId};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::progress::Origin;
use crate::relation::{self, LinkStore, Relation};
use crate::save::format::extras::Extras;
use crate::save::format::source::SaveSource;
use crate::save::types::saved_types;
use crate::save::write::write;
use crate::save::{LoadOptions, gather};
use crate::storage::Boxed;
use crate::util::bits::BitSet;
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
/// #[component(save = "stats")]
/// struct Stats(u32, u32);
///
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save = "health")]
/// struct Health(u32);
///
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save = "mana")]
/// struct Mana(u32);
///
/// let migration = Migration::new(2, |world, _| {
///     for entity in world.aspect::<Inc<&Stats>>().entities() {
///         let Stats(health, mana) = world.remove(entity).unwrap();
///         world.insert_bundle(entity, (Health(health), Mana(mana)))?;
///     }
///     Ok(())
/// });
/// let old = r#"(format: 3, game_version: 1, entities: { "hero": { "stats": (10, 4) } })"#;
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
    /// that have none. It gets a world that holds only the save. No hook is called there, and aspects match disabled
    /// entities too.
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
        world.check_linkage()?;
        let source = SaveSource::new(save)?;
        let document = source.parse()?;
        let version = self.version;
        let loaded = match document.extras.game_version {
            Some(saved) if saved > version => {
                let message = format!(
                    "it is from version {saved} of the game, and this is version {version}"
                );
                return Err(Error::new(ErrorKind::BadSave, message));
            }
            Some(saved) if saved == version => load(world, save, options)?,
            _ => {
                let original = OriginalSave {
                    bytes: save,
                    is_whole: document.layout.is_some(),
                    extras: document.extras,
                };
                self.migrate(world, original, options)?
            }
        };
        // A level that is spawned in a new game must not be migrated again when that game is saved and loaded.
        world.game_version.get_or_insert(version);
        Ok(loaded)
    }

    fn migrate(
        self,
        world: &mut World,
        original: OriginalSave<'_>,
        options: &LoadOptions,
    ) -> Result<Loaded, Error> {
        let retired = self.retired?;
        let mut staging = world.staging();
        let own = saved_types(world).filter(|id| !world.adopted.contains(id));
        for id in own.chain(retired.iter().copied()) {
            staging.register_id(id)?;
        }
        let replacing = LoadOptions {
            replaces: true,
            ..options.clone()
        };
        let first = load(&mut staging, original.bytes, &replacing)?;
        staging.before_capture()?;
        let progress = gather::progress(&staging.store);
        let migrated = (self.migrate)(&mut staging, &first);
        migrated.map_err(|error| error.while_doing("its migration failed"))?;

        // Going through a save again gives the world every check of a load.
        staging.before_capture()?;
        check_nothing_is_lost(&staging, &retired)?;
        let mut document = gather::save(&staging, None);
        document
            .sections
            .retain(|section| !retired.contains(&section.values.of_type.id));
        document.layout.take_if(|_| !original.is_whole);
        document.extras.game_version = Some(self.version);
        document.extras.known = original.extras.known;
        document.extras.pipelines = original.extras.pipelines;
        document.extras.rules = original.extras.rules.map(|_| staging.rules());
        // What a migration does is no change that systems have to see, nor are its entities those that had the slots.
        document.progress = progress;
        let survivors = slots_of_survivors(&first, &staging);
        for saved in &mut document.progress {
            saved.keep_slots(|block| survivors.word(block));
        }
        let bytes = write(&staging, &document, false)?;

        for section in &document.sections {
            // The load takes on the run-time types that the program lacks.
            let id = section.values.of_type.id;
            if id.definition().is_none() {
                world.register_id(id)?;
            }
        }
        let labels = document.entities;
        let carried = take_left_out(&mut staging, &labels);
        let resources = staging
            .resources
            .ids()
            .into_iter()
            .filter(|id| id.is_left_out());
        let resources: Vec<_> = resources.collect();
        for id in carried
            .iter()
            .map(|(_, value)| value.id())
            .chain(resources.iter().copied())
        {
            world.register_id(id)?;
        }
        for (_, value) in &carried {
            world.store.check_conforms(value.id(), value.value())?;
        }
        for (id, value) in staging.resources.iter().filter(|(id, _)| id.is_left_out()) {
            world.store.check_conforms(id, value)?;
        }
        let last = load_with(world, &bytes, options, Origin::Migration, carried)?;
        for id in resources {
            let is_wanted = options.replaces || world.resources.value(id).is_none();
            if is_wanted && let Some(value) = staging.resources.take(id) {
                world.store.note_resource_change(id);
                let value = world.store.conform(Boxed::from_value(id, value))?;
                world.resources.put(value);
            }
        }
        Ok(joined(first, last))
    }
}

/// A save as it was before its migration.
struct OriginalSave<'s> {
    bytes: &'s [u8],
    is_whole: bool,
    extras: Extras,
}

/// Fails if the migration has made something that can neither be saved nor handed over beside the save.
fn check_nothing_is_lost(staging: &World, retired: &[ComponentId]) -> Result<(), Error> {
    let mut lost = gather::undecided_types(staging, None);
    // A load makes a required component again, even if its type says nothing about saving.
    let required = staging
        .store
        .components_in_use()
        .flat_map(ComponentId::requirements);
    let required: Vec<_> = required.map(|requirement| requirement.id()).collect();
    lost.retain(|id| !retired.contains(id) && !required.contains(id));
    let relations = staging.store.internals.ids().into_iter();
    let relations = relations.filter(|&id| relation::has_links(staging, id));
    let links_and_events = relations.chain(staging.unread_event_types());
    lost.extend(links_and_events.filter(|id| id.is_left_out()));
    if lost.is_empty() {
        return Ok(());
    }
    let message = format!(
        "its migration has added {}, which would be lost; give each type `save`",
        quoted_list(lost)
    );
    Err(Error::new(ErrorKind::BadSave, message))
}

/// The slots of the save's own entities that are still alive.
fn slots_of_survivors(first: &Loaded, staging: &World) -> BitSet {
    let mut slots = BitSet::new();
    for slot in first
        .entities
        .iter()
        .filter_map(|&entity| staging.store.entities.slot_of(entity))
    {
        slots.insert(slot.position());
    }
    slots
}

/// Takes the components that are not in the migrated save, whose entities have these labels.
fn take_left_out(staging: &mut World, labels: &[Label]) -> CarriedValues {
    let mut ids: Vec<_> = staging.store.components_in_use().collect();
    ids.retain(|&id| !id.is_internal() && !is_saved(id));
    ids.sort_unstable();
    let mut carried = CarriedValues::new();
    for id in ids {
        for (position, label) in labels.iter().enumerate() {
            if let Label::Handle(entity) = *label
                && let Some(slot) = staging.store.entities.slot_of(entity)
                && staging.store.table(id).contains(slot)
            {
                carried.push((position, staging.store.prepare_write(id).take_boxed(slot)));
            }
        }
    }
    carried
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
        undefined: last.undefined,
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
