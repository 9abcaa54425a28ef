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
/// Frames go unrecorded as needed, so that snapshots take no more than one part in this many of the time.
const TIME_SHARE: u32 = 10;
/// How many numbers each frame has for its moments.
const NUMBERS_PER_FRAME: u64 = 1 << 16;
/// The last of a frame's numbers stands for its end, and the others for the steps inside it.
const FRAME_END: u64 = NUMBERS_PER_FRAME - 1;

/// The end of a frame, or one of the times that the game stopped inside it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TimelineMoment {
    pub frame: u64,
    /// How many stops came before this one in the frame. `None` is the frame's end.
    pub step: Option<u64>,
}

impl TimelineMoment {
    /// The number under which the moment's snapshot is kept. Later moments have greater numbers.
    pub fn number(self) -> u64 {
        let within_frame = match self.step {
            Some(step) => step.min(FRAME_END - 1),
            None => FRAME_END,
        };
        self.frame
            .saturating_mul(NUMBERS_PER_FRAME)
            .saturating_add(within_frame)
    }

    pub fn from_number(number: u64) -> Self {
        let within_frame = number % NUMBERS_PER_FRAME;
        Self {
            frame: number / NUMBERS_PER_FRAME,
            step: (within_frame != FRAME_END).then_some(within_frame),
        }
    }
}

pub(super) struct Timeline {
    /// The moment that the world shows.
    pub now: TimelineMoment,
    pub history: History,
    /// Where the pipeline stood at each kept moment that is inside a frame.
    stops: BTreeMap<u64, Stop>,
    /// The pipeline's progress when it was last looked at.
    seen: FrameProgress,
    /// Whether a snapshot of `now` has been taken, or at least tried.
    is_recorded: bool,
    /// The lowest number of a moment that has been recorded or dropped since this was last taken.
    pub rewritten_from: Option<u64>,
    next_snapshot_at: Option<Instant>,
    /// Why the latest snapshot failed, if it did.
    problem: Option<Error>,
    last_frame_at: Option<Instant>,
    /// For each frame in the chart, the seconds since the frame before, and the seconds spent inside systems.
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

    /// Takes note of what the game has run since the last call. If it has gone on from an earlier moment, this
    /// returns that moment.
    pub fn follow(&mut self, pipeline: &Pipeline, world: &mut World) -> Option<TimelineMoment> {
        let time = Instant::now();
        let progress = pipeline.progress();
        let mut branched_at = None;
        if progress != self.seen {
            if self.later_moments() > 0 {
                branched_at = Some(self.now);
                self.drop_from(self.now.number() + 1);
            }
            self.move_on(progress);
            self.chart_frame(time, pipeline);
        }
        if pipeline.is_paused() {
            self.last_frame_at = None;
        }
        let is_due = pipeline.is_paused() || self.next_snapshot_at.is_none_or(|due| time >= due);
        if is_due && !self.is_recorded {
            self.record(pipeline, world);
            self.next_snapshot_at = Some(time + time.elapsed() * TIME_SHARE);
        }
        branched_at
    }

    /// Moves `now` to the moment that the pipeline has reached.
    fn move_on(&mut self, progress: FrameProgress) {
        let frames_begun = progress.frames.saturating_sub(self.seen.frames);
        let step = match self.now.step {
            Some(step) if frames_begun == 0 => step + 1,
            _ => 0,
        };
        self.now = TimelineMoment {
            frame: self.now.frame + frames_begun,
            step: progress.is_halfway.then_some(step),
        };
        self.seen = progress;
        self.is_recorded = false;
    }

    /// Adds the frame that has ended at `time` to the chart, unless the game is being stepped through.
    fn chart_frame(&mut self, time: Instant, pipeline: &Pipeline) {
        if let Some(previous) = self.last_frame_at
            && !pipeline.is_paused()
        {
            let interval = time - previous;
            self.times
                .push_back([interval.as_secs_f64(), pipeline.busy_time().as_secs_f64()]);
            if self.times.len() > CHART_FRAMES {
                self.times.pop_front();
            }
        }
        self.last_frame_at = Some(time);
    }

    /// Drops the moment with this number, and all later ones.
    fn drop_from(&mut self, number: u64) {
        self.history.forget_from(number);
        self.stops.retain(|&kept, _| kept < number);
        let lowest = self.rewritten_from.get_or_insert(number);
        *lowest = number.min(*lowest);
    }

    /// The number of the oldest kept moment, or `u64::MAX` if none is kept.
    pub fn oldest_number(&self) -> u64 {
        self.history.frames().next().unwrap_or(u64::MAX)
    }

    /// Makes the world as it is now the present, in place of this moment and any later ones.
    pub fn record(&mut self, pipeline: &Pipeline, world: &mut World) {
        self.limit_memory();
        let number = self.now.number();
        self.drop_from(number);
        self.problem = self.history.record(number, world).err();
        self.is_recorded = true;
        if let Some(stop) = pipeline.stop() {
            self.stops.insert(number, stop);
        }
        let oldest = self.oldest_number();
        self.stops.retain(|&kept, _| kept >= oldest);
    }

    /// Keeps the history from growing once it has `SNAPSHOT_BYTES`.
    fn limit_memory(&mut self) {
        let bytes = self.history.bytes();
        let len = self.history.frames().len();
        // A history never gives its buffers back, so one that has grown far too large is replaced.
        if bytes > 2 * SNAPSHOT_BYTES && len > 2 {
            self.history = History::new((len / 4).max(2));
        } else if bytes > SNAPSHOT_BYTES {
            self.history.limit_to(len.max(2));
        }
    }

    /// Called when nobody is watching any more. The snapshots stay only if the game is paused, and so waits for that
    /// person to come back.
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
        // The present is recorded first, so that the person can come back to it.
        if self.later_moments() == 0 {
            self.record(pipeline, world);
            if let Some(problem) = &self.problem {
                return Err(problem.clone());
            }
        }
        // The oldest moments may have gone since the page last heard of them.
        let at_or_after = self
            .history
            .frames()
            .find(|&number| number >= moment.number());
        let latest = self.history.frames().next_back();
        let number = at_or_after.or(latest).unwrap_or_default();
        self.history.restore(number, world)?;
        let stop = self.stops.get(&number).cloned();
        self.arrive(TimelineMoment::from_number(number), stop, pipeline);
        Ok(())
    }

    /// Called when the world has been restored to an earlier moment.
    pub fn arrive(&mut self, moment: TimelineMoment, stop: Option<Stop>, pipeline: &mut Pipeline) {
        pipeline.pause_at(stop);
        self.now = moment;
        self.seen = pipeline.progress();
        self.is_recorded = true;
    }

    pub fn view(&self, pipeline: &Pipeline) -> Value {
        let stopped_after = pipeline
            .stop()
            .and_then(|stop| stop.after)
            .map(|id| json!({ "id": id.0, "name": pipeline.shown_name(id) }));
        let moments: Vec<_> = self
            .history
            .frames()
            .map(TimelineMoment::from_number)
            .collect();
        json!({
            "now": self.now,
            "paused": pipeline.is_paused(),
            "stopped_after": stopped_after,
            "seconds": self.times,
            "moments": moments,
            "later": self.later_moments(),
            "problem": self.problem.as_ref().map(ToString::to_string),
        })
    }
}
