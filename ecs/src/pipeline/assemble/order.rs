//! Putting the systems of each group, and of the pipeline itself, in order.
//!
//! Layer, `order` and the order of adding give each a position. Constraints then become edges
//! between siblings. So does the order among the systems that have none, which therefore stay
//! as they are.

use std::any::TypeId;

use super::layers;
use super::node::{NodeId, SystemNode};
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::system::{Constraint, ConstraintSide, Identity};
use crate::util::bits::BitSet;

/// A system that has a constraint, and one of those that the constraint picks.
#[derive(Clone, Copy)]
struct Demand {
    system: NodeId,
    side: ConstraintSide,
    target: NodeId,
}

/// One sibling must run before another. Both are given by their positions.
#[derive(Clone, Copy)]
struct Edge {
    first: usize,
    second: usize,
    /// `None` if it only keeps the order of two that may not move.
    demand: Option<Demand>,
}

struct OrderGraph {
    /// By position.
    nodes: Vec<NodeId>,
    outgoing: Vec<Vec<Edge>>,
    incoming: Vec<Vec<Edge>>,
}

impl OrderGraph {
    fn add(&mut self, edge: Edge) {
        self.outgoing[edge.first].push(edge);
        self.incoming[edge.second].push(edge);
    }

    /// The position that each node aims for: its own, or that of one which it asks to run before.
    /// A node that moves up takes along all that it must follow. The error is a cycle.
    fn aims(&self) -> Result<Vec<usize>, Vec<Edge>> {
        let mut aims = (0..self.nodes.len()).collect::<Vec<_>>();
        let mut waits_for = self.outgoing.iter().map(Vec::len).collect::<Vec<_>>();
        let mut ready = (0..aims.len())
            .filter(|&at| waits_for[at] == 0)
            .collect::<Vec<_>>();
        while let Some(second) = ready.pop() {
            for &Edge { first, demand, .. } in &self.incoming[second] {
                if aims[second] < second
                    || demand.is_some_and(|demand| demand.system == self.nodes[first])
                {
                    aims[first] = aims[first].min(aims[second]);
                }
                waits_for[first] -= 1;
                ready.extend((waits_for[first] == 0).then_some(first));
            }
        }
        let Some(mut at) = waits_for.iter().position(|&count| count > 0) else {
            return Ok(aims);
        };
        // Each node that is left has an edge to another such one, so following those leads in a circle.
        let (mut path, mut visited) = (Vec::new(), vec![None; aims.len()]);
        loop {
            if let Some(start) = visited[at].replace(path.len()) {
                return Err(path.split_off(start));
            }
            let edge = self.outgoing[at]
                .iter()
                .find(|edge| waits_for[edge.second] > 0);
            path.push(*edge.expect("it waits for one"));
            at = path[path.len() - 1].second;
        }
    }

    /// Takes the node with the earliest aim among those that wait for no other, again and again.
    fn order(&self, aims: &[usize]) -> Vec<NodeId> {
        let mut by_aim = (0..aims.len()).collect::<Vec<_>>();
        by_aim.sort_by_key(|&at| aims[at]);
        let mut ranks = vec![0; aims.len()];
        (by_aim.iter().enumerate()).for_each(|(rank, &at)| ranks[at] = rank);
        let mut waits_for = self.incoming.iter().map(Vec::len).collect::<Vec<_>>();
        let (mut ready, mut order) = (BitSet::new(), Vec::new());
        (0..aims.len()).for_each(|at| ready.set(ranks[at], waits_for[at] == 0));
        while let Some(rank) = ready.pop_first() {
            order.push(self.nodes[by_aim[rank]]);
            for &Edge { second, .. } in &self.outgoing[by_aim[rank]] {
                waits_for[second] -= 1;
                ready.set(ranks[second], waits_for[second] == 0);
            }
        }
        order
    }
}

