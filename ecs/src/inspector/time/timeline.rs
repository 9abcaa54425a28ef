//! The one line of moments that has led to the present: how long each frame took, and snapshots to look back at.
//!
//! Looking back keeps every moment. Only running or editing the game from an earlier moment drops the later ones.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::figures::{CallMeter, FrameFigures, RecentFrames};
use super::restoring::OwnRestores;
use super::snapshots::{Purpose, SnapshotTicket, Snapshots, no_room};
use crate::error::Error;
use crate::pipeline::{FrameProgress, HIDDEN_SYSTEM, Pipeline, Stop, Tallies};
use crate::world::World;

pub(super) const MOST_MOMENTS: usize = 600;
/// Frames go unrecorded as needed, so that snapshots take no more than one part in this many of the time.
const TIME_SHARE: u32 = 10;
/// How many numbers each frame has for its moments.
const NUMBERS_PER_FRAME: u64 = 1 << 16;
/// The last of a frame's numbers stands for its end, and the others for the steps inside it.
const FRAME_END: u64 = NUMBERS_PER_FRAME - 1;

/// The end of a frame, or one of the times that the game stopped inside it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimelineMoment {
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

struct KeptMoment {
    snapshot: SnapshotTicket,
    /// Where the pipeline stood, if the moment is inside a frame.
    stop: Option<Stop>,
    figures: Option<Arc<FrameFigures>>,
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// The moment that the world shows.
    pub now: TimelineMoment,
    /// What its frame had cost by then, if that was measured.
    pub figures: Option<Arc<FrameFigures>>,
    pub recent: RecentFrames,
    pub snapshots: Snapshots,
    /// Why the latest snapshot failed, if it did.
    pub problem: Option<Error>,
    /// The lowest number of a moment that has been reached, recorded or dropped since this was last taken.
    pub(super) rewritten_from: Option<u64>,
    kept: BTreeMap<u64, KeptMoment>,
    /// The pipeline's progress when it was last looked at.
    seen: FrameProgress,
    own: OwnRestores,
    /// The value of [`game_restores`](Self::game_restores) when it was last looked at.
    seen_restores: u64,
    /// Whether a snapshot of `now` has been taken, or at least tried.
    is_recorded: bool,
    next_snapshot_at: Option<Instant>,
    last_frame_at: Option<Instant>,
    meter: CallMeter,
}

impl Timeline {
    pub(super) fn new(snapshots: Snapshots) -> Self {
        Self {
            snapshots,
            ..Self::default()
        }
    }

    /// The numbers of the kept moments, oldest first.
    pub(super) fn numbers(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.kept.keys().copied()
    }

    pub(super) fn keeps(&self, number: u64) -> bool {
        self.kept.contains_key(&number)
    }

    /// How many kept moments lie after the one that the world shows.
    pub fn later_moments(&self) -> usize {
        self.kept.range(self.now.number() + 1..).count()
    }

