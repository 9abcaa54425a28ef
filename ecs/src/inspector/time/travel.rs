//! Moving through time, with the timeline, the trace and the plots kept in step.

use serde_json::Value;

use super::plot::Plot;
use super::reading::AddressReader;
use super::snapshots::{Purpose, SnapshotTicket, Snapshots};
use super::timeline::{Timeline, TimelineMoment};
use super::trace::{Author, FrameTrace};
use super::writers;
use crate::error::Error;
use crate::inspector::reading::types::ValueAddress;
use crate::pipeline::{Advance, Pipeline, Stop};
use crate::world::World;

/// Each tab of the browser shows one plot, and a few tabs may be open.
const MOST_PLOTS: usize = 4;

/// The game just before an edit.
pub(crate) struct Rewind {
    pub moment: TimelineMoment,
    snapshot: SnapshotTicket,
    stop: Option<Stop>,
}

#[derive(Default)]
pub(crate) struct TimeTravel {
    pub timeline: Timeline,
    trace: Option<FrameTrace>,
    /// Whether the pipeline's probe adds to the trace.
    is_probing: bool,
    /// The one that was last asked for is first.
    plots: Vec<Plot>,
}

impl TimeTravel {
    pub fn new(snapshots: Snapshots) -> Self {
        Self {
            timeline: Timeline::new(snapshots),
            ..Self::default()
        }
    }

    /// See [`Timeline::follow`].
    pub fn follow(&mut self, pipeline: &mut Pipeline, world: &mut World) -> Option<TimelineMoment> {
        let branched_at = self.timeline.follow(pipeline, world);
        let is_step_made = self.is_probing && pipeline.remote.advance.is_none();
        if is_step_made && let Some(trace) = &mut self.trace {
            trace.end_at(self.timeline.now);
        } else if branched_at.is_some() {
            // The game has gone on by itself, so the moments that it reaches are not those of the trace.
            self.trace = None;
        }
        if is_step_made || !pipeline.is_paused() {
            self.stop_probing(pipeline);
        }
        if !pipeline.is_paused() {
            self.trace = None;
        }
        self.settle(pipeline, world);
        self.timeline.repair_past(world);
        branched_at
    }

    /// Tells the plots and the pipeline what has happened to the timeline.
    fn settle(&mut self, pipeline: &mut Pipeline, world: &World) {
        if let Some(number) = self.timeline.rewritten_from.take() {
            for plot in &mut self.plots {
                plot.follow(number, &self.timeline, world);
            }
        }
        let is_past = self.timeline.later_moments() > 0;
        pipeline.remote.past = is_past.then(|| pipeline.progress());
    }

    fn stop_probing(&mut self, pipeline: &mut Pipeline) {
        if std::mem::take(&mut self.is_probing) {
            pipeline.probe = None;
        }
    }

    /// Frees what is only needed while somebody is watching.
    pub fn rest(&mut self, pipeline: &mut Pipeline) {
        self.stop_probing(pipeline);
        self.plots = Vec::new();
        self.timeline.rest(pipeline);
        self.timeline.snapshots.rest();
    }

    pub fn scrub(
        &mut self,
        moment: TimelineMoment,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<(), Error> {
        self.stop_probing(pipeline);
        let outcome = self.timeline.scrub(moment, pipeline, world);
        self.settle(pipeline, world);
        outcome
    }

    /// Has the game's next call advance it, and traces that unless the game is to run freely. The `watched` value is
    /// traced even if there can be no snapshots of it.
    pub fn advance(
        &mut self,
        by: Advance,
        watched: Option<ValueAddress>,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) {
        self.stop_probing(pipeline);
        pipeline.pause();
        pipeline.remote.advance = Some(by);
        let now = self.timeline.now;
        self.timeline.give_up_present(world);
        self.trim_trace();
        if matches!(by, Advance::Resume) {
            self.trace = None;
        } else if now.step.is_none() {
            // The old trace goes first, so that its snapshots make room.
            self.trace = None;
            let reader = watched.map(|address| AddressReader::new(address, pipeline));
            let snapshots = self.timeline.snapshots.clone();
            self.trace = Some(FrameTrace::new(now.frame + 1, reader, snapshots, world));
        }
        if let Some(trace) = &self.trace {
            trace.attach(pipeline);
            self.is_probing = true;
        }
    }

    /// Keeps only so much of the trace as has led to the moment that is shown.
    fn trim_trace(&mut self) {
        let now = self.timeline.now;
        self.trace.take_if(|trace| !trace.go_on_from(now));
    }

    /// Makes a change to the world, which is the present from then on. `dragged` is the value if the change goes on
    /// with a drag.
    pub fn change<T>(
        &mut self,
        dragged: Option<ValueAddress>,
        pipeline: &mut Pipeline,
        world: &mut World,
        change: impl FnOnce(&mut Pipeline, &mut World) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let now = self.timeline.now;
        let is_present = self.timeline.later_moments() == 0;
        self.timeline.give_up_present(world);
        if let Some(trace) = &mut self.trace
            && trace.leads_to(now)
            && is_present
            && dragged.is_none()
        {
            trace.add(Author::SincePause, now, world);
        }
        let outcome = change(pipeline, world)?;
        if !self.is_probing {
            self.trim_trace();
        }
        if let Some(trace) = &mut self.trace {
            trace.add(dragged.map_or(Author::Edit, Author::Drag), now, world);
        }
        self.timeline.record(pipeline, world);
        self.settle(pipeline, world);
        Ok(outcome)
    }

    /// Takes a snapshot to come back to.
    pub fn prepare_rewind(&self, pipeline: &Pipeline, world: &mut World) -> Result<Rewind, Error> {
        Ok(Rewind {
            moment: self.timeline.now,
            snapshot: self.timeline.snapshots.take(Purpose::Undo, world)?,
            stop: pipeline.stop(),
        })
    }

    pub fn can_rewind(&self, rewind: &Rewind) -> bool {
        self.timeline.snapshots.holds(&rewind.snapshot)
    }

    /// Makes an earlier moment the present, and pauses.
    pub fn rewind(
        &mut self,
        rewind: Rewind,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<(), Error> {
        self.timeline.restore_for_good(&rewind.snapshot, world)?;
        self.stop_probing(pipeline);
        self.trace = None;
        self.timeline.arrive(rewind.moment, rewind.stop, pipeline);
        self.timeline.record(pipeline, world);
        self.settle(pipeline, world);
        Ok(())
    }

    pub fn plot(
        &mut self,
        address: ValueAddress,
        path: Vec<String>,
        world: &World,
    ) -> Result<Value, Error> {
        let mut plots = self.plots.iter();
        let plot = match plots.position(|plot| plot.is_of(address, &path)) {
            Some(position) => self.plots.remove(position),
            None => Plot::new(address, path),
        };
        self.plots.iter_mut().for_each(Plot::free_scratch);
        self.plots.insert(0, plot);
        self.plots.truncate(MOST_PLOTS);
        self.plots[0].view(&self.timeline, world)
    }

    pub fn writers(
        &self,
        address: ValueAddress,
        pipeline: &Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        let now = self.timeline.now;
        writers::view(address, now, self.trace.as_ref(), pipeline, world)
    }
}
