//! Loading: all that can fail comes before the first change.

mod commit;
mod loaded;
mod mapping;
mod migration;
mod part;
mod required;
mod types;

use std::collections::HashMap;
use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{LoadOptions, compare};
use crate::codec::handles::Remap;
use crate::codec::table::Live;
use crate::entity::Kind;
use crate::error::{Error, ErrorKind};
use crate::progress::{SavedProgress, keys};
use crate::save::format::document::{Document, Extras, Role};
use crate::save::format::source::SaveSource;
use crate::selection::Span;
use crate::util::panics::DeferredPanic;
use crate::world::World;
pub use loaded::Loaded;
use mapping::EntityMapping;
pub use migration::Migration;
use part::Part;
pub(crate) use types::register_built_in;

pub(super) fn load(
    world: &mut World,
    bytes: &[u8],
    options: &LoadOptions,
) -> Result<Loaded, Error> {
    let source = SaveSource::new(bytes)?;
    let mut document = source.parse()?;
    world.end_change(DeferredPanic::default());
    let ids = document.sections.iter().map(|section| &section.id);
    let ids = ids.chain(document.extras.versioned.iter().map(|(id, ..)| id));
    register_built_in(world, ids.map(String::as_str))?;
    let (parts, skipped) = Part::resolve(world, &source, &mut document, options.skips_unknown)?;
    let (labels, extras) = (document.entities, document.extras);

    let mut kinds = vec![Kind::default(); labels.len()];
    for part in &parts {
        if let Role::Components(owners) = &part.section.role {
            let added = part.id.info().kind;
            for run in owners.runs() {
                kinds[run]
                    .iter_mut()
                    .for_each(|kind| *kind = kind.with(added));
            }
        }
    }
    let missing = required::missing(&parts, &extras.requires);
    for &(at, requirement) in &missing {
        world.register_id(requirement.id())?;
        kinds[at] = kinds[at].with(requirement.id().info().kind);
    }
    let mapping = match document.layout.filter(|_| options.replaces) {
        Some(layout) => EntityMapping::exact(&kinds, &labels, &layout, &extras)?,
        None => EntityMapping::reserve(&kinds, &mut world.store.entities)?,
    };
    let mut ignored = Vec::new();
    let decode = || {
        if let Some(snapshot) = &mapping.snapshot {
            check_progress(&document.progress, snapshot.blocks.len())?;
        }
        let neighbours = Some(&*world).filter(|_| !options.replaces);
        let read = |part: &Part<'_, '_>| part.read(&extras, neighbours, &mut ignored);
        let (values, Remap { mut others, .. }) = mapping
            .remap(&labels)
            .apply(|| parts.iter().map(read).collect::<Result<Vec<_>, Error>>());
        if let Some(snapshot) = &mapping.snapshot {
            others.retain(|&handle| !snapshot.is_alive(handle));
        }
        let values = values?;
        let read = Vec::from_iter(parts.iter().zip(values.iter().map(|values| &**values)));
        let required = required::make(&missing, &read, neighbours)?;
        Ok::<_, Error>((values, required, Vec::from_iter(others)))
    };
    let (values, required, dangling) = match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(Ok(decoded)) => decoded,
        failure => {
            mapping.give_up(&mut world.store.entities);
            failure.unwrap_or_else(|payload| resume_unwind(payload))?
        }
    };
    let (mut removed_resources, mut unclaimed_progress) = (Vec::new(), Vec::new());
    if let Some(snapshot) = &mapping.snapshot {
        world.before_replacing()?;
        let mut progress = document.progress;
        limit_cursors(&mut progress, &parts);
        let present_id = |old: &str| {
            world
                .component_with_id(old)?
                .meta()
                .id()
                .filter(|&id| id != old)
        };
        for saved in &mut progress {
            saved.key = keys::renamed(&saved.key, &present_id);
        }
        let whole = commit::Whole {
            snapshot,
            labels: &labels,
            handles: &mapping.handles,
            progress,
            extras: &extras,
        };
        removed_resources = commit::exactly(world, whole, &parts, values, required);
        unclaimed_progress = world.store.progress.unclaimed_keys();
    } else {
        let parts = parts.iter().zip(values);
        commit::by_spawning(world, &mapping.handles, parts, required, options.replaces)?;
    }
    Ok(Loaded {
        entities: Span::without_repeats(mapping.handles),
        labels,
        positions: Default::default(),
        skipped,
        dangling,
        removed_resources,
        ignored_fields: report_ignored(ignored, &source),
        left_out: extras.left_out,
        game_version: extras.game_version,
        unclaimed_progress,
    })
}

