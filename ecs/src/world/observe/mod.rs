//! Telling hooks, listeners and features about changes.
//!
//! An observer sees only the change and a command queue, never the world. So it can be called in
//! the middle of an operation, and from a pool while systems run.

pub(super) mod deferred;
pub(super) mod hooks;
mod notify;
pub(super) mod observer;
