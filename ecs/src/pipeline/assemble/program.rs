//! A process, flattened into a list of operations, so that it can be paused between any two systems.

use std::ops::Range;

use super::node::NodeId;
use crate::system::ProcessId;
use crate::util::threads::Pace;

/// One operation of a program.
///
/// `end` is the operation to go on with when the node is skipped or done. `rate` and `counter` are positions in the
/// node's `rates` and `counters`.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    /// Skips a node that is switched off.
    Switch { node: NodeId, end: usize },
    /// Skips a node whose conditions don't hold.
    Conditions { node: NodeId, end: usize },
    /// Works out how many times a run rate lets its node run now. `Repeat` comes next.
    Begin {
        node: NodeId,
        rate: usize,
        counter: usize,
    },
    /// Starts one more run of the node, or leaves the loop.
    Repeat {
        node: NodeId,
        rate: usize,
        end: usize,
    },
    /// Goes on with another operation.
    Jump { to: usize },
    /// Ends a step of a fixed step. If a state has been set, the steps that are left wait for the next frame.
    EndStep { node: NodeId, counter: usize },
    /// Goes on with the change of state. It comes back to itself until that is over.
    ChangeStates,
    /// Jumps to `end` unless the node has a system for the state that is being exited or entered.
    Turn {
        node: NodeId,
        /// False inside a group that repeats, which takes one turn for all its members.
        takes_turn: bool,
        end: usize,
    },
    /// As `Conditions`, but they will see the same events and changes again, in the process that they are meant for.
    Peek { node: NodeId, end: usize },
    /// Calls a system.
    Call(Step),
}

/// The call of one method of one system.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub node: NodeId,
    pub method: u32,
    /// Whether the node's switch and conditions are checked as part of the call, and so on its thread.
    pub is_gated: bool,
    /// Whether the node has no conditions, so that the call may be all that there is to do.
    pub is_unconditional: bool,
    /// How many steps from this one on can run at once.
    pub batch: u32,
}

/// The operations of one process.
pub(crate) struct Program {
    pub process: ProcessId,
    pub is_lifecycle: bool,
    pub is_state_change: bool,
    pub has_only_views: bool,
    /// The position of the process's runner among those of the pipeline, if it has one.
    pub runner: Option<usize>,
    pub ops: Vec<Op>,
    /// For each operation, the timing memory of the batch that begins there. It is empty if there are no batches.
    pub paces: Vec<Pace>,
    /// The operations that belong to each node.
    pub(super) spans: Vec<(NodeId, Range<usize>)>,
}

impl Program {
    pub(super) fn new(process: ProcessId, runner: Option<usize>) -> Self {
        Self {
            process,
            is_lifecycle: process.is_lifecycle(),
            is_state_change: process.is_state_change(),
            has_only_views: false,
            runner,
            ops: Vec::new(),
            paces: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// Whether nothing has to be done between two of its systems, so that they can run in a batch or a tight loop.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.is_lifecycle && !self.is_state_change && self.runner.is_none()
    }

    /// The operations that run one node alone, or with `None` all of them.
    pub fn span(&self, node: Option<NodeId>) -> Option<Range<usize>> {
        let Some(node) = node else {
            return Some(0..self.ops.len());
        };
        let (_, span) = self.spans.iter().find(|(id, _)| *id == node)?;
        // `run_group` runs a group even while it is switched off.
        let skips_switch = !self.is_lifecycle && matches!(self.ops[span.start], Op::Switch { .. });
        Some(span.start + usize::from(skips_switch)..span.end)
    }
}
