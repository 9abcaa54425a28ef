//! Ending a chain of observers that keep setting each other off.
//!
//! A chain goes on inside a command, or through the queue of the hooks. So each command in that queue has the depth at
//! which it was queued, and is applied at that depth.

use std::collections::VecDeque;

use super::backlog::Hold;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// How many calls of observers may each be the result of the one before.
const MOST_DEPTH: u8 = 100;

/// The queue is first in, first out, so a chain that branches would use up the memory long before it is too deep.
/// From [`BRANCHING_DEPTH`] on, it is therefore also ended when this many commands wait.
const MOST_WAITING: usize = 1 << 20;

/// Up to here a long queue is ordinary, as when a large level is despawned.
const BRANCHING_DEPTH: u8 = 4;

/// How far the present work is from the change or the trigger that began it.
#[derive(Default)]
pub(super) struct ObserverChain {
    depth: u8,
    /// The depths of the oldest commands of hooks. Those behind them have `depth`, so this stays empty in a world
    /// without observers.
    waiting: VecDeque<u8>,
    /// A limit has been reached, and no observer is called for what is left of the chain.
    is_cut: bool,
    /// Held while the commands of observers are applied.
    hold: Hold,
}

buffers!(ObserverChain { waiting });

impl ObserverChain {
    pub fn depth(&self) -> u8 {
        self.depth
    }

    /// Called when the commands of hooks are dropped.
    pub fn forget_waiting(&mut self) {
        self.waiting.clear();
    }
}

impl World {
    #[inline]
    fn set_chain_depth(&mut self, depth: u8) {
        let registry = self.registry();
        let chain = &mut registry.chain;
        let queue = registry.commands.queue.get_mut();
        if depth != chain.depth && !queue.is_empty() {
            chain.waiting.resize(queue.len(), chain.depth);
        }
        chain.depth = depth;
    }

    /// Goes to the depth of the hooks' oldest command, which the caller applies next.
    #[inline]
    pub(super) fn take_depth_of_oldest(&mut self) {
        if let Some(&depth) = self.registry().chain.waiting.front() {
            self.set_chain_depth(depth);
            self.registry().chain.waiting.pop_front();
        }
    }

    /// Goes one step deeper for the calls of an event's observers, and returns the depth for
    /// [`leave_chain`](Self::leave_chain). `Ok(None)` means that the chain has been ended already.
    #[inline]
    pub(crate) fn enter_chain(&mut self) -> Result<Option<u8>, Error> {
        let chain = &mut self.registry().chain;
        let outer = chain.depth;
        chain.is_cut &= outer > 0;
        if chain.is_cut {
            return Ok(None);
        }
        let is_too_wide = outer >= BRANCHING_DEPTH && chain.waiting.len() > MOST_WAITING;
        if outer >= MOST_DEPTH || is_too_wide {
            chain.is_cut = true;
            return Err(endless(is_too_wide));
        }
        self.set_chain_depth(outer + 1);
        Ok(Some(outer))
    }

    #[inline]
    pub(crate) fn leave_chain(&mut self, outer: u8) {
        self.set_chain_depth(outer);
    }

    /// Keeps the depth from being forgotten while commands run, which may flush.
    pub(crate) fn hold_chain(&mut self) -> Hold {
        self.registry().chain.hold.clone()
    }

    /// A command that swaps the world out leaves it in the midst of a chain, which would count towards later ones.
    pub(in crate::world) fn forget_abandoned_chain(&mut self) {
        let registry = self.registry();
        if !registry.chain.hold.is_held() && !registry.commands.hold.is_held() {
            self.set_chain_depth(0);
        }
    }
}

#[cold]
fn endless(is_too_wide: bool) -> Error {
    let extent = match is_too_wide {
        true => format!("until over {MOST_WAITING} calls were waiting"),
        false => format!("{MOST_DEPTH} deep"),
    };
    let message = format!(
        "observers have set each other off {extent}, so the rest of that chain was dropped; give \
         it an end, or `send` an event that a system reads in the next frame"
    );
    Error::new(ErrorKind::Limit, message)
}
