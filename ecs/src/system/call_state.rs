//! What a function keeps for the work before and after each of its calls.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::access::{PlannedAspect, WorldKey};
use super::param_hook::ParamHookEntry;
use super::{Failure, ParamHook, Request, RunContext, Tracker};
use crate::error::Error;
use crate::mask::Mask;
use crate::world::{CommandQueue, World};

/// The queues and hooks that all the parameters of one function share.
#[derive(Default)]
pub(super) struct CallState {
    /// The [`Setup::serial`](super::Setup::serial) of the function.
    pub serial: u64,
    /// One queue for each world for which the function takes `Commands`.
    pub queues: Vec<(WorldKey, RefCell<CommandQueue>)>,
    pub requests: RefCell<Vec<Request>>,
    pub param_hooks: Vec<ParamHookEntry>,
}

impl CallState {
    /// The hook at this position, if it is an `S`.
    #[inline]
    pub fn param_hook<S: ParamHook>(&self, position: usize) -> Option<&S> {
        let hook: &dyn Any = &*self.param_hooks.get(position)?.hook;
        hook.downcast_ref()
    }

    /// The aspect's mask, with any conditions on changes bound to this function.
    #[inline]
    pub fn mask(&self, aspect: PlannedAspect) -> &Mask {
        #[inline(never)]
        fn bound(this: &CallState, tracker: usize) -> Option<&Mask> {
            Some(&this.param_hook::<Tracker>(tracker)?.mask)
        }
        let bound = aspect.tracker.and_then(|tracker| bound(self, tracker));
        bound.unwrap_or(&aspect.plan.mask)
    }

    /// Visits each hook whose world is there, up to the first error or panic.
    pub fn each_hook(
        &mut self,
        run: &mut RunContext<'_>,
        visit: impl Fn(&mut ParamHookEntry, &mut World) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let visit_all = || {
            for entry in &mut self.param_hooks {
                if let Some(world) = run.world_at(entry.world) {
                    visit(entry, world)?;
                }
            }
            Ok(())
        };
        match catch_unwind(AssertUnwindSafe(visit_all)) {
            Ok(outcome) => outcome.map_err(Failure::Error),
            Err(payload) => Err(Failure::panic(payload)),
        }
    }
}
