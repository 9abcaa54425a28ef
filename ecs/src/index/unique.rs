//! Refusing a value whose key is taken.
//!
//! An `Index` catches up between systems. This has to know at once, so it keeps a map of its own.

use std::collections::HashMap;

use super::IndexKey;
use crate::component::access::ReplaceOnly;
use crate::component::{Component, ComponentId, Descriptor, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Store;
use crate::util::buffers::Buffers;
use crate::world::{ChangeEvent, Commands, Observer, Rank, Shown};

struct Owners<K>(HashMap<K, Entity>);

fn key<K: IndexKey>(value: &Value) -> Option<K> {
    value.downcast_ref().map(K::of)
}

impl<K: IndexKey> Observer for Owners<K> {
    fn components(&self) -> Vec<ComponentId> {
        vec![ComponentId::of::<K::Component>()]
    }

    fn check(&self, entity: Option<Entity>, value: &Value) -> Result<(), Error> {
        match key(value).and_then(|key| self.0.get(&key)) {
            Some(&owner) if Some(owner) != entity => {
                Err(taken(ComponentId::of::<K::Component>(), value, owner))
            }
            _ => Ok(()),
        }
    }

    fn on_change(&mut self, change: ChangeEvent<'_>, _: &mut Commands<'_>) {
        change.old.and_then(key).map(|old| self.0.remove(&old));
        let owner = change.event.parts().map(|(entity, _)| entity);
        self.0.extend(change.new.and_then(key).zip(owner));
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    fn reset(&mut self, store: &Store) {
        if store.was_kept(ComponentId::of::<K::Component>()) {
            return;
        }
        self.0.clear();
        let table = store.table(ComponentId::of::<K::Component>());
        let entities = table.slots().map(|slot| store.entities.entity_at(slot));
        self.0
            .extend(entities.filter_map(|entity| Some((K::of(store.get(entity)?), entity))));
    }
}

#[cold]
fn taken(id: ComponentId, value: &Value, owner: Entity) -> Error {
    let message = format!(
        "`{id}` is unique, and entity {owner} already has the key of `{:?}`; use another value, or \
         remove that one first",
        Shown(id, value)
    );
    Error::new(ErrorKind::Duplicate, message)
}

impl<T: Component<Access = ReplaceOnly<true>>> Descriptor<T> {
    /// Lets no two entities have values with the same `K`.
    pub fn unique<K: IndexKey<Component = T>>(&mut self) {
        self.vtable.first_repeat = Some(|values| {
            let mut seen = std::collections::HashSet::new();
            (values.iter()).position(|value| !seen.insert(key::<K>(*value)))
        });
        self.on_first_use(|world| {
            world.observers.has_unique_keys = true;
            world.add_observer(Rank::Feature, Box::new(Owners::<K>(HashMap::new())));
        });
    }
}
