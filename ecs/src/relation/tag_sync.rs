//! Keeping a relation's tags and its links in agreement.

use std::marker::PhantomData;

use super::graph::{SOURCE, TARGET};
use super::{Incoming, LinkStore, Outgoing, Relation};
use crate::component::{ComponentId, Key};
use crate::entity::Entity;
use crate::storage::Presence;
use crate::util::panics::DeferredPanic;
use crate::world::{DeferredQueues, Follower, LinkChange, Rank, World, WorldEvent};

/// Queues a [`repair`] of each entity that gains or loses one of the tags of `R`.
struct TagSync<R>(PhantomData<R>);

impl<R: Relation> Follower for TagSync<R> {
    fn components(&self) -> Vec<ComponentId> {
        tags::<R>().into()
    }

    fn after_change(
        &mut self,
        event: WorldEvent,
        _: Presence<'_>,
        queues: &mut DeferredQueues<'_>,
    ) {
        if let WorldEvent::Added(entity, _) | WorldEvent::Removed(entity, _) = event {
            queues
                .repairs
                .push(move |world, _| repair::<R>(world, entity));
        }
    }
}

pub(super) fn tags<R: Relation>() -> [ComponentId; 2] {
    [
        ComponentId::of::<Outgoing<R>>(),
        ComponentId::of::<Incoming<R>>(),
    ]
}

/// Registers the tags, and has the world watch them.
pub(super) fn install<R: Relation>(world: &mut World) {
    for tag in tags::<R>() {
        // The tags have no ids that could clash, so there is no error to pass on.
        if world.register_id(tag).is_err() {
            return;
        }
    }
    world.add_follower(Rank::Feature, Box::new(TagSync::<R>(PhantomData)));
}

/// Queues the calls of the observers of a link. The caller ends the change.
#[inline]
pub(super) fn announce<R: Relation>(world: &World, ends: [Entity; 2], change: LinkChange) {
    if world.observers.have_heard_changes {
        let mut panics = DeferredPanic::default();
        world.notify_link(ComponentId::of::<LinkStore<R>>(), ends, change, &mut panics);
        panics.resume();
    }
}

/// Tags the ends of a new link, which may have taken the place of one to `old_target`.
pub(super) fn tag<R: Relation>(
    world: &mut World,
    [source, target]: [Entity; 2],
    old_target: Option<Entity>,
) {
    world.as_one_change(|world, panics| {
        panics.catch(|| {
            let _ = world.insert(source, Outgoing::<R>(PhantomData));
        });
        panics.catch(|| {
            let _ = world.insert(target, Incoming::<R>(PhantomData));
        });
        untag::<R>(world, old_target.as_slice());
    });
}

/// Takes away the tags that stand for no link.
pub(super) fn untag<R: Relation>(world: &mut World, entities: &[Entity]) {
    world.as_one_change(|world, panics| {
        for &entity in entities {
            if world.links::<R>().graph.first(entity, SOURCE).is_none() {
                panics.catch(|| {
                    world.remove::<Outgoing<R>>(entity);
                });
            }
            if world.links::<R>().graph.first(entity, TARGET).is_none() {
                panics.catch(|| {
                    world.remove::<Incoming<R>>(entity);
                });
            }
        }
    });
}

/// Cuts the links for which the entity has no tag, and removes the tags for which it has no link.
///
/// Despawning a source only queues that source's own repair, so a deep tree needs no stack.
fn repair<R: Relation>(world: &mut World, entity: Entity) {
    let mut panics = DeferredPanic::default();
    let is_alive = world.is_alive(entity);
    let is_transient = ComponentId::of::<Outgoing<R>>().is_transient();
    let sides = [
        (SOURCE, TARGET, world.has::<Outgoing<R>>(entity)),
        (TARGET, SOURCE, world.has::<Incoming<R>>(entity)),
    ];
    for (near, far, is_tagged) in sides {
        if is_tagged {
            continue;
        }
        let cascades = R::DESPAWNS_SOURCES && near == TARGET && !is_alive;
        while let Some(link) = world.links::<R>().graph.first(entity, near) {
            let ends = world.links::<R>().graph.ends(link);
            let other_end = ends[far];
            // A peer may lack the links of a transient relation, so they must not end an entity of the simulation.
            let despawns_other_end =
                cascades && (!is_transient || world.store.is_cosmetic(other_end));
            // Despawn before cutting the link, so that an `on_despawn` hook still sees it.
            if despawns_other_end {
                panics.catch(|| {
                    world.despawn(other_end);
                });
            }
            panics.catch(|| drop(world.links_mut::<R>().cut(link)));
            announce::<R>(world, ends, LinkChange::Cut);
            if !despawns_other_end {
                panics.catch(|| untag::<R>(world, &[other_end]));
            }
        }
    }
    if is_alive {
        untag::<R>(world, &[entity]);
    }
    panics.resume();
}

/// Cuts all links of the entities that a restore or a load has taken the tags from. Only the observers
/// of a transient relation hear of that, as only the hooks of transient components do.
pub(super) fn prune<R: Relation>(
    world: &mut World,
    entities: &[Entity],
    panics: &mut DeferredPanic,
) {
    for &entity in entities {
        for (near, far) in [(SOURCE, TARGET), (TARGET, SOURCE)] {
            while let Some(link) = world.links::<R>().graph.first(entity, near) {
                let ends = world.links::<R>().graph.ends(link);
                let other_end = ends[far];
                panics.catch(|| drop(world.links_mut::<R>().cut(link)));
                if ComponentId::of::<LinkStore<R>>().is_transient() {
                    announce::<R>(world, ends, LinkChange::Cut);
                }
                if world.links::<R>().graph.first(other_end, far).is_some() {
                    continue;
                }
                if far == SOURCE {
                    world.store.remove(&Key::<Outgoing<R>>::new(), other_end);
                } else {
                    world.store.remove(&Key::<Incoming<R>>::new(), other_end);
                }
            }
        }
    }
}
