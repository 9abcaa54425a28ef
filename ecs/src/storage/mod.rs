//! The component values of entities. `docs/design.md` explains the layout.

mod births;
mod cells;
mod differences;
mod emptiness;
mod invariants;
mod moving;
mod pool;
mod presence;
mod raw;
mod snapshot;
mod spawn;
mod store;
mod tracking;
mod transients;
mod versions;
mod views;
#[cfg(feature = "inspector")]
mod visit;

pub(crate) use cells::Cells;
pub use pool::Page;
pub(crate) use pool::{ConvertedFrame, FoundValue, PageTable, RawPool, View};
pub(crate) use presence::Presence;
pub use raw::boxed::Boxed;
#[cfg(feature = "serde")]
pub(crate) use raw::boxed::swap_values;
pub(crate) use raw::column::Column;
pub(crate) use snapshot::StoreArchive;
pub(crate) use store::Store;
pub(crate) use tracking::MirrorTag;
pub(crate) use transients::{DroppedValues, Lacking};
#[cfg(feature = "inspector")]
pub(crate) use visit::RestoreVisit;
