//! The methods of a world that make, change and end entities.

#[cfg(feature = "serde")]
mod boxed;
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
