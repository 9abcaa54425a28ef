//! Putting what has been read in the world. Nothing here can fail.

use super::part::Part;
use crate::entity::{Entity, EntitySnapshot};
use crate::progress::SavedProgress;
use crate::resource::{Events, Resources};
use crate::save::codec::{Codec, Decoded, Destination};
use crate::save::document::Role;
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
            let owners: Vec<_> = owners.positions().map(|at| handles[at]).collect();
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

pub(super) fn exactly<'p, 'a: 'p, 's: 'a>(
    world: &mut World,
    snapshot: &EntitySnapshot,
    handles: &[Entity],
    parts: impl Iterator<Item = Read<'p, 'a, 's>>,
    progress: &[SavedProgress],
) {
    let mut panics = DeferredPanic::default();
    world.store.start_over(snapshot, &mut panics);
    world
        .internals
        .copy_from(&Resources::default(), &mut panics);
    world.events.copy_from(&Events::default(), &mut panics);
    let resources = world.resources.ids().into_iter();
    for id in resources.filter(|&id| Codec::of(id).is_some()) {
        panics.catch(|| _ = world.resources.take(id));
    }
    parts.for_each(|read| install(read, handles, true, world, &mut panics));
    world.store.restore_progress(progress);
    world.reset_observers(&mut panics);
    panics.resume();
}

pub(super) fn by_spawning<'p, 'a: 'p, 's: 'a>(
    world: &mut World,
    handles: &[Entity],
    parts: impl Iterator<Item = Read<'p, 'a, 's>>,
    replaces: bool,
) {
    world.as_one_change(|world, panics| {
        if replaces {
            panics.catch(|| _ = world.despawn_all());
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
        for &entity in handles.iter().filter(|_| world.observers.exist) {
            world.notify_spawned(entity, &world.store.components_of(entity), panics);
        }
        links
            .into_iter()
            .for_each(|read| install(read, handles, false, world, panics));
    });
}
