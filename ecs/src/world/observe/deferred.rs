//! Applying what observers have queued, when a change has ended.

use std::cell::RefCell;
use std::sync::Arc;

use super::observer::Registry;
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{Commands, Queue, World};

/// Where a feature queues what it wants done.
pub(crate) struct DeferredQueues<'a> {
    /// What keeps the world consistent, such as cutting the links of a despawned entity. These are
    /// applied before the world is used again, even between two commands of a system.
    pub repairs: Commands<'a>,
    /// The queue of the user's hooks.
    pub commands: Commands<'a>,
}

#[derive(Default)]
pub(super) struct Backlog {
    pub queue: RefCell<Queue>,
    /// Takes the queue's place while that is applied.
    spare: Queue,
    /// While a clone of this exists, the queue waits. One is held while it is applied, so that a
    /// chain of commands loops instead of recursing. A flag would stay set if a command panicked or
    /// swapped the world out.
    hold: Arc<()>,
}

impl Backlog {
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.hold) > 1
    }
}

impl World {
    /// Applies all that observers have queued, repairs first.
    #[inline]
    pub(crate) fn apply_deferred(&mut self, panics: &mut DeferredPanic) {
        #[inline(never)]
        fn apply(world: &mut World, panics: &mut DeferredPanic) {
            unlocked(&mut world.observers.registry).after_change(world.store.presence());
            while world.apply_backlog(|registry| &mut registry.repairs, panics)
                || world.apply_backlog(|registry| &mut registry.commands, panics)
            {}
        }
        if self.observers.exist {
            apply(self, panics);
        }
    }

    /// Says whether there was anything to apply.
    #[inline]
    fn apply_backlog(
        &mut self,
        pick: fn(&mut Registry) -> &mut Backlog,
        panics: &mut DeferredPanic,
    ) -> bool {
        let is_repairing = self.registry().repairs.is_held();
        let backlog = pick(self.registry());
        if backlog.queue.get_mut().is_empty() || is_repairing || backlog.is_held() {
            return false;
        }
        let mut queue = backlog.queue.replace(std::mem::take(&mut backlog.spare));
        let _hold = Arc::clone(&backlog.hold);
        queue.apply(self, panics);
        pick(self.registry()).spare = queue;
        true
    }

    /// Applies a system's commands. Those of the hooks that they set off come afterwards.
    pub(crate) fn apply_commands(&mut self, queue: &mut Queue, panics: &mut DeferredPanic) {
        if !queue.is_empty() {
            let _hold = self.hold_hook_commands();
            // The system's own changes may need repairs, which its commands must not get ahead of.
            self.apply_deferred(panics);
            queue.apply(self, panics);
        }
        self.apply_deferred(panics);
    }

    /// Ends an operation: applies what it has deferred, and then continues any panic of user code.
    pub(crate) fn end_change(&mut self, mut panics: DeferredPanic) {
        self.apply_deferred(&mut panics);
        panics.resume();
    }

    /// Until the result is dropped, only repairs are applied, and the commands of hooks wait.
    pub(crate) fn hold_hook_commands(&mut self) -> Arc<()> {
        Arc::clone(&self.registry().commands.hold)
    }

    /// Makes several changes, with no repairs or commands in between.
    pub(crate) fn as_one_change(&mut self, change: impl FnOnce(&mut Self, &mut DeferredPanic)) {
        let hold = Arc::clone(&self.registry().repairs.hold);
        let mut panics = DeferredPanic::default();
        change(self, &mut panics);
        drop(hold);
        self.end_change(panics);
    }
}
