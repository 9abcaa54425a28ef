//! What a world remembers for systems: how far each has counted, and what each has yet to see.
//!
//! This decides what systems do next, so it lives in the world, where snapshots and saves hold it.
//! They file it under a key, which is the same whenever the same pipelines are built.

pub(crate) mod keys;
mod matching;
mod restoring;
mod snapshot;
mod state;

use crate::util::buffers::Buffers;
use crate::util::version::Version;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub(crate) use restoring::Fill;
use restoring::Waiting;
pub(crate) use snapshot::ProgressArchive;
pub(crate) use state::{Collection, EventCursor, RunCounter, UnseenChanges, UnseenResourceChange};
pub(crate) use state::{ProgressKind, SavedProgress, SystemProgress};

use crate::component::{ChangeFlag, ComponentId};
use crate::util::bits::{BitSet, grow};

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

/// What a piece of progress is filed under.
#[derive(Clone, Default)]
pub(crate) struct Owner {
    /// One of the texts from [`keys`].
    pub key: String,
    /// The path of the system's type, which tells systems of one name apart.
    pub system: String,
}

struct Entry {
    /// Shared with snapshots.
    owner: Arc<Owner>,
    /// Changed only through [`progress_mut`](Self::progress_mut).
    progress: SystemProgress,
    version: Version,
    /// Grows with each claim, so it also orders the systems that share a key.
    serial: u64,
    token: Weak<()>,
    /// The position of the progress in [`Waiting`] that it was given.
    source: Option<usize>,
}

impl Entry {
    #[inline]
    fn progress_mut(&mut self) -> &mut SystemProgress {
        self.version = Version::NONE;
        &mut self.progress
    }

    fn is_in_use(&self) -> bool {
        self.token.strong_count() > 0
    }

    fn is_saved(&self) -> bool {
        self.is_in_use() && self.progress.is_saved()
    }
}

#[derive(Default)]
pub(crate) struct ProgressTable {
    entries: Vec<Entry>,
    /// Positions of entries that are not in use.
    vacant: Vec<usize>,
    /// How many more claims there may be before the next search for such entries.
    claims_until_sweep: usize,
    /// The positions of the [`UnseenChanges`], by [`ComponentId::index`].
    readers: Vec<Vec<usize>>,
    waiting: Option<Box<Waiting>>,
}

impl ProgressTable {
    /// Adds an entry, which `fill` sets from what has been loaded for it, if anything.
    pub fn claim(
        &mut self,
        owner: Owner,
        progress: SystemProgress,
        fill: Fill<'_>,
    ) -> ProgressHandle {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        match self.claims_until_sweep.checked_sub(1) {
            Some(left) => self.claims_until_sweep = left,
            None => self.sweep(),
        }
        let (serial, token) = (NEXT_SERIAL.fetch_add(1, Relaxed), Arc::new(()));
        let mut entry = Entry {
            owner: Arc::new(owner),
            progress,
            version: Version::NONE,
            serial,
            token: Arc::downgrade(&token),
            source: None,
        };
        match self.waiting.as_mut().filter(|_| entry.is_saved()) {
            Some(waiting) => {
                entry.source = waiting.claim(&entry.owner);
                waiting.fill(&mut entry, fill);
            }
            None => fill(entry.progress_mut(), None),
        }
        let position = self.vacant.pop().unwrap_or(self.entries.len());
        if let Some(UnseenChanges { id, .. }) = ProgressKind::of(&entry.progress) {
            grow(&mut self.readers, id.index() + 1, Vec::new);
            self.readers[id.index()].push(position);
        }
        match self.entries.get_mut(position) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        let id = ProgressId { position, serial };
        ProgressHandle { id, token }
    }

    /// Frees the entries whose handles have been dropped.
    fn sweep(&mut self) {
        self.vacant.clear();
        for (position, entry) in self.entries.iter_mut().enumerate().rev() {
            if !entry.is_in_use() {
                entry.progress = RunCounter::default().erase();
                self.vacant.push(position);
            }
        }
        let is_vacant = |at: &usize| self.vacant.binary_search_by(|held| at.cmp(held)).is_ok();
        for readers in &mut self.readers {
            readers.retain(|at| !is_vacant(at));
        }
        self.claims_until_sweep = self.entries.len() / 2;
    }

