//! Putting the systems of each group, and of the pipeline itself, in order.
//!
//! Layer, `order` and the order of adding give each system a position. Constraints then become edges between
//! siblings. So does the order among the systems that have no constraint, which therefore stay as they are.

use std::any::TypeId;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::cycle::cycle_error;
use super::graph::{Demand, Edge, OrderGraph};
use super::layers;
use super::node::{NodeId, SystemNode};
use super::process_order::{ProcessOrder, sort_transitions};
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::states::Transition;
use crate::system::{Constraint, ConstraintSide, Identity, ProcessId, SystemSelector};

/// A type or a name to pick by, as `SystemSelector::key` gives it.
type SelectorKey<'a> = (Option<TypeId>, &'a str);

/// The group and the layer of a node. A node moves only among those that are in the same section.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OrderSection {
    group: Option<u32>,
    layer: Option<usize>,
}

/// The keys of the selectors that pick the node.
fn selector_keys(node: &SystemNode) -> Vec<SelectorKey<'_>> {
    let mut keys = vec![(None, node.info.name())];
    if let Identity::Type(type_id) = node.identity {
        keys.push((Some(type_id), ""));
    }
    for module in &node.modules {
        keys.push((Some(module.type_id), ""));
        keys.push((None, &*module.name));
    }
    keys
}

impl Pipeline {
    /// Orders all systems.
    ///
    /// A constraint without a target is a problem only for the systems from serial `first_new` on, as the target of
    /// an older one may have been removed. With `None`, it is a problem for no system.
    pub(super) fn sort(&mut self, first_new: Option<u64>, problems: &mut Vec<Error>) {
        let mut nodes = self.tree.ids_in_order();
        nodes.sort_by_key(|&id| {
            let node = &self.tree[id];
            (self.section(id), node.info.order, node.serial)
        });
        let mut transition_pairs = HashSet::new();
        let demands = self.demands(&nodes, first_new, &mut transition_pairs, problems);
        match sort_transitions(self.states.in_order_of_adding(), &transition_pairs) {
            Ok(transitions) => self.states.transitions = transitions,
            Err(problem) => problems.push(problem),
        }
        let mut graph = OrderGraph::new(nodes);
        self.add_demands(&demands, &mut graph, problems);
        // Only constraints keep systems out of one batch, so the successors are noted before other edges are added.
        for (&id, edges) in graph.nodes.iter().zip(&graph.outgoing) {
            self.tree[id].successors = edges.iter().map(|edge| graph.nodes[edge.second]).collect();
        }
        self.keep_unconstrained_in_order(&mut graph);

        match graph.sorted() {
            Ok(order) => self.apply_order(&order),
            Err(cycle) => problems.push(cycle_error(cycle, &graph.nodes, &self.tree)),
        }
    }

    fn apply_order(&mut self, order: &[NodeId]) {
        self.tree.roots.clear();
        for node in self.tree.unordered_mut() {
            node.children.clear();
        }
        for &id in order {
            let parent = self.tree[id].parent;
            self.tree.children_mut(parent).push(id);
        }
    }

    fn section(&self, id: NodeId) -> OrderSection {
        let node = &self.tree[id];
        OrderSection {
            group: node.parent.map(|parent| parent.0),
            layer: layers::position(&self.layers, node.info.layer),
        }
    }

