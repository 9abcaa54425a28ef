//! Passing the change flags of tracked pools on to the systems that wait for them.

use std::sync::atomic::Ordering::Relaxed;

use super::{Cells, RawPool, Store};
use crate::component::{AnyValue, ChangeFlag, ComponentId};
use crate::entity::EntityTable;
use crate::progress::{
    Fill, Mark, Owner, ProgressHandle, ProgressTable, SavedProgress, SystemProgress,
    UnseenResourceChange,
};
use crate::util::bits::{BitSet, indices};

/// The attachment of a tracked tag that stands for data in [`Store::internals`]. A write to that data counts as a
/// change of the tag.
pub(crate) struct MirrorTag {
    /// The type that holds the data.
    pub holder: fn() -> ComponentId,
    /// Finds the keys of the entities whose data has been written since the last delivery.
    pub written: fn(&mut Cells<AnyValue>) -> Option<&mut BitSet>,
}

impl MirrorTag {
    #[inline]
    pub fn find(id: ComponentId) -> Option<&'static Self> {
        let vtable = &id.info().vtable;
        if !vtable.is_internal {
            return None;
        }
        vtable.attachments().next()
    }
}

impl Store {
    /// Starts keeping progress for a system. It begins from what was loaded for the system, or else as if the system
    /// had never run.
    pub fn claim_progress(&mut self, owner: Owner, progress: SystemProgress) -> ProgressHandle {
        if let SystemProgress::Resource(UnseenResourceChange(id, _)) = progress {
            self.deliver_resource_change(id);
        }
        if let SystemProgress::Changes(changes) = &progress {
            // What was removed before now goes only to the readers that were there at the time.
            self.deliver_changes(changes.id);
        }
        if owner.is_view() {
            self.serve_view(&progress);
        }
        self.with_fill(false, |table, fill| table.claim(owner, progress, fill))
    }

    /// As [`claim_progress`](Self::claim_progress), for a mark.
    pub fn claim_mark(&mut self, owner: Owner) -> (Mark, ProgressHandle) {
        let mark = Mark::default();
        let progress = SystemProgress::Mark {
            mark: mark.clone(),
            noticed: 0,
        };
        (mark, self.claim_progress(owner, progress))
    }

