//! The systems and groups of a pipeline, as a tree.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::scope::ModuleName;
use super::switch::Switch;
use crate::error::Error;
use crate::progress::{Mark, ProgressHandle, RunCounter};
use crate::state::StateBinding;
use crate::system::{Body, Call, Constraint, Identity, Injections, Layer, ProcessId};
use crate::system::{ProgressKey, RunRate, SystemAccess, SystemConfig, SystemInfo, SystemSelector};
use crate::timing::MethodRecord;
use crate::world::World;

/// A system or a group as it was added, before it becomes a [`SystemNode`].
pub(crate) struct AddedSystem {
    pub config: SystemConfig,
    pub modules: Vec<ModuleName>,
    pub is_unique: bool,
}

/// The slot of a node in its [`SystemTree`]. It is used again once the node is removed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct NodeId(pub u32);

/// Where the world keeps the count of one run rate, for one process.
pub(crate) struct RateCounter {
    /// The position of the run rate among those of its node.
    pub rate: usize,
    pub process: ProcessId,
    pub key: ProgressKey<RunCounter>,
}

/// A system, or a group of systems, in a pipeline.
// The fields that a call reads come first, so that they share a cache line.
#[repr(C, align(64))]
pub(crate) struct SystemNode {
    /// Whether its own switch and those of its modules are all on.
    pub is_active: bool,
    pub body: Body,
    pub info: SystemInfo,
    pub identity: Identity,
    /// The modules inside which it was added, outermost first.
    pub modules: Vec<ModuleName>,
    pub is_unique: bool,
    /// The group that it is in.
    pub parent: Option<NodeId>,
    /// Its number in the order of adding.
    pub serial: u64,
    pub constraints: Vec<Constraint>,
    /// The siblings that constraints put after it.
    pub successors: Vec<NodeId>,
    pub states: Vec<StateBinding>,
    /// The measurements of each of its methods.
    pub records: Vec<MethodRecord>,
    /// The members of a group, in the order that they run.
    pub children: Vec<NodeId>,
    pub is_parallel: bool,
    pub switch: Switch,
    /// For a system that runs in a change of state, whether it has had its turn in the present one.
    pub transition_turn: Option<(Mark, ProgressHandle)>,
    pub conditions: Vec<Call<bool>>,
    /// How many conditions, from the first on, were true when they were last asked.
    pub true_conditions: usize,
    /// Whether the events and changes that come while it is off are dropped.
    pub skips_while_disabled: bool,
    /// Whether it is a view, or is in a group that is one.
    pub is_view: bool,
    /// Whether it has been reported for collecting too much while off.
    pub has_warned: bool,
    pub rates: Vec<RunRate>,
    pub counters: Vec<RateCounter>,
    /// Each method, by position, with a lifecycle process that it has been through.
    pub completed: Vec<(usize, ProcessId)>,
}

impl SystemNode {
    pub fn is_group(&self) -> bool {
        matches!(self.identity, Identity::Group(_) | Identity::Tuple)
    }

    /// Whether the selector picks the node itself, as opposed to one of its modules.
    pub fn is(&self, selector: &SystemSelector) -> bool {
        let type_id = match self.identity {
            Identity::Type(type_id) => Some(type_id),
            Identity::Group(_) | Identity::Tuple => None,
        };
        selector.picks(type_id, self.info.name())
    }

    /// Whether the selector picks the node or one of its modules.
    pub fn is_picked_by(&self, selector: &SystemSelector) -> bool {
        self.is(selector) || self.modules.iter().any(|module| module.is(selector))
    }

    /// What each of its methods needs, and then what each of its conditions does.
    pub fn all_access(&self) -> impl Iterator<Item = &SystemAccess> {
        let methods = self.body.methods.iter().map(|method| &method.call.access);
        let conditions = self.conditions.iter().map(|condition| &condition.access);
        methods.chain(conditions)
    }

