//! The state types of a pipeline, and the steps of a change.
//!
//! A change first exits each type that is due, then switches them all, and then enters each. How far it has got is kept
//! in the world. So a game that is saved in the middle of it, or whose system fails there, finishes it in its next run.

use std::sync::Arc;

use super::assemble::node::SystemTree;
use super::assemble::program::Program;
use super::keeper::PipelineKeeper;
use crate::error::{Error, ErrorKind};
use crate::progress::{Mark, Owner, ProgressHandle, keys};
use crate::state::{StatePhase, StateValue};
use crate::system::{ProcessId, StateChanges};
use crate::world::World;

/// The numbers that say how far the change of one state type has got. Saves contain them.
const UNCHANGING: u8 = 0;
const EXITING: u8 = 1;
const ENTERING: u8 = 2;
const EXITED: u8 = 3;

/// How often hooks may answer the despawning of a state's entities with more of them.
const MOST_DESPAWN_ROUNDS: usize = 100;

/// A state type that was given to `add_state`.
pub(super) struct KeptState {
    /// The first value, which also stands for the type.
    pub first: Arc<dyn StateValue>,
    pub keeper: Arc<PipelineKeeper>,
    stage: Mark,
    /// The world does not keep the stage of a state that saves leave out.
    handle: Option<ProgressHandle>,
}

impl KeptState {
    fn new(first: Arc<dyn StateValue>, world: &mut World) -> Self {
        let id = first.id();
        let owner = || Owner {
            key: keys::state_change(id.meta().portable_name()),
            system: String::new(),
        };
        let claimed = (!id.is_left_out()).then(|| world.store.claim_mark(owner()));
        let (stage, handle) = claimed.unzip();
        Self {
            keeper: PipelineKeeper::new(first.clone(), world),
            first,
            stage: stage.unwrap_or_default(),
            handle,
        }
    }

    /// Whether saves leave the type out, so that a peer or a loaded game may be in another state.
    fn is_local(&self) -> bool {
        self.handle.is_none()
    }

    fn is_changing(&self) -> bool {
        self.stage.get() != UNCHANGING
    }
}

/// The exiting or the entering of one state type, by its position in the order of `add_state`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Transition {
    pub moment: StatePhase,
    pub state: usize,
}

impl Transition {
    pub fn of(process: ProcessId) -> Option<Self> {
        let (moment, state) = process.transition()?;
        Some(Self { moment, state })
    }

    pub fn process(self) -> ProcessId {
        ProcessId::of_transition(self.moment, self.state)
    }

    pub fn is_exit(self) -> bool {
        self.moment == StatePhase::Exit
    }

    fn stage(self) -> u8 {
        if self.is_exit() { EXITING } else { ENTERING }
    }
}

/// What a change has to do next.
pub(super) enum ChangeStep {
    Run(Transition),
    Switch,
}

pub(crate) struct States {
    pub(super) kept: Vec<KeptState>,
    /// Every exit, and then every entry, in the order in which they happen.
    pub(super) transitions: Vec<Transition>,
    running: Option<Transition>,
    /// Only [local](KeptState::is_local) states change in the present run.
    is_change_local: bool,
}

