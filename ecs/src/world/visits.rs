//! Restores from which the world can return without loss, for the inspector.
//!
//! No snapshot holds transient components, so an ordinary restore drops those of the entities that it takes away. Here
//! they are set aside until their entities come back. No hook hears of that, so what they stand for stays as it is.

use super::World;
use crate::component::{ComponentId, Requirement};
use crate::error::Error;
use crate::storage::{DroppedValues, RestoreVisit};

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
        let renewed = self.renewed_types();
        let waiting = &mut visit.waiting;
        let can_wait = |id: ComponentId| {
            id.is_transient() && !visit.link_tags.contains(&id) && !renewed.contains(&id)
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
    fn renewed_types(&self) -> Vec<ComponentId> {
        let pools = self.store.pools();
        let requirements = pools.flat_map(|pool| pool.id().requirements());
        let required = requirements.map(Requirement::id);
        required.filter(|&id| self.has_hooks(Some(id))).collect()
    }
}
