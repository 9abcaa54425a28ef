//! What there is to say about each system, for people. Whatever is hidden is left out.

use crate::aspect::Usage;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{NodeId, SystemNode};
use crate::system::{AccessTarget, Layer, RunRate, SystemAccess, SystemInfo};

/// A system or a group.
pub(crate) struct Outline<'p> {
    #[cfg(feature = "inspector")]
    pub id: NodeId,
    pub info: &'p SystemInfo,
    /// The names of the groups around it, and its own.
    pub path: Vec<&'p str>,
    pub module: Option<&'p str>,
    /// Its processes, and what governs it.
    pub runs_in: Vec<String>,
    pub masks: Vec<&'p Mask>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

impl Pipeline {
    /// The layers that have something to show, each with its systems in order.
    pub(crate) fn outline(&self) -> Vec<(Layer, Vec<Outline<'_>>)> {
        let of_layer = |&layer| {
            let mut outlines = Vec::new();
            let roots = self.tree.roots_in(layer);
            roots.for_each(|&id| self.add_outlines(id, &[], &mut outlines));
            (!outlines.is_empty()).then_some((layer, outlines))
        };
        self.layers.iter().filter_map(of_layer).collect::<Vec<_>>()
    }

    fn add_outlines<'p>(&'p self, id: NodeId, groups: &[&'p str], outlines: &mut Vec<Outline<'p>>) {
        let node = &self.tree[id];
        if node.info.meta.is_hidden() {
            return;
        }
        let (mut access, mut masks) = (Vec::new(), Vec::new());
        for method in &node.body.methods {
            access.push(&method.call.access);
        }
        for condition in &node.conditions {
            access.push(&condition.access);
        }
        for access in &access {
            for (_, aspect) in &access.aspects {
                let mask = &aspect.plan.mask;
                if !mask.all_components().iter().any(|id| id.meta().is_hidden()) {
                    masks.push(mask);
                }
            }
        }
        let (mut reads, mut writes) = (
            targets(&access, Usage::Read),
            targets(&access, Usage::Write),
        );
        reads.retain(|target| !writes.contains(target));
        if access.iter().any(|access| access.has_commands) {
            writes.push("commands".to_owned());
        }
        let mut path = groups.to_vec();
        path.push(node.info.name());
        let processes = self.tree.processes(&[id]);
        let mut runs_in = processes
            .iter()
            .map(|id| id.to_string())
            .collect::<Vec<_>>();
        runs_in.append(&mut notes(node));
        outlines.push(Outline {
            #[cfg(feature = "inspector")]
            id,
            info: &node.info,
            path: path.clone(),
            module: node.modules.last().map(|module| module.name.as_str()),
            runs_in,
            masks,
            reads,
            writes,
        });
        node.children
            .iter()
            .for_each(|&child| self.add_outlines(child, &path, outlines));
    }
}

fn targets(access: &[&SystemAccess], usage: Usage) -> Vec<String> {
    let mut names = Vec::new();
    for claim in access
        .iter()
        .flat_map(|access| &access.entries)
        .filter(|claim| claim.usage == usage)
    {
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
        let name = claim
            .world
            .map_or(name.clone(), |world| format!("{name} in {}", world.name()));
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// What governs the node.
pub(crate) fn notes(node: &SystemNode) -> Vec<String> {
    let mut notes = Vec::new();
    for &(is_set, note) in &[
        (!node.is_active, "off"),
        (!node.conditions.is_empty(), "on a condition"),
        (node.is_parallel, "parallel"),
    ] {
        if is_set {
            notes.push(note.to_owned());
        }
    }
    notes.extend_from_slice(&node.state_notes);
    for rate in &node.rates {
        notes.push(match rate {
            RunRate::Every(turns) => format!("every {turns} turns"),
            RunRate::FixedStep { step, .. } => format!("in steps of {step:?}"),
            RunRate::RepeatWhile { limit, .. } => format!("repeated up to {limit} times"),
        });
    }
    for own in &node.constraints {
        notes.push(format!("{} {}", own.side, own.target));
    }
    notes
}
