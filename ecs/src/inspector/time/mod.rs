//! The frames that have run: snapshots of them, what they cost, and who wrote what in them.

mod budget;
pub mod figures;
mod plot;
mod reading;
mod restoring;
pub mod snapshots;
pub mod timeline;
mod trace;
pub mod travel;
mod writers;
