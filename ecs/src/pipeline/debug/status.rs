//! The inspector's questions about the systems of a pipeline.

use std::collections::HashSet;
use std::sync::Arc;

use super::outline::{SystemOutline, constraint_notes};
use super::tally::Measured;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::NodeId;
use crate::state::StateValue;
use crate::system::{Reaction, SystemAccess};
use crate::world::World;

/// What is shown in place of the name of a hidden system.
pub(crate) const HIDDEN_SYSTEM: &str = "a hidden system";

/// The state of a system or a group.
pub(crate) struct SystemStatus {
    /// Whether its own switch is on.
    pub is_enabled: bool,
    /// Whether it is switched on, and so are its groups and modules.
    pub is_active: bool,
    pub constraints: Vec<String>,
    /// Its own methods.
    pub methods: Vec<Measured>,
    /// Its methods and those of all its members.
    pub all_methods: Vec<Measured>,
}

impl Pipeline {
    /// The outlines of all layers, in one list.
    pub(crate) fn outlines(&self) -> impl Iterator<Item = SystemOutline<'_>> {
        self.outline()
            .into_iter()
            .flat_map(|(_, of_layer)| of_layer)
    }

    fn is_hidden(&self, id: NodeId) -> bool {
        let mut path = self.tree.path_to_root(id);
        path.any(|id| self.tree[id].info.meta.is_hidden())
    }

    fn shown_name(&self, id: NodeId) -> &str {
        if self.is_hidden(id) {
            return HIDDEN_SYSTEM;
        }
        self.tree.name(id)
    }

    /// The name and the functions of the system with a serial number, unless it has been removed.
    pub(crate) fn system_with_serial(&self, serial: u64) -> Option<(&str, Vec<&SystemAccess>)> {
        let mut nodes = self.tree.unordered_with_ids();
        let (id, node) = nodes.find(|(_, node)| node.serial == serial)?;
        Some((self.shown_name(id), node.all_access().collect()))
    }

    /// The names of the systems that have a method or a condition whose access is wanted, each name once.
    pub(crate) fn names_where(&self, is_wanted: impl Fn(&SystemAccess) -> bool) -> Vec<&str> {
        let mut ids = self.tree.ids_in_order();
        ids.retain(|&id| self.tree[id].all_access().any(&is_wanted));
        let mut seen = HashSet::new();
        let names = ids.into_iter().map(|id| self.shown_name(id));
        names.filter(|&name| seen.insert(name)).collect()
    }

    /// A value of each type of state that the pipeline keeps.
    pub(crate) fn state_types(&self) -> impl Iterator<Item = &Arc<dyn StateValue>> {
        self.states.kept.iter().map(|state| &state.first)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.is_profiling
    }

    pub(crate) fn status(&self, id: NodeId) -> SystemStatus {
        let node = &self.tree[id];
        let all = self.tree.below(&[id]).into_iter();
        SystemStatus {
            is_enabled: node.switch.is_on(),
            is_active: self.is_active_in_its_groups(id),
            constraints: constraint_notes(node).collect(),
            methods: self.methods_of(id).collect(),
            all_methods: all.flat_map(|id| self.methods_of(id)).collect(),
        }
    }

    pub(crate) fn methods_of(&self, id: NodeId) -> impl Iterator<Item = Measured> + use<> {
        let system = self.tree[id].serial;
        let positions = 0..self.tree[id].body.methods.len();
        positions.map(move |position| Measured::Method { system, position })
    }

    fn is_active_in_its_groups(&self, id: NodeId) -> bool {
        self.tree.path_to_root(id).all(|id| self.tree[id].is_active)
    }

    /// What keeps a system from running in the coming frames, as in "is switched off".
    pub(crate) fn obstacle(&self, id: NodeId, world: &World) -> Option<&'static str> {
        let node = &self.tree[id];
        if !node.switch.is_on() {
            Some("is switched off")
        } else if !self.is_active_in_its_groups(id) {
            Some("its group or module is off")
        } else if self.tree.is_out_of_state(id, world) {
            Some("the game is not in its state")
        } else if !node.is_group() && !node.body.methods.iter().any(|method| method.recurs()) {
            Some("runs only when the game begins or ends")
        } else {
            None
        }
    }

    /// Whether a system is given the entities that have woken it, and so may pass over others that match.
    pub(crate) fn is_reactive(&self, id: NodeId) -> bool {
        let mut methods = self.tree[id].body.methods.iter();
        methods.any(|method| method.call.param_hooks::<Reaction>().next().is_some())
    }

    /// The different filters of a system's aspects in the pipeline's own world, with their conditions on changes.
    pub(crate) fn bound_masks(&self, id: NodeId) -> Vec<&Mask> {
        let methods = &self.tree[id].body.methods;
        // Once the game runs, it no longer matters what a system's `init` would match.
        let recurs = methods.iter().any(|method| method.recurs());
        let telling = methods.iter().filter(|method| method.recurs() == recurs);
        let mut masks = Vec::new();
        for (world, mask) in telling.flat_map(|method| method.call.masks()) {
            if world.is_none() && !masks.contains(&mask) {
                masks.push(mask);
            }
        }
        masks
    }
}
