//! The work that a parameter does in the world before and after each call of its function.

use std::any::Any;
use std::collections::HashMap;

use super::access::WorldKey;
use crate::error::Error;
use crate::progress::{Owner, ProgressHandle, ProgressId, ProgressKind};
use crate::world::{World, WorldId};

/// A parameter's work before and after each call, with the whole world at hand.
///
/// No method may spawn, despawn, apply commands or merge the store's pools, as other systems have been prepared.
pub(crate) trait ParamHook: Any + Send {
    /// Called when the pipeline is built, and before each call.
    fn before(&mut self, world: &mut World) -> Result<(), Error>;

    /// Called when the function has run, whether or not it succeeded, ahead of its commands.
    fn after(&mut self, _world: &mut World) {}

    /// As [`after`](Self::after), for a condition, where [`undo`](Self::undo) may follow.
    fn after_for_now(&mut self, world: &mut World) {
        self.after(world);
    }

    /// Gives back what the function has seen, as no system has run since.
    fn undo(&mut self, _world: &mut World) {}

    /// Whether there is any reason to call the function.
    fn is_due(&self) -> bool {
        true
    }

    /// Whether [`count_frame`](Self::count_frame) does anything.
    fn counts_frames(&self) -> bool {
        false
    }

    fn count_frame(&mut self, _news: FrameNews, _world: &mut World) {}
}

/// What a parameter is told about the frames of its own pipeline.
#[derive(Clone, Copy)]
pub(crate) enum FrameNews {
    Begins,
    /// The system's fixed step takes no step in the frame that has begun.
    HasNoStep,
}

/// A parameter hook, with the world that it works on.
pub(super) struct ParamHookEntry {
    pub world: WorldKey,
    pub hook: Box<dyn ParamHook>,
    /// The world's count of restores at the last `before`.
    pub restores: u64,
}

impl ParamHookEntry {
    pub fn before(&mut self, world: &mut World) -> Result<(), Error> {
        self.restores = world.store.entities.restores();
        self.hook.before(world)
    }

    /// The hook, unless the system has restored the world. The restored progress is right as it is, so the hook must
    /// then leave it alone.
    pub fn unless_restored(&mut self, world: &World) -> Option<&mut dyn ParamHook> {
        (self.restores == world.store.entities.restores()).then_some(&mut *self.hook)
    }
}

impl ParamHook for fn(&mut World) -> Result<(), Error> {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        self(world)
    }
}

/// A system's progress of kind `S`, which is claimed from each world that the system meets.
pub(crate) struct ProgressKey<S> {
    owner: Owner,
    initial: S,
    /// One handle for each world, as the game may lend different ones under one label.
    handles: HashMap<WorldId, ProgressHandle>,
    /// The world that was last used, and the progress there.
    latest: Option<(WorldId, ProgressId)>,
}

impl<S: ProgressKind> ProgressKey<S> {
    pub fn new(owner: Owner, initial: S) -> Self {
        Self {
            owner,
            initial,
            handles: HashMap::new(),
            latest: None,
        }
    }

    /// The id of the progress in this world, which gets the initial value if it has none yet.
    #[inline]
    pub fn claim(&mut self, world: &mut World) -> ProgressId {
        match self.latest {
            Some((latest, id)) if latest == world.id() => id,
            _ => self.claim_from_another(world),
        }
    }

    #[cold]
    fn claim_from_another(&mut self, world: &mut World) -> ProgressId {
        // Dropping the handles of dead worlds only when the map would grow keeps the cost constant for each world.
        if self.handles.len() == self.handles.capacity() {
            self.handles.retain(|_, old| !old.has_outlived_its_world());
            self.handles.reserve(self.handles.len());
        }
        let handle = self.handles.entry(world.id()).or_insert_with(|| {
            // A new reader must not get the events that all the others have had.
            world.forget_read_events();
            let initial = self.initial.clone().erase();
            world.store.claim_progress(self.owner.clone(), initial)
        });
        self.latest = Some((world.id(), handle.id));
        handle.id
    }

    #[inline]
    pub fn get<'w>(&mut self, world: &'w mut World) -> &'w mut S {
        let id = self.claim(world);
        let progress = world.store.progress.get_mut(id);
        progress.expect("it has been claimed")
    }
}
