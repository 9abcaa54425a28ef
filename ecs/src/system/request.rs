//! What a system can ask of its pipeline.

use super::{ProcessId, SystemSelector};

/// A call on a [`Control`](super::Control), which the pipeline carries out when the system returns.
pub(crate) enum Request {
    /// Switches what the selector picks on, with `true`, or off.
    Switch(SystemSelector, bool),
    Process(ProcessId),
    Break,
}
