//! What the systems and observers did in single frames.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::pipeline::{Measured, Pipeline, Tallies, Tally};

const RECENT_FRAMES: usize = 180;

/// The calls that were made in one frame.
#[derive(Clone)]
pub(crate) struct FrameFigures {
    /// This is more than one if the game has run several frames between two polls.
    pub frames: u64,
    calls: Tallies,
}

impl FrameFigures {
    pub(super) fn new(frames: u64) -> Self {
        Self {
            frames,
            calls: Tallies::new(),
        }
    }

    pub(super) fn add(&mut self, calls: Tallies) {
        for (measured, more) in calls {
            let tally = self.calls.entry(measured).or_default();
            tally.runs += more.runs;
            tally.time += more.time;
            tally.matches = more.matches;
        }
    }

    /// The calls of some functions together.
    pub fn total_of(&self, functions: &[Measured]) -> Tally {
        let mut total = Tally::default();
        for tally in functions.iter().filter_map(|key| self.calls.get(key)) {
            total.runs += tally.runs;
            total.time += tally.time;
            total.matches.extend(&tally.matches);
        }
        total
    }

    /// An observer may be called inside a system, so its time is left out, or it could count twice.
    fn time_in_systems(&self) -> Duration {
        let calls = self.calls.iter();
        let of_systems = calls.filter(|(key, _)| matches!(key, Measured::Method { .. }));
        of_systems.map(|(_, tally)| tally.time).sum()
    }

    fn per_frame(&self, time: Duration) -> f64 {
        time.as_secs_f64() / self.frames as f64
    }
}

/// Turns a pipeline's running totals into the calls between two readings.
#[derive(Default)]
pub(super) struct CallMeter {
    /// The totals at the last reading, and which of the pipeline's profiles they belong to.
    last: Option<(u64, Tallies)>,
}

impl CallMeter {
    /// Whether profiling has been on, without a break, since the last reading.
    pub fn is_running(&self, pipeline: &Pipeline) -> bool {
        let profile = self.last.as_ref().map(|&(profile, _)| profile);
        pipeline.is_profiling() && profile == Some(pipeline.remote.profiles)
    }

    /// The calls since the last reading, unless some may have gone unmeasured. It turns profiling on.
    pub fn read(&mut self, pipeline: &mut Pipeline) -> Option<Tallies> {
        let is_whole = self.is_running(pipeline);
        pipeline.set_profiling(true);
        let mut calls = pipeline.tallies();
        let (_, earlier) = self
            .last
            .replace((pipeline.remote.profiles, calls.clone()))
            .filter(|_| is_whole)?;
        calls.retain(|measured, tally| {
            if let Some(earlier) = earlier.get(measured) {
                tally.runs -= earlier.runs;
                tally.time -= earlier.time;
            }
            tally.runs > 0
        });
        Some(calls)
    }
}

struct RecentFrame {
    frame: u64,
    /// The time since the frame before.
    interval: Duration,
    figures: Arc<FrameFigures>,
}

/// The latest frames in which the game ran freely.
#[derive(Default)]
pub(crate) struct RecentFrames(VecDeque<RecentFrame>);

impl RecentFrames {
    pub(super) fn push(&mut self, frame: u64, interval: Duration, figures: Arc<FrameFigures>) {
        self.0.push_back(RecentFrame {
            frame,
            interval,
            figures,
        });
        if self.0.len() > RECENT_FRAMES {
            self.0.pop_front();
        }
    }

    pub(super) fn forget_after(&mut self, frame: u64) {
        self.0.retain(|recent| recent.frame <= frame);
    }

    /// The mean and the greatest number of seconds that some functions took together in a frame.
    pub fn mean_and_worst(&self, functions: &[Measured]) -> Option<[f64; 2]> {
        let mut sum = Duration::ZERO;
        let mut frames = 0;
        let mut worst = 0.0_f64;
        for RecentFrame { figures, .. } in &self.0 {
            let time = figures.total_of(functions).time;
            sum += time;
            frames += figures.frames;
            worst = worst.max(figures.per_frame(time));
        }
        (frames > 0).then(|| [sum.as_secs_f64() / frames as f64, worst])
    }

    pub(super) fn view(&self) -> Value {
        let view = |recent: &RecentFrame| {
            let figures = &recent.figures;
            json!({
                "frame": recent.frame,
                "whole": figures.per_frame(recent.interval),
                "busy": figures.per_frame(figures.time_in_systems()),
            })
        };
        self.0.iter().map(view).collect()
    }
}