/// The keys of the selectors that pick the node.
fn keys(node: &SystemNode) -> Vec<(Option<TypeId>, &str)> {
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
    /// Orders all systems. A missing target is a problem only for those from serial `first_new` on,
    /// as the target of an older one may have been removed.
    pub(super) fn sort(&mut self, first_new: u64, problems: &mut Vec<Error>) {
        let mut nodes = self.tree.below(&self.tree.roots);
        nodes.sort_by_key(|&id| {
            (
                self.section(id),
                self.tree[id].info.order,
                self.tree[id].serial,
            )
        });
        let mut positions = vec![0; self.tree.capacity()];
        (nodes.iter().enumerate()).for_each(|(at, id)| positions[id.0 as usize] = at);
        let empty = vec![Vec::new(); nodes.len()];
        let mut graph = OrderGraph {
            nodes,
            outgoing: empty.clone(),
            incoming: empty,
        };

        for &demand in &self.demands(&graph.nodes, first_new, problems) {
            match self.siblings_for(demand) {
                Ok(Some([first, second])) => {
                    graph.add(Edge {
                        first: positions[first.0 as usize],
                        second: positions[second.0 as usize],
                        demand: Some(demand),
                    });
                }
                Ok(None) => {}
                Err(reason) => {
                    let Demand {
                        system,
                        side,
                        target,
                    } = demand;
                    let message =
                        format!("it cannot run {side} `{}`, as {reason}", self.name(target));
                    problems.push(
                        Error::new(ErrorKind::Conflict, message).in_system(self.name(system)),
                    );
                }
            }
        }
        for (&id, edges) in graph.nodes.iter().zip(&graph.outgoing) {
            self.tree[id].successors = edges
                .iter()
                .map(|edge| graph.nodes[edge.second])
                .collect::<Vec<_>>();
        }
        self.keep_unconstrained_in_order(&mut graph);

        let order = match graph.aims() {
            Ok(aims) => graph.order(&aims),
            Err(cycle) => return problems.push(self.describe_cycle(&cycle, &graph.nodes)),
        };
        self.tree.roots.clear();
        self.tree
            .unordered_mut()
            .for_each(|node| node.children.clear());
        for id in order {
            self.tree.children_mut(self.tree[id].parent).push(id);
        }
    }

    fn name(&self, id: NodeId) -> &str {
        self.tree[id].info.name()
    }

    /// A node moves only among those that have the same group and layer.
    fn section(&self, id: NodeId) -> (Option<u32>, Option<usize>) {
        let node = &self.tree[id];
        (
            node.parent.map(|parent| parent.0),
            layers::position(&self.layers, node.info.layer),
        )
    }

    fn demands(&self, nodes: &[NodeId], first_new: u64, problems: &mut Vec<Error>) -> Vec<Demand> {
        let (mut demands, mut picked) = (Vec::new(), Vec::new());
        if nodes
            .iter()
            .any(|&id| !self.tree[id].constraints.is_empty())
        {
            for &id in nodes {
                for &key in &keys(&self.tree[id]) {
                    picked.push((key, id));
                }
            }
            picked.sort_by_key(|&(key, _)| key);
            picked.dedup();
        }
        for &system in nodes {
            for Constraint {
                side,
                target,
                is_optional,
                ..
            } in &self.tree[system].constraints
            {
                let from = picked.partition_point(|&(key, _)| key < target.key());
                let targets =
                    &picked[from..picked.partition_point(|&(key, _)| key <= target.key())];
                let (side, before) = (*side, demands.len());
                for &(_, target) in targets {
                    if target != system {
                        demands.push(Demand {
                            system,
                            side,
                            target,
                        });
                    }
                }
                if demands.len() == before && !is_optional && self.tree[system].serial >= first_new
                {
                    let problem = match targets {
                        [] => {
                            let unknown = self.unknown("system, module or group", target, |_| true);
                            let message = format!(
                                "it is to run {side} `{target}`, but {unknown}; if that may be absent, use `{side}_if_present`"
                            );
                            Error::new(ErrorKind::Missing, message)
                        }
                        _ => {
                            Error::new(ErrorKind::Conflict, format!("it cannot run {side} itself"))
                        }
                    };
                    problems.push(problem.in_system(self.name(system)));
                }
            }
        }
        demands
    }

    /// The two siblings that are or hold the system and its target, in the order that they must run.
    /// `None` if their layers see to that. The error says why the demand cannot be met.
    fn siblings_for(
        &self,
        Demand {
            system,
            side,
            target,
        }: Demand,
    ) -> Result<Option<[NodeId; 2]>, String> {
        let path_up =
            |id| std::iter::successors(Some(id), |&id| self.tree[id].parent).collect::<Vec<_>>();
        let (ours, theirs) = (path_up(system), path_up(target));
        let mut from_the_top = ours.iter().rev().zip(theirs.iter().rev());
        let Some((&own, &other)) = from_the_top.find(|(own, other)| own != other) else {
            return Err(
                "one is a group that holds the other; name a system of that group".to_owned(),
            );
        };
        let ends = match side {
            ConstraintSide::Before => [own, other],
            ConstraintSide::After => [other, own],
        };
        let (first, second) = (self.section(ends[0]), self.section(ends[1]));
        if first <= second {
            return Ok((first == second).then_some(ends));
        }
        let in_layer = |id| {
            format!(
                "`{}` is in layer `{}`",
                self.name(id),
                self.tree[id].info.layer
            )
        };
        let (own, other) = (in_layer(own), in_layer(other));
        Err(format!("{own} and {other}; put them in one layer"))
    }

    /// Joins the nodes that have no constraint, and likewise those that have only the constraints
    /// of the same module.
    fn keep_unconstrained_in_order(&self, graph: &mut OrderGraph) {
        let mut latest: Vec<(Option<usize>, usize)> = Vec::new();
        for second in 0..graph.nodes.len() {
            let id = graph.nodes[second];
            if second > 0 && self.section(graph.nodes[second - 1]) != self.section(id) {
                latest.clear();
            }
            let constraints = &self.tree[id].constraints;
            if constraints
                .iter()
                .all(|constraint| constraint.import.is_some())
            {
                let import = constraints.last().and_then(|constraint| constraint.import);
                match latest.iter_mut().find(|(own, _)| *own == import) {
                    Some((_, first)) => graph.add(Edge {
                        first: std::mem::replace(first, second),
                        second,
                        demand: None,
                    }),
                    None => latest.push((import, second)),
                }
            }
        }
    }

    fn describe_cycle(&self, cycle: &[Edge], nodes: &[NodeId]) -> Error {
        let start = cycle
            .iter()
            .position(|edge| edge.demand.is_some())
            .unwrap_or(0);
        let cycle = (0..cycle.len())
            .map(|at| cycle[(start + at) % cycle.len()])
            .collect::<Vec<_>>();
        let describe = |run: &[Edge]| {
            let (first, second) = (nodes[run[0].first], nodes[run[run.len() - 1].second]);
            let Some(Demand {
                system,
                side,
                target,
            }) = run[0].demand
            else {
                return format!(
                    "`{}` comes before `{}`, and neither has a constraint of its own that would move it",
                    self.name(first),
                    self.name(second)
                );
            };
            let place = |id, sibling| match id == sibling {
                true => format!("`{}`", self.name(id)),
                false => format!("`{}` (in group `{}`)", self.name(id), self.name(sibling)),
            };
            let (own, other) = if side == ConstraintSide::Before {
                (first, second)
            } else {
                (second, first)
            };
            format!(
                "{} is to run {side} {}",
                place(system, own),
                place(target, other)
            )
        };
        let runs = cycle.chunk_by(|a, b| a.demand.is_none() && b.demand.is_none());
        // A system that is to run between two members of a group has usually just not joined it.
        let joining = match cycle[..] {
            [
                Edge {
                    first,
                    second,
                    demand: Some(one),
                },
                Edge {
                    demand: Some(other),
                    ..
                },
            ] if one.system == other.system && one.target != other.target => {
                let ends = [nodes[first], nodes[second]];
                let group = ends[usize::from(ends[0] == one.system)];
                ends.contains(&one.system).then(|| {
                    let (system, group) = (self.name(one.system), self.name(group));
                    format!(", or give `{system}` `.in_group({group:?})`")
                })
            }
            _ => None,
        };
        let joining = joining.unwrap_or_default();
        let message = format!(
            "no order meets all of these: {}; remove or change one{joining}",
            runs.map(describe).collect::<Vec<_>>().join("; ")
        );
        Error::new(ErrorKind::Conflict, message)
    }
}
