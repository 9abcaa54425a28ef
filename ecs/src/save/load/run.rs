//! One load, from the bytes to the report.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::decode::{DecodedSave, decode};
use super::exact::replace_content;
use super::loaded::Loaded;
use super::spawning::spawn;
use crate::codec::handles::Label;
use crate::codec::single::map_handles;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::{Error, quoted_list};
use crate::progress::Origin;
use crate::save::format::source::SaveSource;
use crate::save::types::is_name_of;
use crate::save::write::write;
use crate::save::{LoadOptions, gather};
use crate::selection::Span;
use crate::storage::{Boxed, DroppedValues};
use crate::util::panics::DeferredPanic;
use crate::world::{LoadedSave, TransientWork, World};

/// The components that a migration has inserted and that saves leave out, each with the position of its entity.
pub(super) type CarriedValues = Vec<(usize, Boxed)>;

pub(in crate::save) fn load(
    world: &mut World,
    bytes: &[u8],
    options: &LoadOptions,
) -> Result<Loaded, Error> {
    load_with(world, bytes, options, Origin::Save, CarriedValues::new())
}

pub(super) fn load_with(
    world: &mut World,
    bytes: &[u8],
    options: &LoadOptions,
    origin: Origin,
    carried: CarriedValues,
) -> Result<Loaded, Error> {
    world.check_linkage()?;
    let source = SaveSource::new(bytes)?;
    world.end_change(DeferredPanic::default());
    let mut save = decode(world, &source, options)?;
    let carried = catch_unwind(AssertUnwindSafe(|| place_carried(carried, &save)));
    let carried = save
        .mapping
        .give_up_unless_ok(carried, &mut world.store.entities)?;

    let mut removed_resources = Vec::new();
    if save.mapping.layout.is_some() {
        world.before_replacing()?;
        adopt(world, &save);
        world
            .store
            .progress
            .rosters
            .load(save.extras.pipelines.as_deref());
        world.set_up.end();
        world.game_version = save.extras.game_version;
        world.loaded_save = save.extras.known.clone().map(|known_types| LoadedSave {
            known_types,
            knows: |save, id| save.known_types.iter().any(|name| is_name_of(name, id)),
            set_aside,
            put_back,
        });
        let whole = WholeLoad {
            source: &source,
            options,
            origin,
            keeps_left_out: false,
        };
        removed_resources = whole.run(world, &mut save, carried);
        report_guesses(&save, &removed_resources);
    } else {
        adopt(world, &save);
        let sections = std::mem::take(&mut save.sections);
        let values = carried
            .into_iter()
            .chain(std::mem::take(&mut save.required));
        spawn(
            world,
            &save.mapping.handles,
            sections,
            values.collect(),
            options.replaces,
        )?;
    }

    let unclaimed = world
        .store
        .progress
        .unclaimed_keys()
        .filter(|_| save.mapping.layout.is_some());
    Ok(Loaded {
        unclaimed_progress: unclaimed.map(|(_, key)| key.to_owned()).collect(),
        entities: Span::without_repeats(save.mapping.handles),
        labels: save.labels,
        positions: Default::default(),
        skipped: save.skipped,
        undefined: save.adopted,
        dangling: save.dangling,
        removed_resources,
        ignored_fields: save.skipped_fields,
        game_version: save.extras.game_version,
    })
}

/// Has the world take on the save's definitions of the types that the program has not defined.
fn adopt(world: &mut World, save: &DecodedSave<'_, '_>) {
    for &id in &save.adopted {
        world.adopt(id);
    }
}

/// Gives the carried values their entities, and changes the handles inside them as those in the save are changed.
fn place_carried(
    carried: CarriedValues,
    save: &DecodedSave<'_, '_>,
) -> Result<Vec<(Entity, Boxed)>, Error> {
    if carried.is_empty() {
        return Ok(Vec::new());
    }
    let mut remap = save.mapping.remap(&save.labels);
    let mut placed = Vec::new();
    for (position, value) in carried {
        let id = value.id();
        let mut value = value.into_value();
        map_handles(id, &mut value, &mut |old| {
            remap
                .resolve(Label::Handle(old))
                .ok()
                .filter(|&new| new != old)
        })?;
        placed.push((save.mapping.handles[position], Boxed::from_value(id, value)));
    }
    Ok(placed)
}

/// Formats 1 and 2 do not say enough for a load to be sure, so it logs what it has had to assume.
fn report_guesses(save: &DecodedSave<'_, '_>, removed_resources: &[ComponentId]) {
    if save.extras.known.is_none() && !removed_resources.is_empty() {
        log::warn!(
            target: "ecs::save",
            "the save lacks {}, so the load removed it; insert it again, or give its type \
             `keep_if_missing`",
            quoted_list(removed_resources)
        );
    }
}

/// The load of a whole world.
struct WholeLoad<'a, 's> {
    source: &'a SaveSource<'s>,
    options: &'a LoadOptions,
    origin: Origin,
    keeps_left_out: bool,
}

impl WholeLoad<'_, '_> {
    /// Returns the resources that it has removed because the save lacks them.
    fn run(
        &self,
        world: &mut World,
        save: &mut DecodedSave<'_, '_>,
        carried: Vec<(Entity, Boxed)>,
    ) -> Vec<ComponentId> {
        let (given, unsaved): (Vec<_>, Vec<_>) = carried
            .into_iter()
            .partition(|(_, value)| value.id().is_transient());
        save.required.splice(0..0, unsaved);
        let mut panics = DeferredPanic::default();
        let replaced = replace_content(world, save, self.origin, self.keeps_left_out, &mut panics);
        let work = TransientWork {
            dropped: replaced.dropped,
            given,
            removed: &replaced.removed_transients,
            redo: &mut |world, panics| self.redo(world, panics),
        };
        world.settle_transients(work, &mut panics);
        panics.resume();
        replaced.removed_resources
    }

    fn redo(&self, world: &mut World, panics: &mut DeferredPanic) -> DroppedValues {
        let again = panics.catch_value(|| {
            decode(world, self.source, self.options)
                .expect("a save that was read can be read again")
        });
        again.map_or_else(Vec::new, |mut save| {
            replace_content(world, &mut save, self.origin, true, panics).dropped
        })
    }
}

/// See [`LoadedSave::set_aside`].
fn set_aside(world: &mut World) -> Result<Vec<u8>, Error> {
    world.before_capture()?;
    // Loading these bytes will make every system look as if it had been saved, so a doubt has to be kept beside them.
    world.store.rematch_progress();
    world.store.progress.doubt = world.store.progress.check_renames().err();
    write(world, &gather::save(world, None), false)
}

/// See [`LoadedSave::put_back`].
fn put_back(world: &mut World, bytes: &[u8]) -> Result<(), Error> {
    let source = SaveSource::new(bytes)?;
    let whole = WholeLoad {
        source: &source,
        options: &LoadOptions::replace(),
        origin: Origin::Save,
        keeps_left_out: true,
    };
    let mut save = decode(world, &source, whole.options)?;
    world.before_replacing()?;
    let doubt = world.store.progress.doubt.take();
    whole.run(world, &mut save, Vec::new());
    world.store.progress.doubt = doubt;
    Ok(())
}