    /// Pairs each constraint of `nodes` with each of its targets.
    fn demands(
        &self,
        nodes: &[NodeId],
        first_new: Option<u64>,
        transition_pairs: &mut HashSet<[Transition; 2]>,
        problems: &mut Vec<Error>,
    ) -> Vec<Demand> {
        if nodes.iter().all(|&id| self.tree[id].constraints.is_empty()) {
            return Vec::new();
        }
        let picked = self.nodes_by_selector(nodes);
        let imports = self.processes_by_import(nodes);
        let mut demands = Vec::new();
        for &system in nodes {
            let node = &self.tree[system];
            let is_new = first_new.is_some_and(|first_new| node.serial >= first_new);
            for constraint in &node.constraints {
                let mut targets = picked
                    .get(&constraint.target.key())
                    .cloned()
                    .unwrap_or_default();
                let picks_itself = targets.contains(&system);
                targets.retain(|&target| target != system);
                if targets.is_empty() && is_new && !constraint.is_optional {
                    let problem = self.missing_target(constraint, picks_itself);
                    problems.push(problem.in_system(node.info.name()));
                }
                self.keep_nearest(system, &constraint.target, &mut targets);

                let own = match constraint.import {
                    Some(import) => imports[&import].clone(),
                    None => self.tree.processes(&[system]),
                };
                let others = self.tree.processes(&targets);
                let side = constraint.side;
                let order = match side {
                    ConstraintSide::Before => ProcessOrder::between(&own, &others),
                    ConstraintSide::After => ProcessOrder::between(&others, &own),
                };
                match order {
                    ProcessOrder::Shared => {
                        let demand = |target| Demand {
                            system,
                            side,
                            target,
                        };
                        demands.extend(targets.into_iter().map(demand));
                    }
                    ProcessOrder::Holds(pairs) => transition_pairs.extend(pairs),
                    ProcessOrder::Fails(processes) => {
                        problems.push(apart(constraint, processes).in_system(node.info.name()));
                    }
                }
            }
        }
        demands
    }

    /// A module's constraint is about the module as a whole, so it is enough if any of its systems shares a process.
    fn processes_by_import(&self, nodes: &[NodeId]) -> HashMap<usize, Vec<ProcessId>> {
        let mut members = HashMap::<_, Vec<_>>::new();
        for &id in nodes {
            for import in self.tree[id]
                .constraints
                .iter()
                .filter_map(|constraint| constraint.import)
            {
                members.entry(import).or_default().push(id);
            }
        }
        let processes = |(import, ids): (_, Vec<_>)| (import, self.tree.processes(&ids));
        members.into_iter().map(processes).collect()
    }

    /// A target that exists in several groups means the one in the system's own group, if there is one.
    fn keep_nearest(&self, system: NodeId, selector: &SystemSelector, targets: &mut Vec<NodeId>) {
        // The systems of a module are one target together, wherever they are.
        let is_namesake = |&target: &NodeId| self.tree[target].is(selector);
        for group in self.tree.path_to_root(system).skip(1) {
            let is_inside =
                |&target: &NodeId| self.tree.path_to_root(target).skip(1).any(|id| id == group);
            if targets
                .iter()
                .any(|target| is_namesake(target) && is_inside(target))
            {
                targets.retain(|target| is_inside(target) || !is_namesake(target));
                return;
            }
        }
    }

