//! Tying systems to states, and refusing those that could never run.

use super::node::{NodeId, SystemTree};
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::states::Transition;
use crate::state::{StateBinding, StatePhase, is_state_resource};
use crate::system::{AccessTarget, SystemConfig};
use crate::world::World;

impl SystemTree {
    /// The states that a node and the groups around it are tied to.
    pub fn bindings(&self, id: NodeId) -> impl Iterator<Item = &StateBinding> {
        self.path_to_root(id).flat_map(|id| &self[id].states)
    }

    /// Whether some `in_state` of a node, or of a group around it, does not hold.
    pub fn is_out_of_state(&self, id: NodeId, world: &World) -> bool {
        let mut filters = self
            .bindings(id)
            .filter(|binding| binding.moment == StatePhase::During);
        filters.any(|filter| !filter.value.is_present(world))
    }
}

impl Pipeline {
    /// Moves a system to the processes of its `on_enter` and `on_exit` states.
    pub(super) fn bind_transitions(&self, config: &mut SystemConfig) {
        for binding in config.states.clone() {
            let StateBinding { moment, value } = &binding;
            if *moment == StatePhase::During {
                continue;
            }
            let kept = &self.states.kept;
            match kept.iter().position(|state| state.first.id() == value.id()) {
                Some(state) => {
                    let transition = Transition {
                        moment: *moment,
                        state,
                    };
                    config.move_to(transition.process(), binding.call());
                }
                None => config.problems.push(missing_state(&binding)),
            }
        }
    }

    /// The problems that a node, which is in the tree, has with states.
    pub(super) fn state_problems(&self, id: NodeId, world: &World) -> Vec<Error> {
        let node = &self.tree[id];
        let mut problems = Vec::new();
        for binding in &node.states {
            let is_filter = binding.moment == StatePhase::During;
            if is_filter && !self.can_change(binding.value.resource_id(), world) {
                problems.push(missing_state(binding));
            }
            if !binding.value.equals(&*binding.value) {
                let message = format!(
                    "it could never run {binding}, as that value is not equal to itself; correct \
                     the type's `PartialEq`"
                );
                problems.push(Error::new(ErrorKind::Conflict, message));
            }
        }
        for entry in node.all_access().flat_map(|access| &access.entries) {
            if let AccessTarget::Resource(resource) = entry.target
                && entry.world.is_none()
                && is_state_resource(resource)
                && world.resources.value(resource).is_some()
                && !self.can_change(resource, world)
                && problems.is_empty()
            {
                let message = format!(
                    "`{resource}` could never change; call `add_state` on the builder, and don't \
                     insert it as a resource"
                );
                problems.push(Error::new(ErrorKind::Missing, message));
            }
        }
        problems.extend(self.contradiction(id));
        problems
    }

    /// Whether some pipeline will make the changes that are set on a `State` resource.
    fn can_change(&self, resource: ComponentId, world: &World) -> bool {
        // A test gives `run_once` a state by hand, and a loaded game has its states before it has its pipelines.
        let may_be_unkept = self.is_for_once || world.store.is_started;
        world
            .state_keepers()
            .any(|keeper| keeper.state() == resource)
            || may_be_unkept && world.resources.value(resource).is_some()
    }

    /// The error for a node whose states rule each other out.
    fn contradiction(&self, id: NodeId) -> Option<Error> {
        let node = &self.tree[id];
        let is_filter = |binding: &&StateBinding| binding.moment == StatePhase::During;
        let rival_of = |binding: &StateBinding| {
            let mut filters = self.tree.bindings(id).filter(is_filter);
            filters.find(|filter| {
                filter.value.id() == binding.value.id()
                    && !std::ptr::eq(*filter, binding)
                    && !filter.value.equals(&*binding.value)
            })
        };
        let mut own_filters = node.states.iter().filter(is_filter);
        if let Some((filter, rival)) = own_filters.find_map(|own| Some((own, rival_of(own)?))) {
            let message = format!(
                "it could never run, as it would have to be {filter} and {rival}; for one of \
                 several states, use `run_if` with a `Res<State<{}>>`",
                filter.value.id()
            );
            return Some(Error::new(ErrorKind::Conflict, message));
        }

        let mut processes = node
            .body
            .methods
            .iter()
            .flat_map(|method| &method.processes);
        if !processes.any(|process| process.is_state_change()) {
            return None;
        }
        let transitions = self.tree.bindings(id).filter(|binding| !is_filter(binding));
        let rivals: Option<Vec<_>> = transitions.map(|own| Some((own, rival_of(own)?))).collect();
        let (transition, rival) = *rivals?.first()?;
        let message = format!(
            "it could never run {transition}, as it or its group runs only {rival}; remove that \
             `in_state`, or take it out of the group"
        );
        Some(Error::new(ErrorKind::Conflict, message))
    }

    /// Tells the world which values this pipeline has `on_enter` or `on_exit` systems for.
    pub(super) fn publish_bindings(&self) {
        for state in &self.states.kept {
            let all = self.tree.unordered().flat_map(|node| &node.states);
            let own = all.filter(|binding| {
                binding.moment != StatePhase::During && binding.value.id() == state.first.id()
            });
            state.keeper.set_bindings(own.cloned().collect());
        }
    }
}

fn missing_state(binding: &StateBinding) -> Error {
    let message = format!(
        "`.{}` needs the state `{}`; call `add_state` on the builder, with its first value",
        binding.call(),
        binding.value.id()
    );
    Error::new(ErrorKind::Missing, message)
}
