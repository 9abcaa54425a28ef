//! A pipeline as text: Markdown for people, and `Debug`.

use std::fmt::{self, Display};

use super::Pipeline;
use super::node::{Node, NodeId, Tree};
use crate::aspect::Usage;
use crate::system::{Needs, Pace, Subject};

const TABLE_HEAD: &str =
    "| System | Runs in | Matches | Reads | Writes | Description |\n|---|---|---|---|---|---|\n";

impl Pipeline {
    /// A Markdown page of the layers, their systems, and what each matches, reads and writes.
    ///
    /// Names and descriptions come from metadata. Hidden systems and components are left out.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Velocity(f32);
    /// fn movement(_: (Inc<&mut Position>, Inc<&Velocity>)) {}
    ///
    /// let pipeline = Pipeline::builder().add_system(movement).build(&mut World::new())?;
    /// let row = "| movement | Run | inc(Position, Velocity) | Velocity | Position |  |";
    /// assert!(pipeline.describe().contains(row));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn describe(&self) -> String {
        let mut page = String::from("# Pipeline\n");
        for &layer in &self.layers {
            let mut rows = String::new();
            for &id in self
                .tree
                .roots
                .iter()
                .filter(|&&id| self.tree[id].info.layer == layer)
            {
                write_rows(&self.tree, id, "", &mut rows);
            }
            if !rows.is_empty() {
                page += &format!("\n## {}\n\n{TABLE_HEAD}{rows}", escaped(layer.name()));
            }
        }
        page
    }
}

fn write_rows(tree: &Tree, id: NodeId, groups: &str, rows: &mut String) {
    let node = &tree[id];
    if node.info.meta.is_hidden() {
        return;
    }
    let methods = node.body.methods.iter().map(|method| &method.call.needs);
    let needs: Vec<&Needs> = methods
        .chain(node.conditions.iter().map(|condition| &condition.needs))
        .collect();
    let masks = needs
        .iter()
        .flat_map(|needs| &needs.aspects)
        .map(|(_, aspect)| &aspect.plan.mask);
    let masks = masks.filter(|mask| !mask.components().any(|id| id.meta().is_hidden()));
    let mut writes = subjects(&needs, Usage::Write);
    let mut reads = subjects(&needs, Usage::Read);
    reads.retain(|subject| !writes.contains(subject));
    if needs.iter().any(|needs| needs.has_commands) {
        writes.push("commands".to_owned());
    }
    let path = format!("{groups}{}", node.info.name);
    let module = node
        .modules
        .last()
        .map_or(String::new(), |module| format!(" ({})", module.name));
    let cells = [
        path.clone() + &module,
        joined(
            tree.processes(&[id])
                .iter()
                .map(ToString::to_string)
                .chain(notes(node)),
        ),
        masks
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join("; "),
        joined(reads),
        joined(writes),
        node.info
            .meta
            .description()
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .to_owned(),
    ];
    *rows += &format!("| {} |\n", cells.map(|cell| escaped(&cell)).join(" | "));
    for &child in &node.children {
        write_rows(tree, child, &format!("{path} / "), rows);
    }
}

fn subjects(needs: &[&Needs], usage: Usage) -> Vec<String> {
    let mut names = Vec::new();
    for claim in needs
        .iter()
        .flat_map(|needs| &needs.claims)
        .filter(|claim| claim.usage == usage)
    {
        let name = match claim.subject {
            Subject::Component(id)
            | Subject::Resource(id)
            | Subject::Events(id)
            | Subject::Links(id)
                if id.meta().is_hidden() =>
            {
                continue;
            }
            Subject::Component(id) => format!("{id:?}"),
            Subject::Resource(id) => format!("resource {id:?}"),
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
fn notes(node: &Node) -> Vec<String> {
    let flags = [
        (!node.is_active, "off"),
        (!node.conditions.is_empty(), "on a condition"),
        (node.is_parallel, "parallel"),
    ];
    let flags = flags
        .into_iter()
        .filter(|&(is_set, _)| is_set)
        .map(|(_, note)| note.to_owned());
    let paces = node.paces.iter().map(|pace| match pace {
        Pace::Every(turns) => format!("every {turns} turns"),
        Pace::FixedStep { step, .. } => format!("in steps of {step:?}"),
        Pace::RepeatWhile { limit, .. } => format!("repeated up to {limit} times"),
    });
    flags.chain(paces).collect()
}

fn escaped(text: &str) -> String {
    text.replace('|', "\\|")
        .replace('<', "\\<")
        .replace('\n', " ")
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

struct Outline<'a>(&'a Tree, NodeId);

impl fmt::Debug for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(tree, id) = *self;
        let details = tree
            .processes(&[id])
            .into_iter()
            .map(|process| process.to_string());
        write!(
            f,
            "{} ({})",
            tree[id].info.name,
            joined(details.chain(notes(&tree[id])))
        )?;
        if tree[id].is_group() {
            f.write_str(" ")?;
            f.debug_list()
                .entries(tree[id].children.iter().map(|&child| Outline(tree, child)))
                .finish()?;
        }
        Ok(())
    }
}

/// Shows the systems by layer.
impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pipeline = f.debug_struct("Pipeline");
        for &layer in &self.layers {
            let roots = self
                .tree
                .roots
                .iter()
                .filter(|&&id| self.tree[id].info.layer == layer);
            let systems: Vec<_> = roots.map(|&id| Outline(&self.tree, id)).collect();
            if !systems.is_empty() {
                pipeline.field(layer.name(), &systems);
            }
        }
        pipeline.finish()
    }
}
