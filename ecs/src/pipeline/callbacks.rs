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

/// What has happened just before a [`PipelineProbe`] is called.
#[cfg(feature = "serde")]
#[cfg_attr(not(feature = "inspector"), expect(dead_code))]
pub(crate) enum ProbePoint<'p> {
    /// A call to the pipeline begins, so whatever has changed was changed outside it.
    CallBegins,
    /// A system has had its turn, in which it may have been skipped or have failed.
    AfterSystem {
        name: &'p Arc<str>,
        serial: u64,
        is_view: bool,
        has_run: bool,
    },
    AfterStateChange,
    AfterFlush,
}

/// A function that watches the world change from system to system.
#[cfg(feature = "serde")]
pub(super) type PipelineProbe = Box<dyn FnMut(ProbePoint<'_>, &mut World) + Send>;
