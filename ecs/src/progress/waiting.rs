//! Restored or loaded progress that waits for its systems to be built.
//!
//! The world may change meanwhile, and a system that comes later must see that too. So the progress is kept up to date
//! as it would be if the system were there.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::entry::{Fill, Owner, ProgressEntry};
use super::keys;
use super::matching::match_up;
use super::roster::Rosters;
use super::state::{CollectedEntities, SavedProgress, SystemProgress};
use crate::component::{ChangeFlag, ComponentId};
use crate::util::bits::BitSet;

/// Where progress has come from.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) enum Origin {
    Snapshot,
    Save,
    /// A save that the game's migration has changed.
    Migration,
}

/// The progress of one system, with what has happened since it was restored.
struct WaitingEntry {
    saved: SavedProgress,
    /// For a reader of changes, this takes the place of the slots in `saved`.
    slots: BitSet,
    /// For a reactive system, this takes the place of the entities in `saved`.
    collected: Option<CollectedEntities>,
    is_given_up: bool,
}

impl WaitingEntry {
    fn new(mut saved: SavedProgress) -> Self {
        let mut slots = BitSet::new();
        saved.add_slots_to(&mut slots);
        saved.slots.clear();
        let collected = keys::is_collection(&saved.key).then(|| {
            let mut collected = CollectedEntities::default();
            collected.load(&saved);
            collected
        });
        Self {
            saved,
            slots,
            collected,
            is_given_up: false,
        }
    }

    fn up_to_date(&self) -> SavedProgress {
        let mut saved = self.saved.clone();
        saved.set_slots(&self.slots);
        if let Some(collected) = &self.collected {
            collected.save(&mut saved);
        }
        saved
    }
}

/// All the progress of a restore or a load, while some of it may have no system yet.
pub(super) struct WaitingProgress {
    /// Unique in the process, so that a watch that gathers for an earlier list cannot touch this one.
    pub serial: u64,
    pub origin: Origin,
    entries: Vec<WaitingEntry>,
    /// The positions of the entries that count each thing, by the portable part of the key after the system's name.
    by_subject: HashMap<String, Vec<usize>>,
    /// The same for the readers of changes, by what the store reports. Each list is looked up when it is first needed.
    readers: HashMap<(ComponentId, ChangeFlag), Vec<usize>>,
    /// The positions that no system has, by portable key and system. Each list is claimed from its end.
    unclaimed: HashMap<(String, String), Vec<usize>>,
    /// Whether there have been claims since the last [`match_all`](Self::match_all).
    pub is_stale: bool,
    /// Whether a pipeline has run since the last claim, so that all that is still unclaimed has a reason to wait.
    pub is_settled: bool,
}

