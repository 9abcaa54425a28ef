//! Listing what a world has to save, in an order that depends only on its state.

use super::codec::{Codec, Link, Live};
use super::document::{Block, Document, RETIRED, Role, Section};
use super::handles::Label;
use crate::component::{ComponentId, Value};
use crate::entity::{EntitySnapshot, Slot};
use crate::mask::{Mask, Scan};
use crate::progress::{EventCursor, State};
use crate::selection::Group;
use crate::storage::Store;
use crate::util::bits::{BLOCK, Runs, below};
use crate::world::World;

/// The entities that are saved: for each block that has any, its index, their slots, and the
/// position of the first.
struct Chosen(Vec<(usize, u64, usize)>);

impl Chosen {
    fn position(&self, slot: Slot) -> Option<u32> {
        let (block, bit) = slot.locate();
        let at = self.0.binary_search_by_key(&block, |&(block, ..)| block);
        let (_, slots, first) = self.0[at.ok()?];
        (slots & bit != 0).then(|| first as u32 + (slots & (bit - 1)).count_ones())
    }

    fn any_has(&self, store: &Store, id: ComponentId) -> bool {
        let table = store.table(id);
        self.0
            .iter()
            .any(|&(block, slots, _)| slots & table.bits(block) != 0)
    }

    fn components<'w>(&self, store: &'w Store, id: ComponentId) -> (Role, Vec<&'w Value>) {
        let (mut owners, mut values) = (Vec::new(), Vec::new());
        for &(block, slots, first) in &self.0 {
            let held = slots & store.table(id).bits(block);
            for run in Runs::new(held, 0) {
                let start = first + (slots & below(run.start)).count_ones() as usize;
                owners.push(start..start + run.len());
            }
            values.extend(Slot::each((block, held)).filter_map(|slot| store.value_at(id, slot)));
        }
        (Role::Components(owners.into_iter().collect()), values)
    }
}

fn section<'w>(id: ComponentId, role: Role, values: Vec<&'w Value>) -> Option<Section<Live<'w>>> {
    let codec = Codec::of(id)?;
    Some(Section {
        id: id.meta().stable_name().to_owned(),
        version: codec.version(),
        role,
        values: Live { id, codec, values },
    })
}

/// Some entities, or else the whole world; and the types that had to be left out.
pub(super) fn state<'w>(
    world: &'w World,
    part: Option<&(Mask, Option<Group>)>,
) -> (Document<Live<'w>>, Vec<ComponentId>) {
    let (store, mut chosen, mut entities) = (&world.store, Chosen(Vec::new()), Vec::new());
    let everything = (Mask::default(), None);
    let (mask, only) = part.unwrap_or(&everything);
    let narrowed = |(block, slots)| match only {
        None => (block, slots),
        Some(only) => {
            let members = Slot::each((block, slots))
                .filter(|&slot| only.contains(store.entities.entity_at(slot)));
            (
                block,
                members.fold(0, |slots, slot| slots | slot.locate().1),
            )
        }
    };
    for (block, slots) in Scan::new(store.presence(), mask, 0)
        .one_by_one()
        .map(narrowed)
        .filter(|&(_, slots)| slots != 0)
    {
        chosen.0.push((block, slots, entities.len()));
        store.entities.list(block, slots, &mut entities);
    }
    let components = world
        .components()
        .into_iter()
        .filter(|id| !id.is_transient());
    let (saved, mut left_out): (Vec<_>, Vec<_>) =
        components.partition(|&id| Codec::of(id).is_some());
    left_out.retain(|&id| chosen.any_has(store, id));
    let mut sections = Vec::new();
    let mut add = |id: ComponentId, role, values: Vec<&'w Value>| {
        if !values.is_empty() && !id.is_transient() {
            match section(id, role, values) {
                Some(section) => sections.push(section),
                None => left_out.push(id),
            }
        }
    };
    for id in saved {
        let (role, values) = chosen.components(store, id);
        add(id, role, values);
    }
    for id in world.resources.ids().into_iter().filter(|_| part.is_none()) {
        let value = world.resources.value(id);
        add(id, Role::Resource, Vec::from_iter(value));
    }
    let internals = world.internals.ids().into_iter();
    for id in internals.filter(|&id| !crate::relation::has_no_links(world, id)) {
        let Some(linking) = Codec::of(id).and_then(|codec| codec.linking.as_ref()) else {
            let value = world.internals.value(id);
            add(id, Role::Resource, Vec::from_iter(value));
            continue;
        };
        let position = |entity| chosen.position(store.entities.slot_of(entity)?);
        let among_chosen =
            |([from, to], data): Link<'w>| Some(([position(from)?, position(to)?], data));
        let (ends, values) = (linking.list)(world)
            .into_iter()
            .filter_map(among_chosen)
            .unzip();
        add(id, Role::Links(ends), values);
    }
    let entities = entities.into_iter().map(Label::Handle).collect();
    let document = Document {
        layout: part.is_none().then(|| layout(store)),
        entities,
        sections,
        progress: Vec::new(),
    };
    (document, left_out)
}

fn layout(store: &Store) -> Vec<Block> {
    let mut snapshot = EntitySnapshot::default();
    store.entities.capture(&mut snapshot);
    let generations = snapshot.generations.chunks(BLOCK);
    let blocks = generations.zip(&snapshot.blocks).map(|(raw, block)| {
        let next = |offset: usize| match block.retired >> offset & 1 {
            1 => RETIRED,
            _ => raw[offset].div_ceil(2),
        };
        Block {
            kind: block.kind.0,
            generations: (0..BLOCK).map(next).collect(),
        }
    });
    blocks.collect()
}

/// Adds unread events, and what each system has yet to see.
pub(super) fn add_progress<'w>(
    world: &'w World,
    document: &mut Document<Live<'w>>,
    left_out: &mut Vec<ComponentId>,
) {
    let mut queues = Vec::from_iter(world.events.queues());
    queues.retain(|queue| queue.positions().end > 0);
    queues.sort_unstable_by_key(|queue| queue.id());
    let unread = queues
        .iter()
        .filter(|queue| queue.len() > 0)
        .map(|queue| queue.id());
    left_out.extend(unread.filter(|&id| !id.is_transient() && Codec::of(id).is_none()));
    for queue in queues {
        let role = Role::Events {
            first: queue.positions().start,
            read_by_all: queue.read_by_all,
            count: queue.len() as u32,
        };
        let section = section(queue.id(), role, queue.values().collect());
        document.sections.extend(section);
    }
    // A position means nothing without its queue.
    let progress = &world.store.progress;
    progress.capture(&mut document.progress, |progress| {
        EventCursor::of(progress).is_none_or(|cursor| Codec::of(cursor.0).is_some())
    });
    document.progress.sort_by(|a, b| a.key.cmp(&b.key));
}
