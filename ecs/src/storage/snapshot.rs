//! Copies of a whole store. Only [`Store::record`] fills one, so its pools have values only for its living entities.

use smallvec::SmallVec;

use super::pool::PoolArchive;
use super::store::registered;
use super::{RawPool, Store};
use crate::component::ComponentId;
use crate::entity::{EntityBlock, Slot};
use crate::progress::ProgressArchive;
use crate::util::archive::{Archive, LiveTable, Recording, frame_mut};
use crate::util::bits::{BitSet, grow};
use crate::util::buffers::{Buffers, bytes_of_each};
use crate::util::panics::DeferredPanic;
use crate::util::version::{Stamp, Version};

/// Numbered copies of a store, called frames, which share the pages that they have in common.
#[derive(Default)]
pub(crate) struct StoreArchive {
    entities: Archive<EntityBlock>,
    /// The copies of each pool, by [`ComponentId::index`].
    pools: Vec<Option<Box<PoolArchive>>>,
    progress: ProgressArchive,
    /// The entities that have a transient component, as the bits of the stamps.
    with_transients: Archive<()>,
    /// [`Store::is_started`] for each frame.
    is_started: Vec<bool>,
}

impl StoreArchive {
    /// The number of living entities in a frame.
    pub fn len(&self, frame: usize) -> usize {
        self.entities
            .pages(frame)
            .map(|(.., block)| block.alive.count_ones() as usize)
            .sum()
    }

    /// The types of which a frame has values.
    pub fn components(&self, frame: usize) -> impl Iterator<Item = ComponentId> {
        self.pools
            .iter()
            .flatten()
            .filter(move |pool| pool.has_values(frame))
            .map(|pool| pool.id())
    }
}

impl Buffers for StoreArchive {
    fn bytes(&self) -> usize {
        self.pools.bytes()
            + bytes_of_each(&self.pools)
            + self.entities.bytes(|_| 0)
            + self.progress.bytes()
            + self.with_transients.bytes(|()| 0)
    }
}

impl Store {
    /// The types of which there are values.
    pub fn components_in_use(&self) -> impl Iterator<Item = ComponentId> {
        self.pools()
            .filter(|pool| pool.table().occupied().next().is_some())
            .map(RawPool::id)
    }

