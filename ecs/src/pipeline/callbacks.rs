//! The functions that a pipeline calls around its systems.

#[cfg(feature = "serde")]
use std::sync::Arc;

use crate::error::Error;
use crate::system::SystemInfo;
#[cfg(feature = "serde")]
use crate::world::World;

/// The user's function that wraps each system's call in one process.
pub(super) type Runner =
    Box<dyn FnMut(&SystemInfo, &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> + Send>;

/// A function that watches the world change from system to system. It is called without a name when a call to the
/// pipeline begins, and with a system's name after each turn of that system.
#[cfg(feature = "serde")]
pub(super) type PipelineProbe = Box<dyn FnMut(Option<&Arc<str>>, &mut World) + Send>;
