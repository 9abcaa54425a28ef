//! Running the programs.

mod batch;
pub(super) mod execute;
mod idle;
mod invoke;
pub(super) mod lending;
pub(super) mod once;
mod rate;
