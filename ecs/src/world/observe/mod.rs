//! Telling hooks, listeners and features about changes.

pub(super) mod hooks;
pub(super) mod observers;
pub(super) mod reactors;
