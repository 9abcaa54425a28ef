//! What a pipeline has to know about its views, so that the simulation goes on as it would without them.

use super::node::{NodeId, SystemNode, SystemTree, ViewSummary};
use crate::aspect::Usage;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::progress::Owner;
use crate::system::{ProcessId, SystemAccess};
use crate::world::World;

impl SystemNode {
    /// What the progress of the node itself is filed under.
    pub(super) fn owner(&self, key: String, system: String) -> Owner {
        if self.is_view {
            return Owner::view();
        }
        Owner { key, system }
    }
}

impl SystemTree {
    /// Whether all the systems that take part in a process are views.
    pub(super) fn has_only_views_in(&self, process: ProcessId) -> bool {
        let others = self.unordered().filter(|node| !node.is_view);
        let mut methods = others.flat_map(|node| &node.body.methods);
        !methods.any(|method| method.processes.contains(&process))
    }

    /// The error for a view whose running would use up what the condition of a group has yet to see.
    pub(super) fn shared_condition(&self, id: NodeId) -> Option<Error> {
        let parent = self[id].parent?;
        if !self[id].is_view || self[parent].is_view {
            return None;
        }
        let remembers = |&group: &NodeId| {
            let mut conditions = self[group].conditions.iter();
            conditions.any(|condition| condition.access.first_with_progress.is_some())
        };
        let group = self.path_to_root(parent).find(remembers)?;
        let message = format!(
            "it is a view, so it must not use up the events or changes that the condition of group \
             `{}` reads; give that group `.view()`, or take the view out and give it its own \
             condition",
            self.name(group)
        );
        Some(Error::new(ErrorKind::Conflict, message))
    }
}

impl Pipeline {
    pub(super) fn summarise_views(&self) -> ViewSummary {
        let views = || self.tree.unordered().filter(|node| node.is_view);
        let exist = views().next().is_some();
        let has_others = self.tree.unordered().any(|node| !node.is_view);
        ViewSummary {
            exist,
            are_all: exist && !has_others && self.states.are_all_local(),
            change_lent_worlds: views()
                .flat_map(SystemNode::all_access)
                .any(changes_lent_world),
        }
    }

    /// Whether the views may have spawned or emptied entities in a world, so that it needs frames and flushes.
    pub(crate) fn is_changed_by_views(&self, world: &World) -> bool {
        self.tree.views.change_lent_worlds && world.id() != self.world
    }
}

fn changes_lent_world(access: &SystemAccess) -> bool {
    let mut claims = access.entries.iter();
    access.has_commands || claims.any(|claim| claim.world.is_some() && claim.usage == Usage::Write)
}
