//! The graph of which systems must run before which, and its topological sort.
//!
//! A node is known here by its *position*: where it would run if there were no constraints.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::node::NodeId;
use crate::system::ConstraintSide;

/// A system that has a constraint, and one of the systems that the constraint picks.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub system: NodeId,
    pub side: ConstraintSide,
    pub target: NodeId,
}

/// Says that the node at position `first` must run before its sibling at position `second`.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub first: usize,
    pub second: usize,
    /// The reason for the edge. `None` if it only keeps the order of two nodes that may not move.
    pub demand: Option<Demand>,
}

/// Each of the lists has an entry for each position.
pub(super) struct OrderGraph {
    pub nodes: Vec<NodeId>,
    pub outgoing: Vec<Vec<Edge>>,
    incoming: Vec<Vec<Edge>>,
}

impl OrderGraph {
    pub fn new(nodes: Vec<NodeId>) -> Self {
        Self {
            outgoing: vec![Vec::new(); nodes.len()],
            incoming: vec![Vec::new(); nodes.len()],
            nodes,
        }
    }

    pub fn add(&mut self, edge: Edge) {
        self.outgoing[edge.first].push(edge);
        self.incoming[edge.second].push(edge);
    }

    /// The nodes in an order that respects every edge, or else the edges of a cycle.
    ///
    /// Among the nodes that wait for no other, the one with the earliest aim is always taken next.
    pub fn sorted(&self) -> Result<Vec<NodeId>, Vec<Edge>> {
        let aims = self.aims()?;
        let priority = |position: usize| Reverse((aims[position], position));
        let mut waits_for: Vec<_> = self.incoming.iter().map(Vec::len).collect();
        let mut ready: BinaryHeap<_> = (0..self.nodes.len())
            .filter(|&position| waits_for[position] == 0)
            .map(priority)
            .collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, position))) = ready.pop() {
            order.push(self.nodes[position]);
            for edge in &self.outgoing[position] {
                waits_for[edge.second] -= 1;
                if waits_for[edge.second] == 0 {
                    ready.push(priority(edge.second));
                }
            }
        }
        Ok(order)
    }

    /// The position that each node aims for: its own, or that of a node which it asks to run before. A node that
    /// moves up takes along all that it must follow. The error is a cycle.
    fn aims(&self) -> Result<Vec<usize>, Vec<Edge>> {
        let mut aims: Vec<_> = (0..self.nodes.len()).collect();
        // Aims are passed backwards along the edges, so a node's aim is final once those of its successors are.
        let mut open_successors: Vec<_> = self.outgoing.iter().map(Vec::len).collect();
        let mut ready: Vec<_> = (0..self.nodes.len())
            .filter(|&position| open_successors[position] == 0)
            .collect();
        while let Some(second) = ready.pop() {
            for &Edge { first, demand, .. } in &self.incoming[second] {
                let second_moves_up = aims[second] < second;
                let first_has_asked =
                    demand.is_some_and(|demand| demand.system == self.nodes[first]);
                if second_moves_up || first_has_asked {
                    aims[first] = aims[first].min(aims[second]);
                }
                open_successors[first] -= 1;
                if open_successors[first] == 0 {
                    ready.push(first);
                }
            }
        }
        match open_successors.iter().position(|&count| count > 0) {
            Some(stuck) => Err(self.find_cycle(stuck, &open_successors)),
            None => Ok(aims),
        }
    }

    /// Each node that still has open successors has an edge to another such node, so following those edges from
    /// `start` leads into a cycle.
    fn find_cycle(&self, start: usize, open_successors: &[usize]) -> Vec<Edge> {
        let mut path = Vec::new();
        let mut step_of_visit = vec![None; self.nodes.len()];
        let mut position = start;
        loop {
            if let Some(step) = step_of_visit[position] {
                return path.split_off(step);
            }
            step_of_visit[position] = Some(path.len());
            let edge = self.outgoing[position]
                .iter()
                .find(|edge| open_successors[edge.second] > 0)
                .expect("it waits for one");
            path.push(*edge);
            position = edge.second;
        }
    }
}