    /// Sets the systems' progress to go with pools that have just been refilled.
    pub fn restore_progress(&mut self, restore: impl FnOnce(&mut ProgressTable, Fill<'_>)) {
        // Refilling the pools has set change flags. Deliver them now: caches and views need them, and the progress of
        // every other reader is overwritten next.
        self.deliver_differences();
        self.deliver_all_changes();
        self.with_fill(true, restore);
        for (block, slots) in self.progress.waiting_removals() {
            self.maybe_removed.insert_bits(block, slots);
        }
        self.debug_assert_consistent();
    }

    /// Called when systems have been built, as they may have progress from an earlier load.
    pub fn rematch_progress(&mut self) {
        if self.progress.is_waiting() {
            self.deliver_all_changes();
            self.with_fill(false, |table, fill| table.rematch(fill));
        }
    }

    /// Gives `act` the progress table, and a function that sets one system's progress from its saved form.
    fn with_fill<R>(
        &mut self,
        is_restore: bool,
        act: impl FnOnce(&mut ProgressTable, Fill<'_>) -> R,
    ) -> R {
        act(&mut self.progress, &mut |progress, saved| {
            fill(progress, saved, is_restore, &self.pools, &self.entities);
            if let SystemProgress::Changes(changes) = progress
                && changes.flag == ChangeFlag::Removed
            {
                for (block, slots) in changes.slots.words() {
                    self.maybe_removed.insert_bits(block, slots);
                }
            }
        })
    }

    /// Moves one pool's change flags into the sets of its readers.
    pub fn deliver_changes(&mut self, id: ComponentId) {
        let Some(Some(pool)) = self.pools.get_mut(id.index()) else {
            return;
        };
        if let Some(mirror) = MirrorTag::find(id)
            && let Some(written) = (mirror.written)(&mut self.internals)
        {
            flag_as_changed(pool, written, &self.entities);
        }
        if pool.flags.is_empty() {
            return;
        }
        pool.flags.drain(|block, flags| {
            let removed = ChangeFlag::Removed.slots(flags);
            self.maybe_removed.insert_bits(block, removed);
            self.progress
                .add_changes(id, block, 0, |flag| flag.slots(flags));
        });
    }

    pub fn note_resource_change(&self, id: ComponentId) {
        if let Some(pool) = self.pool(id) {
            pool.resource_has_changed.store(true, Relaxed);
        }
    }

    pub fn deliver_resource_change(&mut self, id: ComponentId) {
        if let Some(Some(pool)) = self.pools.get_mut(id.index())
            && std::mem::take(pool.resource_has_changed.get_mut())
        {
            self.progress.add_resource_change(id);
            self.differences.note_resource(id);
        }
    }

    pub fn deliver_all_changes(&mut self) {
        for position in 0..self.tracked.len() {
            let id = self.tracked[position];
            self.deliver_changes(id);
            self.deliver_resource_change(id);
        }
    }

    /// Forgets that the entities in `slots` lost a component or were spared, so that this does not pass to the next
    /// entities in those slots.
    #[cold]
    pub(super) fn forget_removals(&mut self, block: usize, slots: u64) {
        self.maybe_removed.remove_bits(block, slots);
        self.emptiness.spared.remove_bits(block, slots);
        self.emptiness.emptied.remove_bits(block, slots);
        for id in &self.tracked {
            if let Some(pool) = &mut self.pools[id.index()] {
                pool.flags.unset(block, slots, ChangeFlag::Removed);
            }
        }
        self.progress.forget_removals(block, slots);
    }
}

/// Flags the values of the entities with these keys, and empties the set.
///
/// An entity may have died since its key was added. If the next one with that key has a value, that is new, and so
/// has the flag anyway.
fn flag_as_changed(pool: &mut RawPool, keys: &mut BitSet, entities: &EntityTable) {
    keys.drain(|word, bits| {
        for key in indices(word, bits) {
            let slot = entities.handles().slot(key);
            if pool.table().contains(slot) {
                pool.flags.set_changed(slot.block(), slot.bit());
            }
        }
    });
}

/// Sets a system's progress to `saved`. Without that, the system has never run, and every value is new to it.
///
/// A restore leaves transient values as they are, so their readers keep what they have yet to see.
fn fill(
    progress: &mut SystemProgress,
    saved: Option<&SavedProgress>,
    is_restore: bool,
    pools: &[Option<Box<RawPool>>],
    entities: &EntityTable,
) {
    let table = |id: &ComponentId| Some(pools.get(id.index())?.as_ref()?.table());
    // The collected entities that survive a restore, because the transient values that they matched on do.
    let mut kept = Vec::new();
    match progress {
        SystemProgress::Changes(changes)
            if is_restore && changes.id.is_transient() && changes.flag != ChangeFlag::Removed =>
        {
            return;
        }
        SystemProgress::Resource(UnseenResourceChange(id, _))
            if is_restore && id.is_transient() =>
        {
            return;
        }
        SystemProgress::Collected(held) if is_restore && !held.transients.is_empty() => {
            let has = |slot, id| table(id).is_some_and(|table| table.contains(slot));
            let has_all = |slot| held.transients.iter().all(|id| has(slot, id));
            let is_kept = |&entity: &_| entities.slot_of(entity).is_some_and(has_all);
            kept.extend(held.entities.iter().filter(is_kept));
        }
        _ => {}
    }
    progress.load(saved.unwrap_or(&SavedProgress::default()));
    match progress {
        SystemProgress::Resource(UnseenResourceChange(_, is_unseen)) => {
            *is_unseen |= saved.is_none();
        }
        SystemProgress::Collected(held) if !held.is_stopped => held.entities.extend(kept),
        SystemProgress::Changes(changes)
            if saved.is_none() && changes.flag != ChangeFlag::Removed =>
        {
            if let Some(table) = table(&changes.id) {
                for block in table.occupied() {
                    changes.slots.insert_bits(block, table.bits(block));
                }
            }
        }
        _ => {}
    }
}
