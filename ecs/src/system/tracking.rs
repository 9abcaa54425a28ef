//! Binding an aspect's `Added`, `Changed` and `Removed` conditions to one system.

use super::{ParamHook, ProgressKey};
use crate::aspect::Plan;
use crate::error::Error;
use crate::mask::{ChangeFilter, Mask};
use crate::progress::{UnseenChanges, keys};
use crate::world::World;

pub(crate) struct Tracker {
    /// The aspect's mask, with a change filter for each of `keys`.
    pub mask: Mask,
    keys: Vec<ProgressKey<UnseenChanges>>,
}

impl Tracker {
    pub fn new(plan: &Plan, system: &str) -> Self {
        let mut mask = plan.mask.clone();
        mask.changes.clone_from(&plan.changes);
        let key = |&ChangeFilter { id, flag, .. }| {
            let unseen = UnseenChanges::new(id, flag, false);
            ProgressKey::new(keys::changes(system, flag, id), unseen)
        };
        let keys = plan.changes.iter().map(key).collect();
        Self { mask, keys }
    }
}

impl ParamHook for Tracker {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        for (filter, key) in self.mask.changes.iter_mut().zip(&mut self.keys) {
            filter.unseen = key.claim(&mut world.store);
            world.store.deliver_changes(filter.id);
        }
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        for (filter, key) in self.mask.changes.iter().zip(&mut self.keys) {
            // Delivered and then cleared, so that a system is not told of its own writes.
            world.store.deliver_changes(filter.id);
            key.get(&mut world.store).slots.clear();
        }
    }
}
