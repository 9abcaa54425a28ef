//! Reading and checking all of a save, without changing the world.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::mapping::EntityMapping;
use super::required::{self, MissingComponent};
use super::sleeping;
use crate::codec::handles::Label;
use crate::codec::install::Destination;
use crate::codec::reader::{Decoded, ReadNotes};
use crate::codec::text::Strictness;
use crate::component::ComponentId;
use crate::entity::{Entity, Kind};
use crate::error::Error;
use crate::progress::SavedProgress;
use crate::relation::TreeSleep;
use crate::save::LoadOptions;
use crate::save::definitions::check_no_other_versions;
use crate::save::format::FIRST_EXACT_FORMAT;
use crate::save::format::document::Role;
use crate::save::format::extras::Extras;
use crate::save::format::source::SaveSource;
use crate::save::section::{TypedSection, check_progress};
use crate::save::types::register_built_in;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// A save that is ready to be put in a world.
pub(super) struct DecodedSave<'a, 's> {
    pub labels: Vec<Label>,
    pub mapping: EntityMapping,
    pub sections: Vec<DecodedSection<'a, 's>>,
    /// The components that the save lacks and its entities need, each with its entity. A whole world gets the
    /// transient ones later.
    pub required: Vec<(Entity, Boxed)>,
    pub progress: Vec<SavedProgress>,
    pub extras: Extras,
    /// The ids that the world does not know.
    pub skipped: Vec<String>,
    /// The run-time types that the program has not defined, in the versions of the save.
    pub adopted: Vec<ComponentId>,
    pub skipped_fields: Vec<String>,
    pub dangling: Vec<Entity>,
}

pub(super) struct DecodedSection<'a, 's> {
    pub section: TypedSection<'a, 's>,
    pub values: Box<dyn Decoded>,
}

impl DecodedSection<'_, '_> {
    /// Puts the values in the world. Unless `is_quiet`, observers hear of the links.
    pub fn install(
        self,
        handles: &[Entity],
        is_quiet: bool,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) {
        let Self { section, values } = self;
        let install = section.of_type.saving.install;
        match section.role() {
            Role::Components(owners) => {
                let mut entities = Vec::with_capacity(values.len());
                for run in owners.runs() {
                    entities.extend_from_slice(&handles[run]);
                }
                world
                    .store
                    .prepare_write(section.id())
                    .reserve(entities.len());
                install(
                    section.id(),
                    values,
                    Destination::Entities(&entities),
                    world,
                    panics,
                );
            }
            Role::Resource => install(section.id(), values, Destination::Resource, world, panics),
            Role::Links(ends) => {
                let ends = ends
                    .iter()
                    .map(|ends| ends.map(|end| handles[end as usize]));
                let ends = &ends.collect::<Vec<_>>();
                install(
                    section.id(),
                    values,
                    Destination::Links { ends, is_quiet },
                    world,
                    panics,
                );
            }
            &Role::Events {
                first, read_by_all, ..
            } => {
                let queue = world.events.get_or_add(section.id());
                queue.restart(first, panics);
                queue.read_by_all = read_by_all;
                install(section.id(), values, Destination::Events, world, panics);
            }
        }
    }
}

/// Gives entities the values that they lack, without telling any observer.
pub(super) fn install_values(
    values: Vec<(Entity, Boxed)>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    for (entity, value) in values {
        panics.catch(|| {
            if !world.has_id(entity, value.id()) {
                world.store.insert_boxed(entity, value);
            }
        });
    }
}

