//! Listing what a world has to save, in an order that depends only on its state.

use std::collections::BTreeMap;

use super::format::document::{Block, Document, Extras, Owners, RETIRED, Role, Section};
use crate::codec::handles::Label;
use crate::codec::table::{Codec, Live};
use crate::component::{ComponentId, Requirement, Value};
use crate::entity::{EntityLayout, Slot};
use crate::mask::{Mask, Scan};
use crate::progress::{EventCursor, ProgressKind, SavedProgress};
use crate::relation::{Among, RelationVTable};
use crate::selection::Group;
use crate::storage::Store;
use crate::util::bits::{BLOCK, BitSet, Runs, below};
use crate::world::World;

/// The entities that are saved: for each block that has any, its index, their slots, and the
/// position of the first.
struct Chosen(Vec<(usize, u64, usize)>);

impl Chosen {
    fn new(store: &Store, part: Option<&(Mask, Option<Group>)>) -> Self {
        let everything = (Mask::everything(), None);
        let (mask, only) = part.unwrap_or(&everything);
        let blocks: Vec<(usize, u64)> = match only {
            None => Scan::new(store.presence(), mask, 0).one_by_one().collect(),
            Some(only) => {
                let mut blocks = BTreeMap::new();
                let members = only.iter().filter(|&e| mask.matches(store.presence(), e));
                for (block, bit) in
                    members.filter_map(|e| Some(store.entities.slot_of(e)?.locate()))
                {
                    *blocks.entry(block).or_default() |= bit;
                }
                blocks.into_iter().collect()
            }
        };
        let (mut chosen, mut count) = (Vec::new(), 0);
        for (block, slots) in blocks.into_iter().filter(|&(_, slots)| slots != 0) {
            chosen.push((block, slots, count));
            count += slots.count_ones() as usize;
        }
        Self(chosen)
    }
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

    /// The positions of the entities that are in a set, which gives the slots of each block.
    fn owners(&self, set: impl Fn(usize) -> u64) -> Owners {
        let ranges = self.0.iter().flat_map(|&(block, slots, first)| {
            Runs::new(slots & set(block), 0).map(move |run| {
                let start = first + (slots & below(run.start)).count_ones() as usize;
                start..start + run.len()
            })
        });
        ranges.collect()
    }

    fn components<'w>(&self, store: &'w Store, id: ComponentId) -> (Role, Vec<&'w Value>) {
        let table = store.table(id);
        let count = self
            .0
            .iter()
            .map(|&(block, slots, _)| (slots & table.bits(block)).count_ones() as usize)
            .sum();
        let mut values = Vec::with_capacity(count);
        for &(block, slots, _) in &self.0 {
            store.list_values(id, (block, slots), &mut values);
        }
        (
            Role::Components(self.owners(|block| table.bits(block))),
            values,
        )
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
pub(crate) fn state<'w>(
    world: &'w World,
    part: Option<&(Mask, Option<Group>)>,
) -> (Document<Live<'w>>, Vec<ComponentId>) {
    let (store, mut entities) = (&world.store, Vec::new());
    let chosen = Chosen::new(store, part);
    for &(block, slots, _) in &chosen.0 {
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
    let internals = world.store.internals.ids().into_iter();
    for id in internals.filter(|&id| !crate::relation::has_no_links(world, id)) {
        let Some(linking) = RelationVTable::find(id) else {
            let value = world.store.internals.value(id);
            add(id, Role::Resource, Vec::from_iter(value));
            continue;
        };
        let position = |entity| chosen.position(store.entities.slot_of(entity)?);
        let among_chosen = |([from, to], data): ([_; 2], &'w Value)| {
            Some(([position(from)?, position(to)?], data))
        };
        let includes = |entity| position(entity).is_some();
        let among: Option<Among<'_>> = part.map(|_| (&entities[..], &includes as _));
        let (ends, values) = (linking.links)(world, among)
            .into_iter()
            .filter_map(among_chosen)
            .unzip();
        add(id, Role::Links(ends), values);
    }
    let entities = entities.into_iter().map(Label::Handle).collect();
    let mut document = Document {
        layout: None,
        entities,
        sections,
        progress: Vec::new(),
        extras: Extras::default(),
    };
    if part.is_none() {
        add_layout(store, &mut document);
    }
    (document, left_out)
}

fn add_layout(store: &Store, document: &mut Document<Live<'_>>) {
    let snapshot = EntityLayout::of(&store.entities);
    let blocks = snapshot.blocks.iter().enumerate().map(|(at, block)| {
        let next = |offset| {
            snapshot
                .next_generation(at * BLOCK + offset)
                .unwrap_or(RETIRED)
        };
        Block {
            kind: block.kind.0,
            generations: (0..BLOCK).map(next).collect(),
        }
    });
    document.layout = Some(blocks.collect());
    document.extras.is_started = store.is_started;
    document.extras.moved = snapshot.moved().collect();
    let recent = (0..)
        .zip(&snapshot.blocks)
        .map(|(at, block)| (at, block.recent));
    document.extras.recent = recent.filter(|&(_, slots)| slots != 0).collect();
}

/// All that a save holds, and the types that it has to leave out.
pub(crate) fn save<'w>(
    world: &'w World,
    part: Option<&(Mask, Option<Group>)>,
) -> (Document<Live<'w>>, Vec<ComponentId>) {
    let (mut document, mut left_out) = state(world, part);
    if part.is_none() {
        add_events(world, &mut document, &mut left_out);
        document.progress = progress(&world.store);
        let mut spared = BitSet::new();
        world.store.find_transients(&mut spared);
        document.extras.spared = Chosen::new(&world.store, None).owners(|block| spared.word(block));
    }
    for Section {
        role, values: live, ..
    } in &document.sections
    {
        let required = live.id.requirements().iter().map(Requirement::id);
        // A load has to make the others again, as their values are not here.
        for saved in
            required.filter(|&id| matches!(role, Role::Components(_)) && Codec::of(id).is_some())
        {
            (document.extras.requires)
                .push([live.id, saved].map(|id| id.meta().portable_name().to_owned()));
        }
    }
    left_out.sort_unstable();
    left_out.dedup();
    document.extras.left_out = left_out.iter().map(ToString::to_string).collect();
    (document, left_out)
}

fn add_events<'w>(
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
        if let Some(section) = section {
            if !queue.frame_starts.is_empty() {
                let ages = queue.frame_starts.iter().copied().collect();
                document.extras.event_ages.insert(section.id.clone(), ages);
            }
            document.sections.push(section);
        }
    }
}

/// What each system has yet to see, by key. Those with one key are numbered from 1.
fn progress(store: &Store) -> Vec<SavedProgress> {
    let mut all = Vec::new();
    // A position means nothing without its queue.
    store.progress.capture(&mut all, |progress| {
        EventCursor::of(progress).is_none_or(|cursor| Codec::of(cursor.0).is_some())
    });
    // What was loaded and is still unclaimed has no serial, and comes last.
    all.sort_by(|a, b| (&a.key, a.serial == 0, a.order).cmp(&(&b.key, b.serial == 0, b.order)));
    for namesakes in all.chunk_by_mut(|a, b| a.key == b.key) {
        for (number, saved) in (1..).zip(namesakes) {
            saved.order = number;
            saved.keep_slots(|block| store.entities.alive().word(block));
        }
    }
    all
}
