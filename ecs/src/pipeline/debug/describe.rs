//! A pipeline as text: Markdown for people, and `Debug`.

use std::fmt::{self, Display};

use super::outline::{SystemOutline, when_it_runs};
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{NodeId, SystemTree};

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
        for (layer, outlines) in self.outline() {
            page += &format!("\n## {}\n\n{TABLE_HEAD}", escaped(layer.name()));
            page.extend(outlines.iter().map(table_row));
        }
        page
    }
}

fn table_row(outline: &SystemOutline<'_>) -> String {
    let module = outline
        .module
        .map_or(String::new(), |module| format!(" ({module})"));
    let masks: Vec<_> = outline.masks.iter().map(ToString::to_string).collect();
    let mut paragraphs = outline.info.meta.description().split("\n\n");
    let cells = [
        outline.path.join(" / ") + &module,
        joined(&outline.runs_in),
        masks.join("; "),
        joined(&outline.reads),
        joined(&outline.writes),
        paragraphs.next().unwrap_or_default().to_owned(),
    ];
    let cells = cells.map(|cell| escaped(&cell));
    format!("| {} |\n", cells.join(" | "))
}

/// Makes a text fit in one cell of a Markdown table.
fn escaped(text: &str) -> String {
    text.replace('|', "\\|")
        .replace('<', "\\<")
        .replace('\n', " ")
}

/// The items with commas between them.
pub(crate) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    let texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(", ")
}

/// Shows a node's name, processes and settings, and the members of a group.
struct NodeSummary<'a> {
    tree: &'a SystemTree,
    id: NodeId,
}

impl fmt::Debug for NodeSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tree, id } = *self;
        let node = &tree[id];
        write!(f, "{} ({})", node.info.name, joined(when_it_runs(tree, id)))?;
        if node.is_group() {
            let members = node.children.iter().map(|&id| NodeSummary { tree, id });
            f.write_str(" ")?;
            f.debug_list().entries(members).finish()?;
        }
        Ok(())
    }
}

/// Shows the systems by layer.
impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pipeline = f.debug_struct("Pipeline");
        for &layer in &self.layers {
            let tree = &self.tree;
            let systems: Vec<_> = tree
                .roots_in(layer)
                .map(|id| NodeSummary { tree, id })
                .collect();
            if !systems.is_empty() {
                pipeline.field(layer.name(), &systems);
            }
        }
        pipeline.finish()
    }
}
