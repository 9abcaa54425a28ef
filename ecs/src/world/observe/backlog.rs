//! The queues in which the commands of followers wait for the end of a change.

use std::cell::RefCell;
use std::sync::Arc;

use crate::util::buffers::Buffers;
use crate::world::{CommandQueue, Commands};

/// Where a feature queues what it wants done.
pub(crate) struct DeferredQueues<'a> {
    /// The commands that keep the world consistent, such as cutting the links of a despawned entity. They are
    /// applied before the world is used again, even while the commands of hooks wait.
    pub repairs: Commands<'a>,
    /// The queue of the user's hooks.
    pub commands: Commands<'a>,
}

/// A flag that is set for as long as a clone of it exists. A plain `bool` would stay set if a command
/// panicked or swapped the world out.
#[derive(Clone, Default)]
pub(crate) struct Hold(Arc<()>);

impl Hold {
    pub fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// One of the world's own command queues.
#[derive(Default)]
pub(super) struct Backlog {
    pub queue: RefCell<CommandQueue>,
    /// Keeps the commands waiting. Whoever applies the queue holds this too, so that a chain of commands loops
    /// instead of recursing.
    pub hold: Hold,
}

impl Backlog {
    pub fn is_empty(&mut self) -> bool {
        self.queue.get_mut().is_empty()
    }

    /// Whether there are commands, and they may be applied now.
    pub fn is_due(&mut self) -> bool {
        !self.is_empty() && !self.hold.is_held()
    }
}

impl Buffers for Backlog {
    fn bytes(&self) -> usize {
        self.queue.borrow().bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.queue.get_mut().shrink_to_fit();
    }
}
