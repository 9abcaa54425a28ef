//! Explaining why constraints contradict each other.

use super::graph::Edge;
use super::node::{NodeId, SystemTree};
use crate::error::{Error, ErrorKind};
use crate::system::ConstraintSide;

/// The error for a cycle of edges. `nodes` has the node at each position that the edges name.
pub(super) fn cycle_error(mut cycle: Vec<Edge>, nodes: &[NodeId], tree: &SystemTree) -> Error {
    // Beginning with a constraint keeps a stretch of edges without one from being cut in two.
    if let Some(start) = cycle.iter().position(|edge| edge.demand.is_some()) {
        cycle.rotate_left(start);
    }
    let reasons: Vec<_> = cycle
        .chunk_by(|a, b| a.demand.is_none() && b.demand.is_none())
        .map(|stretch| describe_stretch(stretch, nodes, tree))
        .collect();
    let advice = advice_to_join_group(&cycle, nodes, tree).unwrap_or_default();
    let message = format!(
        "no order meets all of these: {}; remove or change one{advice}",
        reasons.join("; ")
    );
    Error::new(ErrorKind::Conflict, message)
}

/// Describes either one edge that comes from a constraint, or consecutive edges that don't.
fn describe_stretch(stretch: &[Edge], nodes: &[NodeId], tree: &SystemTree) -> String {
    let first = nodes[stretch[0].first];
    let last = nodes[stretch[stretch.len() - 1].second];
    let Some(demand) = stretch[0].demand else {
        return format!(
            "`{}` comes before `{}`, and neither has a constraint of its own that would move it",
            tree.name(first),
            tree.name(last)
        );
    };
    let (system_end, target_end) = match demand.side {
        ConstraintSide::Before => (first, last),
        ConstraintSide::After => (last, first),
    };
    let system = name_with_group(demand.system, system_end, tree);
    let target = name_with_group(demand.target, target_end, tree);
    format!("{system} is to run {} {target}", demand.side)
}

/// Names a system. An edge joins siblings, so its `end` is either that system or a group around it.
fn name_with_group(system: NodeId, end: NodeId, tree: &SystemTree) -> String {
    if system == end {
        format!("`{}`", tree.name(system))
    } else {
        format!("`{}` (in group `{}`)", tree.name(system), tree.name(end))
    }
}

/// A system that is to run between two members of a group has usually just not joined that group.
fn advice_to_join_group(cycle: &[Edge], nodes: &[NodeId], tree: &SystemTree) -> Option<String> {
    let [there, back] = cycle else {
        return None;
    };
    let one = there.demand?;
    let other = back.demand?;
    if one.system != other.system || one.target == other.target {
        return None;
    }
    let group = if nodes[there.first] == one.system {
        nodes[there.second]
    } else if nodes[there.second] == one.system {
        nodes[there.first]
    } else {
        return None;
    };
    let system = tree.name(one.system);
    let group = tree.name(group);
    Some(format!(", or give `{system}` `.in_group({group:?})`"))
}
