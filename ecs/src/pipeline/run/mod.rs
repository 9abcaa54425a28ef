//! Running the programs.

mod batch;
pub(super) mod execute;
mod idle;
mod invoke;
pub(super) mod lending;
mod once;
mod rate;
