//! Putting values that have been read in a world. No hook is called.

use super::reader::Decoded;
use crate::component::{Component, ComponentId, Key};
use crate::entity::Entity;
use crate::relation::{self, Relation};
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Where decoded values go.
pub(crate) enum Destination<'a> {
    /// Living entities that lack the component.
    Entities(&'a [Entity]),
    Resource,
    Events,
    /// Unless `is_quiet`, links are made as by [`World::link`].
    Links {
        ends: &'a [[Entity; 2]],
        is_quiet: bool,
    },
}

pub(super) type Install =
    fn(ComponentId, Box<dyn Decoded>, Destination<'_>, &mut World, &mut DeferredPanic);

pub(super) fn install<T: Component>(
    _: ComponentId,
    values: Box<dyn Decoded>,
    destination: Destination<'_>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    let key = Key::<T>::new();
    let values = values.into_vec::<T>();
    match destination {
        Destination::Entities(entities) => {
            // A user's storage may panic, and the other values must still arrive.
            let mut rest = entities.iter().copied().zip(values);
            while rest.len() > 0 {
                panics.catch(|| world.store.insert_all(&key, &mut rest));
            }
        }
        Destination::Resource => {
            world.note_resource_change::<T>();
            for value in values {
                panics.catch(|| drop(world.resources.insert(value)));
            }
        }
        Destination::Events => {
            let queue = world.events.get_or_add(key.id());
            for event in values {
                queue.put_back(event);
            }
        }
        Destination::Links { .. } => {
            unreachable!("a load has checked that only a relation has links")
        }
    }
}

pub(super) fn install_links<R: Relation>(
    _: ComponentId,
    values: Box<dyn Decoded>,
    destination: Destination<'_>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    let Destination::Links { ends, is_quiet } = destination else {
        unreachable!("a load has checked that a relation has only links")
    };
    for (&[source, target], data) in ends.iter().zip(values.into_vec::<R>()) {
        if is_quiet {
            relation::put_back(world, [source, target], data);
        } else {
            // A hook may have despawned one of the ends, and then there is nothing to link.
            panics.catch(|| _ = world.link_as_is(source, data, target));
        }
    }
}
