//! Collecting systems, putting them in order, and compiling them into programs.

mod adopt;
mod binding;
pub(super) mod builder;
mod compile;
mod construct;
mod cycle;
mod edit;
mod graph;
mod layers;
pub(super) mod module;
pub(super) mod node;
mod order;
mod process_order;
pub(super) mod program;
mod reactive;
mod scope;
pub(super) mod switch;
mod views;
