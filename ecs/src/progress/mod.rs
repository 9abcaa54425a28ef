//! What a world remembers for systems: how far each has counted, and what each has yet to see.
//!
//! This decides what systems do next, so it lives in the world, where snapshots and saves hold it.
//! They file it under a key, which is the same whenever the same pipelines are built.

mod entry;
pub(crate) mod keys;
mod mark;
mod matching;
mod renames;
mod restoring;
mod roster;
mod snapshot;
mod state;
mod table;
mod waiting;

pub(crate) use entry::{Fill, Owner};
pub(crate) use mark::Mark;
pub(crate) use roster::RosterHandle;
pub(crate) use snapshot::ProgressArchive;
pub(crate) use state::{
    CollectedEntities, EventCursor, ProgressKind, RunCounter, SavedProgress, SystemProgress,
    UnseenChanges, UnseenResourceChange,
};
pub(crate) use table::{CollectionId, ProgressHandle, ProgressId, ProgressTable};
#[cfg(feature = "serde")]
pub(crate) use waiting::Origin;
