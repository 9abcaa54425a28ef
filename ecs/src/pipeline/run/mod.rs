//! Running the programs.
//!
//! `calls` checks a call to the pipeline and puts its processes on a `stack`. `execute` takes them off one by one,
//! `interpret` carries out the operations of each, `invoke` or `batch` calls the systems, and `conclude` deals with
//! what comes back.

mod batch;
mod calls;
mod conclude;
mod execute;
pub(super) mod execution;
mod idle;
mod interpret;
mod invoke;
pub(super) mod lending;
mod once;
mod rate;
pub(super) mod stack;
mod steps;
mod transition;
