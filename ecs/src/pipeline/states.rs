//! The state types of a pipeline, and the processes for entering and exiting their values.

use super::assemble::node::SystemTree;
use super::assemble::program::Program;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::progress::{Mark, Owner, ProgressHandle, keys};
use crate::state::{StatePhase, StateValue};
use crate::system::StateChanges;
use crate::system::{ProcessId, SystemConfig};
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Entering or exiting one value of a state type.
struct StateTransition {
    moment: StatePhase,
    value: Box<dyn StateValue>,
}

/// The numbers that say how far the change of one state type has got. A save that is made by an `on_exit` or an
/// `on_enter` system holds them, so that the loaded game can finish the change.
const UNCHANGING: u8 = 0;
const EXITING: u8 = 1;
const ENTERING: u8 = 2;

/// The numbers that say whether a system has had its turn in the present change.
const NOT_YET: u8 = 0;
const TAKEN: u8 = 1;

/// How far the change of one state type has got.
struct StateChange {
    stage: Mark,
    /// The world does not keep the stage of a state that saves leave out.
    _handle: Option<ProgressHandle>,
}

/// The exiting or the entering whose systems are running.
#[derive(Clone, Copy)]
struct RunningTransition {
    /// The position of the state type.
    state: usize,
    stage: u8,
    process: Option<ProcessId>,
}

pub(crate) struct States {
    /// One for each of `firsts`.
    changes: Vec<StateChange>,
    running: Option<RunningTransition>,
    /// Only states that saves leave out change in the present run.
    is_change_local: bool,
    /// The marks of the systems that had had their turn when the present change was resumed.
    finished: Vec<Mark>,
    /// The first value of each state type, which also stands for that type.
    pub(super) firsts: Vec<Box<dyn StateValue>>,
    /// The transitions that have systems. Each has a process of its own, whose id is made from its position here.
    transitions: Vec<StateTransition>,
}

impl StateChange {
    fn new(state: ComponentId, world: &mut World) -> Self {
        if state.is_left_out() {
            return Self {
                stage: Mark::default(),
                _handle: None,
            };
        }
        let (stage, handle) = world.store.claim_mark(Owner {
            key: keys::state_change(state.meta().portable_name()),
            system: String::new(),
        });
        Self {
            stage,
            _handle: Some(handle),
        }
    }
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
        let changes = firsts
            .iter()
            .map(|first| StateChange::new(first.id(), world));
        Self {
            changes: changes.collect(),
            running: None,
            is_change_local: false,
            finished: Vec::new(),
            firsts,
            transitions: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.firsts.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.firsts
            .iter()
            .map(|first| first.id().meta().portable_name())
    }

    /// Gives the world each state that it does not have yet.
    pub fn install(&self, world: &mut World) {
        for first in &self.firsts {
            world.set_up.note_inserted(first.resource_id());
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

    /// Whether the world was saved or recorded in the middle of a change, which the next run has to finish.
    #[inline]
    pub fn is_changing(&self) -> bool {
        self.changes
            .iter()
            .any(|change| change.stage.get() != UNCHANGING)
    }

    /// Decides which states change in the run that begins, and returns whether any does.
    #[inline]
    pub fn begin_run(&mut self, tree: &SystemTree, world: &mut World) -> bool {
        if self.is_changing() {
            let turns = tree
                .unordered()
                .filter_map(|node| node.transition_turn.as_ref());
            let taken = turns.filter(|(turn, _)| turn.get() != NOT_YET);
            self.finished = taken.map(|(turn, _)| turn.clone()).collect();
        } else {
            for (first, change) in self.firsts.iter().zip(&self.changes) {
                if first.is_due(world) {
                    change.stage.set(EXITING);
                }
            }
            if !self.is_changing() {
                return false;
            }
            self.clear_turns(tree);
        }
        self.is_change_local = (0..self.len())
            .all(|state| self.is_local(state) || self.changes[state].stage.get() == UNCHANGING);
        true
    }

    /// Whether saves leave a state type out, so that a peer or a loaded game may be in another state.
    fn is_local(&self, state: usize) -> bool {
        self.firsts[state].id().is_left_out()
    }

    /// Whether a process that has just ended ran only for the sake of [local](Self::is_local) states.
    #[inline]
    pub fn has_run_locally(&self, program: &Program) -> bool {
        match self.running {
            Some(running) => self.is_local(running.state),
            None => self.is_change_local && program.process == ProcessId::of::<StateChanges>(),
        }
    }

    fn clear_turns(&mut self, tree: &SystemTree) {
        self.finished.clear();
        tree.clear_transition_turns();
    }

    /// Ends the changes of a run that has failed. The next run begins those anew that have not got to entering.
    pub fn abandon(&mut self, tree: &SystemTree) {
        self.running = None;
        for change in &self.changes {
            change.stage.set(UNCHANGING);
        }
        self.clear_turns(tree);
    }

    /// Notes that a system's turn in a transition has come, and says whether it is to run.
    pub fn take_turn(&self, turn: &Mark, world: &World) -> bool {
        // After a load by an earlier system, the marks are those of the loaded game, and must stay so.
        if self
            .running
            .is_some_and(|running| self.is_still(running, world))
        {
            turn.set(TAKEN);
        }
        !self.finished.iter().any(|finished| finished.is(turn))
    }

    /// Whether the world is still in a transition that has begun.
    fn is_still(&self, transition: RunningTransition, world: &World) -> bool {
        let RunningTransition {
            state,
            stage,
            process,
        } = transition;
        self.changes[state].stage.get() == stage && self.due(state, stage, world) == process
    }

    /// The process for exiting or entering the present value of a state type, if it has systems.
    fn due(&self, state: usize, stage: u8, world: &World) -> Option<ProcessId> {
        let moment = if stage == EXITING {
            StatePhase::Exit
        } else {
            StatePhase::Enter
        };
        let is_due = |transition: &StateTransition| {
            transition.moment == moment
                && transition.value.id() == self.firsts[state].id()
                && transition.value.is_current(world)
        };
        let position = self.transitions.iter().position(is_due)?;
        Some(ProcessId::of_transition(moment, position))
    }

    /// Takes one step of a state type's change, if it is changing: it exits, it enters, or with `During` it is done.
    /// Returns the process that is to run next, if there is one.
    pub fn advance(
        &mut self,
        state: usize,
        moment: StatePhase,
        tree: &SystemTree,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) -> Option<ProcessId> {
        let mark = self.changes[state].stage.clone();
        // A system that has just run may have loaded another game. That game's change is left to its next run.
        let is_disturbed = self.running.is_some_and(|running| {
            running.state == state
                && panics.catch_value(|| self.is_still(running, world)) != Some(true)
        });
        if is_disturbed && moment != StatePhase::During {
            return None;
        }
        self.running = None;
        let stage = match (moment, mark.get()) {
            (StatePhase::Exit, EXITING) => EXITING,
            (StatePhase::Enter, EXITING) => {
                self.clear_turns(tree);
                mark.set(ENTERING);
                panics.catch(|| self.firsts[state].change(world));
                ENTERING
            }
            (StatePhase::Enter, ENTERING) => ENTERING,
            (StatePhase::During, ENTERING) if !is_disturbed => {
                self.clear_turns(tree);
                mark.set(UNCHANGING);
                return None;
            }
            _ => return None,
        };
        // Comparing states runs the user's `PartialEq`, which may panic.
        let process = panics
            .catch_value(|| self.due(state, stage, world))
            .flatten();
        self.running = Some(RunningTransition {
            state,
            stage,
            process,
        });
        process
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
