//! What the inspector remembers of one world, and how it answers the page.

use serde_json::{Value, json};

use super::ask::Ask;
use super::edits::Edit;
use super::names::Search;
use super::plot::Plot;
use super::timeline::Timeline;
use super::types::component;
use super::undo::{Undo, UndoAction};
use super::views;
use super::warnings::Warning;
use super::writers::{self, FrameTrace};
use crate::error::Error;
use crate::pipeline::{Advance, Pipeline};
use crate::world::{World, WorldId};

/// One for each of a few tabs.
const MOST_PLOTS: usize = 4;

#[derive(Default)]
pub(super) struct Session {
    world: Option<WorldId>,
    timeline: Timeline,
    undo: Undo,
    /// Here and in `plots`, the one that was last asked for is first.
    searches: Vec<Search>,
    plots: Vec<Plot>,
    trace: Option<FrameTrace>,
}

impl Session {
    /// Takes note of what the game has done since the last poll.
    pub fn follow(&mut self, pipeline: &mut Pipeline, world: &mut World) {
        if self.world != Some(world.id()) {
            *self = Self {
                world: Some(world.id()),
                ..Self::default()
            };
        }
        if self.trace.is_some() && pipeline.remote.advance.is_none() {
            pipeline.probe = None;
        }
        if let Some(moment) = self.timeline.follow(pipeline, world) {
            self.undo.forget_after(moment);
        }
        self.trace.take_if(|_| !pipeline.is_paused());
        self.update_plots(world);
    }

    fn update_plots(&mut self, world: &World) {
        if let Some(number) = self.timeline.rewritten_from.take() {
            self.plots
                .iter_mut()
                .for_each(|plot| plot.follow(number, &self.timeline, world));
        }
    }

    /// Nobody is watching any more. Edits can still be undone, as the person may only have turned to the game's window.
    pub fn rest(&mut self, pipeline: &mut Pipeline) {
        self.timeline.rest(pipeline);
        (self.searches, self.plots) = Default::default();
        if self.trace.is_some() {
            pipeline.probe = None;
        }
    }

    pub fn answer(
        &mut self,
        ask: Ask,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        let answer = match ask {
            Ask::Overview => {
                let (time, undo) = (self.timeline.view(pipeline), self.undo.view());
                Ok(
                    json!({ "time": time, "undo": undo, "entities": world.len(), "types": views::types(world), "prefabs": views::prefabs(world) }),
                )
            }
            Ask::Entities(listing) => listing.view(&mut self.searches, world),
            Ask::Entity { entity } => Ok(views::entity(entity, pipeline, world)),
            Ask::Resources => Ok(views::resources(world)),
            Ask::Pipeline => Ok(views::pipeline(pipeline, world)),
            Ask::Memory => Ok(views::memory(world, self.bytes())),
            Ask::Template { key } => Ok(views::template(component(world, key)?, world)),
            Ask::Plot { address, path } => {
                let place = address.resolve(world)?;
                let position = self
                    .plots
                    .iter()
                    .position(|plot| plot.place == place && plot.path == path);
                let plot =
                    position.map_or_else(|| Plot::new(place, path), |at| self.plots.remove(at));
                self.plots.insert(0, plot);
                self.plots.truncate(MOST_PLOTS);
                self.plots[0].view(&self.timeline, world)
            }
            Ask::Writers(address) => {
                let trace = self
                    .trace
                    .as_ref()
                    .filter(|trace| trace.frame == self.timeline.now.frame);
                writers::view(address.resolve(world)?, trace, pipeline, world)
            }
            Ask::Pause => {
                pipeline.pause();
                Ok(Value::Null)
            }
            Ask::Advance { by } => {
                self.advance(by, pipeline);
                Ok(Value::Null)
            }
            Ask::Scrub(moment) => self
                .timeline
                .scrub(moment, pipeline, world)
                .map(|()| Value::Null),
            Ask::Undo => self
                .undo
                .undo(&mut self.timeline, pipeline, world)
                .map(|()| Value::Null),
            Ask::Edit {
                edit,
                accepted,
                gesture,
            } => self.edit(edit, &accepted, gesture, pipeline, world),
        };
        self.update_plots(world);
        answer
    }

    fn advance(&mut self, by: Advance, pipeline: &mut Pipeline) {
        pipeline.pause();
        pipeline.remote.advance = Some(by);
        // A trace covers one frame from its start, in the run that has led to the present.
        let now = self.timeline.now;
        self.trace
            .take_if(|trace| self.timeline.later_moments() > 0 || trace.frame != now.frame);
        if now.step.is_none() {
            self.trace = Some(FrameTrace::new(now.frame + 1));
        }
        pipeline.probe = None;
        if let (Some(trace), Advance::System | Advance::Frame) = (&self.trace, by) {
            trace.attach(pipeline);
        }
    }

    /// Makes the edit, unless there is a warning that the person has yet to accept.
    fn edit(
        &mut self,
        edit: Edit,
        accepted: &[String],
        gesture: Option<u64>,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        let (changes_world, later) = (edit.changes_world(), self.timeline.later_moments());
        let mut prepared = edit.prepare(pipeline, world)?;
        if changes_world && later > 0 {
            let text = format!(
                "You are looking at the past. An edit makes this the present, and drops the {later} later moments for good."
            );
            prepared.warnings.push(Warning::new("past", text));
        }
        let rewind = prepared
            .needs_snapshot
            .then(|| self.undo.prepare_rewind(pipeline, world))
            .transpose()
            .unwrap_or_else(|error| {
                prepared.warnings.push(Warning::new(
                    "lasting",
                    format!(
                        "Undo cannot take this back in full, as there can be no snapshot: {error}."
                    ),
                ));
                None
            });
        if prepared
            .warnings
            .iter()
            .any(|warning| !accepted.contains(&warning.kind))
        {
            return Ok(json!({ "label": prepared.label, "warnings": prepared.warnings }));
        }

        let (opposite, made) = (prepared.apply)(pipeline, world)?;
        if changes_world {
            self.undo.forget_after(self.timeline.now);
            self.timeline.record(pipeline, world);
        }
        if let Some(way) = rewind.or(opposite.map(UndoAction::Opposite)) {
            self.undo
                .push(prepared.label, self.timeline.now, gesture, way);
        }
        Ok(json!({ "made": made }))
    }

    fn bytes(&self) -> usize {
        let plots: usize = self.plots.iter().map(Plot::bytes).sum();
        self.timeline.history.bytes()
            + self.undo.bytes()
            + self.trace.as_ref().map_or(0, FrameTrace::bytes)
            + plots
    }
}
