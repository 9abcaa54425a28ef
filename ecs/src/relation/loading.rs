//! Links that come from outside the world.

use std::marker::PhantomData;

#[cfg(feature = "serde")]
use super::graph::{LinkGraph, SOURCE};
use super::{Incoming, Outgoing, Relation};
use crate::component::Key;
use crate::entity::Entity;
use crate::world::World;

/// The position of a link that breaks its relation's rules, and words that say how.
#[cfg(feature = "serde")]
pub(crate) type LinkFault = (usize, &'static str);

/// Finds the first link that breaks the relation's rules. The ends may be any numbers, one for each entity.
#[cfg(feature = "serde")]
pub(super) fn first_fault<R: Relation>(links: &[[u32; 2]]) -> Option<LinkFault> {
    let mut graph = LinkGraph::new(R::IS_MANY_TO_MANY);
    for (position, ends) in links.iter().enumerate() {
        let ends = ends.map(|end| Entity::new(end as usize, 1));
        if graph.find(ends).is_some() {
            return Some((position, "is there twice"));
        }
        if !R::IS_MANY_TO_MANY && graph.first(ends[SOURCE], SOURCE).is_some() {
            return Some((position, "gives its source a second target"));
        }
        if R::IS_HIERARCHY && graph.would_cycle(ends) {
            return Some((position, "closes a cycle"));
        }
        graph.add(ends);
    }
    None
}

/// Links two living entities without telling any observer. The relation must be registered.
pub(crate) fn put_back<R: Relation>(world: &mut World, [source, target]: [Entity; 2], data: R) {
    if world.links_mut().link([source, target], data).is_ok() {
        let store = &mut world.store;
        store.insert(&Key::new(), source, Outgoing::<R>(PhantomData));
        store.insert(&Key::new(), target, Incoming::<R>(PhantomData));
    }
}
