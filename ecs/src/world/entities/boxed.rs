//! Inserting and taking one value whose type is known only at run time.

use super::dynamic::DynamicBundle;
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

impl World {
    /// As [`insert`](Self::insert).
    pub(crate) fn insert_boxed(
        &mut self,
        entity: Entity,
        value: Boxed,
    ) -> Result<Option<Boxed>, Error> {
        let id = value.id();
        if !id.requirements().is_empty() && !self.has_id(entity, id) {
            let mut bundle = DynamicBundle::new();
            bundle.insert_boxed(value);
            return self.insert_bundle(entity, bundle).map(|()| None);
        }
        self.cell().check_can_receive(entity, id)?;
        self.register_id(id)?;
        let value = self.store.conform(value)?;
        self.cell().check_value(Some(entity), id, value.value())?;
        let (old, is_observed) = self.store.insert_boxed(entity, value);
        if is_observed {
            let mut panics = DeferredPanic::default();
            self.notify_inserted(id, entity, old.as_ref().map(Boxed::value), &mut panics);
            self.end_change(panics);
        }
        Ok(old)
    }

    /// As [`remove`](Self::remove).
    pub(crate) fn take_boxed(&mut self, entity: Entity, id: ComponentId) -> Option<Boxed> {
        if !self.has_id(entity, id) {
            return None;
        }
        let slot = self.store.entities.last_slot_of(entity);
        let pool = self.store.prepare_write(id);
        let value = pool.take_boxed(slot);
        if pool.is_observed {
            self.react_to_remove(id, entity, value.value());
        }
        Some(value)
    }

    /// As [`insert_resource`](Self::insert_resource).
    pub(crate) fn insert_boxed_resource(
        &mut self,
        value: Boxed,
    ) -> Result<Option<Box<AnyValue>>, Error> {
        let id = value.id();
        self.register_id(id)?;
        let value = self.store.conform(value)?;
        self.store.note_resource_change(id);
        self.set_up.note_inserted(id);
        Ok(self.resources.put(value))
    }
}
