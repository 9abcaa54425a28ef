//! Collections of entities.

mod group;
mod group_ops;
mod location;
mod span;
mod spare;

pub use group::{Group, GroupIter};
pub use location::{Location, Locations, PoolKey};
pub use span::{Span, SpanIntoIter};
pub(crate) use spare::free_spare_buffers;

use crate::entity::Entity;

/// A [`Span`], a [`Group`] or what a system has [`Collected`](crate::Collected), to which an aspect can be limited.
///
/// It is sealed because mutable rows rely on no handle coming twice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Span` or a `Group`",
    note = "collect the entities into a `Span` first, which also drops duplicates"
)]
pub trait Selection: sealed::Sealed {
    #[doc(hidden)]
    fn handles(&self) -> impl Iterator<Item = Entity>;
}

impl Selection for Span {
    fn handles(&self) -> impl Iterator<Item = Entity> {
        self.iter().copied()
    }
}

impl Selection for Group {
    fn handles(&self) -> impl Iterator<Item = Entity> {
        self.iter()
    }
}

pub(crate) mod sealed {
    /// Keeps other crates from implementing [`Selection`](super::Selection).
    pub trait Sealed {}
}

impl sealed::Sealed for Span {}
impl sealed::Sealed for Group {}
