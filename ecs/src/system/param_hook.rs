//! The work that a parameter does in the world before and after each call of its function.

use std::any::Any;

use crate::error::Error;
use crate::progress::{ProgressHandle, ProgressId, State};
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

impl ParamHook for fn(&mut World) -> Result<(), Error> {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        self(world)
    }
}

/// A system's progress of kind `S`, which is claimed from each world that the system meets.
pub(crate) struct ProgressKey<S> {
    name: String,
    initial: S,
    /// One for each world, as the game may lend different ones under one label.
    handles: Vec<ProgressHandle>,
}

impl<S: State> ProgressKey<S> {
    pub fn new(name: String, initial: S) -> Self {
        Self {
            name,
            initial,
            handles: Vec::new(),
        }
    }

    #[inline]
    pub fn claim(&mut self, store: &mut Store) -> ProgressId {
        let mut ids = self.handles.iter().map(|handle| handle.id);
        let claimed = ids.find(|&id| store.progress.get::<S>(id).is_some());
        claimed.unwrap_or_else(|| {
            self.handles.retain(|old| !old.has_outlived_its_world());
            let handle = store.claim_progress(&self.name, self.initial.clone().erase());
            self.handles.push(handle);
            self.handles[self.handles.len() - 1].id
        })
    }

    #[inline]
    pub fn get<'w>(&mut self, store: &'w mut Store) -> &'w mut S {
        let id = self.claim(store);
        store.progress.get_mut(id).expect("it has been claimed")
    }
}
