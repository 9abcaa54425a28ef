//! What a world remembers for systems: how far each has counted, and what each has yet to see.
//!
//! This decides what systems do next, so it lives in the world, where snapshots and saves hold it.
//! They file it under a key, which is the same whenever the same pipelines are built.

pub(crate) mod keys;
mod state;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub(crate) use state::{Collection, EventCursor, RunCounter, UnseenChanges};
pub(crate) use state::{SavedProgress, State, SystemProgress};

/// Finds progress in its own world, and nothing in any other or once its place has been reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ProgressId {
    position: usize,
    serial: u64,
}

/// The world keeps an entry up to date for as long as its handle exists.
#[derive(Debug)]
pub(crate) struct ProgressHandle {
    pub id: ProgressId,
    token: Arc<()>,
}

impl ProgressHandle {
    pub fn has_outlived_its_world(&self) -> bool {
        Arc::weak_count(&self.token) == 0
    }
}

struct Entry {
    key: String,
    progress: SystemProgress,
    serial: u64,
    token: Weak<()>,
}

impl Entry {
    fn is_in_use(&self) -> bool {
        self.token.strong_count() > 0
    }
}

#[derive(Default)]
pub(crate) struct ProgressTable {
    entries: Vec<Entry>,
    /// Restored or loaded for systems that have not been built yet.
    unclaimed: Vec<SavedProgress>,
}

impl ProgressTable {
    /// Files `progress` under `name`, or under a numbered variant if that is in use. What has been
    /// loaded under that key takes its place.
    pub fn claim(&mut self, name: &str, mut progress: SystemProgress) -> ProgressHandle {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let (mut key, mut number) = (name.to_owned(), 1);
        while self.in_use().any(|entry| entry.key == key) {
            number += 1;
            key = keys::numbered(name, number);
        }
        let loaded = self.unclaimed.iter().position(|saved| saved.key == key);
        if let Some(at) = loaded.filter(|_| progress.is_saved()) {
            progress.load(&self.unclaimed.remove(at));
        }
        let (serial, token) = (NEXT_SERIAL.fetch_add(1, Relaxed), Arc::new(()));
        let entry = Entry {
            key,
            progress,
            serial,
            token: Arc::downgrade(&token),
        };
        let vacant = self.entries.iter().position(|entry| !entry.is_in_use());
        let position = vacant.unwrap_or(self.entries.len());
        match vacant {
            Some(at) => self.entries[at] = entry,
            None => self.entries.push(entry),
        }
        let id = ProgressId { position, serial };
        ProgressHandle { id, token }
    }

    #[inline]
    pub fn get<S: State>(&self, id: ProgressId) -> Option<&S> {
        let entry = self.entries.get(id.position)?;
        S::of(&entry.progress).filter(|_| entry.serial == id.serial)
    }

    #[inline]
    pub fn get_mut<S: State>(&mut self, id: ProgressId) -> Option<&mut S> {
        let entry = self.entries.get_mut(id.position)?;
        S::of_mut(&mut entry.progress).filter(|_| entry.serial == id.serial)
    }

    pub fn is_in_use(&self, id: ProgressId) -> bool {
        let entry = self.entries.get(id.position);
        entry.is_some_and(|entry| entry.serial == id.serial && entry.is_in_use())
    }

    fn in_use(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_in_use())
    }

    /// All the progress of one kind.
    pub fn all<S: State + 'static>(&mut self) -> impl Iterator<Item = &mut S> {
        let in_use = self.entries.iter_mut().filter(|entry| entry.is_in_use());
        in_use.filter_map(|entry| S::of_mut(&mut entry.progress))
    }

    /// Fills `saved` with the wanted progress, reusing its buffers.
    pub fn capture(&self, saved: &mut Vec<SavedProgress>, is_wanted: fn(&SystemProgress) -> bool) {
        let is_wanted = |entry: &&Entry| entry.progress.is_saved() && is_wanted(&entry.progress);
        let count = self.in_use().filter(is_wanted).count();
        saved.resize_with(count, SavedProgress::default);
        for (saved, entry) in saved.iter_mut().zip(self.in_use().filter(is_wanted)) {
            saved.key.clone_from(&entry.key);
            entry.progress.save(saved);
        }
        saved.extend_from_slice(&self.unclaimed);
    }

    /// Calls `restore` with each entry and what is saved under its key, and keeps the rest of
    /// `saved` for systems that are built later.
    pub fn restore(
        &mut self,
        saved: &[SavedProgress],
        restore: impl Fn(&mut SystemProgress, Option<&SavedProgress>),
    ) {
        for entry in &mut self.entries {
            if entry.is_in_use() && entry.progress.is_saved() {
                let found = saved.iter().find(|saved| saved.key == entry.key);
                restore(&mut entry.progress, found);
            }
        }
        let is_unclaimed = |saved: &&SavedProgress| self.in_use().all(|own| own.key != saved.key);
        self.unclaimed = saved.iter().filter(is_unclaimed).cloned().collect();
    }

    pub fn has_unclaimed(&self) -> bool {
        !self.unclaimed.is_empty()
    }

    /// Once the game runs, the systems that are still missing are gone for good.
    #[inline]
    pub fn forget_unclaimed(&mut self) {
        if !self.unclaimed.is_empty() {
            self.unclaimed.clear();
        }
    }
}
