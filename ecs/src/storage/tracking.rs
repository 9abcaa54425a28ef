//! Passing the marks of tracked pools on to the memos that wait for them.

use smallvec::SmallVec;

use super::{RawPool, Store};
use crate::component::{ChangeFlag, ComponentId};
use crate::progress::{ProgressHandle, Role, SavedProgress, SystemProgress};
use crate::util::bits::BitSet;

impl Store {
    /// A memo for a system. See [`Role`] for what it holds.
    pub fn claim_progress(&mut self, name: &str, role: Role) -> ProgressHandle {
        let (lease, is_new) = self.progress.claim(name, role);
        if let (Role::Changes(id, _), true) = (role, is_new) {
            // Earlier removals are none of a new reader's business.
            self.deliver_changes(id);
        }
        if let (Some(memo), true) = (self.progress.get_mut(lease.id), is_new) {
            begin(memo, role, &self.pools);
        }
        self.note_pending_removals();
        lease
    }

    fn note_pending_removals(&mut self) {
        let of_removals = self
            .progress
            .leased()
            .filter(|entry| matches!(entry.role, Role::Changes(_, ChangeFlag::Removed)));
        for (block, slots) in of_removals.flat_map(|entry| entry.memo.slots.words()) {
            self.maybe_removed.insert_bits(block, slots);
        }
    }

    /// Sets the memos to go with pools that have just been refilled.
    pub fn restore_progress(&mut self, kept: &[SavedProgress]) {
        // Whatever has happened to the pools is news only to caches.
        self.deliver_all_changes();
        // Transient values stay as they are, and so does the news of them.
        let rolls_back = |role: Role| {
            role.is_kept()
                && !matches!(role, Role::Changes(id, ChangeFlag::Added | ChangeFlag::Changed) if id.is_transient())
        };
        for entry in self
            .progress
            .leased_mut()
            .filter(|entry| rolls_back(entry.role))
        {
            match kept.iter().find(|kept| kept.key == entry.key) {
                Some(kept) => kept.fill(&mut entry.memo),
                None => begin(&mut entry.memo, entry.role, &self.pools),
            }
        }
        let is_unclaimed =
            |kept: &&SavedProgress| self.progress.leased().all(|entry| entry.key != kept.key);
        self.debug_assert_consistent();
        self.progress.unclaimed = kept.iter().filter(is_unclaimed).cloned().collect();
        self.note_pending_removals();
    }

    /// Brings the readers of one pool's marks up to date.
    pub fn deliver_changes(&mut self, id: ComponentId) {
        let Some(Some(pool)) = self.pools.get_mut(id.index()) else {
            return;
        };
        if pool.flags.is_empty() {
            return;
        }
        let readers = self
            .progress
            .leased_mut()
            .filter_map(|entry| match entry.role {
                Role::Changes(read, flag) if read == id => Some((flag, &mut entry.memo.slots)),
                Role::Cache(read) if read == id => {
                    Some((ChangeFlag::Changed, &mut entry.memo.slots))
                }
                _ => None,
            });
        let mut readers: SmallVec<[(ChangeFlag, &mut BitSet); 16]> = readers.collect();
        pool.flags.drain(|block, flags| {
            self.maybe_removed
                .insert_bits(block, ChangeFlag::Removed.slots(flags));
            for (flag, slots) in &mut readers {
                slots.insert_bits(block, flag.slots(flags));
            }
        });
    }

    pub fn deliver_all_changes(&mut self) {
        for at in 0..self.tracked.len() {
            self.deliver_changes(self.tracked[at]);
        }
    }

    /// Keeps the next occupants of `slots` from being taken for entities that lost a component.
    #[cold]
    pub(super) fn forget_removals(&mut self, block: usize, slots: u64) {
        self.maybe_removed.remove_bits(block, slots);
        for id in &self.tracked {
            if let Some(pool) = &mut self.pools[id.index()] {
                pool.flags.unset(block, slots, ChangeFlag::Removed);
            }
        }
        for entry in self.progress.leased_mut() {
            if matches!(entry.role, Role::Changes(_, ChangeFlag::Removed)) {
                entry.memo.slots.remove_bits(block, slots);
            }
        }
    }
}

/// Sets a memo as for a system that has never run, to which all that exists is new.
fn begin(memo: &mut SystemProgress, role: Role, pools: &[Option<Box<RawPool>>]) {
    memo.number = 0;
    memo.slots.clear();
    memo.entities.clear();
    if let Role::Changes(id, ChangeFlag::Added | ChangeFlag::Changed) = role
        && let Some(Some(pool)) = pools.get(id.index())
    {
        for block in pool.table().occupied() {
            memo.slots.insert_bits(block, pool.table().bits(block));
        }
    }
}
