//! One piece of progress, with what it is filed under.

use std::sync::{Arc, Weak};

use super::keys;
use super::state::{SavedProgress, SystemProgress};
use crate::util::version::Version;

/// What a piece of progress is filed under.
#[derive(Clone, Default)]
pub(crate) struct Owner {
    /// One of the texts from [`keys`](super::keys).
    pub key: String,
    /// The path of the system's type, which tells systems of one name apart.
    pub system: String,
}

impl Owner {
    /// The owner of progress that is no part of the game. Snapshots and saves leave that out.
    pub fn view() -> Self {
        Self {
            key: keys::VIEW.to_owned(),
            system: String::new(),
        }
    }

    pub fn is_view(&self) -> bool {
        self.key == keys::VIEW
    }
}

/// Sets a system's progress from what was saved for it, or else as if it had never run.
pub(crate) type Fill<'a> = &'a mut dyn FnMut(&mut SystemProgress, Option<&SavedProgress>);

pub(super) struct ProgressEntry {
    /// Snapshots share the owner, so that they need not copy its names.
    pub owner: Arc<Owner>,
    /// Change this only through [`progress_mut`](Self::progress_mut), or snapshots will miss the change.
    pub progress: SystemProgress,
    pub version: Version,
    /// Unique in the process. It grows with each claim, so it also orders the systems that share a key.
    pub serial: u64,
    /// Tells whether the entry's handle still exists.
    pub token: Weak<()>,
    /// Which of the restored progress this entry was given, as a position among all that is waiting.
    pub source: Option<usize>,
    /// A pipeline has run since the entry was filled, so it keeps its progress whatever systems are built later.
    pub is_settled: bool,
    /// See [`Owner::view`].
    pub is_of_view: bool,
}

impl ProgressEntry {
    #[inline]
    pub fn progress_mut(&mut self) -> &mut SystemProgress {
        self.version = Version::NONE;
        &mut self.progress
    }

    /// A pipeline sets a mark without going through its entry. So a snapshot has to look whether it has.
    #[inline]
    pub fn notice_mark(&mut self) {
        if let SystemProgress::Mark { mark, noticed } = &mut self.progress
            && *noticed != mark.get()
        {
            *noticed = mark.get();
            self.version = Version::NONE;
        }
    }

    pub fn is_in_use(&self) -> bool {
        self.token.strong_count() > 0
    }

    /// Whether snapshots and saves hold this entry.
    pub fn is_saved(&self) -> bool {
        self.is_in_use() && !self.is_of_view && self.progress.is_saved()
    }

    /// Overwrites all of `saved` but its key and system, and reuses its buffers.
    pub fn save(&self, saved: &mut SavedProgress) {
        saved.order = self.serial;
        saved.serial = self.serial;
        self.progress.save(saved);
    }
}