fn report_ignored(mut ignored: Vec<(usize, String)>, source: &SaveSource<'_>) -> Vec<String> {
    ignored.sort_by_key(|&(offset, _)| offset);
    let lines = source.lines(ignored.iter().map(|&(offset, _)| offset));
    let described = Vec::from_iter(
        lines
            .zip(&ignored)
            .map(|(line, (_, field))| format!("line {line}: {field}")),
    );
    if let [first, others @ ..] = &described[..] {
        log::warn!(
            target: "ecs::save",
            "ignored {} fields that their types don't have, first at {first}; correct their spelling",
            others.len() + 1
        );
    }
    described
}

/// Reads all of a save that `world` has just written from `written`, with the checks of a load, and
/// compares the values.
pub(super) fn read_back(
    world: &World,
    bytes: &[u8],
    written: &Document<Live<'_>>,
) -> Result<(), Error> {
    let source = SaveSource::new(bytes)?;
    let mut document = source.parse()?;
    let (parts, _) = Part::resolve(world, &source, &mut document, false)?;
    check_progress(
        &document.progress,
        document.layout.map_or(0, |layout| layout.len()),
    )?;
    let originals = written.sections.iter().map(|section| {
        (
            (section.values.id, discriminant(&section.role)),
            &section.values,
        )
    });
    let originals: HashMap<_, _> = originals.collect();
    // The names are those of the present types, and comparing says more about any that differ.
    let check = |part: &Part<'_, '_>| {
        let values = part.read(&Extras::default(), None, &mut Vec::new())?;
        let original = originals[&(part.id, discriminant(&part.section.role))];
        let compared = compare::check(original, &*values, &part.section.values.payload);
        compared
            .map_err(|cause| Error::new(ErrorKind::BadSave, format!("in `{}`, {cause}", part.id)))
    };
    let unchanged = Remap {
        keeps_others: true,
        ..Remap::default()
    };
    unchanged.apply(|| parts.iter().try_for_each(check)).0
}

/// A set of slots takes memory up to its highest one, so none may lie outside the world.
fn check_progress(progress: &[SavedProgress], blocks: usize) -> Result<(), Error> {
    let is_outside = |saved: &&SavedProgress| {
        saved
            .slots
            .iter()
            .any(|&(block, _)| block as usize >= blocks)
    };
    progress.iter().find(is_outside).map_or(Ok(()), |saved| {
        let message = format!(
            "the progress of {:?} names slots outside the layout",
            saved.key
        );
        Err(Error::new(ErrorKind::BadSave, message))
    })
}

/// A reader that is past the end of a queue, whose events a person has deleted, would miss new ones.
fn limit_cursors(progress: &mut [SavedProgress], parts: &[Part<'_, '_>]) {
    let ends = parts.iter().filter_map(|part| match part.section.role {
        Role::Events { first, count, .. } => Some((&*part.section.id, first + u64::from(count))),
        _ => None,
    });
    let ends: HashMap<_, _> = ends.collect();
    for saved in progress {
        if let Some(id) = keys::event_id(&saved.key) {
            saved.number = saved.number.min(ends.get(id).copied().unwrap_or(0));
        }
    }
}
