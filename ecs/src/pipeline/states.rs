//! The state types of a pipeline, and the processes for entering and exiting their values.

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::state::{StatePhase, StateValue};
use crate::system::{ProcessId, SystemConfig};
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Entering or exiting one value of a state type.
struct StateTransition {
    moment: StatePhase,
    value: Box<dyn StateValue>,
}

pub(crate) struct States {
    /// The first value of each state type, which also stands for that type.
    pub(super) firsts: Vec<Box<dyn StateValue>>,
    /// The transitions that have systems. Each has a process of its own, whose id is made from its position here.
    transitions: Vec<StateTransition>,
}

impl States {
    pub fn new(
        declared: Vec<Box<dyn StateValue>>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> Self {
        let mut firsts: Vec<Box<dyn StateValue>> = Vec::new();
        for first in declared {
            match firsts.iter().find(|earlier| earlier.id() == first.id()) {
                Some(earlier) if earlier.equals(&*first) => {}
                Some(_) => problems.push(two_first_values(first.id())),
                None => {
                    if let Err(problem) = first.register(world) {
                        problems.push(problem);
                    }
                    firsts.push(first);
                }
            }
        }
        Self {
            firsts,
            transitions: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.firsts.len()
    }

    /// Gives the world each state that it does not have yet.
    pub fn install(&self, world: &mut World) {
        for first in &self.firsts {
            first.install(world);
        }
    }

    /// Moves a system to the processes of its states, and returns a description of each of those states.
    pub fn bind(&mut self, config: &mut SystemConfig, world: &World) -> Vec<String> {
        let mut notes = Vec::new();
        let mut types_in_conditions = Vec::new();
        for (moment, state) in std::mem::take(&mut config.states) {
            let (call, note) = match moment {
                StatePhase::Enter => ("on_enter(..)", "on entering"),
                StatePhase::During => ("in_state(..)", "in state"),
                StatePhase::Exit => ("on_exit(..)", "on exiting"),
            };
            notes.push(format!("{note} {}", state.label()));

            let id = state.id();
            let is_own = self.firsts.iter().any(|first| first.id() == id);
            // Another pipeline may keep the state that a condition reads.
            let is_readable = moment == StatePhase::During
                && world.resources.value(state.resource_id()).is_some();
            if !is_own && !is_readable {
                config.problems.push(missing_state(call, id));
            }

            if moment != StatePhase::During {
                config.move_to(self.process(moment, state), call);
            } else if types_in_conditions.contains(&id) {
                config.problems.push(repeated_condition(id));
            } else {
                types_in_conditions.push(id);
            }
        }
        notes
    }

    /// The process for entering or exiting `value`, which is added if it is new.
    fn process(&mut self, moment: StatePhase, value: Box<dyn StateValue>) -> ProcessId {
        let known = self
            .transitions
            .iter()
            .position(|known| known.moment == moment && known.value.equals(&*value));
        let position = known.unwrap_or_else(|| {
            self.transitions.push(StateTransition { moment, value });
            self.transitions.len() - 1
        });
        ProcessId::of_transition(moment, position)
    }

    /// Tells every state that a run begins, and returns whether any of them is to change in it.
    #[inline]
    pub fn begin_run(&self, world: &mut World) -> bool {
        let mut any_changes = false;
        for first in &self.firsts {
            any_changes |= first.begin_run(world);
        }
        any_changes
    }

    /// Does the exiting or the entering half of a state type's change, if it is changing. Returns the process of
    /// that transition, if it has systems.
    pub fn advance(
        &self,
        state: usize,
        moment: StatePhase,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) -> Option<ProcessId> {
        let first = &self.firsts[state];
        if moment == StatePhase::Enter {
            panics.catch(|| first.change(world));
        }
        let is_due = |transition: &StateTransition| {
            transition.moment == moment
                && transition.value.id() == first.id()
                && transition.value.is_passing(world)
        };
        // Comparing states runs the user's `PartialEq`, which may panic.
        let position = panics.catch_value(|| self.transitions.iter().position(is_due))??;
        Some(ProcessId::of_transition(moment, position))
    }
}

fn two_first_values(state: ComponentId) -> Error {
    let message = format!(
        "state `{state}` is added with two different first values; remove one of the `add_state` \
         calls"
    );
    Error::new(ErrorKind::Duplicate, message)
}

fn missing_state(call: &str, state: ComponentId) -> Error {
    let message = format!(
        "`.{call}` needs the state `{state}`; call `add_state` on the builder, with its first value"
    );
    Error::new(ErrorKind::Missing, message)
}

fn repeated_condition(state: ComponentId) -> Error {
    let message = format!(
        "`in_state` is given twice for `{state}`, and both would have to hold; for one of \
         several, use `run_if` with a `Res<State<{state}>>`"
    );
    Error::new(ErrorKind::Conflict, message)
}
