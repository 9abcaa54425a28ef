//! All the values of one component type.
//!
//! A pool is shared by reference among the terms of running systems, so its `unsafe` methods say
//! what they need. Its *writer* is whoever has the only access to its values; a *reader* runs while
//! there is no writer. Anyone may read the [`PageTable`] at any time. Whoever has the only use of some
//! entities' values counts as the writer for finding those values and setting their flags, and for
//! nothing else.
//!
//! The invariant: a presence bit is set exactly where there is a live value.

mod erased;
mod flags;
mod raw_pool;
mod relocation;
mod snapshot;
mod sorting;
mod table;
mod view;

pub(super) use flags::ChangeFlags;
pub(crate) use raw_pool::RawPool;
pub(super) use relocation::{Transit, copy_value};
pub(crate) use snapshot::ConvertedFrame;
pub(super) use snapshot::PoolArchive;
pub(crate) use table::{PageEntry, PageTable};
pub use view::Page;
pub(crate) use view::{FoundValue, View};
