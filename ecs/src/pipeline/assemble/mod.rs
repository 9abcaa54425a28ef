//! Collecting systems, putting them in order, and compiling them into programs.

mod adopt;
pub(super) mod builder;
mod edit;
mod layers;
pub(super) mod module;
pub(super) mod node;
mod order;
pub(super) mod program;