    #[inline]
    pub fn get<S: ProgressKind>(&self, id: ProgressId) -> Option<&S> {
        let entry = self.entries.get(id.position)?;
        S::of(&entry.progress).filter(|_| entry.serial == id.serial)
    }

    #[inline]
    pub fn get_mut<S: ProgressKind>(&mut self, id: ProgressId) -> Option<&mut S> {
        let entry = self.entries.get_mut(id.position)?;
        (entry.serial == id.serial).then(|| S::of_mut(entry.progress_mut()))?
    }

    pub fn is_in_use(&self, id: ProgressId) -> bool {
        let entry = self.entries.get(id.position);
        entry.is_some_and(|entry| entry.serial == id.serial && entry.is_in_use())
    }

    /// All the progress of one kind.
    pub fn all<S: ProgressKind + 'static>(&mut self) -> impl Iterator<Item = &mut S> {
        let in_use = self
            .entries
            .iter_mut()
            .filter(|entry| entry.is_in_use() && S::of(&entry.progress).is_some());
        in_use.filter_map(|entry| S::of_mut(entry.progress_mut()))
    }

    /// Adds to what the readers of a component have yet to see. `slots` gives a block's for a flag.
    #[inline]
    pub fn add_changes(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: impl Fn(ChangeFlag) -> u64,
    ) {
        for &at in self.readers.get(id.index()).map_or(&[][..], Vec::as_slice) {
            if let Some(reader) = UnseenChanges::of_mut(self.entries[at].progress_mut()) {
                reader.slots.insert_bits(block, slots(reader.flag));
            }
        }
        if let Some(waiting) = &mut self.waiting {
            waiting.add_changes(id, block, &slots);
        }
    }

    pub fn add_resource_change(&mut self, id: ComponentId) {
        for UnseenResourceChange(own, is_unseen) in self.all() {
            *is_unseen |= *own == id;
        }
        if let Some(waiting) = &mut self.waiting
            && !waiting.changed_resources.contains(&id)
        {
            waiting.changed_resources.push(id);
        }
    }

    /// The name of each system or group that has a fixed step, and how much of a step it has left over.
    pub fn step_fractions(&self) -> impl Iterator<Item = (&Arc<str>, f32)> {
        self.entries.iter().filter_map(|entry| {
            let RunCounter { count, step } = ProgressKind::of(&entry.progress)?;
            let (name, step) = step.as_ref().filter(|_| entry.is_in_use())?;
            Some((
                name,
                (*count as f64 / step.as_nanos() as f64).min(1.0) as f32,
            ))
        })
    }

    /// Visits every set of slots that a system has, or is yet to be given.
    pub fn each_set_of_slots(&mut self, mut visit: impl FnMut(&mut BitSet)) {
        for &at in self.readers.iter().flatten() {
            if let Some(reader) = UnseenChanges::of_mut(self.entries[at].progress_mut()) {
                visit(&mut reader.slots);
            }
        }
        if let Some(waiting) = &mut self.waiting {
            waiting.each_set_of_slots(&mut visit);
        }
    }

    /// Fills `saved` with the wanted progress.
    #[cfg(feature = "serde")]
    pub fn capture(&self, saved: &mut Vec<SavedProgress>, is_wanted: fn(&SystemProgress) -> bool) {
        let is_wanted = |entry: &&Entry| entry.is_saved() && is_wanted(&entry.progress);
        let count = self.entries.iter().filter(is_wanted).count();
        saved.resize_with(count, SavedProgress::default);
        for (saved, entry) in saved.iter_mut().zip(self.entries.iter().filter(is_wanted)) {
            saved.key.clone_from(&entry.owner.key);
            saved.system.clone_from(&entry.owner.system);
            (saved.order, saved.serial) = (entry.serial, entry.serial);
            entry.progress.save(saved);
        }
        saved.extend(
            self.waiting
                .iter()
                .flat_map(|waiting| waiting.unclaimed())
                .cloned(),
        );
    }
}

impl Buffers for ProgressTable {
    fn bytes(&self) -> usize {
        self.entries
            .iter()
            .map(|entry| entry.progress.bytes())
            .sum()
    }

    fn shrink_to_fit(&mut self) {
        self.sweep();
        for entry in &mut self.entries {
            entry.progress.shrink_to_fit();
        }
    }
}
