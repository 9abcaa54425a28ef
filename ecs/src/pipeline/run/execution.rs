//! The state of one call to a pipeline.

use smallvec::SmallVec;

use super::stack::ProcessStack;
use crate::pipeline::assemble::node::NodeId;
use crate::system::ProcessId;
use crate::world::{World, WorldId};

/// When an execution stops.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    /// It runs to the end. A break that a system asks for pauses the pipeline only then.
    Done,
    /// It stops after a system that asks for a break.
    Break,
    /// It stops after the first system that is not skipped.
    OneSystemRan,
}

/// The one step that `run_steps` has a node take in place of those of its clock.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CountedStep {
    None,
    Due(NodeId),
    Taken,
}

/// The progress of one call to a pipeline.
pub(crate) struct Execution {
    pub frames: ProcessStack,
    pub until: Until,
    /// Whether its flushes may move entities, as they may in `init`, `run` and `run_steps`.
    pub may_move: bool,
    /// The worlds in which no entity moves, even with `may_move`.
    pub unmoved_worlds: Vec<WorldId>,
    /// The system after which it stopped, if it did.
    pub stopped_after: Option<NodeId>,
    /// The processes that systems have asked for, in that order.
    pub(super) requested: SmallVec<[ProcessId; 4]>,
    pub(super) wants_break: bool,
    pub(super) counted_step: CountedStep,
    /// The nodes whose conditions have read events or changes and were true, while no system has run since. If none
    /// of a node's systems runs, its conditions get those back. Each node is listed with the end of its operations,
    /// and the innermost is last.
    pub(super) undecided: SmallVec<[(NodeId, usize); 2]>,
}

impl Execution {
    pub fn new(frames: ProcessStack, until: Until, may_move: bool) -> Self {
        Self {
            frames,
            until,
            may_move,
            unmoved_worlds: Vec::new(),
            stopped_after: None,
            requested: SmallVec::new(),
            wants_break: false,
            counted_step: CountedStep::None,
            undecided: SmallVec::new(),
        }
    }

    /// Whether the running process has to wait, because of a stop or because another process was asked for.
    #[inline]
    pub(super) fn is_interrupted(&self) -> bool {
        self.stopped_after.is_some() || !self.requested.is_empty()
    }

    #[inline]
    pub(super) fn flush(&self, world: &mut World) {
        let may_move = self.may_move && !self.unmoved_worlds.contains(&world.id());
        world.flush_with(may_move);
    }
}
