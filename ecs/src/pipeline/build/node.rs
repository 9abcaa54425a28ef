//! The systems and groups of a pipeline, as a tree.

use std::any::TypeId;
use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::layers;
use super::module::ModuleName;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::timing::Record;
use crate::progress::RunCounter;
use crate::system::{Body, Call, Constraint, Identity, Injections, Layer, ProcessId};
use crate::system::{ProgressKey, RunRate, SystemAccess, SystemConfig, SystemInfo, SystemSelector};
use crate::world::World;

/// A system or a group as it was added.
pub(crate) struct Entry {
    pub config: SystemConfig,
    pub modules: Vec<ModuleName>,
    pub is_unique: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct NodeId(pub u32);

pub(crate) struct Node {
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
    pub body: Body,
    /// One for each method.
    pub records: Vec<Record>,
    /// In the order that they run.
    pub children: Vec<NodeId>,
    pub is_parallel: bool,
    /// Its own switch.
    pub is_enabled: bool,
    /// Its own switch and those of its modules.
    pub is_active: bool,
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

impl Node {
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
        conditions.chain([&self.body.methods[method].call.access])
    }

    fn set_up(&mut self, world: &mut World, injections: &Injections) -> Vec<Error> {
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
pub(crate) struct Tree {
    /// A slot is empty once its node is removed, and while the node is out on another thread.
    nodes: Vec<Option<Box<Node>>>,
    vacant: Vec<NodeId>,
    groups: HashMap<Arc<str>, NodeId>,
    next_serial: u64,
    /// In the order that they run.
    pub roots: Vec<NodeId>,
    pub disabled_modules: Vec<TypeId>,
    /// The nodes that have something to see but are off, each with whether it skips that.
    pub idle_readers: Vec<(NodeId, bool)>,
}

impl Index<NodeId> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.nodes[id.0 as usize]
            .as_deref()
            .expect("the node is in the tree")
    }
}

impl IndexMut<NodeId> for Tree {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes[id.0 as usize]
            .as_deref_mut()
            .expect("the node is in the tree")
    }
}

