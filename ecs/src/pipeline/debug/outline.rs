//! What there is to say about each system, for people. Whatever is hidden is left out.

use crate::aspect::Usage;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{NodeId, SystemNode, SystemTree};
use crate::system::{AccessTarget, Layer, RunRate, SystemAccess, SystemInfo};

/// The description of a system or a group.
pub(crate) struct SystemOutline<'p> {
    #[cfg(feature = "inspector")]
    pub id: NodeId,
    #[cfg(feature = "inspector")]
    pub serial: u64,
    pub info: &'p SystemInfo,
    /// The names of the groups around it, and its own.
    pub path: Vec<&'p str>,
    pub module: Option<&'p str>,
    /// Its processes, and the settings that decide when it runs.
    pub runs_in: Vec<String>,
    pub masks: Vec<&'p Mask>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

impl Pipeline {
    /// The layers that have something to show, each with its systems in order.
    pub(crate) fn outline(&self) -> Vec<(Layer, Vec<SystemOutline<'_>>)> {
        let mut layers = Vec::new();
        for &layer in &self.layers {
            let mut outlines = Vec::new();
            for id in self.tree.roots_in(layer) {
                self.add_outlines(id, &[], &mut outlines);
            }
            if !outlines.is_empty() {
                layers.push((layer, outlines));
            }
        }
        layers
    }

    /// Adds the outline of a node that is inside `groups`, and then those of its members.
    fn add_outlines<'p>(
        &'p self,
        id: NodeId,
        groups: &[&'p str],
        outlines: &mut Vec<SystemOutline<'p>>,
    ) {
        let node = &self.tree[id];
        if node.info.meta.is_hidden() {
            return;
        }
        let masks = node
            .all_access()
            .flat_map(|access| &access.aspects)
            .map(|(_, aspect)| &aspect.plan.mask)
            .filter(|mask| !mask.all_components().iter().any(|id| id.meta().is_hidden()))
            .collect();
        let [reads, writes] = reads_and_writes(&Vec::from_iter(node.all_access()));
        let mut path = groups.to_vec();
        path.push(node.info.name());
        outlines.push(SystemOutline {
            #[cfg(feature = "inspector")]
            id,
            #[cfg(feature = "inspector")]
            serial: node.serial,
            info: &node.info,
            path: path.clone(),
            module: node.modules.last().map(|module| module.name.as_str()),
            runs_in: when_it_runs(&self.tree, id),
            masks,
            reads,
            writes,
        });
        for &child in &node.children {
            self.add_outlines(child, &path, outlines);
        }
    }
}

/// The names of what some functions only read, and of what they write.
pub(crate) fn reads_and_writes(functions: &[&SystemAccess]) -> [Vec<String>; 2] {
    let mut reads = target_names(functions, Usage::Read);
    let mut writes = target_names(functions, Usage::Write);
    reads.retain(|target| !writes.contains(target));
    if functions.iter().any(|access| access.has_commands) {
        writes.push("commands".to_owned());
    }
    [reads, writes]
}

/// The names of all that the functions use in the given way, each once.
fn target_names(functions: &[&SystemAccess], usage: Usage) -> Vec<String> {
    let claims = functions.iter().flat_map(|access| &access.entries);
    let mut names = Vec::new();
    for claim in claims.filter(|claim| claim.usage == usage) {
        let name = match claim.target {
            AccessTarget::Component(id)
            | AccessTarget::Resource(id)
            | AccessTarget::Events(id)
            | AccessTarget::Internal(id)
                if id.meta().is_hidden() =>
            {
                continue;
            }
            AccessTarget::Component(id) => format!("{id:?}"),
            AccessTarget::Resource(id) => format!("resource {id:?}"),
            other => other.name().replace('`', ""),
        };
        let name = match claim.world {
            Some(world) => format!("{name} in {}", world.name()),
            None => name,
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The names of a node's processes, and then a note on each setting that decides when it runs.
pub(super) fn when_it_runs(tree: &SystemTree, id: NodeId) -> Vec<String> {
    let node = &tree[id];
    let mut notes: Vec<_> = tree
        .processes(&[id])
        .iter()
        .map(ToString::to_string)
        .collect();
    notes.dedup();
    if !node.is_active {
        notes.push("off".to_owned());
    }
    if !node.conditions.is_empty() {
        notes.push("on a condition".to_owned());
    }
    if node.is_parallel {
        notes.push("parallel".to_owned());
    }
    notes.extend(node.states.iter().map(ToString::to_string));
    for rate in &node.rates {
        notes.push(match rate {
            RunRate::Every(turns) => format!("every {turns} turns"),
            RunRate::FixedStep { step, .. } => format!("in steps of {step:?}"),
            RunRate::RepeatWhile { limit, .. } => format!("repeated up to {limit} times"),
        });
    }
    notes.extend(constraint_notes(node));
    notes
}

/// Each of the node's constraints in words, as in "before physics".
pub(super) fn constraint_notes(node: &SystemNode) -> impl Iterator<Item = String> {
    node.constraints
        .iter()
        .map(|constraint| format!("{} {}", constraint.side, constraint.target))
}
