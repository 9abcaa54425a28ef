//! Putting what has been read in the world.

use super::part::Part;
use crate::codec::handles::Label;
use crate::codec::table::{Codec, Decoded, Destination};
use crate::component::ComponentId;
use crate::entity::{Entity, EntityLayout};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::progress::SavedProgress;
use crate::resource::{Events, Resources};
use crate::save::format::document::{Extras, Role};
use crate::storage::Boxed;
use crate::util::bits::BitSet;
use crate::util::panics::DeferredPanic;
use crate::world::World;

type Read<'p, 'a, 's> = (&'p Part<'a, 's>, Box<dyn Decoded>);

fn install(
    (part, values): Read<'_, '_, '_>,
    handles: &[Entity],
    is_quiet: bool,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    let install = part.codec.install;
    match &part.section.role {
        Role::Components(owners) => {
            let owners = owners.runs().fold(
                Vec::with_capacity(part.section.role.count()),
                |mut all, run| {
                    all.extend_from_slice(&handles[run]);
                    all
                },
            );
            world.store.prepare_write(part.id).reserve(owners.len());
            install(values, Destination::Entities(&owners), world, panics);
        }
        Role::Resource => install(values, Destination::Resource, world, panics),
        Role::Links(ends) => {
            let ends: Vec<_> = ends
                .iter()
                .map(|ends| ends.map(|end| handles[end as usize]))
                .collect();
            let ends = &ends;
            install(values, Destination::Links { ends, is_quiet }, world, panics);
        }
        &Role::Events {
            first, read_by_all, ..
        } => {
            let queue = world.events.get_or_add(part.id);
            queue.restart(first, panics);
            queue.read_by_all = read_by_all;
            install(values, Destination::Events, world, panics);
        }
    }
}

fn install_required(
    values: Vec<(usize, Boxed)>,
    handles: &[Entity],
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    for (at, value) in values {
        panics.catch(|| _ = world.store.insert_boxed(handles[at], value));
    }
}

/// What the save of a whole world has besides its values.
pub(super) struct Whole<'a> {
    pub snapshot: &'a EntityLayout,
    pub labels: &'a [Label],
    pub handles: &'a [Entity],
    pub progress: Vec<SavedProgress>,
    pub extras: &'a Extras,
}

/// Returns the resources that it has removed because the save lacks them.
pub(super) fn exactly(
    world: &mut World,
    mut whole: Whole<'_>,
    parts: &[Part<'_, '_>],
    values: Vec<Box<dyn Decoded>>,
    required: Vec<(usize, Boxed)>,
) -> Vec<ComponentId> {
    let mut panics = DeferredPanic::default();
    world.store.start_over(whole.snapshot, &mut panics);
    (world.store.internals).copy_from(&Resources::default(), &mut panics);
    world.events.copy_from(&Events::default(), &mut panics);
    let mut removed = world.resources.ids();
    removed.retain(|&id| Codec::of(id).is_some() && !id.info().vtable.is_kept_if_missing);
    for &id in &removed {
        panics.catch(|| _ = world.resources.take(id));
    }
    for read @ (part, _) in parts.iter().zip(values) {
        install(read, whole.handles, true, world, &mut panics);
        if let (Role::Events { .. }, Some(ages)) = (
            &part.section.role,
            whole.extras.event_ages.get(&part.section.id),
        ) {
            world.events.get_or_add(part.id).frame_starts.extend(ages);
        }
    }
    install_required(required, whole.handles, world, &mut panics);
    removed.retain(|&id| world.resources.value(id).is_none());

    let entities = &world.store.entities;
    let slots_of = |positions: &mut dyn Iterator<Item = usize>| {
        let mut slots = BitSet::new();
        positions.for_each(|at| slots.insert(entities.last_slot_of(whole.handles[at]).position()));
        slots
    };
    // A person may have deleted entities, or added some that have taken the slots of those.
    let is_added = |&at: &usize| whole.labels[at] != Label::Handle(whole.handles[at]);
    let added = slots_of(&mut (0..whole.labels.len()).filter(is_added));
    for saved in &mut whole.progress {
        saved.keep_slots(|block| entities.alive().word(block) & !added.word(block));
    }
    let spared = slots_of(&mut whole.extras.spared.positions());
    world.store.spare(&spared);
    world.store.is_started = whole.extras.is_started;
    world
        .store
        .restore_progress(|table, fill| table.restore(&whole.progress, true, fill));
    world.reset_observers(&mut panics);
    // Without any system, the pipeline has yet to be built, and its first run reports instead.
    if world.store.progress.has_claims() {
        world.store.progress.report_unclaimed();
    }
    if !removed.is_empty() {
        log::warn!(
            target: "ecs::save",
            "the save lacks {}, so the load removed it; insert it again, or give its type `keep_if_missing`",
            quoted_list(&removed)
        );
    }
    panics.resume();
    removed
}

/// Despawns every entity, and also those that the commands of their hooks spawn. It is an error if
/// one of those commands replaces the world itself.
fn clear_level(world: &mut World, panics: &mut DeferredPanic) -> Result<(), Error> {
    /// Hooks that spawn for ever have their commands dropped after this many rounds.
    const ROUNDS: usize = 8;
    let (id, restores) = (world.id(), world.store.entities.restores());
    for round in 0..=ROUNDS {
        panics.catch(|| _ = world.before_replacing());
        if (world.id(), world.store.entities.restores()) != (id, restores) {
            let message = "a hook's command replaced the world while its entities were despawned";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if world.is_empty() || round == ROUNDS {
            break;
        }
        panics.catch(|| _ = world.despawn_all());
    }
    Ok(())
}

pub(super) fn by_spawning<'p, 'a: 'p, 's: 'a>(
    world: &mut World,
    handles: &[Entity],
    parts: impl Iterator<Item = Read<'p, 'a, 's>>,
    required: Vec<(usize, Boxed)>,
    replaces: bool,
) -> Result<(), Error> {
    let mut earlier = DeferredPanic::default();
    if replaces {
        clear_level(world, &mut earlier)?;
    }
    world.as_one_change(|world, panics| {
        if replaces {
            panics.catch(|| _ = world.despawn_all());
            world.discard_hook_commands(panics);
            world.events.drop_unread(panics);
        }
        for &entity in handles {
            world.store.entities.claim(entity);
            world.store.mark_maybe_empty(entity);
        }
        let mut links = Vec::new();
        for read in parts {
            match read.0.section.role {
                Role::Links(_) => links.push(read),
                Role::Events { .. } => panics.catch(|| drop(read)),
                Role::Resource if !replaces && world.resources.value(read.0.id).is_some() => {
                    panics.catch(|| drop(read))
                }
                Role::Resource | Role::Components(_) => {
                    install(read, handles, false, world, panics)
                }
            }
        }
        install_required(required, handles, world, panics);
        for &entity in handles.iter().filter(|_| world.observers.exist) {
            world.notify_spawned(entity, &world.store.components_of(entity), panics);
        }
        links
            .into_iter()
            .for_each(|read| install(read, handles, false, world, panics));
    });
    earlier.resume();
    Ok(())
}
