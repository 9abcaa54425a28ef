//! Keeping a relation's tags and its links in agreement.

use std::marker::PhantomData;

use super::graph::{SOURCE, TARGET};
use super::{Incoming, Outgoing, Relation};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::storage::Presence;
use crate::util::panics::DeferredPanic;
use crate::world::{DeferredQueues, Observer, Rank, World, WorldEvent};

struct TagSync<R>(PhantomData<R>);

impl<R: Relation> Observer for TagSync<R> {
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

pub(super) fn install<R: Relation>(world: &mut World) {
    // The tags have no ids that could clash.
    if (tags::<R>().into_iter()).all(|id| world.register_id(id).is_ok()) {
        world.add_observer(Rank::Feature, Box::new(TagSync::<R>(PhantomData)));
    }
}

/// Tags the ends of a new link, which may have taken the place of one to `old_target`.
pub(super) fn tag<R: Relation>(
    world: &mut World,
    [source, target]: [Entity; 2],
    old_target: Option<Entity>,
) {
    world.as_one_change(|world, panics| {
        panics.catch(|| _ = world.insert(source, Outgoing::<R>(PhantomData)));
        panics.catch(|| _ = world.insert(target, Incoming::<R>(PhantomData)));
        untag::<R>(world, old_target.as_slice());
    });
}

/// Takes away the tags that stand for no link.
pub(super) fn untag<R: Relation>(world: &mut World, entities: &[Entity]) {
    world.as_one_change(|world, panics| {
        for &entity in entities {
            if world.links::<R>().graph.first(entity, SOURCE).is_none() {
                panics.catch(|| _ = world.remove::<Outgoing<R>>(entity));
            }
            if world.links::<R>().graph.first(entity, TARGET).is_none() {
                panics.catch(|| _ = world.remove::<Incoming<R>>(entity));
            }
        }
    });
}

/// Cuts the links for which the entity has no tag. Despawning a source only queues that one's
/// repair, so a deep tree needs no stack.
fn repair<R: Relation>(world: &mut World, entity: Entity) {
    let (mut panics, is_alive) = (DeferredPanic::default(), world.is_alive(entity));
    let sides = [
        (SOURCE, TARGET, world.has::<Outgoing<R>>(entity)),
        (TARGET, SOURCE, world.has::<Incoming<R>>(entity)),
    ];
    for (near, far, is_tagged) in sides {
        while !is_tagged && let Some(link) = world.links::<R>().graph.first(entity, near) {
            let other = world.links::<R>().graph.ends(link)[far];
            let despawns = R::DESPAWNS_SOURCES && near == TARGET && !is_alive;
            // The link is cut afterwards, so that an `on_despawn` hook still sees it.
            if despawns {
                panics.catch(|| _ = world.despawn(other));
            }
            panics.catch(|| drop(world.links_mut::<R>().cut(link)));
            if !despawns {
                panics.catch(|| untag::<R>(world, &[other]));
            }
        }
    }
    if is_alive {
        untag::<R>(world, &[entity]);
    }
    panics.resume();
}