    /// A function that gives the stamp of an occupied block, which changes whenever its values do. `None` if the
    /// type's values can change without the pool seeing it.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn stamps(&self, id: ComponentId, now: Version) -> Option<impl Fn(usize) -> Stamp> {
        self.has_versions
            .store(true, std::sync::atomic::Ordering::Relaxed);
        let pool = self.pool(id).filter(|pool| pool.has_stamps())?;
        Some(move |block| pool.stamp(block, now))
    }

    /// Whether the last restore or load is known to have left the type's values as they were.
    pub fn was_kept(&self, id: ComponentId) -> bool {
        self.pool(id)
            .is_some_and(|pool| pool.kept_by_restore == Some(self.entities.restores()))
    }

    /// Copies the store into a frame. Logs and change flags must have been drained, and every type in use must be
    /// transient or cloneable. After a panic, the frame must not be used.
    pub fn record(
        &mut self,
        archive: &mut StoreArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        *self.has_versions.get_mut() = true;
        *frame_mut(&mut archive.is_started, recording.frame) = self.is_started;
        self.progress.record(&mut archive.progress, recording);
        self.record_entities(archive, recording);
        self.record_transient_holders(archive, recording);
        self.record_pools(archive, recording, panics);
    }

    fn record_entities(&self, archive: &mut StoreArchive, recording: Recording) {
        let entities = self.entities.locked();
        let live = entities.live(recording.now);
        archive
            .entities
            .record(recording, &live, |block, copy| entities.copy(block, copy));
    }

    fn record_transient_holders(&mut self, archive: &mut StoreArchive, recording: Recording) {
        let mut slots = std::mem::take(&mut self.scratch_set);
        self.find_transients(&mut slots);
        let live = LiveTable {
            pages: slots.end(),
            occupied: |region| slots.summary(region),
            stamp: |block| Stamp {
                version: Version::NONE,
                bits: slots.word(block),
            },
        };
        archive.with_transients.record(recording, &live, |_, ()| {});
        self.scratch_set = slots;
    }

    fn record_pools(
        &mut self,
        archive: &mut StoreArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        grow(&mut archive.pools, self.pools.len(), || None);
        for (index, copies) in archive.pools.iter_mut().enumerate() {
            if let Some(Some(pool)) = self.pools.get_mut(index)
                && !pool.id().is_transient()
            {
                let copies = copies.get_or_insert_with(|| Box::new(PoolArchive::new(pool.id())));
                pool.record(copies, recording, panics);
            } else if let Some(copies) = copies {
                // An earlier frame came from another world, which had this type. In this frame its pool is empty.
                RawPool::new(copies.id()).record(copies, recording, panics);
            }
        }
    }

    /// Makes the store equal to a frame, whose components must be registered.
    pub fn restore(&mut self, archive: &StoreArchive, frame: usize, panics: &mut DeferredPanic) {
        let now = Version::fresh();
        *self.has_versions.get_mut() = true;
        self.restore_entities(archive, frame, now, panics);
        self.is_started = archive.is_started[frame];
        self.restore_pools(archive, frame, now, panics);
        self.mark_all_maybe_empty();
        self.spare_transient_holders(archive, frame);
        self.restore_progress(|table, fill| table.roll_back(&archive.progress, frame, fill));
    }

    fn restore_entities(
        &mut self,
        archive: &StoreArchive,
        frame: usize,
        now: Version,
        panics: &mut DeferredPanic,
    ) {
        let mut changed = std::mem::take(&mut self.scratch_set);
        changed.clear();
        let entities = self.entities.locked();
        for region in 0..archive.entities.regions(frame, entities.blocks()) {
            let live = entities.live(now);
            let blocks = archive.entities.differences(frame, region, &live);
            changed.insert_bits(region, blocks);
        }
        drop(entities);

        let saved = |block| {
            let (stamp, copy) = archive.entities.get(frame, block)?;
            Some((stamp.version, copy))
        };
        self.move_to_saved_slots(&changed, &saved);
        for block in changed.iter() {
            let copy = saved(block).map(|(_, copy)| copy);
            self.discard_transients_of_others(block, copy, panics);
        }
        self.entities.restore(&changed, &saved);
        self.scratch_set = changed;
    }

    fn restore_pools(
        &mut self,
        archive: &StoreArchive,
        frame: usize,
        now: Version,
        panics: &mut DeferredPanic,
    ) {
        for index in 0..self.pools.len() {
            let Some(id) = self.id_at(index).filter(|id| !id.is_transient()) else {
                continue;
            };
            let empty = PoolArchive::new(id);
            let copies = archive.pools.get(index).and_then(Option::as_deref);
            let copies = copies.unwrap_or(&empty);
            self.prepare_blocks(index, copies.blocks(frame));
            let pool = registered(&mut self.pools, index);
            pool.restore(copies, frame, now, &self.entities, panics);
        }
    }

    /// [Spares](Self::spare) the entities that had a transient component when the frame was recorded.
    fn spare_transient_holders(&mut self, archive: &StoreArchive, frame: usize) {
        let mut slots = std::mem::take(&mut self.scratch_set);
        slots.clear();
        for (block, stamp, ()) in archive.with_transients.pages(frame) {
            slots.insert_bits(block, stamp.bits);
        }
        self.spare(&slots);
        self.scratch_set = slots;
    }

    /// Sets `slots` to the entities that have a transient component, or that are spared because they had one.
    pub fn find_transients(&self, slots: &mut BitSet) {
        slots.clone_from(&self.spared);
        for (block, bits) in transient_words(&self.pools) {
            slots.insert_bits(block, bits);
        }
    }

    /// Keeps a flush from despawning these living entities for being empty. Those that have a transient component
    /// now don't need that, and are left out.
    pub fn spare(&mut self, slots: &BitSet) {
        // Drain the logs of lost values first, or an older loss in one of these slots would end the sparing.
        self.merge();
        self.spared.clone_from(slots);
        for (block, bits) in transient_words(&self.pools) {
            self.spared.remove_bits(block, bits);
        }
        for (block, bits) in self.spared.words() {
            self.maybe_removed.insert_bits(block, bits);
        }
    }

    fn id_at(&self, index: usize) -> Option<ComponentId> {
        self.pools[index].as_ref().map(|pool| pool.id())
    }

    /// Drops the transient values of the block's entities that `saved` doesn't have.
    fn discard_transients_of_others(
        &mut self,
        block: usize,
        saved: Option<&EntityBlock>,
        panics: &mut DeferredPanic,
    ) {
        let is_held = |pool: &&RawPool| pool.id().is_transient() && pool.table().bits(block) != 0;
        let held = self.pools_in(block).filter(is_held);
        let ids: SmallVec<[ComponentId; 16]> = held.map(RawPool::id).collect();
        for id in ids {
            let mut doomed = 0;
            for slot in Slot::each((block, self.table(id).bits(block))) {
                let saved_entity = saved.and_then(|saved| saved.entity(slot.offset()));
                if saved_entity != Some(self.entities.entity_at(slot)) {
                    doomed |= slot.bit();
                }
            }
            if doomed != 0 {
                self.discard(id, block, doomed, panics);
            }
        }
    }

    /// Drops every value, and takes on other entities, which have no components yet.
    #[cfg(feature = "serde")]
    pub fn start_over(&mut self, layout: &crate::entity::EntityLayout, panics: &mut DeferredPanic) {
        let ids: Vec<_> = self.components_in_use().collect();
        for id in ids {
            let blocks: Vec<_> = self.table(id).occupied().collect();
            for block in blocks {
                self.discard(id, block, !0, panics);
            }
        }
        let all = layout.differences(&self.entities);
        let saved = |block| layout.saved(block);
        self.move_to_saved_slots(&all, &saved);
        self.entities.restore(&all, &saved);
        self.mark_all_maybe_empty();
    }
}

/// Each block of each transient pool that has values, with its presence bits.
fn transient_words(pools: &[Option<Box<RawPool>>]) -> impl Iterator<Item = (usize, u64)> {
    let pools = pools.iter().flatten();
    let transient = pools.filter(|pool| pool.id().is_transient());
    let tables = transient.map(|pool| pool.table());
    tables.flat_map(|table| table.occupied().map(|block| (block, table.bits(block))))
}