    /// The nodes that each selector picks, in the order of `nodes`.
    fn nodes_by_selector(&self, nodes: &[NodeId]) -> HashMap<SelectorKey<'_>, Vec<NodeId>> {
        let mut by_selector: HashMap<_, Vec<_>> = HashMap::new();
        for &id in nodes {
            for key in selector_keys(&self.tree[id]) {
                let picked = by_selector.entry(key).or_default();
                // A node can have one key twice, as when it has the same name as its module.
                if picked.last() != Some(&id) {
                    picked.push(id);
                }
            }
        }
        by_selector
    }

    /// The error for a constraint that picks no other system.
    fn missing_target(&self, constraint: &Constraint, picks_itself: bool) -> Error {
        let Constraint { side, target, .. } = constraint;
        if picks_itself {
            return Error::new(ErrorKind::Conflict, format!("it cannot run {side} itself"));
        }
        let unknown = self.unknown_selector(target);
        let message = format!(
            "it is to run {side} `{target}`, but {unknown}; if that may be absent, use \
             `{side}_if_present`"
        );
        Error::new(ErrorKind::Missing, message)
    }

    /// Adds an edge for each demand that needs one, and reports those that cannot be met.
    fn add_demands(&self, demands: &[Demand], graph: &mut OrderGraph, problems: &mut Vec<Error>) {
        let mut positions = vec![0; self.tree.capacity()];
        for (position, id) in graph.nodes.iter().enumerate() {
            positions[id.0 as usize] = position;
        }
        for &demand in demands {
            match self.siblings_for(demand) {
                Ok(Some([first, second])) => graph.add(Edge {
                    first: positions[first.0 as usize],
                    second: positions[second.0 as usize],
                    demand: Some(demand),
                }),
                Ok(None) => {}
                Err(reason) => {
                    let target = self.tree.name(demand.target);
                    let message = format!("it cannot run {} `{target}`, as {reason}", demand.side);
                    let problem = Error::new(ErrorKind::Conflict, message);
                    problems.push(problem.in_system(self.tree.name(demand.system)));
                }
            }
        }
    }

    /// The two siblings that are or hold the system and its target, in the order that they must run. `None` if their
    /// layers already put them in that order. The error says why the demand cannot be met.
    fn siblings_for(&self, demand: Demand) -> Result<Option<[NodeId; 2]>, String> {
        let system_path: Vec<_> = self.tree.path_to_root(demand.system).collect();
        let target_path: Vec<_> = self.tree.path_to_root(demand.target).collect();
        let mut from_the_top = system_path.iter().rev().zip(target_path.iter().rev());
        let Some((&own, &other)) = from_the_top.find(|(own, other)| own != other) else {
            let reason = "one is a group that holds the other; name a system of that group";
            return Err(reason.to_owned());
        };
        let [first, second] = match demand.side {
            ConstraintSide::Before => [own, other],
            ConstraintSide::After => [other, own],
        };
        match self.section(first).cmp(&self.section(second)) {
            Ordering::Less => Ok(None),
            Ordering::Equal => Ok(Some([first, second])),
            Ordering::Greater => {
                let own = self.describe_layer_of(own);
                let other = self.describe_layer_of(other);
                Err(format!("{own} and {other}; put them in one layer"))
            }
        }
    }

    fn describe_layer_of(&self, id: NodeId) -> String {
        let info = &self.tree[id].info;
        format!("`{}` is in layer `{}`", info.name(), info.layer)
    }

    /// In each section, chains together the nodes that have no constraint, so that they keep their order. The nodes
    /// whose constraints all come from the same import of a module, or from the same tuple, form a chain too.
    fn keep_unconstrained_in_order(&self, graph: &mut OrderGraph) {
        // The last position in each chain, by the chain's import and its innermost tuple.
        let mut chain_ends = HashMap::new();
        for position in 0..graph.nodes.len() {
            let id = graph.nodes[position];
            let begins_section =
                position > 0 && self.section(graph.nodes[position - 1]) != self.section(id);
            if begins_section {
                chain_ends.clear();
            }
            let constraints = &self.tree[id].constraints;
            let has_own_constraint = constraints
                .iter()
                .any(|constraint| constraint.import.is_none() && constraint.tuple().is_none());
            if has_own_constraint {
                continue;
            }
            let import = constraints.last().and_then(|constraint| constraint.import);
            let tuple = constraints.first().and_then(Constraint::tuple);
            if let Some(previous) = chain_ends.insert((import, tuple), position) {
                graph.add(Edge {
                    first: previous,
                    second: position,
                    demand: None,
                });
            }
        }
    }
}

/// The error for a constraint whose first process does not always come before its second.
fn apart(constraint: &Constraint, [first, second]: [ProcessId; 2]) -> Error {
    let Constraint { side, target, .. } = constraint;
    let order = if second.always_precedes(first) {
        format!("`{second}` comes before `{first}`")
    } else {
        format!("the game decides whether `{first}` or `{second}` comes first")
    };
    let message = format!(
        "it cannot run {side} `{target}`, as they share no process, and {order}; remove the \
         constraint, or put them in one process"
    );
    Error::new(ErrorKind::Conflict, message)
}
