//! What a pipeline keeps so that the inspector can steer it from outside the game loop.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::pipeline::run::stack::ProcessStack;

/// How far a paused pipeline is to go on.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Advance {
    System,
    Frame,
    Resume,
}

/// The inspector's wish for the next `run`, and the counters by which it follows the pipeline.
pub(crate) struct Remote {
    /// No other pipeline has this number.
    pub id: u64,
    /// What the next `run` does if the pipeline is paused.
    pub advance: Option<Advance>,
    /// How many frames have begun.
    pub frames: u64,
    /// The serial number of the system after which a pause last interrupted a process.
    pub stopped_after: Option<u64>,
    /// How many times a pause has interrupted a process.
    pub stops: u64,
    /// How many times the programs have been compiled.
    pub builds: u64,
    /// How many times profiling has begun afresh.
    pub profiles: u64,
    /// The world shows an earlier moment for as long as the pipeline stays paused with this progress.
    pub past: Option<FrameProgress>,
}

impl Default for Remote {
    fn default() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            advance: None,
            frames: 0,
            stopped_after: None,
            stops: 0,
            builds: 0,
            profiles: 0,
            past: None,
        }
    }
}

/// A value that changes whenever the pipeline begins a frame, stops inside one, or finishes one that was stopped.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct FrameProgress {
    pub frames: u64,
    pub(super) stops: u64,
    pub is_halfway: bool,
}

/// Where a pause has interrupted the pipeline.
#[derive(Clone)]
pub(crate) struct Stop {
    pub after: Option<u64>,
    pub(super) frames: ProcessStack,
    pub(super) is_in_run: bool,
    /// The value of [`Remote::builds`] at the time. `frames` has no meaning for programs that were compiled later.
    pub(super) build: u64,
}
