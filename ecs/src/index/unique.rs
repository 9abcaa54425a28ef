//! Refusing a value whose key is taken.
//!
//! An `Index` catches up only between systems. The check here has to know at once, so it keeps a map of its own.

use std::collections::{HashMap, HashSet};

use super::IndexKey;
use crate::component::access::ReplaceOnly;
use crate::component::{AnyValue, Component, ComponentId, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Store;
use crate::util::buffers::Buffers;
use crate::world::{ChangeEvent, Commands, Follower, Rank, Shown};

/// The entity that has each key.
struct UniqueKeys<K>(HashMap<K, Entity>);

fn key_of<K: IndexKey>(value: &AnyValue) -> Option<K> {
    value.downcast_ref().map(K::of)
}

impl<K: IndexKey> Follower for UniqueKeys<K> {
    fn components(&self) -> Vec<ComponentId> {
        vec![ComponentId::of::<K::Component>()]
    }

    fn check(&self, entity: Option<Entity>, value: &AnyValue) -> Result<(), Error> {
        if let Some(key) = key_of(value)
            && let Some(&owner) = self.0.get(&key)
            && Some(owner) != entity
        {
            return Err(taken(ComponentId::of::<K::Component>(), value, owner));
        }
        Ok(())
    }

    fn on_change(&mut self, change: ChangeEvent<'_>, _: &mut Commands<'_>) {
        if let Some(old_key) = change.old.and_then(key_of) {
            self.0.remove(&old_key);
        }
        if let Some(new_key) = change.new.and_then(key_of)
            && let Some((entity, _)) = change.event.parts()
        {
            self.0.insert(new_key, entity);
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    fn reset(&mut self, store: &Store) {
        let id = ComponentId::of::<K::Component>();
        if store.was_kept(id) {
            return;
        }
        self.0.clear();
        for slot in store.table(id).slots() {
            let entity = store.entities.entity_at(slot);
            if let Some(value) = store.get(entity) {
                self.0.insert(K::of(value), entity);
            }
        }
    }
}

/// The position of the first value whose key an earlier one has.
fn first_repeat<K: IndexKey>(values: &[&AnyValue]) -> Option<usize> {
    let mut seen = HashSet::new();
    values
        .iter()
        .position(|&value| !seen.insert(key_of::<K>(value)))
}

#[cold]
fn taken(id: ComponentId, value: &AnyValue, owner: Entity) -> Error {
    let message = format!(
        "`{id}` is unique, and entity {owner} already has the key of `{:?}`; use another value, \
         or remove that one first",
        Shown(id, value)
    );
    Error::new(ErrorKind::Duplicate, message)
}

impl<T: Component<Access = ReplaceOnly<true>>> Descriptor<T> {
    /// Lets no two entities have values with the same `K`.
    pub fn unique<K: IndexKey<Component = T>>(&mut self) {
        self.vtable.first_repeat = Some(first_repeat::<K>);
        self.on_first_use(|world| {
            world.observers.has_unique_keys = true;
            world.add_follower(Rank::Feature, Box::new(UniqueKeys::<K>(HashMap::new())));
        });
    }
}
