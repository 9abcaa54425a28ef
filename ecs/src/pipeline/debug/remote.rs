//! Looking at a pipeline and steering it from outside the game loop.
//!
//! Only the game loop has the values that it lends to systems, so a step waits for its next `run`.

use std::collections::HashSet;
use std::time::Duration;

use super::outline::Outline;
use crate::aspect::Usage;
use crate::component::ComponentId;
use crate::error::Error;
use crate::mask::Mask;
use crate::pipeline::Pipeline;
use crate::pipeline::assemble::node::{NodeId, SystemNode};
use crate::pipeline::run::execute::{Execution, ProcessStack, Until};
use crate::pipeline::run::lending::Lending;
use crate::pipeline::timing::MethodRecord;
use crate::system::{AccessTarget, SystemAccess};
use crate::world::World;

const HIDDEN: &str = "a hidden system";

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
    /// How many times a pause has interrupted a process.
    pub stops: u64,
    /// How many times the programs have been compiled.
    pub builds: u64,
}

/// Changes whenever the pipeline begins a frame, stops inside one, or finishes one that was stopped.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct FrameProgress {
    pub frames: u64,
    stops: u64,
    pub is_halfway: bool,
}

/// Where a pause has interrupted the pipeline.
#[derive(Clone)]
pub(crate) struct Stop {
    pub after: Option<NodeId>,
    frames: ProcessStack,
    is_in_run: bool,
    build: u64,
}

/// One system's state and measurements, summed over its methods.
#[derive(Default)]
pub(crate) struct SystemStatus {
    pub is_enabled: bool,
    /// It is switched on, and so are its groups and modules.
    pub is_active: bool,
    pub constraints: Vec<String>,
    /// The last, the mean and the worst.
    pub times: [Duration; 3],
    pub matches: Vec<usize>,
}

impl Lending<'_> {
    pub(crate) fn advance(&mut self, advance: Advance, world: &mut World) -> Result<(), Error> {
        let is_halfway = self.pipeline.is_halfway();
        match advance {
            // Unlike `step`, this stops at the end of a frame, so that the whole frame can be seen and kept.
            Advance::System if is_halfway => {
                let (frames, may_move) = (
                    self.pipeline
                        .paused
                        .replace(ProcessStack::new())
                        .unwrap_or_default(),
                    self.pipeline.is_paused_in_run,
                );
                self.execute(
                    &mut Execution::new(frames, Until::OneSystemRan, may_move),
                    world,
                )
            }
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
    pub(crate) fn progress(&self) -> FrameProgress {
        FrameProgress {
            frames: self.remote.frames,
            stops: self.remote.stops,
            is_halfway: self.is_halfway(),
        }
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        let frames = self.paused.clone().filter(|frames| !frames.is_empty())?;
        Some(Stop {
            after: self.remote.stopped_after,
            frames,
            is_in_run: self.is_paused_in_run,
            build: self.remote.builds,
        })
    }

    /// Pauses at an earlier stop. Without one, or if systems have come or gone since, it pauses between frames.
    pub(crate) fn pause_at(&mut self, stop: Option<Stop>) {
        (self.paused, self.remote.advance) = (Some(ProcessStack::new()), None);
        if let Some(stop) = stop.filter(|stop| stop.build == self.remote.builds) {
            (
                self.paused,
                self.is_paused_in_run,
                self.remote.stopped_after,
            ) = (Some(stop.frames), stop.is_in_run, stop.after);
        }
    }

    pub(crate) fn shown_name(&self, id: NodeId) -> &str {
        self.outlines()
            .find(|outline| outline.id == id)
            .map_or(HIDDEN, |outline| outline.info.name())
    }

    /// The names of the systems of which some function or condition has such an access.
    fn names_where(&self, is_wanted: impl Fn(&SystemAccess) -> bool) -> Vec<&str> {
        let has = |node: &SystemNode| {
            node.body
                .methods
                .iter()
                .map(|method| &method.call.access)
                .chain(node.conditions.iter().map(|call| &call.access))
                .any(&is_wanted)
        };
        let shown = HashSet::<_>::from_iter(self.outlines().map(|outline| outline.id.0));
        let ids = self
            .tree
            .below(&self.tree.roots)
            .into_iter()
            .filter(|&id| has(&self.tree[id]));
        ids.map(|id| {
            if shown.contains(&id.0) {
                self.tree[id].info.name()
            } else {
                HIDDEN
            }
        })
        .collect()
    }

    pub(crate) fn users_of_resource(&self, id: ComponentId) -> Vec<&str> {
        self.names_where(|access| {
            access
                .entries
                .iter()
                .any(|claim| claim.world.is_none() && claim.target == AccessTarget::Resource(id))
        })
    }

    /// The systems that can write a type's values, directly or through commands.
    pub(crate) fn possible_writers(&self, id: ComponentId, is_resource: bool) -> Vec<&str> {
        let target = if is_resource {
            AccessTarget::Resource(id)
        } else {
            AccessTarget::Component(id)
        };
        self.names_where(|access| {
            let writes = access.entries.iter().any(|claim| {
                claim.world.is_none() && claim.target == target && claim.usage == Usage::Write
            });
            writes || access.has_commands || access.is_exclusive
        })
    }

    /// Each state type, with its present value and any that it is to change to.
    pub(crate) fn states(
        &self,
        world: &World,
    ) -> impl Iterator<Item = (ComponentId, (String, Option<String>))> {
        self.states
            .firsts
            .iter()
            .filter_map(|state| Some((state.id(), state.labels(world)?)))
    }

    pub(crate) fn outlines(&self) -> impl Iterator<Item = Outline<'_>> {
        self.outline()
            .into_iter()
            .flat_map(|(_, of_layer)| of_layer)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.is_profiling
    }

    pub(crate) fn status(&self, id: NodeId) -> SystemStatus {
        let mut status = SystemStatus {
            is_enabled: self.tree[id].is_enabled,
            is_active: self.is_active_in_its_groups(id),
            constraints: self.tree[id]
                .constraints
                .iter()
                .map(|own| format!("{} {}", own.side, own.target))
                .collect(),
            ..SystemStatus::default()
        };
        for record in self.recurring_records(&self.tree.below(&[id])) {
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
            .map(|record| record.timing.last())
            .sum()
    }

    fn is_active_in_its_groups(&self, id: NodeId) -> bool {
        let mut outwards = std::iter::successors(Some(id), |&id| self.tree[id].parent);
        outwards.all(|id| self.tree[id].is_active)
    }

    fn recurring_records(&self, ids: &[NodeId]) -> impl Iterator<Item = &MethodRecord> {
        ids.iter().flat_map(move |&id| {
            let node = &self.tree[id];
            let methods = node.body.methods.iter().zip(&node.records);
            methods.filter_map(move |(method, record)| {
                (method.recurs() && self.is_active_in_its_groups(id)).then_some(record)
            })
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
    /// It says whether the system was on.
    pub(crate) fn switch(&mut self, id: NodeId, enabled: bool) -> bool {
        let was_enabled = std::mem::replace(&mut self.tree[id].is_enabled, enabled);
        self.tree.refresh_switches();
        was_enabled
    }
}
