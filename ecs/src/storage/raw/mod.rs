//! Memory for values whose type is known only at run time. Nothing here knows about entities.

pub(super) mod boxed;
pub(super) mod column;
pub(super) mod packed;
pub(super) mod slabs;

/// A component for tests, whose `Arc` counts the values that exist.
#[cfg(test)]
#[derive(crate::Component, Clone)]
#[ecs(crate = crate)]
struct CountedComponent(u32, std::sync::Arc<()>);
