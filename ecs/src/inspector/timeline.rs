//! The one line of moments that has led to the present: how long each frame took, and snapshots to look back at.
//!
//! Looking back loses nothing. Only running or editing the game from an earlier moment drops the later ones.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::Error;
use crate::pipeline::{FrameProgress, Pipeline, Stop};
use crate::snapshot::History;
use crate::world::World;

const CHART_FRAMES: usize = 180;
const MOST_SNAPSHOTS: usize = 600;
const SNAPSHOT_BYTES: usize = 256 << 20;
/// FrameStore go unrecorded as needed, so that snapshots take no more than one part in this many of the time.
const TIME_SHARE: u32 = 10;
/// Stands for the end of a frame among its steps.
const WHOLE: u64 = (1 << 16) - 1;

/// The end of a frame, or one of the times that the game stopped inside it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TimelineMoment {
    pub frame: u64,
    pub step: Option<u64>,
}

impl TimelineMoment {
    /// Later moments have greater numbers.
    pub fn number(self) -> u64 {
        self.frame
            .saturating_mul(WHOLE + 1)
            .saturating_add(self.step.map_or(WHOLE, |step| step.min(WHOLE - 1)))
    }

    pub fn of(number: u64) -> Self {
        Self {
            frame: number / (WHOLE + 1),
            step: Some(number & WHOLE).filter(|&step| step != WHOLE),
        }
    }
}

pub(super) struct Timeline {
    /// The moment that the world shows.
    pub now: TimelineMoment,
    pub history: History,
    /// Where the pipeline stood at each kept moment that is inside a frame.
    stops: BTreeMap<u64, Stop>,
    /// That of the pipeline, when it was last looked at.
    seen: FrameProgress,
    is_recorded: bool,
    /// The lowest number of a moment that has been recorded or dropped since this was last taken.
    pub rewritten_from: Option<u64>,
    next_snapshot_at: Option<Instant>,
    problem: Option<Error>,
    last_frame_at: Option<Instant>,
    /// In seconds: from frame to frame, and inside systems.
    times: VecDeque<[f64; 2]>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            now: TimelineMoment::default(),
            history: History::new(MOST_SNAPSHOTS),
            stops: BTreeMap::new(),
            seen: FrameProgress::default(),
            is_recorded: false,
            rewritten_from: None,
            next_snapshot_at: None,
            problem: None,
            last_frame_at: None,
            times: VecDeque::new(),
        }
    }
}

impl Timeline {
    /// How many kept moments lie after the one that the world shows.
    pub fn later_moments(&self) -> usize {
        self.history
            .frames()
            .rev()
            .take_while(|&number| number > self.now.number())
            .count()
    }

    /// Takes note of what the game has run since the last call. If it has gone on from an earlier moment, returns that.
    pub fn follow(&mut self, pipeline: &Pipeline, world: &mut World) -> Option<TimelineMoment> {
        let (time, progress, mut branched) = (Instant::now(), pipeline.progress(), None);
        if progress != self.seen {
            if self.later_moments() > 0 {
                branched = Some(self.now);
                self.drop_from(self.now.number() + 1);
            }
            let passed = progress.frames.saturating_sub(self.seen.frames);
            let step = self
                .now
                .step
                .filter(|_| passed == 0)
                .map_or(0, |step| step + 1);
            self.now = TimelineMoment {
                frame: self.now.frame + passed,
                step: progress.is_halfway.then_some(step),
            };
            (self.seen, self.is_recorded) = (progress, false);
            let last = self
                .last_frame_at
                .replace(time)
                .filter(|_| !pipeline.is_paused());
            self.times.extend(
                last.map(|last| [time - last, pipeline.busy_time()].map(|time| time.as_secs_f64())),
            );
            self.times
                .drain(..self.times.len().saturating_sub(CHART_FRAMES));
        }
        if pipeline.is_paused() {
            self.last_frame_at = None;
        }
        if !self.is_recorded
            && (pipeline.is_paused() || self.next_snapshot_at.is_none_or(|due| time >= due))
        {
            self.record(pipeline, world);
            self.next_snapshot_at = Some(time + time.elapsed() * TIME_SHARE);
        }
        branched
    }

    fn drop_from(&mut self, number: u64) {
        self.history.forget_from(number);
        self.stops.split_off(&number);
        self.rewritten_from = Some(
            self.rewritten_from
                .map_or(number, |earlier| earlier.min(number)),
        );
    }

    /// Makes the world as it is now the present, in place of this moment and any later ones.
    pub fn record(&mut self, pipeline: &Pipeline, world: &mut World) {
        // A history never gives its buffers back, so one that has grown far too large is replaced.
        let (bytes, len) = (self.history.bytes(), self.history.frames().len());
        if bytes > 2 * SNAPSHOT_BYTES && len > 2 {
            self.history = History::new((len / 4).max(2));
        } else if bytes > SNAPSHOT_BYTES {
            self.history.limit_to(len.max(2));
        }
        let number = self.now.number();
        self.drop_from(number);
        (self.problem, self.is_recorded) = (self.history.record(number, world).err(), true);
        self.stops
            .extend(pipeline.stop().map(|stop| (number, stop)));
        self.stops = self
            .stops
            .split_off(&self.history.frames().next().unwrap_or(u64::MAX));
    }

    /// Nobody is watching any more. The snapshots stay only while the game waits for that person.
    pub fn rest(&mut self, pipeline: &Pipeline) {
        self.last_frame_at = None;
        if !pipeline.is_paused() {
            *self = Self {
                now: self.now,
                seen: self.seen,
                ..Self::default()
            };
        }
    }

    /// Shows a kept moment in the world, and pauses.
    pub fn scrub(
        &mut self,
        moment: TimelineMoment,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<(), Error> {
        if self.later_moments() == 0 {
            self.record(pipeline, world);
            self.problem.clone().map_or(Ok(()), Err)?;
        }
        // The oldest moments may have gone since the page last heard of them.
        let kept = self
            .history
            .frames()
            .find(|&number| number >= moment.number())
            .or(self.history.frames().next_back());
        let number = kept.unwrap_or_default();
        self.history.restore(number, world)?;
        self.arrive(
            TimelineMoment::of(number),
            self.stops.get(&number).cloned(),
            pipeline,
        );
        Ok(())
    }

    /// Called when the world has been restored to an earlier moment.
    pub fn arrive(&mut self, moment: TimelineMoment, stop: Option<Stop>, pipeline: &mut Pipeline) {
        pipeline.pause_at(stop);
        (self.now, self.seen, self.is_recorded) = (moment, pipeline.progress(), true);
    }

    pub fn view(&self, pipeline: &Pipeline) -> Value {
        let stop = pipeline.stop();
        json!({
            "now": self.now,
            "paused": pipeline.is_paused(),
            "stopped_after": stop.and_then(|stop| stop.after).map(|id| json!({ "id": id.0, "name": pipeline.shown_name(id) })),
            "seconds": self.times,
            "moments": Vec::from_iter(self.history.frames().map(TimelineMoment::of)),
            "later": self.later_moments(),
            "problem": self.problem.as_ref().map(ToString::to_string),
        })
    }
}
