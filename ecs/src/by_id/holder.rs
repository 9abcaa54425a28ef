//! What a value belongs to.

use std::fmt;

use crate::entity::Entity;

/// What holds a value. The methods that take one also take an [`Entity`], or a source and a target as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    /// The value is a resource.
    World,
    /// The value is a component of this entity.
    Entity(Entity),
    /// The value is the data of the link from the first entity to the second.
    Link(Entity, Entity),
}

impl From<Entity> for Holder {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl From<(Entity, Entity)> for Holder {
    fn from((source, target): (Entity, Entity)) -> Self {
        Self::Link(source, target)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World => f.write_str("the world"),
            Self::Entity(entity) => write!(f, "entity {entity}"),
            Self::Link(source, target) => write!(f, "the link from {source} to {target}"),
        }
    }
}
