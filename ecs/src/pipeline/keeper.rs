//! What a pipeline tells its world about a state type that it changes.
//!
//! Whichever pipeline runs first makes a change. Another may have `on_enter` or `on_exit` systems for it too, and must
//! not lose their turn in silence.

use std::sync::{Arc, Mutex};

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::state::{StateBinding, StatePhase, StateValue};
use crate::util::panics::lock;
use crate::world::{StateKeeper, World};

pub(super) struct PipelineKeeper {
    first: Arc<dyn StateValue>,
    /// The values that the pipeline has `on_enter` or `on_exit` systems for.
    bindings: Mutex<Vec<StateBinding>>,
    /// The first of those that another pipeline has passed through since this one last ran.
    missed: Mutex<Option<StateBinding>>,
}

impl PipelineKeeper {
    pub fn new(first: Arc<dyn StateValue>, world: &mut World) -> Arc<Self> {
        let keeper = Arc::new(Self {
            first,
            bindings: Mutex::default(),
            missed: Mutex::default(),
        });
        world.add_state_keeper(keeper.clone());
        keeper
    }

    pub fn set_bindings(&self, bindings: Vec<StateBinding>) {
        *lock(&self.bindings) = bindings;
    }

    /// Tells the other pipelines that this one exits or enters the present state.
    pub fn announce(&self, moment: StatePhase, world: &World) {
        let keepers = world.state_keepers();
        for other in keepers.filter(|other| other.state() == self.state()) {
            if !std::ptr::addr_eq(Arc::as_ptr(&other), self) {
                other.notice_transition(moment == StatePhase::Enter, world);
            }
        }
    }

    pub fn report_missed(&self, world: &mut World) {
        let Some(missed) = lock(&self.missed).take() else {
            return;
        };
        let message = format!(
            "another pipeline has changed the state `{}`, so this one's systems {missed} did not \
             run; keep `add_state`, `on_enter` and `on_exit` of a type in one pipeline",
            self.first.id()
        );
        world.fail_later(Error::new(ErrorKind::Conflict, message));
    }
}

impl StateKeeper for PipelineKeeper {
    fn state(&self) -> ComponentId {
        self.first.resource_id()
    }

    fn is_change_waiting(&self, world: &World) -> bool {
        self.first.has_next(world)
    }

    fn notice_transition(&self, is_entry: bool, world: &World) {
        let moment = if is_entry {
            StatePhase::Enter
        } else {
            StatePhase::Exit
        };
        let bindings = lock(&self.bindings);
        if let Some(binding) = bindings.iter().find(|binding| binding.holds(moment, world)) {
            lock(&self.missed).get_or_insert_with(|| binding.clone());
        }
    }
}
