//! Memory for values whose type is known only at run time. Nothing here knows about entities.

pub(super) mod boxed;
pub(super) mod column;
pub(super) mod packed;
pub(super) mod slabs;
