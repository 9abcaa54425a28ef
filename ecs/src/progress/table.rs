//! The table of all the progress in a world, and the handles to its entries.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::entry::{Fill, Owner, ProgressEntry};
use super::roster::Rosters;
use super::state::EventCursor;
#[cfg(feature = "serde")]
use super::state::SavedProgress;
use super::state::{
    CollectedEntities, ProgressKind, RunCounter, SystemProgress, UnseenChanges,
    UnseenResourceChange,
};
use super::waiting::WaitingProgress;
use crate::component::{ChangeFlag, ComponentId};
use crate::error::Error;
use crate::util::bits::{BitSet, grow};
use crate::util::buffers::Buffers;
use crate::util::version::Version;

/// Finds an entry in its own world. It finds nothing in any other world, or once the entry's place has been reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ProgressId {
    position: usize,
    serial: u64,
}

/// The world keeps an entry up to date for as long as its handle exists.
#[derive(Debug)]
pub(crate) struct ProgressHandle {
    pub id: ProgressId,
    /// The entry has the only weak reference to this, so each of the two can tell when the other is gone.
    token: Arc<()>,
}

impl ProgressHandle {
    pub fn has_outlived_its_world(&self) -> bool {
        Arc::weak_count(&self.token) == 0
    }
}

/// Finds what has been gathered for one mask.
#[derive(Clone, Copy)]
pub(crate) enum CollectionId {
    Claimed(ProgressId),
    /// That of a system which has yet to be built. `list` is the serial of the waiting progress, and `round` tells the
    /// latest watch for it from those that have been replaced.
    Waiting {
        list: u64,
        position: usize,
        round: u64,
    },
}

#[derive(Default)]
pub(crate) struct ProgressTable {
    pub(super) entries: Vec<ProgressEntry>,
    /// The positions of the entries that the last sweep found unused, in descending order.
    vacant: Vec<usize>,
    /// How many more claims there may be before the next sweep.
    claims_until_sweep: usize,
    /// The positions of the [`UnseenChanges`], by [`ComponentId::index`].
    readers: Vec<Vec<usize>>,
    pub(super) waiting: Option<Box<WaitingProgress>>,
    /// How often the masks of the waiting collections have been watched anew.
    watch_round: u64,
    pub rosters: Rosters,
    /// An error about a renamed system that is still to be reported, although its progress has been loaded again.
    pub doubt: Option<Error>,
    /// How often restored progress has been given to the systems. A pipeline tells by this when to look at its marks.
    pub refills: u64,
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

        if self.claims_until_sweep == 0 {
            self.sweep();
        } else {
            self.claims_until_sweep -= 1;
        }

        let serial = NEXT_SERIAL.fetch_add(1, Relaxed);
        let token = Arc::new(());
        let mut entry = ProgressEntry {
            is_of_view: owner.is_view(),
            owner: Arc::new(owner),
            progress,
            version: Version::NONE,
            serial,
            token: Arc::downgrade(&token),
            source: None,
            is_settled: false,
        };
        if let Some(waiting) = &mut self.waiting
            && entry.is_saved()
        {
            entry.source = waiting.claim(&entry.owner);
            waiting.fill(&mut entry, fill);
        } else {
            fill(entry.progress_mut(), None);
        }

