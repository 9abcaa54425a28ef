//! Recent frames: how long each took, and snapshots to go back to.

use std::collections::VecDeque;
use std::time::Instant;

use serde_json::{Value, json};

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::snapshot::History;
use crate::world::World;

const CHART_FRAMES: usize = 180;
const MOST_SNAPSHOTS: usize = 256;
const SNAPSHOT_BYTES: usize = 256 << 20;
/// A snapshot of a larger world would make the game stutter, so only its paused frames are recorded.
const LARGEST_LIVE_WORLD: usize = 8 << 20;
/// Frames go unrecorded as needed, so that snapshots take no more than one part in this many of the time.
const TIME_SHARE: u32 = 10;

#[derive(Default)]
pub(super) struct Timeline {
    /// The world's frame, which goes back when it is scrubbed.
    frame: u64,
    /// The pipeline's own count, when it was last looked at.
    frames_begun: u64,
    is_recorded: bool,
    last_frame_at: Option<Instant>,
    /// In seconds: from frame to frame, and inside systems.
    times: VecDeque<[f64; 2]>,
    /// With its capacity.
    history: Option<(History, usize)>,
    next_snapshot_at: Option<Instant>,
    problem: Option<Error>,
}

impl Timeline {
    pub fn follow(&mut self, pipeline: &Pipeline, world: &mut World) {
        let (now, begun) = (Instant::now(), pipeline.remote.frames);
        let passed = begun.saturating_sub(std::mem::replace(&mut self.frames_begun, begun));
        if passed > 0 {
            (self.frame, self.is_recorded) = (self.frame + passed, false);
            self.times.extend(
                self.last_frame_at
                    .map(|last| [now - last, pipeline.busy_time()].map(|time| time.as_secs_f64())),
            );
            self.times
                .drain(..self.times.len().saturating_sub(CHART_FRAMES));
            self.last_frame_at = Some(now);
        }
        if pipeline.is_paused() {
            self.last_frame_at = None;
        }
        let is_due = pipeline.is_paused() || self.next_snapshot_at.is_none_or(|due| now >= due);
        if is_due && !self.is_recorded && !pipeline.is_halfway() {
            let bytes = world.memory().total();
            if bytes <= LARGEST_LIVE_WORLD || pipeline.is_paused() {
                self.record(bytes, world);
            }
            self.next_snapshot_at = Some(now + now.elapsed() * TIME_SHARE);
        }
    }

    fn record(&mut self, bytes: usize, world: &mut World) {
        let affordable = (SNAPSHOT_BYTES / bytes.max(1)).clamp(2, MOST_SNAPSHOTS);
        self.history
            .take_if(|&mut (_, capacity)| capacity > affordable * 2 || capacity * 4 < affordable);
        let (history, _) = self
            .history
            .get_or_insert_with(|| (History::new(affordable), affordable));
        (self.problem, self.is_recorded) = (history.record(self.frame, world).err(), true);
    }

    /// Nobody is watching any more. The snapshots stay only while the game waits for that person.
    pub fn rest(&mut self, pipeline: &Pipeline) {
        self.last_frame_at = None;
        if !pipeline.is_paused() {
            (self.history, self.is_recorded) = (None, false);
            self.times.clear();
        }
    }

    pub fn scrub(
        &mut self,
        frame: u64,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<(), Error> {
        let (history, _) = self.history.get_or_insert_with(|| (History::new(1), 1));
        history.restore(frame, world)?;
        pipeline.abandon_frame();
        (self.frame, self.is_recorded) = (frame, true);
        Ok(())
    }

    pub fn view(&self, pipeline: &Pipeline) -> Value {
        json!({
            "frame": self.frame,
            "paused": pipeline.is_paused(),
            "stopped_after": pipeline.remote.stopped_after.filter(|_| pipeline.is_halfway()).map(|id| id.0),
            "seconds": self.times,
            "snapshots": self.history.iter().flat_map(|(history, _)| history.frames()).collect::<Value>(),
            "problem": self.problem.as_ref().map(ToString::to_string),
        })
    }
}
