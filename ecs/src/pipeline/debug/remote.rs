//! What a pipeline keeps so that the inspector can steer it from outside the game loop.

use crate::pipeline::assemble::node::NodeId;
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
#[derive(Default)]
pub(crate) struct Remote {
    /// What the next `run` does if the pipeline is paused.
    pub advance: Option<Advance>,
    /// How many frames have begun.
    pub frames: u64,
    /// The system after which a pause last interrupted a process.
    pub stopped_after: Option<NodeId>,
    /// How many times a pause has interrupted a process.
    pub stops: u64,
    /// How many times the programs have been compiled.
    pub builds: u64,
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
    pub after: Option<NodeId>,
    pub(super) frames: ProcessStack,
    pub(super) is_in_run: bool,
    /// The value of [`Remote::builds`] at the time. `frames` has no meaning for programs that were compiled later.
    pub(super) build: u64,
}
