//! What belongs to a world rather than to an entity: one value or one queue for each type.

mod events;

pub(crate) use events::{EventQueue, Events};

use crate::component::{AnyValue, Component, ComponentId};
use crate::storage::{Boxed, Cells};
use crate::util::panics::DeferredPanic;

/// At most one value of each type.
pub(crate) type Resources = Cells<AnyValue>;

impl Resources {
    pub fn insert<T: Component>(&mut self, value: T) -> Option<T> {
        if let Some(held) = self.get_mut() {
            return Some(std::mem::replace(held, value));
        }
        self.put(Boxed::new(value));
        None
    }

    #[inline]
    pub fn get_or_insert_with<T: Component>(&mut self, make: impl FnOnce() -> T) -> &mut T {
        if self.get::<T>().is_none() {
            self.insert(make());
        }
        self.get_mut().expect("it was there, or has been inserted")
    }

    pub fn remove<T: Component>(&mut self) -> Option<T> {
        let value = self.take(ComponentId::of::<T>())?;
        value.downcast().ok().map(|value| *value)
    }

    /// The ids of the values, in an order that no result may depend on.
    pub fn unordered_ids(&self) -> impl Iterator<Item = ComponentId> {
        self.iter().map(|(id, _)| id)
    }

    /// Takes on exact copies of the other's values. Those of transient types stay as they are.
    pub fn copy_from(&mut self, other: &Self, panics: &mut DeferredPanic) {
        let extra: Vec<_> = self
            .unordered_ids()
            .filter(|&id| !id.is_transient() && other.value(id).is_none())
            .collect();
        for id in extra {
            panics.catch(|| drop(self.take(id)));
        }
        for (id, source) in other.iter().filter(|(id, _)| !id.is_transient()) {
            panics.catch(|| self.put_clone(id, source));
        }
    }

    /// Stores a clone of `source`. A value that is already there is assigned to, so that it can reuse its buffers.
    fn put_clone(&mut self, id: ComponentId, source: &AnyValue) {
        if self
            .version_of(id)
            .is_some_and(|held| held.is_same_version(id))
            && let Some(held) = self.value_mut(id)
            && let Some(copier) = &id.info().vtable.clone
        {
            copier.assign(held, source);
        } else if let Some(clone) = Boxed::clone_of(id, source) {
            self.put(clone);
        }
    }

    pub fn clear(&mut self, panics: &mut DeferredPanic) {
        for id in self.ids() {
            panics.catch(|| drop(self.take(id)));
        }
    }
}
