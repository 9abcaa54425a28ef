//! Running a change of state: which of the `on_exit` and `on_enter` systems are due, and when.

use super::execution::Execution;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::NodeId;
use crate::pipeline::states::{ChangeStep, Transition};
use crate::system::{Failure, RunContext};
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// The numbers that say whether a system has had its turn in the present transition. Saves contain them.
const NOT_YET: u8 = 0;
const TAKEN: u8 = 1;

impl Pipeline {
    /// Goes on with the change until systems have to run, and asks for their process. False once the change is over.
    pub(super) fn advance_change(
        &mut self,
        execution: &mut Execution,
        run: &mut RunContext<'_>,
    ) -> Result<bool, Failure> {
        while let Some(step) = self.states.next_step(&self.tree) {
            let ChangeStep::Run(transition) = step else {
                self.switch_states(run)?;
                continue;
            };
            let has_systems = self.with_state_values(run, |this, world| {
                this.states.kept[transition.state]
                    .keeper
                    .announce(transition.moment, world);
                this.tree
                    .roots
                    .iter()
                    .any(|&root| this.is_due(root, transition, world))
            })?;
            if has_systems {
                execution.requested.push(transition.process());
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn switch_states(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        // A reader that skips while it is out of its state must not get what came before that state.
        self.tend_idle_readers(run)?;
        self.with_state_values(run, |this, world| this.states.switch(world))?;
        #[cfg(feature = "serde")]
        self.tell_probe(crate::pipeline::ProbePoint::AfterStateChange, run);
        self.report_failures(run, "(change of state)")
    }

    /// Runs code that calls the user's `PartialEq` or hooks, which may panic or replace the world.
    pub(super) fn with_state_values<T: Default>(
        &mut self,
        run: &mut RunContext<'_>,
        code: impl FnOnce(&mut Self, &mut World) -> T,
    ) -> Result<T, Failure> {
        let mut panics = DeferredPanic::default();
        let value = panics.catch_value(|| code(self, run.world()));
        if let Some(payload) = panics.into_first() {
            self.fail(Failure::panic(payload), "(change of state)")?;
        }
        self.check_world(run.world())?;
        Ok(value.unwrap_or_default())
    }

    /// Whether a system, or some system in a group, has yet to run for the state that is being exited or entered.
    fn is_due(&self, id: NodeId, transition: Transition, world: &World) -> bool {
        let node = &self.tree[id];
        let turn = node.transition_turn.as_ref();
        if turn.is_some_and(|(turn, _)| turn.get() != NOT_YET) {
            return false;
        }
        let state = self.states.kept[transition.state].first.id();
        let mut methods = node.body.methods.iter();
        let is_bound = methods.any(|method| method.processes.contains(&transition.process()))
            && self.tree.bindings(id).any(|binding| {
                binding.value.id() == state && binding.holds(transition.moment, world)
            });
        is_bound
            || node
                .children
                .iter()
                .any(|&child| self.is_due(child, transition, world))
    }

    /// Says whether a node is to run in a transition. With `takes_turn`, it then will not run again in that one.
    ///
    /// The turn is noted before the call, so that a save which the system makes knows of it.
    pub(super) fn begin_turn(
        &self,
        id: NodeId,
        transition: Transition,
        takes_turn: bool,
        world: &World,
    ) -> bool {
        // After a load by an earlier system, the marks are those of the loaded game, and must stay so. The rest of an
        // entry still runs if that game is in the same state, but nothing is left to exit.
        let is_in_transition = self.states.is_in(transition);
        let may_run = is_in_transition || !transition.is_exit();
        let is_due = may_run && self.is_due(id, transition, world);
        if let Some((turn, _)) = &self.tree[id].transition_turn
            && is_due
            && takes_turn
            && is_in_transition
        {
            turn.set(TAKEN);
        }
        is_due
    }

    /// Has the next run try an `on_exit` system again, as the state cannot be left without it.
    pub(super) fn give_turn_back(&self, id: NodeId) {
        for id in self.tree.path_to_root(id) {
            if let Some((turn, _)) = &self.tree[id].transition_turn {
                turn.set(NOT_YET);
            }
        }
    }
}
