//! The systems and groups of a pipeline, as a tree.

use std::any::TypeId;
use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::module::ModuleName;
use crate::error::Error;
use crate::pipeline::timing::MethodRecord;
use crate::progress::RunCounter;
use crate::system::{Body, Call, Constraint, Identity, Injections, Layer, ProcessId};
use crate::system::{ProgressKey, RunRate, SystemAccess, SystemConfig, SystemInfo, SystemSelector};
use crate::util::bits::grow;
use crate::world::World;

/// A system or a group as it was added.
pub(crate) struct AddedSystem {
    pub config: SystemConfig,
    pub modules: Vec<ModuleName>,
    pub is_unique: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct NodeId(pub u32);

// What a call reads is in the first cache line.
#[repr(C, align(64))]
pub(crate) struct SystemNode {
    /// Its own switch and those of its modules.
    pub is_active: bool,
    pub body: Body,
    pub info: SystemInfo,
    pub identity: Identity,
    pub modules: Vec<ModuleName>,
    pub is_unique: bool,
    pub parent: Option<NodeId>,
    /// Grows with each node that is added.
    pub serial: u64,
    pub constraints: Vec<Constraint>,
    /// The siblings that constraints put after it.
    pub successors: Vec<NodeId>,
    /// Its states, in words.
    pub state_notes: Vec<String>,
    /// One for each method.
    pub records: Vec<MethodRecord>,
    /// In the order that they run.
    pub children: Vec<NodeId>,
    pub is_parallel: bool,
    /// Its own switch.
    pub is_enabled: bool,
    pub conditions: Vec<Call<bool>>,
    /// How many of those were true when they were last asked.
    pub true_conditions: usize,
    /// While it is off, what it would have seen is dropped.
    pub skips_while_disabled: bool,
    /// It has been reported for collecting too much while off.
    pub has_warned: bool,
    pub rates: Vec<RunRate>,
    /// Where in the world each run rate counts, for each process.
    pub counters: Vec<(usize, ProcessId, ProgressKey<RunCounter>)>,
    /// The lifecycle processes that each method has been through.
    pub completed: Vec<(usize, ProcessId)>,
}

impl SystemNode {
    pub fn is_group(&self) -> bool {
        matches!(self.identity, Identity::Group(_))
    }

    pub fn is(&self, selector: &SystemSelector) -> bool {
        let type_id = match self.identity {
            Identity::Type(type_id) => Some(type_id),
            Identity::Group(_) => None,
        };
        selector.picks(type_id, self.info.name())
    }

    pub fn modules_picked_by(&self, selector: &SystemSelector) -> impl Iterator<Item = TypeId> {
        let picked = self
            .modules
            .iter()
            .filter(|module| selector.picks(Some(module.type_id), &module.name));
        picked.map(|module| module.type_id)
    }

    /// What a call to one method needs, with the conditions that come before it.
    pub fn access(&self, method: usize) -> impl Iterator<Item = &SystemAccess> {
        let conditions = self.conditions.iter().map(|condition| &condition.access);
        conditions.chain(Some(&self.body.methods[method].call.access))
    }

    pub(super) fn set_up(&mut self, world: &mut World, injections: &Injections) -> Vec<Error> {
        let (mut problems, name, path) = (Vec::new(), self.info.name(), self.info.meta.type_name());
        let (of_condition, of_rate) = (format!("{path} condition"), format!("{path} rate"));
        for inject in &self.body.injectors {
            problems.extend(inject(&mut *self.body.state, injections).err());
        }
        for method in &mut self.body.methods {
            problems.extend(method.call.set_up([name, path], world, injections));
        }
        for condition in &mut self.conditions {
            problems.extend(condition.set_up_read_only([name, &of_condition], world, injections));
        }
        for rate in &mut self.rates {
            problems.extend(match rate {
                RunRate::Every(_) => Vec::new(),
                RunRate::FixedStep { elapsed, .. } => {
                    elapsed.set_up_read_only([name, &of_rate], world, injections)
                }
                RunRate::RepeatWhile { condition, .. } => {
                    condition.set_up_read_only([name, &of_rate], world, injections)
                }
            });
        }
        problems
    }
}

#[derive(Default)]
pub(crate) struct SystemTree {
    /// A slot is empty once its node is removed, and while the node is out on another thread.
    nodes: Vec<Option<Box<SystemNode>>>,
    vacant: Vec<NodeId>,
    pub(super) groups: HashMap<Arc<str>, NodeId>,
    pub(super) next_serial: u64,
    /// In the order that they run.
    pub roots: Vec<NodeId>,
    pub disabled_modules: Vec<TypeId>,
    /// The nodes that have something to see but are off, each with whether it skips that.
    pub idle_readers: Vec<(NodeId, bool)>,
}

impl Index<NodeId> for SystemTree {
    type Output = SystemNode;

