//! Passing the change flags of tracked pools on to the systems that wait for them.

use smallvec::SmallVec;

use super::{RawPool, Store};
use crate::component::{ChangeFlag, ComponentId};
use crate::progress::{ProgressHandle, SavedProgress, SystemProgress, UnseenChanges};

impl Store {
    /// Starts keeping progress for a system, as for one that has never run.
    pub fn claim_progress(&mut self, name: &str, mut progress: SystemProgress) -> ProgressHandle {
        if let SystemProgress::Changes(changes) = &progress
            && !self.progress.has_unclaimed()
        {
            // What was removed before now goes only to the readers that were there at the time.
            self.deliver_changes(changes.id);
        }
        reset(&mut progress, &self.pools);
        let handle = self.progress.claim(name, progress);
        self.note_unseen_removals();
        handle
    }

    fn note_unseen_removals(&mut self) {
        let readers = self.progress.all::<UnseenChanges>();
        let removals = readers.filter(|changes| changes.flag == ChangeFlag::Removed);
        for (block, slots) in removals.flat_map(|changes| changes.slots.words()) {
            self.maybe_removed.insert_bits(block, slots);
        }
    }

    /// Sets the systems' progress to go with pools that have just been refilled.
    pub fn restore_progress(&mut self, saved: &[SavedProgress]) {
        // Refilling has set flags. Only caches keep them, as the other readers are overwritten.
        self.deliver_all_changes();
        self.progress
            .restore(saved, |progress, saved| match (progress, saved) {
                // A restore leaves transient values alone, so their readers must still see them.
                (SystemProgress::Changes(changes), _)
                    if changes.id.is_transient() && changes.flag != ChangeFlag::Removed => {}
                (progress, Some(saved)) => progress.load(saved),
                (progress, None) => reset(progress, &self.pools),
            });
        self.note_unseen_removals();
        self.debug_assert_consistent();
    }

    /// Moves one pool's change flags into the sets of its readers.
    pub fn deliver_changes(&mut self, id: ComponentId) {
        let Some(Some(pool)) = self.pools.get_mut(id.index()) else {
            return;
        };
        if pool.flags.is_empty() {
            return;
        }
        let readers = self.progress.all::<UnseenChanges>();
        let mut readers: SmallVec<[_; 16]> = readers.filter(|reader| reader.id == id).collect();
        pool.flags.drain(|block, flags| {
            let removed = ChangeFlag::Removed.slots(flags);
            self.maybe_removed.insert_bits(block, removed);
            for reader in &mut readers {
                reader.slots.insert_bits(block, reader.flag.slots(flags));
            }
        });
    }

    pub fn deliver_all_changes(&mut self) {
        for at in 0..self.tracked.len() {
            self.deliver_changes(self.tracked[at]);
        }
    }

    /// Keeps the next entities in `slots` from being taken for ones that have lost a component.
    #[cold]
    pub(super) fn forget_removals(&mut self, block: usize, slots: u64) {
        self.maybe_removed.remove_bits(block, slots);
        for id in &self.tracked {
            if let Some(pool) = &mut self.pools[id.index()] {
                pool.flags.unset(block, slots, ChangeFlag::Removed);
            }
        }
        for changes in self.progress.all::<UnseenChanges>() {
            if changes.flag == ChangeFlag::Removed {
                changes.slots.remove_bits(block, slots);
            }
        }
    }
}

/// Sets the progress of a system that has never run. To such a system, every value is new.
fn reset(progress: &mut SystemProgress, pools: &[Option<Box<RawPool>>]) {
    progress.load(&SavedProgress::default());
    if let SystemProgress::Changes(changes) = progress
        && changes.flag != ChangeFlag::Removed
        && let Some(Some(pool)) = pools.get(changes.id.index())
    {
        for block in pool.table().occupied() {
            changes.slots.insert_bits(block, pool.table().bits(block));
        }
    }
}
