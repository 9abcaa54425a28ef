//! The stack of processes that have begun, or wait to.

use std::ops::Range;

use smallvec::SmallVec;

/// How far one process has come. This is a frame of a stack, not a frame of the game.
#[derive(Clone)]
pub(crate) struct ProcessFrame {
    /// The position of its program among those of the pipeline.
    pub program: usize,
    /// The operations that are still to be carried out.
    pub(super) ops: Range<usize>,
    /// The runs left for each run rate that has begun, innermost last.
    pub(super) runs_left: SmallVec<[u32; 4]>,
    /// How many processes, each asked for by the one before, have led to this one.
    pub(super) depth: u32,
    /// Whether all the systems in it are views.
    pub(super) has_only_views: bool,
}

/// The last frame runs first.
pub(crate) type ProcessStack = SmallVec<[ProcessFrame; 2]>;
