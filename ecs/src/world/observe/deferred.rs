//! Applying what followers have queued, when a change has ended.

use std::mem::take;

use crate::error::{Error, ErrorKind};
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{CommandQueue, QueuePicker, World, warn_of_replaced_world};

const REPAIRS: QueuePicker = |world| world.registry().repairs.queue.get_mut();
const COMMANDS: QueuePicker = |world| world.registry().commands.queue.get_mut();

impl World {
    /// Applies all that followers have queued: repairs first, and commands first in, first out.
    #[inline]
    pub(crate) fn apply_deferred(&mut self, panics: &mut DeferredPanic) {
        #[inline(never)]
        fn apply(world: &mut World, panics: &mut DeferredPanic) {
            world.apply_repairs(panics);
            let registry = world.registry();
            if !registry.repairs.hold.is_held() && registry.commands.is_due() {
                world.apply_hook_commands(panics);
            }
        }
        if self.observers.exist {
            apply(self, panics);
        }
    }

    /// Tells the features that the change is complete, and applies the repairs that they have queued.
    pub(crate) fn apply_repairs(&mut self, panics: &mut DeferredPanic) {
        let registry = unlocked(&mut self.observers.registry);
        registry.after_change(self.store.presence());
        if registry.repairs.is_due() {
            let _hold = registry.repairs.hold.clone();
            while CommandQueue::apply_oldest(self, REPAIRS, panics) {}
        }
    }

    /// Applies the repairs that changes through pools have left, for an operation that must see their results.
    pub(crate) fn settle_repairs(&mut self) {
        let mut panics = DeferredPanic::default();
        self.apply_repairs(&mut panics);
        panics.resume();
    }

    fn apply_hook_commands(&mut self, panics: &mut DeferredPanic) {
        let id = self.id();
        let _hold = self.registry().commands.hold.clone();
        let outer_depth = self.registry().chain.depth();
        loop {
            self.take_depth_of_oldest();
            if !CommandQueue::apply_oldest(self, COMMANDS, panics) {
                break;
            }
            if self.id() != id {
                warn_of_replaced_world();
                return;
            }
            self.apply_repairs(panics);
        }
        self.leave_chain(outer_depth);
    }

    pub(in crate::world) fn has_hook_commands(&mut self) -> bool {
        !self.registry().commands.is_empty()
    }

    /// Applies a system's commands, and all that they and the system have set off.
    pub(crate) fn apply_commands(&mut self, queue: &mut CommandQueue, panics: &mut DeferredPanic) {
        if !queue.is_empty() {
            queue.apply(self, panics);
        }
        self.apply_deferred(panics);
    }

    /// Lets the world's own queues free the buffers of a burst that is over.
    pub(in crate::world) fn trim_observer_queues(&mut self) {
        let flushes = self.flush_count();
        COMMANDS(self).trim(flushes);
        REPAIRS(self).trim(flushes);
    }

    /// Ends an operation: applies what it has deferred, and then continues any panic of user code.
    pub(crate) fn end_change(&mut self, mut panics: DeferredPanic) {
        self.apply_deferred(&mut panics);
        panics.resume();
    }

    /// Makes several changes, with no repairs or commands in between.
    pub(crate) fn as_one_change(&mut self, change: impl FnOnce(&mut Self, &mut DeferredPanic)) {
        let hold = self.registry().repairs.hold.clone();
        let mut panics = DeferredPanic::default();
        change(self, &mut panics);
        drop(hold);
        self.end_change(panics);
    }

    /// Makes the state whole for a save or a snapshot, or says why it cannot be.
    ///
    /// Commands that wait are not applied early. Peers save at different times, so saving must not
    /// change the order of anything.
    pub(crate) fn before_capture(&mut self) -> Result<(), Error> {
        self.check_linkage()?;
        self.end_change(DeferredPanic::default());
        if !self.registry().commands.is_empty() {
            let message = "commands of hooks or watchers are waiting, so a save or snapshot would \
                           lack their effects; take it from a later system, or between frames";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if self.resources_out.is_held() {
            let message = "`resource_scope` has taken a resource out, so a save or snapshot \
                           would lack it; take it after the scope";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        self.forget_read_events();
        self.store.merge();
        self.store.deliver_all_changes();
        Ok(())
    }

    /// Applies the commands that followers have queued, even inside another command, because a restore or a load
    /// is about to replace the entities that they are meant for.
    pub(crate) fn before_replacing(&mut self) -> Result<(), Error> {
        self.check_linkage()?;
        let id = self.id();
        let mut panics = DeferredPanic::default();
        if self.registry().replacing.is_held() {
            // A command that an outer call of this function is applying wants to replace the world too. Applying the
            // rest here could nest as deep as the queue is long.
            self.discard_hook_commands(&mut panics);
        } else {
            let _replacing = self.registry().replacing.clone();
            self.apply_deferred_despite_hold(&mut panics);
        }
        panics.resume();
        if self.id() != id {
            let message = "a hook's command put another world in this one's place";
            return Err(Error::new(ErrorKind::WrongWorld, message));
        }
        Ok(())
    }

    /// As [`apply_deferred`](Self::apply_deferred), even if the caller is itself a hook's command.
    fn apply_deferred_despite_hold(&mut self, panics: &mut DeferredPanic) {
        if !self.registry().commands.hold.is_held() {
            self.apply_deferred(panics);
            return;
        }
        let id = self.id();
        let lifted = take(&mut self.registry().commands.hold);
        self.apply_deferred(panics);
        if self.id() == id {
            self.registry().commands.hold = lifted;
        }
    }

    /// Drops the commands of hooks, because the entities that they are meant for are being replaced.
    pub(crate) fn discard_hook_commands(&mut self, panics: &mut DeferredPanic) {
        self.apply_repairs(panics);
        let mut queue = self.registry().commands.queue.take();
        self.registry().chain.forget_waiting();
        if !queue.is_empty() {
            log::warn!(
                target: "ecs::commands",
                "skipped commands of hooks: a load or restore replaced their entities"
            );
        }
        queue.discard(self, panics);
    }
}
