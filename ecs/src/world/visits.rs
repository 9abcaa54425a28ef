//! Restores from which the world can return without loss, for the inspector.
//!
//! No snapshot holds transient components, so an ordinary restore drops those of the entities that it takes away. Here
//! they are set aside until their entities come back. No hook hears of that, so what they stand for stays as it is.

use super::World;
use crate::component::ComponentId;
use crate::error::Error;
use crate::storage::{DroppedValues, RawPool, RestoreVisit};

impl World {
    /// Makes a visit of the restore that `restore` does. `visit` then has the values that still wait.
    pub(crate) fn restore_as_visit(
        &mut self,
        visit: &mut RestoreVisit,
        restore: impl FnOnce(&mut World) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.store.visit = Some(std::mem::take(visit));
        let outcome = restore(self);
        *visit = self.store.visit.take().unwrap_or_default();
        outcome
    }

    /// Moves the values that can wait out of `dropped`, and returns the waiting ones whose entities are back.
    pub(super) fn exchange_set_aside(&mut self, dropped: &mut DroppedValues) -> DroppedValues {
        let Some(mut visit) = self.store.visit.take() else {
            return Vec::new();
        };
        let waiting = &mut visit.waiting;
        let can_wait = |id: ComponentId| {
            id.is_transient() && !visit.link_tags.contains(&id) && !self.is_renewed(id)
        };
        waiting.extend(dropped.extract_if(.., |(_, value)| can_wait(value.id())));
        let is_back = |(entity, _): &mut (_, _)| self.is_alive(*entity);
        let returning = waiting.extract_if(.., is_back).collect();
        if visit.is_for_good {
            dropped.append(waiting);
        }
        self.store.visit = Some(visit);
        returning
    }

    /// A required component that has hooks is how a game asks to be told of restores. It is dropped as ever, and supplied
    /// anew to an entity that comes back.
    fn is_renewed(&self, id: ComponentId) -> bool {
        let requires_it = |other: ComponentId| {
            let mut required = other.requirements().iter();
            required.any(|required| required.id() == id)
        };
        let mut types = self.store.pools().map(RawPool::id);
        self.has_hooks(Some(id)) && types.any(requires_it)
    }
}
