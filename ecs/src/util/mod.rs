//! Small tools that know nothing about entities.

#[macro_use]
mod arity;
#[macro_use]
pub(crate) mod buffers;

pub(crate) mod archive;
pub(crate) mod bits;
pub(crate) mod key_table;
pub(crate) mod moment;
pub(crate) mod panics;
pub(crate) mod per_type;
pub(crate) mod prefetch;
pub(crate) mod threads;
pub(crate) mod version;