impl States {
    pub fn new(
        declared: Vec<Arc<dyn StateValue>>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> Self {
        let mut kept: Vec<KeptState> = Vec::new();
        for first in declared {
            match kept.iter().find(|earlier| earlier.first.id() == first.id()) {
                Some(earlier) if earlier.first.equals(&*first) => {}
                Some(_) => problems.push(two_first_values(&*first)),
                None => {
                    problems.extend(first.register(world).err());
                    kept.push(KeptState::new(first, world));
                }
            }
        }
        let mut states = Self {
            kept,
            transitions: Vec::new(),
            running: None,
            is_change_local: false,
        };
        states.transitions = states.in_order_of_adding();
        states
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }

    /// The order of the transitions if no constraint asks for another.
    pub fn in_order_of_adding(&self) -> Vec<Transition> {
        let of_moment = |moment| (0..self.len()).map(move |state| Transition { moment, state });
        of_moment(StatePhase::Exit)
            .chain(of_moment(StatePhase::Enter))
            .collect()
    }

    /// Whether every state type is [local](KeptState::is_local).
    pub fn are_all_local(&self) -> bool {
        self.kept.iter().all(KeptState::is_local)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.kept
            .iter()
            .map(|state| state.first.id().meta().portable_name())
    }

    /// Gives the world each state that it does not have yet.
    pub fn install(&self, world: &mut World) {
        for KeptState { first, .. } in &self.kept {
            world.set_up.note_inserted(first.resource_id());
            first.install(world);
        }
    }

    /// Whether an earlier frame has left a change of the game's state for the next run to finish.
    #[inline]
    pub fn is_resuming(&self) -> bool {
        self.kept
            .iter()
            .any(|state| !state.is_local() && state.is_changing())
    }

    /// Decides which states change in the run that begins, and returns whether any does.
    #[inline]
    pub fn begin_run(&mut self, tree: &SystemTree, world: &mut World) -> bool {
        !self.kept.is_empty() && self.begin_change(tree, world)
    }

    fn begin_change(&mut self, tree: &SystemTree, world: &mut World) -> bool {
        self.running = None;
        let is_resuming = self.is_resuming();
        let was_changing = self.kept.iter().any(KeptState::is_changing);
        for state in &self.kept {
            state.keeper.report_missed(world);
            if !is_resuming && !state.is_changing() && state.first.is_due(world) {
                state.stage.set(EXITING);
            }
        }
        let is_changing = self.kept.iter().any(KeptState::is_changing);
        if is_changing && !was_changing {
            tree.clear_transition_turns();
        }
        self.is_change_local = !self.is_resuming();
        is_changing
    }

    /// Whether a process that has just ended ran only for the sake of [local](KeptState::is_local) states.
    #[inline]
    pub fn has_run_locally(&self, program: &Program) -> bool {
        match self.running {
            Some(running) => self.kept[running.state].is_local(),
            None => self.is_change_local && program.process == ProcessId::of::<StateChanges>(),
        }
    }

    /// Whether the world is in a transition. A load by one of its systems may have taken it out.
    pub fn is_in(&self, transition: Transition) -> bool {
        self.kept[transition.state].stage.get() == transition.stage()
    }

    /// Called when a run has failed. The marks stay, so the next run goes on from there.
    pub fn interrupt(&mut self) {
        self.running = None;
    }

    /// Ends the transition whose systems have run, if any, and says what comes next.
    pub(super) fn next_step(&mut self, tree: &SystemTree) -> Option<ChangeStep> {
        if let Some(ended) = self.running.take() {
            // A system has loaded another game. Any change in that is left to its next run.
            if !self.is_in(ended) {
                return None;
            }
            let stage = if ended.is_exit() { EXITED } else { UNCHANGING };
            self.kept[ended.state].stage.set(stage);
            tree.clear_transition_turns();
        }
        let next = self
            .transitions
            .iter()
            .copied()
            .find(|&next| self.is_in(next));
        let has_exits_left = next.is_some_and(Transition::is_exit);
        if !has_exits_left && self.kept.iter().any(|state| state.stage.get() == EXITED) {
            return Some(ChangeStep::Switch);
        }
        self.running = next;
        next.map(ChangeStep::Run)
    }

    /// Gives the exited types their next values, and despawns the entities of the old ones.
    pub(super) fn switch(&self, world: &mut World) {
        let mut exited = Vec::new();
        for state in self.kept.iter().filter(|state| state.stage.get() == EXITED) {
            state.stage.set(ENTERING);
            exited.extend(state.first.switch(world));
        }
        // The order in which hooks are called must not depend on that of `add_state`.
        exited.sort_by_key(|value| value.id());
        for _ in 0..MOST_DESPAWN_ROUNDS {
            let counts = exited.iter().map(|value| value.despawn_entities(world));
            if counts.sum::<usize>() == 0 {
                return;
            }
        }
        let message = format!(
            "hooks have spawned more entities with the `DespawnOnExit` of a state that is being \
             exited, {MOST_DESPAWN_ROUNDS} times over; make that come to an end"
        );
        world.fail_later(Error::new(ErrorKind::Limit, message));
    }
}

fn two_first_values(first: &dyn StateValue) -> Error {
    let message = format!(
        "state `{}` is added with two different first values; remove one of the `add_state` calls",
        first.id()
    );
    Error::new(ErrorKind::Duplicate, message)
}