/// The world only learns of the save's types, and reserves handles if the entities are to be spawned.
pub(super) fn decode<'a, 's>(
    world: &mut World,
    source: &'a SaveSource<'s>,
    options: &LoadOptions,
) -> Result<DecodedSave<'a, 's>, Error> {
    let mut document = source.parse()?;
    let section_ids = document.sections.iter().map(|section| section.id.as_str());
    let versioned_ids = document.extras.versioned.iter().map(|(id, ..)| id.as_str());
    register_built_in(world, section_ids.chain(versioned_ids))?;
    let (sections, skipped) =
        TypedSection::resolve(world, source, &mut document, options.skips_unknown)?;

    let mut sleepers = BTreeMap::new();
    if document.format < FIRST_EXACT_FORMAT {
        sleepers = sleeping::assumed(&sections);
    }
    if !sleepers.is_empty() {
        world.register_id(ComponentId::of::<TreeSleep>())?;
    }

    let layout = document.layout.filter(|_| options.replaces);
    let adopting = sections.iter().filter(|section| section.is_adopted);
    let mut adopted: Vec<_> = adopting.map(TypedSection::id).collect();
    adopted.dedup();
    if layout.is_none() {
        check_no_other_versions(&adopted, world)?;
    }
    let dropped_fields = describe_dropped(&sections);
    let mut missing = required::missing(&sections, &document.extras);
    if layout.is_some() {
        missing.retain(|missing| !missing.requirement.id().is_transient());
    }
    let labels = document.entities;
    let kinds = || kinds(labels.len(), &sections, &missing);
    let mapping = match layout {
        Some(layout) => {
            check_progress(&document.progress, layout.len())?;
            EntityMapping::exact(kinds, &labels, &layout, &document.extras)?
        }
        None => EntityMapping::reserve(&kinds(), &mut world.store.entities)?,
    };

    let strictness = if document.format < FIRST_EXACT_FORMAT {
        Strictness::Lenient
    } else if options.skips_unknown {
        Strictness::SkipsUnknownFields
    } else {
        Strictness::Strict
    };
    let neighbours = Some(&*world).filter(|_| !options.replaces);
    let mut skipped_fields = Vec::new();
    let read_all = || {
        let read = || read_sections(sections, strictness, neighbours, &mut skipped_fields);
        let (sections, remap) = mapping.remap(&labels).apply(read);
        let sections = sections?;
        let read = sections.iter().map(|read| (&read.section, &*read.values));
        let required = required::make(
            &missing,
            &mapping.handles,
            &read.collect::<Vec<_>>(),
            neighbours,
        )?;
        Ok::<_, Error>((sections, required, remap.others))
    };
    let read = catch_unwind(AssertUnwindSafe(read_all));
    let (sections, mut required, mut others) =
        mapping.give_up_unless_ok(read, &mut world.store.entities)?;
    for (position, sleep) in sleepers {
        required.push((mapping.handles[position], Boxed::new(sleep)));
    }
    if let Some(layout) = &mapping.layout {
        others.retain(|&handle| !layout.is_alive(handle));
    }
    Ok(DecodedSave {
        labels,
        mapping,
        sections,
        required,
        progress: document.progress,
        extras: document.extras,
        skipped,
        adopted,
        skipped_fields: [dropped_fields, describe_skipped(skipped_fields, source)].concat(),
        dangling: others.into_iter().collect(),
    })
}

/// The kind of each entity, which decides where it is spawned.
fn kinds(
    count: usize,
    sections: &[TypedSection<'_, '_>],
    missing: &[MissingComponent],
) -> Vec<Kind> {
    let mut kinds = vec![Kind::default(); count];
    for section in sections {
        if let Role::Components(owners) = section.role() {
            let added = section.id().info().kind;
            for at in owners.positions() {
                kinds[at] = kinds[at].with(added);
            }
        }
    }
    for &MissingComponent {
        position,
        requirement,
    } in missing
    {
        kinds[position] = kinds[position].with(requirement.id().info().kind);
    }
    kinds
}

/// `skipped_fields` gets each field that a type lacks, with its offset.
fn read_sections<'a, 's>(
    sections: Vec<TypedSection<'a, 's>>,
    strictness: Strictness,
    neighbours: Option<&World>,
    skipped_fields: &mut Vec<(usize, String)>,
) -> Result<Vec<DecodedSection<'a, 's>>, Error> {
    let mut decoded = Vec::new();
    for section in sections {
        let mut notes = ReadNotes::new(strictness);
        let values = section.read(&mut notes, neighbours)?;
        for (at, field) in notes.skipped {
            let field = format!("`{field}` in {:?}", section.encoded.id);
            skipped_fields.push((section.offset(at), field));
        }
        decoded.push(DecodedSection { section, values });
    }
    Ok(decoded)
}

/// Names each field that a run-time type has lost since the save, once.
fn describe_dropped(sections: &[TypedSection<'_, '_>]) -> Vec<String> {
    let mut described = Vec::new();
    for of_type in sections.chunk_by(|a, b| a.id() == b.id()) {
        let section = &of_type[0];
        let fields = section.dropped_fields().into_iter();
        described.extend(fields.map(|field| format!("`{field}` in {:?}", section.encoded.id)));
    }
    described
}

fn describe_skipped(mut fields: Vec<(usize, String)>, source: &SaveSource<'_>) -> Vec<String> {
    if let SaveSource::Binary(_) = source {
        // All values of a section have one offset, so each field is named once.
        fields.sort();
        fields.dedup();
        return fields.into_iter().map(|(_, field)| field).collect();
    }
    fields.sort_by_key(|&(offset, _)| offset);
    let lines = source.lines(fields.iter().map(|&(offset, _)| offset));
    let described = lines
        .zip(&fields)
        .map(|(line, (_, field))| format!("line {line}: {field}"));
    described.collect()
}
