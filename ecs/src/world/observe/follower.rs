//! The trait of all that follow a world's changes.

use super::backlog::DeferredQueues;
use super::hooks::WorldEvent;
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::{Presence, Store};
use crate::world::{Commands, World};

/// An event, with the value that the entity had before it and the one that it has now.
#[derive(Clone, Copy)]
pub(crate) struct ChangeEvent<'a> {
    pub event: WorldEvent,
    pub old: Option<&'a AnyValue>,
    pub new: Option<&'a AnyValue>,
}

/// What has happened to a link.
#[derive(Clone, Copy)]
pub(crate) enum LinkChange {
    Made,
    Cut,
}

/// A hook, a listener, or a feature such as a watcher, a unique key or a relation.
pub(crate) trait Follower: Send {
    /// The components whose changes it follows, each once.
    fn components(&self) -> Vec<ComponentId>;

    /// Whether it follows every spawn and despawn too.
    fn follows_spawns(&self) -> bool {
        false
    }

    /// Whether a feature passes changes on to the user's code at once, as a watcher does.
    #[cfg(feature = "inspector")]
    fn calls_user(&self) -> bool {
        false
    }

    /// May refuse a value of a `replace_only` type. There is no entity if it is being spawned.
    fn check(&self, _entity: Option<Entity>, _value: &AnyValue) -> Result<(), Error> {
        Ok(())
    }

    /// Called at once, perhaps while only part of a bundle is in place.
    fn on_change(&mut self, _change: ChangeEvent<'_>, _commands: &mut Commands<'_>) {}

    /// Called before an entity that has the component is despawned, in a world that has an `on_despawn` hook.
    fn before_despawn(&mut self, _: Entity, _: &World, _: &mut Commands<'_>) {}

    /// Called for a feature when the whole change is done.
    fn after_change(&mut self, _: WorldEvent, _: Presence<'_>, _: &mut DeferredQueues<'_>) {}

    /// Called when the follower is added, and when a restore or a load has replaced the world's content.
    fn reset(&mut self, _store: &Store) {}

    /// Called after [`reset`](Self::reset) in a world with views, once for each replacing of its content.
    fn after_replacement(&mut self, _store: &Store, _: &mut DeferredQueues<'_>) {}

    /// Whether nobody needs the follower any more, so that the next flush can remove it.
    fn is_expired(&self, _store: &Store) -> bool {
        false
    }

    /// The bytes that the follower holds on the heap.
    fn bytes(&self) -> usize {
        0
    }

    /// Frees spare capacity.
    fn shrink_to_fit(&mut self) {}
}

/// Followers are told of an event in this order, and within a rank as they were added.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Rank {
    Feature,
    Hook,
    /// A listener follows every event, whatever its `components`.
    Listener,
}
