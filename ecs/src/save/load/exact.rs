//! Making a world equal to the save of a whole one.

use std::collections::HashMap;

use super::decode::{DecodedSave, DecodedSection, install_values};
use crate::codec::handles::{Label, Remap};
use crate::codec::single::map_handles;
use crate::codec::table::is_saved;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::progress::{Origin, SavedProgress, keys};
use crate::relation;
use crate::save::format::document::Role;
use crate::save::format::extras::Extras;
use crate::save::types::is_name_of;
use crate::storage::{Boxed, DroppedValues, Lacking};
use crate::util::bits::BitSet;
use crate::util::moment::Moment;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// What a load has taken out of the world.
pub(super) struct Replaced {
    pub dropped: DroppedValues,
    pub removed_resources: Vec<ComponentId>,
    /// The required transient components that the save's entities had had removed.
    pub removed_transients: Vec<Lacking>,
}

/// Replaces the world's content without calling any hook, and takes the values out of `save`.
///
/// With `keeps_left_out`, the save is of this very world, and the values that it leaves out stay.
pub(super) fn replace_content(
    world: &mut World,
    save: &mut DecodedSave<'_, '_>,
    origin: Origin,
    keeps_left_out: bool,
    panics: &mut DeferredPanic,
) -> Replaced {
    let layout = save
        .mapping
        .layout
        .as_ref()
        .expect("the save is of a whole world");
    let handles = &save.mapping.handles;
    let extras = &save.extras;
    let progress = prepare_progress(
        std::mem::take(&mut save.progress),
        &save.sections,
        extras,
        world,
    );

    world.prepare_views(Moment::UNKNOWN);
    let dropped = world.store.start_over(layout, keeps_left_out, panics);
    relation::cut_dropped_links(world, &dropped, panics);
    clear_links_and_events(world, extras, keeps_left_out, panics);
    let mut removed_resources = remove_resources(world, extras, panics);
    for decoded in std::mem::take(&mut save.sections) {
        let is_events = matches!(decoded.section.role(), Role::Events { .. });
        let queue = is_events.then(|| (decoded.section.id(), decoded.section.encoded.id.clone()));
        decoded.install(handles, true, world, panics);
        if let Some((id, name)) = queue {
            set_up_queue(world, id, &name, extras);
        }
    }
    install_values(std::mem::take(&mut save.required), world, panics);
    removed_resources.retain(|&id| world.resources.value(id).is_none());

    let slots_of = |positions: &mut dyn Iterator<Item = usize>| slots_of(positions, handles, world);
    let spared = slots_of(&mut extras.spared.positions());
    let emptied: Vec<_> = slots_of(&mut extras.emptied.positions()).words().collect();
    // A person may have deleted entities, or added some that have taken the slots of those.
    let is_added = |&at: &usize| save.labels[at] != Label::Handle(handles[at]);
    let added = slots_of(&mut (0..handles.len()).filter(is_added));
    let removed_transients = removed_transients(world, extras, handles);

    world.store.restore_emptiness(&spared, &emptied);
    world.store.is_started = extras.is_started;
    if let Some(rules) = extras.rules {
        world.set_rules(rules);
    }
    restore_progress(world, progress, &added, origin);
    world.reset_observers(panics);
    world.update_views();
    world.gather_for_waiting_systems();
    Replaced {
        dropped,
        removed_resources,
        removed_transients,
    }
}

fn slots_of(
    positions: &mut dyn Iterator<Item = usize>,
    handles: &[Entity],
    world: &World,
) -> BitSet {
    let mut slots = BitSet::new();
    for at in positions {
        slots.insert(world.store.entities.last_slot_of(handles[at]).position());
    }
    slots
}

fn clear_links_and_events(
    world: &mut World,
    extras: &Extras,
    keeps_left_out: bool,
    panics: &mut DeferredPanic,
) {
    // The links that saves leave out have been cut where their entities are gone, and indexes look after themselves.
    for id in world.store.internals.ids() {
        if !id.is_left_out() {
            panics.catch(|| drop(world.store.internals.take(id)));
        }
    }
    for (id, queue) in world.events.iter_mut() {
        if !keeps_left_out || is_saved(id) {
            queue.restart(0, panics);
        }
        if is_known(extras, id) == Some(true) {
            queue.choose_capacity(None);
        }
    }
}