    #[inline]
    fn index(&self, id: NodeId) -> &SystemNode {
        self.nodes[id.0 as usize]
            .as_deref()
            .expect("the node is in the tree")
    }
}

impl IndexMut<NodeId> for SystemTree {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut SystemNode {
        self.nodes[id.0 as usize]
            .as_deref_mut()
            .expect("the node is in the tree")
    }
}

impl SystemTree {
    pub(super) fn insert(&mut self, node: SystemNode) -> NodeId {
        let id = self.vacant.pop().unwrap_or(NodeId(self.nodes.len() as u32));
        grow(&mut self.nodes, id.0 as usize + 1, || None);
        self.put_back(id, Box::new(node));
        id
    }

    /// No node's id is as high as this.
    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }

    pub fn group(&self, name: &str) -> Option<NodeId> {
        self.groups.get(name).copied()
    }

    /// The children of a group, or with `None` the roots.
    pub fn children_mut(&mut self, parent: Option<NodeId>) -> &mut Vec<NodeId> {
        match parent {
            Some(parent) => &mut self[parent].children,
            None => &mut self.roots,
        }
    }

    pub fn take_out(&mut self, id: NodeId) -> Box<SystemNode> {
        self.nodes[id.0 as usize]
            .take()
            .expect("the node is in the tree")
    }

    pub fn put_back(&mut self, id: NodeId, node: Box<SystemNode>) {
        self.nodes[id.0 as usize] = Some(node);
    }

    /// Takes a node out of the tree for good, with all below it.
    pub fn detach(&mut self, id: NodeId) -> Vec<SystemNode> {
        let doomed = self.below(&[id]);
        self.roots.retain(|&root| root != id);
        self.unordered_mut()
            .for_each(|node| node.children.retain(|&child| child != id));
        self.vacant.extend_from_slice(&doomed);
        let detached = doomed
            .into_iter()
            .map(|id| *self.take_out(id))
            .collect::<Vec<_>>();
        self.groups
            .retain(|_, group| self.nodes[group.0 as usize].is_some());
        detached
    }

    /// Works out which nodes are active, after a switch has changed.
    pub fn refresh_switches(&mut self) {
        for node in self.nodes.iter_mut().filter_map(Option::as_mut) {
            node.is_active = node.is_enabled
                && !node
                    .modules
                    .iter()
                    .any(|module| self.disabled_modules.contains(&module.type_id));
        }
        let mut found = std::mem::take(&mut self.idle_readers);
        found.clear();
        self.find_idle_readers(&self.roots, false, false, &mut found);
        self.idle_readers = found;
    }

    /// A group's switch and its `skip_while_disabled` hold for all that is in it.
    fn find_idle_readers(
        &self,
        ids: &[NodeId],
        is_off: bool,
        skips: bool,
        found: &mut Vec<(NodeId, bool)>,
    ) {
        for &id in ids {
            let node = &self[id];
            let (is_off, skips) = (
                is_off || !node.is_active,
                skips || node.skips_while_disabled,
            );
            let methods = node.body.methods.iter().map(|method| &method.call.access);
            let mut all = methods.chain(node.conditions.iter().map(|condition| &condition.access));
            if is_off && all.any(|access| access.has_param_hooks) {
                found.push((id, skips));
            }
            self.find_idle_readers(&node.children, is_off, skips, found);
        }
    }

    pub fn find(&self, is_wanted: impl Fn(&SystemNode) -> bool) -> Option<NodeId> {
        let at = self
            .nodes
            .iter()
            .position(|node| node.as_deref().is_some_and(&is_wanted))?;
        Some(NodeId(at as u32))
    }

    pub fn unordered(&self) -> impl Iterator<Item = &SystemNode> {
        self.nodes.iter().filter_map(Option::as_deref)
    }

    pub fn unordered_mut(&mut self) -> impl Iterator<Item = &mut SystemNode> {
        self.nodes.iter_mut().filter_map(Option::as_deref_mut)
    }

    /// `tops` and all below them, in the order that they run.
    pub fn below(&self, tops: &[NodeId]) -> Vec<NodeId> {
        let mut all = Vec::new();
        for &id in tops {
            all.push(id);
            all.append(&mut self.below(&self[id].children));
        }
        all
    }

    pub fn roots_in(&self, layer: Layer) -> impl Iterator<Item = &NodeId> {
        (self.roots.iter()).filter(move |&&id| self[id].info.layer == layer)
    }

    pub fn in_order(&self) -> impl Iterator<Item = &SystemNode> {
        self.below(&self.roots).into_iter().map(|id| &self[id])
    }

    /// The processes in which `tops` and all below them take part, each once.
    pub fn processes(&self, tops: &[NodeId]) -> Vec<ProcessId> {
        let mut processes = Vec::new();
        for id in self.below(tops) {
            for method in &self[id].body.methods {
                for process in &method.processes {
                    if !processes.contains(process) {
                        processes.push(*process);
                    }
                }
            }
        }
        processes
    }
}
