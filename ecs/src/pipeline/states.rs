//! The state types of a pipeline, and the processes for entering and exiting their values.

use crate::error::{Error, ErrorKind};
use crate::state::{StatePhase, StateValue};
use crate::system::{ProcessId, SystemConfig};
use crate::util::panics::DeferredPanic;
use crate::world::World;

pub(crate) struct States {
    /// The first value of each type.
    pub(super) firsts: Vec<Box<dyn StateValue>>,
    /// Each has a process of its own.
    transitions: Vec<(StatePhase, Box<dyn StateValue>)>,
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
                Some(_) => {
                    let message = format!(
                        "state `{}` is added with two different first values; remove one of the `add_state` calls",
                        first.id()
                    );
                    problems.push(Error::new(ErrorKind::Duplicate, message));
                }
                None => {
                    problems.extend(first.register(world).err());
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

    pub fn install(&self, world: &mut World) {
        self.firsts.iter().for_each(|first| first.install(world));
    }

    /// Moves a system to the processes of its states, and returns what there is to say about them.
    pub fn bind(&mut self, config: &mut SystemConfig, world: &World) -> Vec<String> {
        let (mut notes, mut conditions) = (Vec::new(), Vec::new());
        for (moment, state) in std::mem::take(&mut config.states) {
            let (call, note) = match moment {
                StatePhase::Enter => ("on_enter(..)", "on entering"),
                StatePhase::During => ("in_state(..)", "in state"),
                StatePhase::Exit => ("on_exit(..)", "on exiting"),
            };
            notes.push(format!("{note} {}", state.label()));
            let id = state.id();
            // Another pipeline may keep the state that a condition reads.
            let is_readable = moment == StatePhase::During
                && world.resources.value(state.resource_id()).is_some();
            if !is_readable && self.firsts.iter().all(|first| first.id() != id) {
                let message = format!(
                    "`.{call}` needs the state `{id}`; call `add_state` on the builder, with its first value"
                );
                config
                    .problems
                    .push(Error::new(ErrorKind::Missing, message));
            }
            if moment != StatePhase::During {
                config.move_to(self.process(moment, state), call);
            } else if conditions.contains(&id) {
                let message = format!(
                    "`in_state` is given twice for `{id}`, and both would have to hold; for one of \
                     several, use `run_if` with a `Res<State<{id}>>`"
                );
                config
                    .problems
                    .push(Error::new(ErrorKind::Conflict, message));
            } else {
                conditions.push(id);
            }
        }
        notes
    }

    fn process(&mut self, moment: StatePhase, state: Box<dyn StateValue>) -> ProcessId {
        let known = self
            .transitions
            .iter()
            .position(|(own, value)| *own == moment && value.equals(&*state));
        let position = known.unwrap_or_else(|| {
            self.transitions.push((moment, state));
            self.transitions.len() - 1
        });
        ProcessId::of_transition(moment, position)
    }

    /// Says whether any state is to change in the run that begins.
    #[inline]
    pub fn begin_run(&self, world: &mut World) -> bool {
        (self.firsts.iter()).fold(false, |any, first| first.begin_run(world) | any)
    }

    /// Does one half of a state type's change, if it has one, and gives the process that is due next.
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
        let is_due = |(own, value): &(StatePhase, Box<dyn StateValue>)| {
            *own == moment && value.id() == first.id() && value.is_passing(world)
        };
        let position = panics.catch_value(|| self.transitions.iter().position(is_due))??;
        Some(ProcessId::of_transition(moment, position))
    }
}
