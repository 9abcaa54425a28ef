//! Which component types the page sees, and how it names them.

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// Stands for a component type in the page.
pub(super) type Key = usize;

/// The types that the page may know of.
pub(super) fn visible(world: &World) -> impl Iterator<Item = ComponentId> + use<> {
    world
        .components()
        .into_iter()
        .filter(|id| !id.meta().is_hidden())
}

pub(super) fn component(world: &World, key: Key) -> Result<ComponentId, Error> {
    visible(world)
        .find(|id| id.index() == key)
        .ok_or_else(|| Error::new(ErrorKind::Missing, "the world has no such type"))
}
