//! Holds the one copy of the runtime that the host and the plugin share.

pub use ecs;