fn set_up_queue(world: &mut World, id: ComponentId, name: &str, extras: &Extras) {
    let queue = world.events.get_or_add(id);
    if let Some(ages) = extras.event_ages.get(name) {
        queue.frame_starts.extend(ages);
    }
    if let Some(&capacity) = extras.event_capacities.get(name) {
        queue.choose_capacity(Some(usize::try_from(capacity).unwrap_or(usize::MAX)));
    }
}

/// Whether the saved game knew a type. A save of format 1 or 2 does not say.
fn is_known(extras: &Extras, id: ComponentId) -> Option<bool> {
    let known = extras.known.as_ref()?;
    Some(known.iter().any(|name| is_name_of(name, id)))
}

/// Removes the saved resources, except those that are new in this version of the game. Returns their types.
fn remove_resources(
    world: &mut World,
    extras: &Extras,
    panics: &mut DeferredPanic,
) -> Vec<ComponentId> {
    let is_new = |id: ComponentId| match is_known(extras, id) {
        Some(is_known) => !is_known && world.set_up.has_inserted(id),
        None => id.info().vtable.is_kept_if_missing,
    };
    let saved = world.resources.ids().into_iter().filter(|&id| is_saved(id));
    let (kept, removed): (Vec<_>, Vec<_>) = saved.partition(|&id| is_new(id));
    for &id in &removed {
        panics.catch(|| drop(world.resources.take(id)));
    }
    for id in kept.into_iter().filter(|_| extras.known.is_some()) {
        panics.catch(|| end_handles(id, world));
    }
    removed
}

/// The entities that a resource names are gone, and those of the save may have their handles.
fn end_handles(resource: ComponentId, world: &mut World) {
    let Some(mut value) = world.resources.take(resource) else {
        return;
    };
    let mut ended = Remap::default();
    let mut panics = DeferredPanic::default();
    // A type whose handles cannot be changed would not load either, which its first save will report.
    panics.catch(|| {
        _ = map_handles(resource, &mut value, &mut |old| {
            ended.resolve(Label::Handle(old)).ok()
        })
    });
    world.resources.put(Boxed::from_value(resource, value));
    panics.resume();
}

fn removed_transients(world: &World, extras: &Extras, handles: &[Entity]) -> Vec<Lacking> {
    let mut removed = Vec::new();
    for id in world
        .store
        .pools()
        .map(|pool| pool.id())
        .filter(|id| id.is_transient())
    {
        let lists = extras
            .removed
            .iter()
            .filter(|(name, _)| is_name_of(name, id));
        let slots = slots_of(
            &mut lists.flat_map(|(_, owners)| owners.positions()),
            handles,
            world,
        );
        removed.extend(
            slots
                .words()
                .map(|(block, slots)| Lacking { id, block, slots }),
        );
    }
    removed
}

/// Brings the keys up to date with the ids that types have now, and keeps each reader of events within its queue.
fn prepare_progress(
    mut progress: Vec<SavedProgress>,
    sections: &[DecodedSection<'_, '_>],
    extras: &Extras,
    world: &World,
) -> Vec<SavedProgress> {
    let mut queue_ends = HashMap::new();
    for DecodedSection { section, .. } in sections {
        if let Role::Events { first, count, .. } = *section.role() {
            queue_ends.insert(section.encoded.id.as_str(), first + u64::from(count));
        }
    }
    let present_id = |old: &str| {
        let id = world.component_with_id(old)?.meta().id()?;
        (id != old).then_some(id)
    };
    for saved in &mut progress {
        // A reader that is past the end of a queue, whose events a person has deleted, would miss new ones.
        if let Some(id) = keys::event_id(&saved.key) {
            let end = queue_ends.get(id).copied().unwrap_or(0);
            saved.number = saved.number.min(end);
            // In format 2, all the readers of a type shared its ages.
            saved
                .ages
                .extend(extras.event_ages.get(id).into_iter().flatten());
            saved.ages.retain(|&start| start <= end);
        }
        saved.key = keys::renamed(&saved.key, &present_id);
    }
    progress
}

/// `added` has the slots of the entities that the progress cannot have been about.
fn restore_progress(
    world: &mut World,
    mut progress: Vec<SavedProgress>,
    added: &BitSet,
    origin: Origin,
) {
    let alive = world.store.entities.alive();
    for saved in &mut progress {
        saved.keep_slots(|block| alive.word(block) & !added.word(block));
    }
    world
        .store
        .restore_progress(|table, fill| table.restore(&progress, origin, fill));
}