    /// Takes note of what the game has run since the last call. If it has gone on from an earlier moment, this
    /// returns that moment.
    pub(super) fn follow(
        &mut self,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Option<TimelineMoment> {
        let time = Instant::now();
        let progress = pipeline.progress();
        let mut branched_at = None;
        if progress != self.seen {
            if self.later_moments() > 0 {
                branched_at = Some(self.now);
                self.drop_from(self.now.number() + 1);
            }
            let calls = self.meter.read(pipeline);
            self.move_on(progress, calls);
            self.chart_frame(time, pipeline);
        } else if pipeline.is_paused() || !self.meter.is_running(pipeline) {
            // What runs during a pause is part of no frame.
            self.meter.read(pipeline);
        }
        if pipeline.is_paused() {
            self.last_frame_at = None;
        }
        let restores = self.game_restores(world);
        if std::mem::replace(&mut self.seen_restores, restores) != restores
            && self.later_moments() > 0
        {
            self.take_as_present(pipeline);
        }
        if self.later_moments() == 0 {
            // The game has gone on by itself, so the handles of what was set aside may be those of other entities.
            self.own.visit.waiting.clear();
        }
        let is_due = pipeline.is_paused() || self.next_snapshot_at.is_none_or(|due| time >= due);
        if is_due && !self.is_recorded {
            self.record(pipeline, world);
            self.next_snapshot_at = Some(time + time.elapsed() * TIME_SHARE);
        }
        self.forget_lost();
        branched_at
    }

    /// Moves `now` to the moment that the pipeline has reached with these calls.
    fn move_on(&mut self, progress: FrameProgress, calls: Option<Tallies>) {
        let frames_begun = progress.frames.saturating_sub(self.seen.frames);
        // A stop in a process that comes after `run` belongs to the frame's end, as time never goes back.
        let step = match frames_begun {
            0 => self.now.step.map(|step| step + 1),
            _ => Some(0),
        };
        let so_far = match frames_begun {
            0 => self.figures.take().map(Arc::unwrap_or_clone),
            _ => Some(FrameFigures::new(
                frames_begun + u64::from(self.seen.is_halfway),
            )),
        };
        self.figures = so_far.zip(calls).map(|(mut figures, calls)| {
            figures.add(calls);
            Arc::new(figures)
        });
        self.now = TimelineMoment {
            frame: self.now.frame + frames_begun,
            step: step.filter(|_| progress.is_halfway),
        };
        self.seen = progress;
        self.is_recorded = false;
        self.drop_from(self.now.number());
    }

    /// Adds the frame that has ended at `time` to the chart, unless the game is being stepped through.
    fn chart_frame(&mut self, time: Instant, pipeline: &Pipeline) {
        if let Some(previous) = self.last_frame_at.replace(time)
            && let Some(figures) = &self.figures
            && !pipeline.is_paused()
        {
            self.recent
                .push(self.now.frame, time - previous, Arc::clone(figures));
        }
    }

    /// How often the game itself has loaded or restored a world.
    pub fn game_restores(&self, world: &World) -> u64 {
        world.store.entities.restores() - self.own.count
    }

    /// The game has loaded or restored a world of its own over the past one. Neither that nor the former present must
    /// be lost, so it becomes one more frame.
    fn take_as_present(&mut self, pipeline: &mut Pipeline) {
        if let Some(latest) = self.kept.keys().next_back() {
            let frame = TimelineMoment::from_number(*latest).frame + 1;
            self.arrive(TimelineMoment { frame, step: None }, None, pipeline);
            self.is_recorded = false;
        }
    }

    /// Drops the moment with this number, and all later ones.
    fn drop_from(&mut self, number: u64) {
        self.kept.split_off(&number);
        self.recent.forget_after(self.now.frame);
        let lowest = self.rewritten_from.get_or_insert(number);
        *lowest = number.min(*lowest);
    }

    /// Forgets the moments whose snapshots have made room for others. Those are always the oldest.
    fn forget_lost(&mut self) {
        while let Some(oldest) = self.kept.first_entry()
            && !self.snapshots.holds(&oldest.get().snapshot)
        {
            oldest.remove();
        }
    }

    /// Makes the world as it is now the present, in place of this moment and any later ones.
    pub(super) fn record(&mut self, pipeline: &Pipeline, world: &mut World) {
        let number = self.now.number();
        self.drop_from(number);
        if self.kept.len() == MOST_MOMENTS {
            self.kept.pop_first();
        }
        self.is_recorded = true;
        self.problem = None;
        match self.snapshots.take(Purpose::Timeline, world) {
            Ok(snapshot) => {
                let moment = KeptMoment {
                    snapshot,
                    stop: pipeline.stop(),
                    figures: self.figures.clone(),
                };
                self.kept.insert(number, moment);
            }
            Err(error) => self.problem = Some(error),
        }
        self.forget_lost();
    }

    /// Called when nobody is watching any more. The snapshots stay only if the game is paused, and so waits for that
    /// person to come back.
    pub(super) fn rest(&mut self, pipeline: &Pipeline) {
        self.last_frame_at = None;
        if !pipeline.is_paused() {
            *self = Self {
                now: self.now,
                seen: self.seen,
                own: std::mem::take(&mut self.own),
                seen_restores: self.seen_restores,
                ..Self::new(self.snapshots.clone())
            };
        }
    }

    /// Shows a kept moment in the world, and pauses.
    pub(super) fn scrub(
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
        let at_or_after = self.kept.range(moment.number()..).next();
        let found = at_or_after.or(self.kept.last_key_value());
        let (&number, kept) = found.ok_or_else(no_room)?;
        let stop = kept.stop.clone();
        let is_present = self.kept.range(number + 1..).next().is_none();
        self.restore_own(number, is_present, world)?;
        self.arrive(TimelineMoment::from_number(number), stop, pipeline);
        Ok(())
    }

    /// Puts a kept moment in a world.
    pub(super) fn restore(&self, number: u64, world: &mut World) -> Result<(), Error> {
        let kept = self.kept.get(&number).ok_or_else(no_room)?;
        self.snapshots.restore(&kept.snapshot, world)
    }

    /// As [`restore`](Self::restore), for the game's own world.
    fn restore_own(
        &mut self,
        number: u64,
        is_for_good: bool,
        world: &mut World,
    ) -> Result<(), Error> {
        let kept = self.kept.get(&number).ok_or_else(no_room)?;
        self.own
            .restore(&self.snapshots, &kept.snapshot, is_for_good, world)
    }

    pub(super) fn restore_for_good(
        &mut self,
        snapshot: &SnapshotTicket,
        world: &mut World,
    ) -> Result<(), Error> {
        self.own.restore(&self.snapshots, snapshot, true, world)
    }

    /// Takes back what has been written to a past moment. The pipeline holds back the systems that could, but not the
    /// game's own code between its calls.
    pub(super) fn repair_past(&mut self, world: &mut World) {
        if self.later_moments() > 0 {
            // If this fails, the person must still be able to ask for another moment.
            _ = self.restore_own(self.now.number(), false, world);
        }
    }

    /// Called before the game goes on from a past moment. The hooks hear of the transient values that go with the
    /// later ones.
    pub(super) fn give_up_present(&mut self, world: &mut World) {
        if self.later_moments() > 0 && !self.own.visit.waiting.is_empty() {
            // If this fails, the values are dropped unannounced.
            _ = self.restore_own(self.now.number(), true, world);
        }
    }

    /// Called when the world has been restored to another moment.
    pub(super) fn arrive(
        &mut self,
        moment: TimelineMoment,
        stop: Option<Stop>,
        pipeline: &mut Pipeline,
    ) {
        pipeline.pause_at(stop);
        let kept = self.kept.get(&moment.number());
        self.figures = kept.and_then(|kept| kept.figures.clone());
        self.now = moment;
        self.seen = pipeline.progress();
        self.is_recorded = true;
    }

    pub fn view(&self, pipeline: &Pipeline) -> Value {
        let stopped_after = pipeline.stop().and_then(|stop| stop.after).map(|serial| {
            let system = pipeline.system_with_serial(serial);
            json!({ "id": serial, "name": system.map_or(HIDDEN_SYSTEM, |(name, _)| name) })
        });
        let moments: Vec<_> = self.numbers().map(TimelineMoment::from_number).collect();
        json!({
            "now": self.now,
            "paused": pipeline.is_paused(),
            "stopped_after": stopped_after,
            "recent": self.recent.view(),
            "moments": moments,
            "later": self.later_moments(),
            "problem": self.problem.as_ref().map(ToString::to_string),
        })
    }
}
