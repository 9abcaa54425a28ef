//! The methods of a world that make, change and end entities.

pub(super) mod builder;
mod bulk;
mod components;
pub(super) mod copy;
pub(super) mod draft;
pub(super) mod dynamic;
pub(super) mod insertion;
mod regroup;
mod spawn;
pub(super) mod view;
