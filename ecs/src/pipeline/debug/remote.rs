//! Looking at a pipeline and steering it from outside the game loop.
//!
//! Only the game loop has the values that it lends to systems, so a step waits for its next `run`.

use std::time::Duration;

use super::outline::Outline;
use crate::error::Error;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::build::node::NodeId;
use crate::pipeline::run::execute::{Execution, Until};
use crate::pipeline::run::lending::Lending;
use crate::pipeline::timing::Record;
use crate::world::World;

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Advance {
    System,
    Frame,
    Resume,
}

#[derive(Default)]
pub(crate) struct Remote {
    /// What the next `run` does instead of nothing.
    pub advance: Option<Advance>,
    /// How many frames have begun.
    pub frames: u64,
    pub stopped_after: Option<NodeId>,
}

/// One system's state and measurements, summed over its methods.
#[derive(Default)]
pub(crate) struct Status {
    pub is_enabled: bool,
    /// The last, the mean and the worst.
    pub times: [Duration; 3],
    pub matches: Vec<usize>,
}

impl Lending<'_> {
    pub(crate) fn advance(&mut self, advance: Advance, world: &mut World) -> Result<(), Error> {
        let is_halfway = self.pipeline.is_halfway();
        match advance {
            Advance::System => self.step(world).map(drop),
            Advance::Resume => self.resume(world),
            Advance::Frame if is_halfway => {
                let outcome = self.resume(world);
                self.pipeline.pause();
                outcome
            }
            Advance::Frame => {
                self.begin_frame(world);
                let frames = self.pipeline.frames_of_run(world);
                self.execute(&mut Execution::new(frames, Until::Break, true), world)
            }
        }
    }
}

impl Pipeline {
    /// Pauses, and forgets the rest of an interrupted frame.
    pub(crate) fn abandon_frame(&mut self) {
        (self.paused, self.remote.advance) = (Some(Default::default()), None);
    }

    pub(crate) fn outlines(&self) -> impl Iterator<Item = Outline<'_>> {
        self.outline()
            .into_iter()
            .flat_map(|(_, of_layer)| of_layer)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.is_profiling
    }

    pub(crate) fn status(&self, id: NodeId) -> Status {
        let mut status = Status {
            is_enabled: self.tree[id].is_enabled,
            ..Status::default()
        };
        for (_, record) in self.recurring_records(&self.tree.below(&[id])) {
            status.times[0] += record.timing.last();
            status.times[1] += record.timing.mean();
            status.times[2] += record.timing.worst();
        }
        for record in &self.tree[id].records {
            status.matches.extend(&record.matches);
        }
        status
    }

    /// The sum of the latest times of the systems that are switched on.
    pub(crate) fn busy_time(&self) -> Duration {
        let all = self.tree.below(&self.tree.roots);
        self.recurring_records(&all)
            .filter(|&(id, _)| self.tree[id].is_active)
            .map(|(_, record)| record.timing.last())
            .sum()
    }

    fn recurring_records(&self, ids: &[NodeId]) -> impl Iterator<Item = (NodeId, &Record)> {
        ids.iter().flat_map(|&id| {
            let node = &self.tree[id];
            let methods = node.body.methods.iter().zip(&node.records);
            methods.filter_map(move |(method, record)| method.recurs().then_some((id, record)))
        })
    }

    /// The filters of a system's aspects in the pipeline's own world, with their conditions on changes.
    pub(crate) fn bound_masks(&self, id: NodeId) -> impl Iterator<Item = &Mask> {
        let methods = self.tree[id].body.methods.iter();
        let masks = methods.flat_map(|method| method.call.masks());
        masks
            .filter(|(world, _)| world.is_none())
            .map(|(_, mask)| mask)
    }

    /// Unlike a `SystemSelector`, this tells two systems of one type and name apart.
    pub(crate) fn switch(&mut self, id: NodeId, enabled: bool) {
        self.tree[id].is_enabled = enabled;
        self.tree.refresh_switches();
    }
}
