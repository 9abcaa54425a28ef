//! Changing the handles in values that go to another world, or come from one.

use std::collections::HashMap;
use std::sync::Arc;

use super::handles::Translation;
use crate::entity::{DeadHandles, Entity};

/// Pairs the entities of this world, the *local* ones, with those of a *remote* one.
///
/// While it is [`encoding`](Self::encoding) or [`decoding`](Self::decoding), it changes each handle that goes through
/// serde on that thread, at any depth and in any format. A handle that it lacks becomes one that names no entity.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{ComponentId, ComponentValue, EntityMap};
///
/// #[derive(Component, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Follows(Entity);
///
/// let follows = ComponentId::of::<Follows>();
/// let mut server = World::new();
/// let knight = server.spawn(());
/// let dog = server.spawn(Follows(knight));
/// let bytes = server.get_by_id(dog, follows).unwrap().to_bytes()?;
///
/// let mut client = World::new();
/// let [its_dog, its_knight] = [(); 2].map(|()| client.spawn(()));
/// let mut map = EntityMap::new();
/// map.insert(its_knight, knight);
/// let (value, unmapped) = map.decoding(|| ComponentValue::from_bytes(follows, &bytes));
/// client.insert_value(its_dog, value?)?;
/// assert_eq!(client.get(its_dog), Some(&Follows(its_knight)));
/// assert!(unmapped.is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct EntityMap {
    // The tables are shared with a thread-local while they are in use.
    remote: Arc<HashMap<Entity, Entity>>,
    local: Arc<HashMap<Entity, Entity>>,
}

impl EntityMap {
    /// A map with no pairs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pair, in place of any that has one of the two.
    pub fn insert(&mut self, local: Entity, remote: Entity) {
        self.remove(local);
        if let Some(earlier) = self.local(remote) {
            self.remove(earlier);
        }
        Arc::make_mut(&mut self.remote).insert(local, remote);
        Arc::make_mut(&mut self.local).insert(remote, local);
    }

    /// Removes the pair of a local entity, and returns the remote one.
    pub fn remove(&mut self, local: Entity) -> Option<Entity> {
        let remote = Arc::make_mut(&mut self.remote).remove(&local)?;
        Arc::make_mut(&mut self.local).remove(&remote);
        Some(remote)
    }

    /// What a remote entity is here.
    pub fn local(&self, remote: Entity) -> Option<Entity> {
        self.local.get(&remote).copied()
    }

    /// What a local entity is there.
    pub fn remote(&self, local: Entity) -> Option<Entity> {
        self.remote.get(&local).copied()
    }

    /// Calls `encode`, in which local handles are written as remote ones. It also returns those that it lacked, sorted.
    pub fn encoding<R>(&self, encode: impl FnOnce() -> R) -> (R, Vec<Entity>) {
        translate(&self.remote, true, encode)
    }

    /// Calls `decode`, in which remote handles are read as local ones. It also returns those that it lacked, sorted.
    pub fn decoding<R>(&self, decode: impl FnOnce() -> R) -> (R, Vec<Entity>) {
        translate(&self.local, false, decode)
    }
}

fn translate<R>(
    handles: &Arc<HashMap<Entity, Entity>>,
    is_encoding: bool,
    run: impl FnOnce() -> R,
) -> (R, Vec<Entity>) {
    let translation = Translation {
        is_encoding,
        handles: Arc::clone(handles),
        unmapped: DeadHandles::default(),
    };
    let (result, translation) = translation.apply(run);
    (result, translation.unmapped.into_replaced())
}
