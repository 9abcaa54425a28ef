//! Pausing, measuring and describing a pipeline.

mod debugger;
mod describe;
mod outline;
pub(super) mod profile;
#[cfg(feature = "inspector")]
pub(super) mod remote;