        let position = self.vacant.pop().unwrap_or(self.entries.len());
        if let Some(UnseenChanges { id, .. }) = UnseenChanges::of(&entry.progress) {
            grow(&mut self.readers, id.index() + 1, Vec::new);
            self.readers[id.index()].push(position);
        }
        match self.entries.get_mut(position) {
            Some(unused) => *unused = entry,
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
                // An empty counter owns no memory.
                entry.progress = RunCounter::default().erase();
                self.vacant.push(position);
            }
        }
        // The comparison is reversed, as `vacant` is in descending order.
        let is_vacant = |at: &usize| self.vacant.binary_search_by(|held| at.cmp(held)).is_ok();
        for readers in &mut self.readers {
            readers.retain(|at| !is_vacant(at));
        }
        self.claims_until_sweep = self.entries.len() / 2;
    }

    #[inline]
    pub fn get<S: ProgressKind>(&self, id: ProgressId) -> Option<&S> {
        let entry = self.entries.get(id.position)?;
        if entry.serial != id.serial {
            return None;
        }
        S::of(&entry.progress)
    }

    #[inline]
    pub fn get_mut<S: ProgressKind>(&mut self, id: ProgressId) -> Option<&mut S> {
        let entry = self.entries.get_mut(id.position)?;
        if entry.serial != id.serial {
            return None;
        }
        S::of_mut(entry.progress_mut())
    }

    pub fn collected_mut(&mut self, id: CollectionId) -> Option<&mut CollectedEntities> {
        match id {
            CollectionId::Claimed(id) => self.get_mut(id),
            CollectionId::Waiting { list, position, .. } => {
                let waiting = self
                    .waiting
                    .as_mut()
                    .filter(|waiting| waiting.serial == list)?;
                waiting.collected_mut(position)
            }
        }
    }

    /// Whether anything still has to be gathered for a collection.
    pub fn is_in_use(&self, id: CollectionId) -> bool {
        match id {
            CollectionId::Claimed(id) => {
                let entry = self.entries.get(id.position);
                entry.is_some_and(|entry| entry.serial == id.serial && entry.is_in_use())
            }
            CollectionId::Waiting { round, .. } => self.is_waiting() && round == self.watch_round,
        }
    }

    /// Ends the use of all waiting collections that have been given out, and returns the round for the next ones.
    pub fn begin_watching(&mut self) -> u64 {
        self.watch_round += 1;
        self.watch_round
    }

    pub fn waiting_collection(&self, position: usize, round: u64) -> Option<CollectionId> {
        let list = self.waiting.as_ref()?.serial;
        Some(CollectionId::Waiting {
            list,
            position,
            round,
        })
    }

    pub fn event_cursors(&self) -> impl Iterator<Item = &EventCursor> {
        self.saved_entries()
            .filter_map(|entry| EventCursor::of(&entry.progress))
    }

    /// Whether every reader of an event type has come as far as `end`.
    #[cfg(feature = "serde")]
    pub fn have_read(&self, id: ComponentId, end: u64) -> bool {
        let positions = self
            .event_cursors()
            .filter(|cursor| cursor.id == id)
            .map(|cursor| cursor.next);
        positions
            .chain(self.slowest_waiting_reader(id))
            .all(|position| position >= end)
    }

    /// Forgets that the entities in `slots` lost components, so that this does not pass to the next ones there.
    pub fn forget_removals(&mut self, block: usize, slots: u64) {
        for &at in self.readers.iter().flatten() {
            let entry = &mut self.entries[at];
            let reads_removals = UnseenChanges::of(&entry.progress)
                .is_some_and(|reader| reader.flag == ChangeFlag::Removed);
            if reads_removals && let Some(reader) = UnseenChanges::of_mut(entry.progress_mut()) {
                reader.slots.remove_bits(block, slots);
            }
        }
        let sets = self
            .waiting
            .iter_mut()
            .flat_map(|waiting| waiting.sets_of_slots());
        for (removals, _) in sets.filter(|&(_, is_removals)| is_removals) {
            removals.remove_bits(block, slots);
        }
    }

    /// The entries that snapshots and saves hold.
    pub(super) fn saved_entries(&self) -> impl Iterator<Item = &ProgressEntry> {
        self.entries.iter().filter(|entry| entry.is_saved())
    }

    /// All the progress of one kind.
    pub fn all<S: ProgressKind + 'static>(&mut self) -> impl Iterator<Item = &mut S> {
        // The kind is tested first, so that entries of other kinds keep their versions.
        self.entries
            .iter_mut()
            .filter(|entry| entry.is_in_use() && S::of(&entry.progress).is_some())
            .filter_map(|entry| S::of_mut(entry.progress_mut()))
    }

    /// All the progress of one kind that views have.
    pub fn of_views<S: ProgressKind + 'static>(&mut self) -> impl Iterator<Item = &mut S> {
        self.entries
            .iter_mut()
            .filter(|entry| entry.is_of_view && entry.is_in_use())
            .filter_map(|entry| S::of_mut(entry.progress_mut()))
    }

    /// Adds to what the readers of a component have yet to see in one block. `slots` gives the slots that have a flag.
    /// Views are not told of those in `hidden`.
    #[inline]
    pub fn add_changes(
        &mut self,
        id: ComponentId,
        block: usize,
        hidden: u64,
        slots: impl Fn(ChangeFlag) -> u64,
    ) {
        if let Some(readers) = self.readers.get(id.index()) {
            for &at in readers {
                let entry = &mut self.entries[at];
                let shown = if entry.is_of_view { !hidden } else { !0 };
                if let Some(reader) = UnseenChanges::of_mut(entry.progress_mut()) {
                    reader.slots.insert_bits(block, slots(reader.flag) & shown);
                }
            }
        }
        if let Some(waiting) = &mut self.waiting {
            waiting.add_changes(id, block, &slots);
        }
    }

    /// Tells the readers of a resource that it has changed.
    pub fn add_resource_change(&mut self, id: ComponentId) {
        for UnseenResourceChange(resource, is_unseen) in self.all() {
            *is_unseen |= *resource == id;
        }
        if let Some(waiting) = &mut self.waiting {
            waiting.add_resource_change(id);
        }
    }

    pub fn add_resource_change_for_views(&mut self, id: ComponentId) {
        for UnseenResourceChange(resource, is_unseen) in self.of_views() {
            *is_unseen |= *resource == id;
        }
    }

    /// The name of each system or group that has a fixed step, and how much of a step it has left over.
    pub fn step_fractions(&self) -> impl Iterator<Item = (&Arc<str>, f32)> {
        let in_use = self.entries.iter().filter(|entry| entry.is_in_use());
        in_use.filter_map(|entry| {
            let counter = RunCounter::of(&entry.progress)?;
            let (name, step) = counter.step.as_ref()?;
            let fraction = counter.count as f64 / step.as_nanos() as f64;
            Some((name, fraction.min(1.0) as f32))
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
            for (slots, _) in waiting.sets_of_slots() {
                visit(slots);
            }
        }
    }

    /// Overwrites `saved` with the wanted progress, followed by all that no system has claimed.
    #[cfg(feature = "serde")]
    pub fn capture(&self, saved: &mut Vec<SavedProgress>, is_wanted: fn(&SystemProgress) -> bool) {
        saved.clear();
        for entry in self.saved_entries() {
            if is_wanted(&entry.progress) {
                let mut copy = SavedProgress {
                    key: entry.owner.key.clone(),
                    system: entry.owner.system.clone(),
                    ..SavedProgress::default()
                };
                entry.save(&mut copy);
                saved.push(copy);
            }
        }
        if let Some(waiting) = &self.waiting {
            saved.extend(waiting.unclaimed_up_to_date());
        }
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
