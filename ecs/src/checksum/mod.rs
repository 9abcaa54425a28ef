//! Telling whether two worlds are equal, and where they differ.

mod determinism;
mod diff;
mod hashing;
mod trace;

pub use determinism::check_determinism;
pub use diff::Difference;
