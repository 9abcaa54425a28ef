//! Applying what observers have queued, when a change has ended.

use std::cell::RefCell;
use std::mem::{swap, take};
use std::sync::Arc;

use super::observer::Registry;
use crate::error::{Error, ErrorKind};
use crate::util::panics::{DeferredPanic, unlocked};
use crate::world::{CommandQueue, Commands, Pick, World, WorldId, warn_of_replaced_world};

const REPAIRS: Pick = |world| world.registry().repairs.queue.get_mut();
const COMMANDS: Pick = |world| world.registry().commands.queue.get_mut();

/// Where a feature queues what it wants done.
pub(crate) struct DeferredQueues<'a> {
    /// What keeps the world consistent, such as cutting the links of a despawned entity. These are
    /// applied before the world is used again, even while the commands of hooks wait.
    pub repairs: Commands<'a>,
    /// The queue of the user's hooks.
    pub commands: Commands<'a>,
}

/// Something waits for as long as a clone of this exists. A flag would stay set if a command
/// panicked or swapped the world out.
#[derive(Clone, Default)]
pub(crate) struct Hold(Arc<()>);

impl Hold {
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    pub queue: RefCell<CommandQueue>,
    /// Held while the queue is applied too, so that a chain of commands loops instead of recursing.
    hold: Hold,
}

impl Backlog {
    fn is_empty(&mut self) -> bool {
        self.queue.get_mut().is_empty()
    }

    fn is_due(&mut self) -> bool {
        !self.is_empty() && !self.hold.is_held()
    }
}

impl Registry {
    fn swap_postponed(&mut self) {
        swap(&mut self.commands.queue, &mut self.postponed.queue);
    }
}

/// See [`World::begin_postponing`].
pub(crate) struct Postponing(WorldId, Hold);

impl World {
    /// Applies all that observers have queued: repairs first, and commands first in, first out.
    #[inline]
    pub(crate) fn apply_deferred(&mut self, panics: &mut DeferredPanic) {
        #[inline(never)]
        fn apply(world: &mut World, panics: &mut DeferredPanic) {
            world.apply_repairs(panics);
            let registry = world.registry();
            if !registry.repairs.hold.is_held()
                && !registry.commands.hold.is_held()
                && (!registry.commands.is_empty() || registry.postponed.is_due())
            {
                world.apply_hook_commands(panics);
            }
        }
        if self.observers.exist {
            apply(self, panics);
        }
    }

    pub(crate) fn apply_repairs(&mut self, panics: &mut DeferredPanic) {
        let registry = unlocked(&mut self.observers.registry);
        registry.after_change(self.store.presence());
        if registry.repairs.is_due() {
            let _hold = registry.repairs.hold.clone();
            while CommandQueue::apply_oldest(self, REPAIRS, panics) {}
        }
    }

    fn apply_hook_commands(&mut self, panics: &mut DeferredPanic) {
        let (id, _hold) = (self.id(), self.registry().commands.hold.clone());
        loop {
            while CommandQueue::apply_oldest(self, COMMANDS, panics) {
                if self.id() != id {
                    return warn_of_replaced_world();
                }
                self.apply_repairs(panics);
            }
            if !self.registry().postponed.is_due() {
                break;
            }
            self.registry().swap_postponed();
        }
    }

    /// Applies a system's commands, and all that they and the system have set off.
    pub(crate) fn apply_commands(&mut self, queue: &mut CommandQueue, panics: &mut DeferredPanic) {
        if !queue.is_empty() {
            let _hold = self.registry().postponed.hold.clone();
            queue.apply(self, panics);
        }
        self.apply_deferred(panics);
    }

    /// Has what hooks queue from now on wait for the end of the system's commands. `None` if it
    /// waits already, because that system runs inside a command.
    pub(crate) fn begin_postponing(&mut self) -> Option<Postponing> {
        let (id, registry) = (self.id(), self.registry());
        (!registry.commands.hold.is_held()).then(|| {
            registry.swap_postponed();
            Postponing(id, registry.commands.hold.clone())
        })
    }

    #[inline]
    pub(crate) fn end_postponing(
        &mut self,
        postponing: Option<Postponing>,
        panics: &mut DeferredPanic,
    ) {
        if let Some(Postponing(id, _hold)) = postponing
            && id == self.id()
        {
            self.apply_repairs(panics);
            self.registry().swap_postponed();
        }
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
        self.end_change(DeferredPanic::default());
        let registry = self.registry();
        if !registry.commands.is_empty() || !registry.postponed.is_empty() {
            let message = "commands of hooks or watchers are waiting, so a save or snapshot would \
                           lack their effects; take it from a later system, or between frames";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if self.resources_out.is_held() {
            let message = "`resource_scope` has taken a resource out, so a save or snapshot would lack it; \
                           take it after the scope";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        self.forget_read_events();
        self.store.merge();
        self.store.deliver_all_changes();
        Ok(())
    }

    /// Applies what observers have queued even inside a command, because a restore or a load is
    /// about to replace the entities that it is meant for.
    pub(crate) fn before_replacing(&mut self) -> Result<(), Error> {
        let (id, mut panics) = (self.id(), DeferredPanic::default());
        let registry = self.registry();
        if registry.replacing.is_held() {
            // One of the commands that are being applied here is replacing the world itself. Going
            // on could nest as deep as the queue is long.
            self.discard_hook_commands(&mut panics);
        } else {
            let _nested = registry.replacing.clone();
            let is_inside = registry.commands.hold.is_held() || registry.postponed.hold.is_held();
            let lift = |backlog: &mut Backlog| is_inside.then(|| take(&mut backlog.hold));
            let holds = lift(&mut registry.commands).zip(lift(&mut registry.postponed));
            self.apply_deferred(&mut panics);
            if let Some(holds) = holds.filter(|_| self.id() == id) {
                let registry = self.registry();
                (registry.commands.hold, registry.postponed.hold) = holds;
            }
        }
        panics.resume();
        match self.id() == id {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::WrongWorld,
                "a hook's command put another world in this one's place",
            )),
        }
    }

    pub(crate) fn discard_hook_commands(&mut self, panics: &mut DeferredPanic) {
        self.apply_repairs(panics);
        let registry = self.registry();
        for mut queue in [
            registry.commands.queue.take(),
            registry.postponed.queue.take(),
        ] {
            if !queue.is_empty() {
                log::warn!(target: "ecs::commands", "skipped commands of hooks: a load or restore replaced their entities");
            }
            queue.discard(self, panics);
        }
    }
}