impl WaitingProgress {
    pub fn new(saved: &[SavedProgress], origin: Origin) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let mut by_subject = HashMap::<_, Vec<_>>::new();
        for (at, saved) in saved.iter().enumerate() {
            let (_, subject) = keys::split(&saved.key);
            by_subject.entry(subject).or_default().push(at);
        }
        Self {
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            origin,
            entries: saved.iter().cloned().map(WaitingEntry::new).collect(),
            by_subject,
            readers: HashMap::new(),
            unclaimed: HashMap::new(),
            is_stale: false,
            is_settled: false,
        }
    }

    /// Whether every piece of progress has a system, or has been given up.
    pub fn is_all_matched(&self) -> bool {
        self.unclaimed.values().all(Vec::is_empty)
    }

    /// The positions of the progress that no system has, in the order in which it was saved.
    fn unclaimed_positions(&self) -> Vec<usize> {
        let mut positions: Vec<_> = self.unclaimed.values().flatten().copied().collect();
        positions.sort_unstable();
        positions
    }

    /// The progress that no system has, each with its position. Only its key and its system are sure to be current.
    pub fn unclaimed(&self) -> impl Iterator<Item = (usize, &SavedProgress)> {
        let positions = self.unclaimed_positions().into_iter();
        positions.map(|at| (at, &self.entries[at].saved))
    }

    /// The progress that no system has, as a snapshot or a save has to hold it.
    pub fn unclaimed_up_to_date(&self) -> impl Iterator<Item = SavedProgress> {
        self.unclaimed()
            .map(|(at, _)| self.entries[at].up_to_date())
    }

    /// Gives up the unclaimed progress of the systems that are not awaited, and returns its keys.
    pub fn give_up(&mut self, is_awaited: impl Fn(&str) -> bool) -> Vec<String> {
        let mut keys = Vec::new();
        for at in self.unclaimed_positions() {
            let entry = &mut self.entries[at];
            let (name, _) = keys::split(&entry.saved.key);
            if !is_awaited(name) {
                entry.is_given_up = true;
                keys.push(entry.saved.key.clone());
            }
        }
        for positions in self.unclaimed.values_mut() {
            positions.retain(|&at| !self.entries[at].is_given_up);
        }
        keys
    }

    /// Takes the first progress that was saved for exactly this owner, and returns its position. Harder cases wait
    /// for the next [`match_all`](Self::match_all).
    pub fn claim(&mut self, owner: &Owner) -> Option<usize> {
        self.is_stale = true;
        self.is_settled = false;
        // A save in format 1 names no system, so try without one too.
        [&owner.system, ""].into_iter().find_map(|system| {
            let name = (keys::portable(&owner.key), system.to_owned());
            self.unclaimed.get_mut(&name)?.pop()
        })
    }

    /// Makes the matches so far final, as their systems are about to run. Their progress is then in the table alone.
    pub fn settle<'a>(&mut self, entries: impl Iterator<Item = &'a mut ProgressEntry>) {
        for entry in entries {
            entry.is_settled = true;
            if let Some(at) = entry.source.take() {
                self.entries[at].is_given_up = true;
            }
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.is_given_up) {
            entry.slots = BitSet::new();
            entry.collected = None;
        }
        for positions in self.by_subject.values_mut() {
            positions.retain(|&at| !self.entries[at].is_given_up);
        }
        self.readers.clear();
        self.is_settled = true;
    }

    /// Decides anew which entry gets which progress, and fills those for which that has changed, or with `fills_all`
    /// every one. The entries must be in ascending order of their serials.
    pub fn match_all(
        &mut self,
        entries: Vec<&mut ProgressEntry>,
        fills_all: bool,
        rosters: &Rosters,
        fill: Fill<'_>,
    ) {
        let claims: Vec<_> = entries
            .iter()
            .map(|entry| (entry.serial, &*entry.owner))
            .collect();
        let mut open: Vec<_> = (0..self.entries.len()).collect();
        open.retain(|&at| !self.entries[at].is_given_up);
        let saved: Vec<_> = open.iter().map(|&at| &self.entries[at].saved).collect();
        let sources = match_up(&claims, &saved, rosters);

        let mut is_claimed = vec![false; self.entries.len()];
        for (entry, source) in entries.into_iter().zip(sources) {
            let source = source.map(|at| open[at]);
            if fills_all || entry.source != source {
                entry.source = source;
                self.fill(entry, fill);
            }
            if let Some(at) = source {
                is_claimed[at] = true;
            }
        }

        open.retain(|&at| !is_claimed[at]);
        open.sort_by_key(|&at| self.entries[at].saved.order);
        self.unclaimed.clear();
        for at in open.into_iter().rev() {
            let SavedProgress { key, system, .. } = &self.entries[at].saved;
            let name = (keys::portable(key), system.clone());
            self.unclaimed.entry(name).or_default().push(at);
        }
        self.is_stale = false;
    }

    /// Sets an entry's progress from its source.
    pub fn fill(&self, entry: &mut ProgressEntry, fill: Fill<'_>) {
        let source = match entry.source {
            Some(at) => Some(self.entries[at].up_to_date()),
            None => self.reads_migrated_type(entry).then(SavedProgress::default),
        };
        fill(entry.progress_mut(), source.as_ref());
    }

    /// Whether a system of the saved game now reads another type's changes. The migration has made that type's values
    /// from those that the system has seen, so they are not new to it.
    fn reads_migrated_type(&self, entry: &ProgressEntry) -> bool {
        let (name, _) = keys::split(&entry.owner.key);
        let is_own = |other: &WaitingEntry| keys::split(&other.saved.key).0 == name;
        self.origin == Origin::Migration
            && matches!(
                entry.progress,
                SystemProgress::Changes(_) | SystemProgress::Resource(_)
            )
            && self.entries.iter().any(is_own)
    }

    /// The positions of the entries that count the same as a key does, whatever their systems.
    fn counting(&self, key: &str) -> &[usize] {
        let (_, subject) = keys::split(key);
        self.by_subject.get(&subject).map_or(&[], Vec::as_slice)
    }

    /// Notes the changes to a component in one block. `slots` gives the slots that have a flag.
    #[cold]
    pub fn add_changes(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: &dyn Fn(ChangeFlag) -> u64,
    ) {
        for flag in [ChangeFlag::Changed, ChangeFlag::Added, ChangeFlag::Removed] {
            if !self.readers.contains_key(&(id, flag)) {
                let readers = self.counting(&keys::changes("", flag, id)).to_vec();
                self.readers.insert((id, flag), readers);
            }
            for &at in &self.readers[&(id, flag)] {
                self.entries[at].slots.insert_bits(block, slots(flag));
            }
        }
    }

    pub fn add_resource_change(&mut self, id: ComponentId) {
        for at in self.counting(&keys::resource_change("", id)).to_vec() {
            self.entries[at].saved.number = 1;
        }
    }

    /// The lowest position among the readers of an event type that have yet to be built.
    pub fn slowest_reader(&self, id: ComponentId) -> Option<u64> {
        let readers = self.counting(&keys::events("", id)).iter();
        let unclaimed =
            readers.filter(|at| self.unclaimed.values().flatten().any(|other| other == *at));
        unclaimed.map(|&at| self.entries[at].saved.number).min()
    }

    pub fn collected_mut(&mut self, position: usize) -> Option<&mut CollectedEntities> {
        self.entries[position].collected.as_mut()
    }

    /// Every set of slots that a later system may be given, and whether it is a set of removals.
    pub fn sets_of_slots(&mut self) -> impl Iterator<Item = (&mut BitSet, bool)> {
        let entries = self
            .entries
            .iter_mut()
            .filter(|entry| entry.slots.end() > 0);
        entries.map(|entry| (&mut entry.slots, keys::is_removals(&entry.saved.key)))
    }
}
