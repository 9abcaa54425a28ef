//! Telling hooks, listeners and features about changes.
//!
//! A follower is given the change and a command queue, but not the world. So it can be called in the middle of an
//! operation, and from a pool while systems run. The exception is an `on_despawn` hook, which may read the world,
//! because it is called before the despawn has changed anything.
//!
//! The user's observers are systems, so they live in the module `observer`. A hook queues their calls.

mod add_hooks;
pub(super) mod backlog;
mod chain;
mod declared_hooks;
mod deferred;
pub(super) mod follower;
pub(super) mod hooks;
mod notify;
pub(super) mod observers;
mod registration;