    /// What a call to one method needs, with the conditions that come before it.
    pub fn access(&self, method: usize) -> impl Iterator<Item = &SystemAccess> {
        let conditions = self.conditions.iter().map(|condition| &condition.access);
        conditions.chain(Some(&self.body.methods[method].call.access))
    }

    pub fn is_fixed_step(&self, rate: usize) -> bool {
        matches!(self.rates[rate], RunRate::FixedStep { .. })
    }

    pub fn has_fixed_step(&self) -> bool {
        (0..self.rates.len()).any(|rate| self.is_fixed_step(rate))
    }

    pub fn counts_frames(&self) -> bool {
        let mut methods = self.body.methods.iter();
        methods.any(|method| method.call.counts_frames())
            || self.conditions.iter().any(Call::counts_frames)
    }

    /// Fills its `#[inject]` fields, sets up the parameters of all its functions, and returns the problems.
    pub(super) fn set_up(&mut self, world: &mut World, injections: &Injections) -> Vec<Error> {
        let name = self.info.name();
        let path = self.info.meta.type_name();
        let condition_path = format!("{path} condition");
        let rate_path = format!("{path} rate");

        let mut problems = Vec::new();
        for inject in &self.body.injectors {
            if let Err(problem) = inject(&mut *self.body.state, injections) {
                problems.push(problem);
            }
        }
        for method in &mut self.body.methods {
            problems.extend(method.call.set_up([name, path], world, injections));
        }
        for condition in &mut self.conditions {
            problems.extend(condition.set_up_read_only([name, &condition_path], world, injections));
        }
        for rate in &mut self.rates {
            let names = [name, &rate_path];
            match rate {
                RunRate::Every(_) => {}
                RunRate::FixedStep { elapsed, .. } => {
                    problems.extend(elapsed.set_up_read_only(names, world, injections));
                }
                RunRate::RepeatWhile { condition, .. } => {
                    problems.extend(condition.set_up_read_only(names, world, injections));
                }
            }
        }
        problems
    }
}

/// A node that reads events or changes, but is not running, so that they build up for it.
#[derive(Clone, Copy)]
pub(crate) struct IdleReader {
    pub node: NodeId,
    /// Whether the node, or a group around it, has `skip_while_disabled`.
    pub skips: bool,
}

/// What holds for all the views of a pipeline.
#[derive(Clone, Copy, Default)]
pub(crate) struct ViewSummary {
    pub exist: bool,
    /// The pipeline has nothing else, so a peer may do without it.
    pub are_all: bool,
    pub change_lent_worlds: bool,
}