impl Tree {
    fn insert(&mut self, node: Node) -> NodeId {
        let id = self.vacant.pop().unwrap_or(NodeId(self.nodes.len() as u32));
        self.nodes
            .resize_with(self.nodes.len().max(id.0 as usize + 1), || None);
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

    pub fn take_out(&mut self, id: NodeId) -> Box<Node> {
        self.nodes[id.0 as usize]
            .take()
            .expect("the node is in the tree")
    }

    pub fn put_back(&mut self, id: NodeId, node: Box<Node>) {
        self.nodes[id.0 as usize] = Some(node);
    }

    /// Takes a node out of the tree for good, with all below it.
    pub fn detach(&mut self, id: NodeId) -> Vec<Node> {
        let doomed = self.below(&[id]);
        self.roots.retain(|&root| root != id);
        self.unordered_mut()
            .for_each(|node| node.children.retain(|&child| child != id));
        self.vacant.extend(&doomed);
        let detached = Vec::from_iter(doomed.into_iter().map(|id| *self.take_out(id)));
        self.groups
            .retain(|_, group| self.nodes[group.0 as usize].is_some());
        detached
    }

    /// Works out which nodes are active, after a switch has changed.
    pub fn refresh_switches(&mut self) {
        for node in self.nodes.iter_mut().flatten() {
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

    pub fn find(&self, is_wanted: impl Fn(&Node) -> bool) -> Option<NodeId> {
        let at = self
            .nodes
            .iter()
            .position(|node| node.as_deref().is_some_and(&is_wanted))?;
        Some(NodeId(at as u32))
    }

    pub fn unordered(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter_map(Option::as_deref)
    }

    pub fn unordered_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.nodes.iter_mut().filter_map(Option::as_deref_mut)
    }

    /// `tops` and all below them, in the order that they run.
    pub fn below(&self, tops: &[NodeId]) -> Vec<NodeId> {
        let with_children = |&id| [id].into_iter().chain(self.below(&self[id].children));
        tops.iter().flat_map(with_children).collect()
    }

    pub fn roots_in(&self, layer: Layer) -> impl Iterator<Item = &NodeId> {
        (self.roots.iter()).filter(move |&&id| self[id].info.layer == layer)
    }

    pub fn in_order(&self) -> impl Iterator<Item = &Node> {
        self.below(&self.roots).into_iter().map(|id| &self[id])
    }

    /// The processes in which `tops` and all below them take part, each once.
    pub fn processes(&self, tops: &[NodeId]) -> Vec<ProcessId> {
        let methods = self
            .below(tops)
            .into_iter()
            .flat_map(|id| &self[id].body.methods);
        let mut processes = Vec::new();
        for &process in methods.flat_map(|method| &method.processes) {
            if !processes.contains(&process) {
                processes.push(process);
            }
        }
        processes
    }
}

impl Pipeline {
    /// Checks and wires systems, and gives them their places. They run once the pipeline is compiled.
    pub(crate) fn adopt_all(
        &mut self,
        mut entries: Vec<Entry>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> Vec<NodeId> {
        let (mut adopted, first_new) = (Vec::new(), self.tree.next_serial);
        // A group may be added after those that join it, and may itself join another.
        loop {
            let is_ready = |entry: &mut Entry| {
                (entry.config.group.as_ref()).is_none_or(|name| self.tree.group(name).is_some())
            };
            let ready = Vec::from_iter(entries.extract_if(.., is_ready));
            if ready.is_empty() {
                break;
            }
            for Entry {
                mut config,
                modules,
                is_unique,
            } in ready
            {
                let parent = config.group.take().and_then(|name| self.tree.group(&name));
                let id = self.make_node(config, parent, world, problems);
                (self.tree[id].modules, self.tree[id].is_unique) = (modules, is_unique);
                adopted.push(id);
            }
        }
        problems.extend(
            entries
                .iter()
                .filter_map(|entry| self.missing_group(entry, &entries)),
        );
        // What is missing for want of its group would be reported again, as a missing target.
        self.sort(
            if entries.is_empty() {
                first_new
            } else {
                u64::MAX
            },
            problems,
        );
        adopted
    }

    fn missing_group(&self, Entry { config, .. }: &Entry, waiting: &[Entry]) -> Option<Error> {
        let name = config.group.as_ref()?;
        let group = Identity::Group(name.clone());
        let error = match waiting.iter().find(|other| other.config.includes(&group)) {
            Some(Entry { config: other, .. }) => {
                let message = format!(
                    "group `{name}` has no place, as `{}` waits to join group `{}`; add one of them \
                     without `in_group`",
                    other.name,
                    other.group.as_deref()?
                );
                Error::new(ErrorKind::Conflict, message)
            }
            None => self.unknown("group", name, Node::is_group),
        };
        Some(error.in_system(&config.name))
    }

    fn make_node(
        &mut self,
        mut config: SystemConfig,
        parent: Option<NodeId>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> NodeId {
        let default_layer = parent.map_or(Layer::BASIC, |parent| self.tree[parent].info.layer);
        let layer = config.place.layer.unwrap_or(default_layer);
        let state_notes = self.states.bind(&mut config, world);
        self.tree.next_serial += 1;
        let mut node = Node {
            info: SystemInfo {
                name: config.name,
                meta: config.meta,
                layer,
                order: config.place.order.unwrap_or(0),
            },
            identity: config.identity,
            modules: Vec::new(),
            is_unique: false,
            parent,
            serial: self.tree.next_serial - 1,
            constraints: config.constraints,
            successors: Vec::new(),
            state_notes,
            records: config
                .body
                .methods
                .iter()
                .map(|_| Record::default())
                .collect(),
            body: config.body,
            children: Vec::new(),
            is_parallel: config.is_parallel,
            is_enabled: config.is_enabled,
            is_active: config.is_enabled,
            conditions: config.conditions,
            true_conditions: 0,
            skips_while_disabled: config.skips_while_disabled,
            has_warned: false,
            rates: config.rates,
            counters: Vec::new(),
            completed: Vec::new(),
        };
        let mut own = config.problems;
        if config.place.layer.is_some() && !self.layers.contains(&layer) {
            own.push(layers::undeclared(layer, ""));
        }
        if let Some(group) = config.group {
            let message = format!(
                "it is in a group already, so it cannot join `{group}`; add it to the pipeline itself"
            );
            own.push(Error::new(ErrorKind::Conflict, message));
        }
        own.extend(node.set_up(world, &self.injections));
        problems.extend(
            own.into_iter()
                .map(|problem| problem.in_system(node.info.name())),
        );
        let group_name = node.is_group().then(|| node.info.name.clone());
        let id = self.tree.insert(node);
        self.tree.children_mut(parent).push(id);
        for child in config.children {
            self.make_node(child, Some(id), world, problems);
        }
        if let Some(name) = group_name
            && *self.tree.groups.entry(name.clone()).or_insert(id) != id
        {
            let message = format!("two groups are named `{name}`; rename one, or merge them");
            problems.push(Error::new(ErrorKind::Duplicate, message));
        }
        id
    }
}
