//! Small tools that know nothing about entities.

#[macro_use]
mod arity;
pub(crate) mod archive;
pub(crate) mod bits;
pub(crate) mod lists;
pub(crate) mod panics;
pub(crate) mod per_type;
pub(crate) mod sort;
#[cfg(feature = "parallel")]
pub(crate) mod threads;
pub(crate) mod version;
