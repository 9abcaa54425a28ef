//! Listing what a world has to save, in an order that depends only on its state.

use std::collections::{BTreeMap, BTreeSet};

use super::chosen::ChosenEntities;
use super::format::FORMAT;
use super::format::definition::SavedDefinition;
use super::format::document::{Document, LiveValues, RETIRED, Role, SavedBlock, Section};
use super::format::extras::Extras;
use super::options::WorldPart;
use crate::codec::handles::Label;
use crate::codec::table::{SavedType, is_saved};
use crate::component::{AnyValue, ComponentId};
use crate::entity::{Entity, EntityLayout};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::progress::{EventCursor, ProgressKind, SavedProgress, keys};
use crate::relation::{self, Among, RelationVTable};
use crate::storage::Store;
use crate::util::bits::{BLOCK, BitSet};
use crate::world::World;

pub(crate) type LiveDocument<'w> = Document<LiveValues<'w>>;

/// Whether a type says nothing about saving.
fn is_undecided(id: ComponentId) -> bool {
    !id.is_left_out() && !is_saved(id)
}

/// The types of the world's values that say nothing about saving. With a part, only its entities count.
pub(crate) fn undecided_types(world: &World, part: Option<&WorldPart>) -> Vec<ComponentId> {
    let store = &world.store;
    let components = store.components_in_use().filter(|id| !id.is_internal());
    let mut components: Vec<_> = components.filter(|&id| is_undecided(id)).collect();
    let internals = store.internals.unordered_ids();
    let mut relations: Vec<_> = internals
        .filter(|&id| is_undecided(id) && relation::has_links(world, id))
        .collect();
    let mut others = Vec::new();
    if part.is_none() {
        let all = world
            .resources
            .unordered_ids()
            .chain(world.unread_event_types());
        others.extend(all.filter(|&id| is_undecided(id)));
    } else if !components.is_empty() || !relations.is_empty() {
        let chosen = ChosenEntities::new(store, part);
        let entities = chosen.entities(store);
        components.retain(|&id| chosen.any_has(store, id));
        relations.retain(|&id| !links(world, id, &chosen, Some(&entities)).1.is_empty());
    }
    let all: BTreeSet<_> = [components, relations, others]
        .into_iter()
        .flatten()
        .collect();
    all.into_iter().collect()
}

/// Fails, and names them all, if there are values whose types say nothing about saving.
pub(crate) fn check_decided(world: &World, part: Option<&WorldPart>) -> Result<(), Error> {
    let undecided = undecided_types(world, part);
    if undecided.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} would be left out; in `#[component(..)]` or `#[relation(..)]`, give each type \
         `save = \"its_id\"`, or `save = false` if it rolls back but is not saved, or `transient` \
         if it does neither",
        quoted_list(undecided)
    );
    Err(Error::new(ErrorKind::Missing, message))
}

/// The links of a relation between chosen entities. `listed` has those entities unless they are all of the world's.
fn links<'w>(
    world: &'w World,
    id: ComponentId,
    chosen: &ChosenEntities,
    listed: Option<&[Entity]>,
) -> (Role, Vec<&'w AnyValue>) {
    let position = |entity| chosen.position(world.store.entities.slot_of(entity)?);
    let includes = |entity| position(entity).is_some();
    let among: Option<Among<'_>> = listed.map(|entities| (entities, &includes as _));
    let all = RelationVTable::find(id).map(|relation| (relation.links)(world, among));
    let (ends, values) = all
        .into_iter()
        .flatten()
        .filter_map(|([source, target], data)| Some(([position(source)?, position(target)?], data)))
        .unzip();
    (Role::Links(ends), values)
}

fn section(of_type: SavedType, role: Role, values: Vec<&AnyValue>) -> Section<LiveValues<'_>> {
    Section {
        id: of_type.id.meta().stable_name().to_owned(),
        version: of_type.codec.version(),
        role,
        values: LiveValues { of_type, values },
    }
}

/// The entities, components, links and resources of the whole world, or of a part.
pub(crate) fn state<'w>(world: &'w World, part: Option<&WorldPart>) -> LiveDocument<'w> {
    let chosen = ChosenEntities::new(&world.store, part);
    state_of(world, &chosen, part.is_none())
}

fn state_of<'w>(world: &'w World, chosen: &ChosenEntities, is_whole: bool) -> LiveDocument<'w> {
    let store = &world.store;
    let entities = chosen.entities(store);
    let mut sections = Vec::new();
    for of_type in world.components().into_iter().filter_map(SavedType::of) {
        let (role, values) = chosen.components(store, of_type.id);
        sections.push(section(of_type, role, values));
    }
    if is_whole {
        for of_type in world.resources.ids().into_iter().filter_map(SavedType::of) {
            let value = world.resources.value(of_type.id);
            sections.push(section(of_type, Role::Resource, Vec::from_iter(value)));
        }
    }
    for of_type in store.internals.ids().into_iter().filter_map(SavedType::of) {
        let listed = (!is_whole).then_some(&entities[..]);
        let (role, values) = links(world, of_type.id, chosen, listed);
        sections.push(section(of_type, role, values));
    }
    sections.retain(|section| !section.values.values.is_empty());

    let mut document = Document {
        format: FORMAT,
        layout: None,
        entities: entities.into_iter().map(Label::Handle).collect(),
        sections,
        progress: Vec::new(),
        extras: Extras::default(),
    };
    if is_whole {
        add_layout(store, &mut document);
    }
    document
}

