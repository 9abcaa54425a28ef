//! Binding an aspect's `Added`, `Changed` and `Removed` conditions to one system.

use super::{ParamHook, ProgressKey};
use crate::aspect::Plan;
use crate::error::Error;
use crate::mask::Mask;
use crate::progress::{Role, keys};
use crate::world::World;

pub(crate) struct Tracker {
    /// The aspect's mask, with the conditions bound to `keys`.
    pub mask: Mask,
    keys: Vec<ProgressKey>,
}

impl Tracker {
    pub fn new(plan: &Plan, system: &str) -> Self {
        let mut mask = plan.mask.clone();
        mask.changes.clone_from(&plan.changes);
        let keys = plan.changes.iter().map(|changes| {
            let name = keys::changes(system, changes.flag, changes.id);
            ProgressKey::new(name, Role::Changes(changes.id, changes.flag))
        });
        Self {
            mask,
            keys: keys.collect(),
        }
    }
}

impl ParamHook for Tracker {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        for (changes, key) in self.mask.changes.iter_mut().zip(&mut self.keys) {
            changes.memo = key.claim(&mut world.store);
        }
        self.mask
            .changes
            .iter()
            .for_each(|changes| world.store.deliver_changes(changes.id));
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        // The system's own writes are no news to it.
        self.mask
            .changes
            .iter()
            .for_each(|changes| world.store.deliver_changes(changes.id));
        self.keys
            .iter_mut()
            .for_each(|key| key.memo(&mut world.store).slots.clear());
    }
}
