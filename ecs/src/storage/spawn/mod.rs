//! Spawning bundles by writing their values straight into pages.

pub(super) mod cache;
mod caching;
mod write;
