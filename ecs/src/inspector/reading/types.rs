//! Which component types the page sees, and how it names them and their values.

use serde::Deserialize;

use crate::by_id::{ComponentRef, Holder};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// The number that stands for a component type in the page.
pub(crate) type ComponentKey = usize;

/// The types that the page may know of.
pub(crate) fn visible(world: &World) -> impl Iterator<Item = ComponentId> + use<> {
    world
        .components()
        .into_iter()
        .filter(|id| !id.meta().is_hidden())
}

pub(crate) fn component(world: &World, key: ComponentKey) -> Result<ComponentId, Error> {
    visible(world)
        .find(|id| id.index() == key)
        .ok_or_else(|| Error::new(ErrorKind::Missing, "the world has no such type"))
}

/// The components of an entity that the page may know of.
pub(crate) fn components_of(
    entity: Entity,
    world: &World,
) -> impl Iterator<Item = ComponentId> + use<> {
    world
        .components_of(entity)
        .into_iter()
        .filter(|id| !id.meta().is_hidden())
}

/// The game goes on while a person types, so an entity that the page names may have gone.
pub(crate) fn check_alive(entity: Entity, world: &World) -> Result<(), Error> {
    if !world.is_alive(entity) {
        let message = format!("entity {entity} does not exist any more");
        return Err(Error::new(ErrorKind::NotAlive, message));
    }
    Ok(())
}

/// A [`ValueAddress`], as the page names it.
#[derive(Deserialize)]
pub(crate) struct UnresolvedAddress {
    entity: Option<Entity>,
    key: ComponentKey,
}

impl UnresolvedAddress {
    pub fn resolve(&self, world: &World) -> Result<ValueAddress, Error> {
        Ok(ValueAddress {
            entity: self.entity,
            id: component(world, self.key)?,
        })
    }
}

/// Where a value is: in an entity's component or, without an entity, in a resource.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ValueAddress {
    pub entity: Option<Entity>,
    pub id: ComponentId,
}

impl ValueAddress {
    pub fn name(self) -> &'static str {
        self.id.meta().name()
    }

    pub fn holder(self) -> Holder {
        self.entity.map_or(Holder::World, Holder::Entity)
    }

    /// An empty world to restore snapshots into. It has the definition of `id`, so that older values get the same fields
    /// as they would in the game's own world.
    pub fn scratch_world(self, world: &World) -> Result<World, Error> {
        let mut scratch = world.staging();
        scratch.define_all(self.id.definition().cloned())?;
        Ok(scratch)
    }

    pub fn value(self, world: &World) -> Result<ComponentRef<'_>, Error> {
        let value = world.get_by_id(self.holder(), self.id);
        value.ok_or_else(|| {
            let message = match self.entity {
                Some(entity) => format!("entity {entity} has no `{}` any more", self.name()),
                None => format!("the world has no resource `{}` any more", self.name()),
            };
            Error::new(ErrorKind::Missing, message)
        })
    }
}
