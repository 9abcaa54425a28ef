//! Working out, for views, what a restore or a load has changed.
//!
//! Refilling a pool sets its change flags, but for whole pages, and with no regard to who lives in a slot. No values
//! are compared to narrow that down, as they need not be `PartialEq`. A value differs from the snapshot's if it has
//! been written since that was taken, or if its entity is another.

use super::differences::{Differences, PoolWrites};
use super::{MirrorTag, Store};
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Slot;
use crate::progress::{Owner, ProgressKind, SystemProgress, UnseenChanges, UnseenResourceChange};
use crate::util::bits::indices;
use crate::util::moment::{Moment, WriteTimes};

impl Store {
    /// Starts noting the writes that a view with this progress will have to hear of after a restore.
    pub(super) fn serve_view(&mut self, progress: &SystemProgress) {
        self.differences.are_wanted = true;
        match *progress {
            SystemProgress::Changes(UnseenChanges {
                id,
                flag: ChangeFlag::Changed,
                ..
            }) => {
                self.time_writes_of(id);
            }
            SystemProgress::Resource(UnseenResourceChange(id, _)) => {
                let resources = &mut self.differences.resources;
                if resources.iter().all(|&(known, _)| known != id) {
                    resources.push((id, Moment::now()));
                }
            }
            _ => {}
        }
    }

    fn time_writes_of(&mut self, id: ComponentId) {
        if self.differences.pools.iter().any(|pool| pool.id == id) {
            return;
        }
        // It reads as a view does, so that only what a restore really changes counts as a write.
        let unseen = UnseenChanges::new(id, ChangeFlag::Changed, false).erase();
        let recent = self.progress.claim(Owner::view(), unseen, &mut |_, _| {});
        let times = WriteTimes::new();
        self.differences
            .pools
            .push(PoolWrites { id, recent, times });
    }

    /// Brings the times of writes up to date.
    fn time_recent_writes(&mut self) {
        self.deliver_all_changes();
        let now = Moment::now();
        for PoolWrites { recent, times, .. } in &mut self.differences.pools {
            let Some(unseen) = self.progress.get_mut::<UnseenChanges>(recent.id) else {
                continue;
            };
            unseen.slots.drain(|block, slots| {
                for slot in Slot::each((block, slots)) {
                    times.note(self.entities.entity_at(slot).key(), now);
                }
            });
        }
    }

    /// The moment of a snapshot that is being taken. All later writes come after it.
    pub fn end_moment(&mut self) -> Moment {
        if !self.differences.are_wanted {
            return Moment::UNKNOWN;
        }
        self.time_recent_writes();
        Moment::end()
    }

    /// Called before the content is replaced by what it was at `since`. `has_resource` tells of the present content.
    pub fn begin_differences(&mut self, since: Moment, has_resource: impl Fn(ComponentId) -> bool) {
        if !self.differences.are_wanted {
            return;
        }
        self.time_recent_writes();
        let differences = &mut self.differences;
        differences.since = since;
        differences.ended.clear();
        differences.renewed.clear();
        for (id, written) in &mut differences.resources {
            // Removing a resource is not noted as a write, but one that comes back is new.
            let differs = *written > since || !has_resource(*id);
            if differs && !id.is_transient() {
                *written = Moment::now();
                self.progress.add_resource_change_for_views(*id);
            }
        }
    }

    /// Notes who ends and who begins in a block that is about to have the entities `alive_next`.
    pub(super) fn note_renewed(
        &mut self,
        block: usize,
        alive_next: u64,
        is_ending: impl Fn(&Self, Slot) -> bool,
    ) {
        if !self.differences.are_wanted {
            return;
        }
        let alive = self.entities.alive().word(block);
        let mut renewed = alive_next & !alive;
        for slot in Slot::each((block, alive)) {
            if is_ending(self, slot) {
                renewed |= slot.bit();
                self.differences.ended.push(self.entities.entity_at(slot));
            }
        }
        self.differences.renewed.insert_bits(block, renewed);
    }

    /// Delivers the flags that refilling the pools has set, so that views get just what differs.
    pub(super) fn deliver_differences(&mut self) {
        if !self.differences.are_wanted {
            return;
        }
        for position in 0..self.differences.pools.len() {
            let id = self.differences.pools[position].id;
            if id.is_transient() {
                continue;
            }
            match MirrorTag::find(id) {
                Some(_) => self.deliver_written_links(position),
                None => self.deliver_written_values(position),
            }
        }
        self.deliver_all_changes();

        let renewed = &self.differences.renewed;
        for reader in self.progress.of_views::<UnseenChanges>() {
            let pool = self.pools.get(reader.id.index()).and_then(Option::as_deref);
            for (block, slots) in renewed.words() {
                reader.slots.remove_bits(block, slots);
                if let Some(pool) = pool.filter(|_| reader.flag != ChangeFlag::Removed) {
                    let held = slots & pool.table().bits(block);
                    reader.slots.insert_bits(block, held);
                }
            }
        }
    }

    /// Delivers a pool's flags, but hides from views the values that were only copied along with their page.
    fn deliver_written_values(&mut self, position: usize) {
        let Differences { pools, since, .. } = &self.differences;
        let PoolWrites { id, times, .. } = &pools[position];
        let Some(Some(pool)) = self.pools.get_mut(id.index()) else {
            return;
        };
        pool.flags.drain(|block, flags| {
            let removed = ChangeFlag::Removed.slots(flags);
            let added = ChangeFlag::Added.slots(flags);
            let overwritten = ChangeFlag::Changed.slots(flags) & !added & !removed;
            let mut hidden = 0;
            for slot in Slot::each((block, overwritten)) {
                if !times.is_after(self.entities.entity_at(slot).key(), *since) {
                    hidden |= slot.bit();
                }
            }
            self.maybe_removed.insert_bits(block, removed);
            self.progress
                .add_changes(*id, block, hidden, |flag| flag.slots(flags));
        });
    }

    /// Links are restored apart from their tags, so no flag says whose links have changed.
    fn deliver_written_links(&mut self, position: usize) {
        let Differences { pools, since, .. } = &self.differences;
        let PoolWrites { id, times, .. } = &pools[position];
        let Some(Some(pool)) = self.pools.get_mut(id.index()) else {
            return;
        };
        for word in 0..self.entities.blocks() {
            for key in indices(word, times.after(*since, word, !0)) {
                let slot = self.entities.handles().slot(key);
                if pool.table().contains(slot) {
                    pool.flags.set_changed(slot.block(), slot.bit());
                }
            }
        }
    }
}
