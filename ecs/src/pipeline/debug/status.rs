//! The inspector's questions about the systems of a pipeline.

use std::collections::HashSet;
use std::time::Duration;

use super::outline::{SystemOutline, constraint_notes};
use crate::aspect::Usage;
use crate::component::ComponentId;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::NodeId;
use crate::system::{AccessTarget, SystemAccess};
use crate::timing::Timing;
use crate::world::World;

/// What is shown in place of the name of a hidden system.
pub(crate) const HIDDEN_SYSTEM: &str = "a hidden system";

/// The state and measurements of a system or a group. Its times are summed over its methods and members.
pub(crate) struct SystemStatus {
    /// Whether its own switch is on.
    pub is_enabled: bool,
    /// Whether it is switched on, and so are its groups and modules.
    pub is_active: bool,
    pub constraints: Vec<String>,
    pub last_time: Duration,
    pub mean_time: Duration,
    pub worst_time: Duration,
    /// How many entities each of its aspects matched.
    pub matches: Vec<usize>,
}

impl Pipeline {
    /// The outlines of all layers, in one list.
    pub(crate) fn outlines(&self) -> impl Iterator<Item = SystemOutline<'_>> {
        self.outline()
            .into_iter()
            .flat_map(|(_, of_layer)| of_layer)
    }

    pub(crate) fn shown_name(&self, id: NodeId) -> &str {
        self.outlines()
            .find(|outline| outline.id == id)
            .map_or(HIDDEN_SYSTEM, |outline| outline.info.name())
    }

    /// The names of the systems that have a method or a condition whose access is wanted.
    fn names_where(&self, is_wanted: impl Fn(&SystemAccess) -> bool) -> Vec<&str> {
        let shown: HashSet<_> = self.outlines().map(|outline| outline.id.0).collect();
        let mut names = Vec::new();
        for id in self.tree.ids_in_order() {
            if !self.tree[id].all_access().any(&is_wanted) {
                continue;
            }
            if shown.contains(&id.0) {
                names.push(self.tree.name(id));
            } else {
                names.push(HIDDEN_SYSTEM);
            }
        }
        names
    }

    /// The systems that read or write a resource of the pipeline's own world.
    pub(crate) fn users_of_resource(&self, id: ComponentId) -> Vec<&str> {
        self.names_where(|access| {
            access
                .entries
                .iter()
                .any(|claim| claim.world.is_none() && claim.target == AccessTarget::Resource(id))
        })
    }

    /// The systems that can write a type's values, directly or through commands.
    pub(crate) fn possible_writers(&self, id: ComponentId, is_resource: bool) -> Vec<&str> {
        let target = if is_resource {
            AccessTarget::Resource(id)
        } else {
            AccessTarget::Component(id)
        };
        self.names_where(|access| {
            let writes = access.entries.iter().any(|claim| {
                claim.world.is_none() && claim.target == target && claim.usage == Usage::Write
            });
            writes || access.has_commands || access.is_exclusive
        })
    }

    /// Each state type, with its present value and any that it is to change to.
    pub(crate) fn states(
        &self,
        world: &World,
    ) -> impl Iterator<Item = (ComponentId, (String, Option<String>))> {
        self.states
            .kept
            .iter()
            .filter_map(|state| Some((state.first.id(), state.first.labels(world)?)))
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.is_profiling
    }

    pub(crate) fn status(&self, id: NodeId) -> SystemStatus {
        let node = &self.tree[id];
        let timings = self.recurring_timings(&[id]);
        let matches = node.records.iter().flat_map(|record| &record.matches);
        SystemStatus {
            is_enabled: node.switch.is_on(),
            is_active: self.is_active_in_its_groups(id),
            constraints: constraint_notes(node).collect(),
            last_time: timings.iter().map(Timing::last).sum(),
            mean_time: timings.iter().map(Timing::mean).sum(),
            worst_time: timings.iter().map(Timing::worst).sum(),
            matches: matches.copied().collect(),
        }
    }

    /// The sum of the latest times of the systems that are switched on.
    pub(crate) fn busy_time(&self) -> Duration {
        let timings = self.recurring_timings(&self.tree.roots);
        timings.iter().map(Timing::last).sum()
    }

    fn is_active_in_its_groups(&self, id: NodeId) -> bool {
        self.tree.path_to_root(id).all(|id| self.tree[id].is_active)
    }

    /// The timings of `tops` and all below them, without systems that are off and methods that run only once.
    fn recurring_timings(&self, tops: &[NodeId]) -> Vec<Timing> {
        let mut timings = Vec::new();
        for id in self.tree.below(tops) {
            if !self.is_active_in_its_groups(id) {
                continue;
            }
            let node = &self.tree[id];
            for (method, record) in node.body.methods.iter().zip(&node.records) {
                if method.recurs() {
                    timings.push(record.timing);
                }
            }
        }
        timings
    }

    /// The filters of a system's aspects in the pipeline's own world, with their conditions on changes.
    pub(crate) fn bound_masks(&self, id: NodeId) -> impl Iterator<Item = &Mask> {
        let methods = self.tree[id].body.methods.iter();
        methods
            .flat_map(|method| method.call.masks())
            .filter(|(world, _)| world.is_none())
            .map(|(_, mask)| mask)
    }
}
