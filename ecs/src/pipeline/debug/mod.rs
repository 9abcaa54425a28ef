//! Pausing, measuring and describing a pipeline.

mod debugger;
mod describe;
pub(super) mod outline;
pub(super) mod profile;
#[cfg(feature = "inspector")]
pub(super) mod remote;
#[cfg(feature = "inspector")]
pub(super) mod status;
#[cfg(feature = "inspector")]
mod steering;
#[cfg(feature = "inspector")]
pub(super) mod tally;