fn add_layout(store: &Store, document: &mut LiveDocument<'_>) {
    let layout = EntityLayout::of(&store.entities);
    let mut blocks = Vec::with_capacity(layout.blocks.len());
    for (at, block) in layout.blocks.iter().enumerate() {
        let indices = at * BLOCK..(at + 1) * BLOCK;
        let generations = indices.map(|index| layout.next_generation(index).unwrap_or(RETIRED));
        blocks.push(SavedBlock {
            kind: block.kind.0,
            generations: generations.collect(),
        });
        if block.recent != 0 {
            document.extras.recent.push((at as u32, block.recent));
        }
    }
    document.layout = Some(blocks);
    document.extras.is_started = store.is_started;
    document.extras.moved = layout.moved().collect();
}

/// All that a save holds. The world's pools must have been merged.
pub(super) fn save<'w>(world: &'w World, part: Option<&WorldPart>) -> LiveDocument<'w> {
    let store = &world.store;
    let chosen = ChosenEntities::new(store, part);
    let mut document = state_of(world, &chosen, part.is_none());
    document.extras.game_version = world.game_version;
    document.extras.definitions = definitions(&document);

    let mut removed = BTreeMap::<ComponentId, BitSet>::new();
    store.each_lacking(
        |_| true,
        |lacking| {
            removed
                .entry(lacking.id)
                .or_default()
                .insert_bits(lacking.block, lacking.slots);
        },
    );
    for (id, slots) in removed {
        let owners = chosen.owners(|block| slots.word(block));
        if owners.end() > 0 {
            document
                .extras
                .removed
                .insert(id.meta().portable_name().to_owned(), owners);
        }
    }
    if part.is_some() {
        return document;
    }

    add_events(world, &mut document);
    document.progress = progress(store);
    document.extras.known = Some(known_types(world, &document));
    document.extras.pipelines = store.progress.pipelines_to_save();
    document.extras.rules = Some(world.rules());
    let mut slots = BitSet::new();
    store.find_kept_alive(&mut slots);
    document.extras.spared = chosen.owners(|block| slots.word(block));
    slots.clear();
    for (block, emptied) in store.emptied() {
        slots.insert_bits(block, emptied);
    }
    document.extras.emptied = chosen.owners(|block| slots.word(block));
    document
}

/// The definitions of the run-time types that have sections, in the order of their ids.
fn definitions(document: &LiveDocument<'_>) -> Vec<SavedDefinition> {
    let sections = document.sections.iter();
    let ids: BTreeSet<_> = sections.map(|section| section.values.of_type.id).collect();
    let definitions = ids.into_iter().filter_map(ComponentId::definition);
    definitions.cloned().map(SavedDefinition).collect()
}

/// The saved types that the game knows.
///
/// Until a loaded game has been set up, those are the types that its save knew. A resource that is new in this version
/// would otherwise look as if it had been removed, before the set-up has even inserted it.
fn known_types(world: &World, document: &LiveDocument<'_>) -> Vec<String> {
    let save = world.loaded_save.as_ref();
    let known: BTreeSet<String> =
        match save.filter(|_| world.store.progress.rosters.is_catching_up()) {
            Some(save) => {
                let in_use = document.sections.iter().map(|section| section.id.clone());
                in_use.chain(save.known_types.iter().cloned()).collect()
            }
            None => {
                let saved = world.components().into_iter().filter(|&id| is_saved(id));
                saved.map(|id| id.meta().stable_name().to_owned()).collect()
            }
        };
    known.into_iter().collect()
}

fn add_events<'w>(world: &'w World, document: &mut LiveDocument<'w>) {
    let mut queues: Vec<_> = world.events.queues().collect();
    queues.retain(|queue| queue.positions().end > 0 || queue.chosen_capacity().is_some());
    queues.sort_unstable_by_key(|queue| queue.id());
    for queue in queues {
        let Some(of_type) = SavedType::of(queue.id()) else {
            continue;
        };
        let role = Role::Events {
            first: queue.positions().start,
            read_by_all: queue.read_by_all,
            count: queue.len() as u32,
        };
        let section = section(of_type, role, queue.values().collect());
        let extras = &mut document.extras;
        if !queue.frame_starts.is_empty() {
            let ages = queue.frame_starts.iter().copied().collect();
            extras.event_ages.insert(section.id.clone(), ages);
        }
        if let Some(capacity) = queue.chosen_capacity() {
            extras
                .event_capacities
                .insert(section.id.clone(), capacity as u64);
        }
        document.sections.push(section);
    }
}

/// What each system has yet to see, by key. Those with one key are numbered from 1.
pub(super) fn progress(store: &Store) -> Vec<SavedProgress> {
    let mut all = Vec::new();
    // A position means nothing without its queue.
    store.progress.capture(&mut all, |progress| {
        EventCursor::of(progress).is_none_or(|cursor| is_saved(cursor.id))
    });
    // What was loaded and is still unclaimed has no serial, and comes last.
    all.sort_by(|a, b| (&a.key, a.serial == 0, a.order).cmp(&(&b.key, b.serial == 0, b.order)));

    let mut kept = Vec::new();
    for namesakes in all.chunk_by(|a, b| a.key == b.key) {
        // Namesakes are told apart by their numbers, so one is left out only together with the others.
        if keys::is_mark(&namesakes[0].key) && namesakes.iter().all(|mark| mark.number == 0) {
            continue;
        }
        for (order, saved) in (1..).zip(namesakes) {
            let mut saved = SavedProgress {
                order,
                ..saved.clone()
            };
            saved.keep_slots(|block| store.entities.alive().word(block));
            kept.push(saved);
        }
    }
    kept
}
