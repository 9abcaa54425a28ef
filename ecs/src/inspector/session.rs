//! What the inspector remembers of one world, and how it answers the page.

use serde_json::{Value, json};

use super::ask::Ask;
use super::edits::Edit;
use super::names::Search;
use super::plot::Plot;
use super::prepared::PreparedEdit;
use super::timeline::Timeline;
use super::types::{ValueAddress, component};
use super::undo::{Undo, UndoAction};
use super::views;
use super::warnings::Warning;
use super::writers::{self, FrameTrace};
use crate::error::Error;
use crate::pipeline::{Advance, Pipeline};
use crate::world::{World, WorldId};

/// Each tab of the browser shows one plot, and a few tabs may be open.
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
        // The probe is needed only for the step that the page has asked for.
        if self.trace.is_some() && pipeline.remote.advance.is_none() {
            pipeline.probe = None;
        }
        if let Some(moment) = self.timeline.follow(pipeline, world) {
            self.undo.forget_after(moment);
        }
        if !pipeline.is_paused() {
            self.trace = None;
        }
        self.update_plots(world);
    }

    fn update_plots(&mut self, world: &World) {
        if let Some(number) = self.timeline.rewritten_from.take() {
            for plot in &mut self.plots {
                plot.follow(number, &self.timeline, world);
            }
        }
    }

    /// Frees what is only needed while somebody is watching. Edits can still be undone, as the person may only have
    /// turned to the game's window.
    pub fn rest(&mut self, pipeline: &mut Pipeline) {
        self.timeline.rest(pipeline);
        self.searches = Vec::new();
        self.plots = Vec::new();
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
            Ask::Overview => Ok(self.overview(pipeline, world)),
            Ask::Entities(listing) => listing.view(&mut self.searches, world),
            Ask::Entity { entity } => Ok(views::entity(entity, pipeline, world)),
            Ask::Resources => Ok(views::resources(world)),
            Ask::Pipeline => Ok(views::pipeline(pipeline, world)),
            Ask::Memory => Ok(views::memory(world, self.bytes())),
            Ask::Template { key } => Ok(views::template(component(world, key)?, world)),
            Ask::Plot { address, path } => self.plot(address.resolve(world)?, path, world),
            Ask::Writers(address) => {
                let frame = self.timeline.now.frame;
                let trace = self.trace.as_ref().filter(|trace| trace.frame == frame);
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

    fn overview(&self, pipeline: &Pipeline, world: &World) -> Value {
        json!({
            "time": self.timeline.view(pipeline),
            "undo": self.undo.view(),
            "entities": world.len(),
            "types": views::types(world),
            "prefabs": views::prefabs(world),
        })
    }

    fn plot(
        &mut self,
        address: ValueAddress,
        path: Vec<String>,
        world: &World,
    ) -> Result<Value, Error> {
        let known = self
            .plots
            .iter()
            .position(|plot| plot.is_of(address, &path));
        let plot = match known {
            Some(position) => self.plots.remove(position),
            None => Plot::new(address, path),
        };
        self.plots.insert(0, plot);
        self.plots.truncate(MOST_PLOTS);
        self.plots[0].view(&self.timeline, world)
    }

    /// Has the next `run` advance the game, and traces that unless the game is to run freely.
    fn advance(&mut self, by: Advance, pipeline: &mut Pipeline) {
        pipeline.pause();
        pipeline.remote.advance = Some(by);

        // A trace covers one frame from its start, in the run that has led to the present.
        let now = self.timeline.now;
        let is_between_frames = now.step.is_none();
        if is_between_frames {
            self.trace = Some(FrameTrace::new(now.frame + 1));
        } else if let Some(trace) = &self.trace
            && (trace.frame != now.frame || self.timeline.later_moments() > 0)
        {
            self.trace = None;
        }

        pipeline.probe = None;
        if let Some(trace) = &self.trace
            && matches!(by, Advance::System | Advance::Frame)
        {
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
        let changes_world = edit.changes_world();
        let mut prepared = edit.prepare(pipeline, world)?;
        let later = self.timeline.later_moments();
        if changes_world && later > 0 {
            let text = format!(
                "You are looking at the past. An edit makes this the present, and drops the \
                 {later} later moments for good."
            );
            prepared.warnings.push(Warning::new("past", text));
        }
        let rewind = self.prepare_rewind(&mut prepared, pipeline, world);
        let is_accepted = |warning: &Warning| accepted.contains(&warning.kind);
        if !prepared.warnings.iter().all(is_accepted) {
            return Ok(json!({ "label": prepared.label, "warnings": prepared.warnings }));
        }

        let outcome = (prepared.apply)(pipeline, world)?;
        if changes_world {
            self.undo.forget_after(self.timeline.now);
            self.timeline.record(pipeline, world);
        }
        let opposite = outcome.opposite.map(UndoAction::Opposite);
        if let Some(action) = rewind.or(opposite) {
            self.undo
                .push(prepared.label, self.timeline.now, gesture, action);
        }
        Ok(json!({ "made": outcome.spawned }))
    }

    /// Takes a snapshot if the edit needs one to be undone. If that fails, the edit gets a warning instead.
    fn prepare_rewind(
        &mut self,
        edit: &mut PreparedEdit,
        pipeline: &Pipeline,
        world: &mut World,
    ) -> Option<UndoAction> {
        if !edit.needs_snapshot {
            return None;
        }
        match self.undo.prepare_rewind(pipeline, world) {
            Ok(rewind) => Some(rewind),
            Err(error) => {
                let text = format!(
                    "Undo cannot take this back in full, as there can be no snapshot: {error}."
                );
                edit.warnings.push(Warning::new("lasting", text));
                None
            }
        }
    }

    fn bytes(&self) -> usize {
        let plots: usize = self.plots.iter().map(Plot::bytes).sum();
        self.timeline.history.bytes()
            + self.undo.bytes()
            + self.trace.as_ref().map_or(0, FrameTrace::bytes)
            + plots
    }
}