/// All the systems and groups of a pipeline. A group is the parent of its members.
#[derive(Default)]
pub(crate) struct SystemTree {
    /// A slot is empty once its node is removed, and while the node is out on another thread.
    nodes: Vec<Option<Box<SystemNode>>>,
    /// The slots of removed nodes.
    vacant: Vec<NodeId>,
    pub(super) groups: HashMap<Arc<str>, NodeId>,
    pub(super) next_serial: u64,
    /// The nodes that are in no group, in the order that they run.
    pub roots: Vec<NodeId>,
    /// The switch of each module that some node was added in.
    pub module_switches: Vec<(ModuleName, Switch)>,
    /// What the count of refills of the world's progress was when the switches were last read.
    pub refills_seen: u64,
    pub idle_readers: Vec<IdleReader>,
    /// The nodes that have something to drop while the game is not in their state.
    pub state_bound: Vec<IdleReader>,
    /// The nodes that read events which have a lifetime.
    pub frame_counters: Vec<NodeId>,
    pub views: ViewSummary,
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
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            NodeId(self.nodes.len() as u32 - 1)
        });
        self.put_back(id, Box::new(node));
        id
    }

    /// The length that a table needs in order to have an entry for each node's id.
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

    /// Takes a node out of its slot, so that another thread can have it until [`put_back`](Self::put_back).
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
        let subtree = self.below(&[id]);
        self.roots.retain(|&root| root != id);
        for node in self.unordered_mut() {
            node.children.retain(|&child| child != id);
        }
        self.vacant.extend_from_slice(&subtree);
        let detached = subtree.into_iter().map(|id| *self.take_out(id)).collect();
        self.groups
            .retain(|_, group| self.nodes[group.0 as usize].is_some());
        detached
    }

    /// Reads the switches again if a restore or a load may have moved them.
    #[inline]
    pub fn follow_restores(&mut self, world: &World) {
        if self.refills_seen != world.store.progress.refills {
            self.refills_seen = world.store.progress.refills;
            self.refresh_switches();
        }
    }

    /// Forgets which systems have had their turn in a change of state.
    pub fn clear_transition_turns(&self) {
        for (turn, _) in self
            .unordered()
            .filter_map(|node| node.transition_turn.as_ref())
        {
            turn.set(0);
        }
    }

    /// Works out which nodes are active, after a switch has changed.
    pub fn refresh_switches(&mut self) {
        let modules = self
            .module_switches
            .iter()
            .filter(|(_, switch)| !switch.is_on());
        for node in self.nodes.iter_mut().flatten() {
            let is_in =
                |module: &ModuleName| node.modules.iter().any(|own| own.type_id == module.type_id);
            let is_in_disabled_module = modules.clone().any(|(module, _)| is_in(module));
            node.is_active = node.switch.is_on() && !is_in_disabled_module;
        }
        let mut found = std::mem::take(&mut self.idle_readers);
        found.clear();
        self.find_idle_readers(&self.roots, false, false, &mut found);
        self.idle_readers = found;
    }

    /// Lists the nodes that need attention in each frame, after systems have been added or removed.
    pub(super) fn list_readers(&mut self) {
        self.state_bound.clear();
        self.frame_counters.clear();
        for id in self.ids_in_order() {
            let node = &self[id];
            let skips = node.all_access().any(|access| access.has_param_hooks)
                && self
                    .path_to_root(id)
                    .any(|id| self[id].skips_while_disabled);
            let has_steps = node.has_fixed_step();
            let counts_frames = node.counts_frames();
            if (skips || has_steps) && self.path_to_root(id).any(|id| !self[id].states.is_empty()) {
                self.state_bound.push(IdleReader { node: id, skips });
            }
            self.frame_counters.extend(counts_frames.then_some(id));
        }
    }

    /// Searches `ids` and all below them. A group's switch and its `skip_while_disabled` hold for all that is in it,
    /// so they are passed down.
    fn find_idle_readers(
        &self,
        ids: &[NodeId],
        group_is_off: bool,
        group_skips: bool,
        found: &mut Vec<IdleReader>,
    ) {
        for &id in ids {
            let node = &self[id];
            let is_off = group_is_off || !node.is_active;
            let skips = group_skips || node.skips_while_disabled;
            if is_off && node.all_access().any(|access| access.has_param_hooks) {
                found.push(IdleReader { node: id, skips });
            }
            self.find_idle_readers(&node.children, is_off, skips, found);
        }
    }

    /// The node, and then each group around it, from the inside out.
    pub fn path_to_root(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    pub fn name(&self, id: NodeId) -> &str {
        self[id].info.name()
    }

    pub fn unordered(&self) -> impl Iterator<Item = &SystemNode> {
        self.nodes.iter().filter_map(Option::as_deref)
    }

    pub fn unordered_with_ids(&self) -> impl Iterator<Item = (NodeId, &SystemNode)> {
        let slots = (0..).map(NodeId).zip(&self.nodes);
        slots.filter_map(|(id, slot)| Some((id, slot.as_deref()?)))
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

    /// Every node's id, in the order that they run.
    pub fn ids_in_order(&self) -> Vec<NodeId> {
        self.below(&self.roots)
    }

    pub fn roots_in(&self, layer: Layer) -> impl Iterator<Item = NodeId> {
        let roots = self.roots.iter().copied();
        roots.filter(move |&id| self[id].info.layer == layer)
    }

    pub fn in_order(&self) -> impl Iterator<Item = &SystemNode> {
        self.ids_in_order().into_iter().map(|id| &self[id])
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
