//! Links that come from outside the world.

use std::marker::PhantomData;

#[cfg(feature = "serde")]
use super::graph::{Graph, SOURCE};
use super::{Incoming, Outgoing, Relation};
use crate::component::Key;
use crate::entity::Entity;
use crate::world::World;

/// The first link that breaks the relation's rules, and how. Ends are any numbers, one per entity.
#[cfg(feature = "serde")]
pub(crate) fn first_fault<R: Relation>(links: &[[u32; 2]]) -> Option<(usize, &'static str)> {
    let mut graph = Graph::new(R::IS_MANY_TO_MANY);
    links.iter().enumerate().find_map(|(at, ends)| {
        let ends = ends.map(|end| Entity::new(end as usize, 1));
        if graph.find(ends).is_some() {
            return Some((at, "is there twice"));
        }
        if !R::IS_MANY_TO_MANY && graph.first(ends[SOURCE], SOURCE).is_some() {
            return Some((at, "gives its source a second target"));
        }
        if R::IS_HIERARCHY && graph.would_cycle(ends) {
            return Some((at, "closes a cycle"));
        }
        graph.add(ends);
        None
    })
}

/// Links two living entities without telling anyone. The relation must be registered.
pub(crate) fn put_back<R: Relation>(world: &mut World, [source, target]: [Entity; 2], data: R) {
    if world.links_mut().link([source, target], data).is_ok() {
        world
            .store
            .insert(&Key::new(), source, Outgoing::<R>(PhantomData));
        world
            .store
            .insert(&Key::new(), target, Incoming::<R>(PhantomData));
    }
}
