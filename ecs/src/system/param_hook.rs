//! What a parameter has done in the world before and after each call of its function.

use std::any::Any;

use crate::error::Error;
use crate::progress::{ProgressHandle, ProgressId, Role, SystemProgress};
use crate::storage::Store;
use crate::world::World;

/// Neither method may spawn, despawn or apply commands, as other systems have been prepared.
pub(crate) trait ParamHook: Any + Send {
    /// Called when the pipeline is built, and before each call.
    fn before(&mut self, world: &mut World) -> Result<(), Error>;

    /// Called when the function has run, whether or not it succeeded, ahead of its commands.
    fn after(&mut self, _world: &mut World) {}

    /// Whether there is any reason to call the function.
    fn is_due(&self) -> bool {
        true
    }
}

/// A memo that is claimed from whichever world turns up.
pub(crate) struct ProgressKey {
    name: String,
    role: Role,
    /// One for each world, as several may take turns under one label.
    leases: Vec<ProgressHandle>,
}

impl ProgressKey {
    pub fn new(name: String, role: Role) -> Self {
        Self {
            name,
            role,
            leases: Vec::new(),
        }
    }

    /// The memo's id in `store`.
    #[inline]
    pub fn claim(&mut self, store: &mut Store) -> ProgressId {
        let held = self
            .leases
            .iter()
            .map(|lease| lease.id)
            .find(|&id| store.progress.get(id).is_some());
        held.unwrap_or_else(|| {
            self.leases.retain(|lease| !lease.has_outlived_its_world());
            self.leases
                .push(store.claim_progress(&self.name, self.role));
            self.leases[self.leases.len() - 1].id
        })
    }

    #[inline]
    pub fn memo<'w>(&mut self, store: &'w mut Store) -> &'w mut SystemProgress {
        let id = self.claim(store);
        store.progress.get_mut(id).expect("it has been claimed")
    }
}
