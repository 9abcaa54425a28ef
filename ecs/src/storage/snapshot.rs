//! Copies of a whole store. Only [`Store::record`] fills one, so its pools have values only for its living entities.

use super::pool::PoolArchive;
use super::store::registered;
use super::{RawPool, Store};
use crate::component::ComponentId;
use crate::entity::{EntityBlock, Slot};
use crate::progress::ProgressArchive;
use crate::util::archive::{Archive, LiveTable, Recording, frame_mut};
use crate::util::bits::{BitSet, grow};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::util::version::{Stamp, Version};

#[derive(Default)]
pub(crate) struct StoreArchive {
    entities: Archive<EntityBlock>,
    /// By [`ComponentId::index`].
    pools: Vec<Option<Box<PoolArchive>>>,
    progress: ProgressArchive,
    /// The entities that have a transient component, as the bits of the stamps.
    with_transients: Archive<()>,
    /// By frame.
    is_started: Vec<bool>,
}

impl StoreArchive {
    pub fn len(&self, frame: usize) -> usize {
        self.entities
            .pages(frame)
            .map(|(.., block)| block.alive.count_ones() as usize)
            .sum()
    }

    /// The types of which there are values.
    pub fn components(&self, frame: usize) -> impl Iterator<Item = ComponentId> {
        let pools = self.pools.iter().filter_map(Option::as_ref);
        pools
            .filter(move |pool| pool.has_values(frame))
            .map(|pool| pool.id())
    }
}

impl Buffers for StoreArchive {
    fn bytes(&self) -> usize {
        let pools = self
            .pools
            .iter()
            .filter_map(Option::as_ref)
            .map(|pool| size_of::<PoolArchive>() + pool.bytes());
        let pools = self.pools.bytes() + pools.sum::<usize>();
        pools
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

    /// What stands for the values of an occupied block, if the type is one whose changes can all be seen.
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

    /// Logs and change flags must have been drained. Every type in use must be transient or cloneable.
    /// After a panic, the frame is not to be used.
    pub fn record(
        &mut self,
        archive: &mut StoreArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        let now = recording.now;
        *self.has_versions.get_mut() = true;
        *frame_mut(&mut archive.is_started, recording.frame) = self.is_started;
        self.progress.record(&mut archive.progress, recording);
        let entities = self.entities.locked();
        archive
            .entities
            .record(recording, &entities.live(now), |block, copy| {
                entities.copy(block, copy)
            });
        drop(entities);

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

        grow(&mut archive.pools, self.pools.len(), || None);
        for (index, copies) in archive.pools.iter_mut().enumerate() {
            match (self.pools.get_mut(index), copies) {
                (Some(Some(pool)), copies) if !pool.id().is_transient() => {
                    let copies =
                        copies.get_or_insert_with(|| Box::new(PoolArchive::new(pool.id())));
                    pool.record(copies, recording, panics);
                }
                // An earlier frame is of another world.
                (_, Some(copies)) => RawPool::new(copies.id()).record(copies, recording, panics),
                _ => {}
            }
        }
    }

    /// The frame's components must be registered.
    pub fn restore(&mut self, archive: &StoreArchive, frame: usize, panics: &mut DeferredPanic) {
        let (now, mut set) = (Version::fresh(), std::mem::take(&mut self.scratch_set));
        *self.has_versions.get_mut() = true;
        set.clear();
        let entities = self.entities.locked();
        for region in 0..archive.entities.regions(frame, entities.blocks()) {
            set.insert_bits(
                region,
                archive
                    .entities
                    .differences(frame, region, &entities.live(now)),
            );
        }
        drop(entities);
        let saved = |block| {
            archive
                .entities
                .get(frame, block)
                .map(|(stamp, copy)| (stamp.version, copy))
        };
        self.move_to_saved_slots(&set, &saved);
        for block in set.iter() {
            self.discard_transients_of_others(block, saved(block).map(|(_, copy)| copy), panics);
        }
        self.entities.restore(&set, &saved);
        self.is_started = archive.is_started[frame];

        for index in 0..self.pools.len() {
            if let Some(id) = self.id_at(index).filter(|id| !id.is_transient()) {
                let empty = PoolArchive::new(id);
                let copies = archive
                    .pools
                    .get(index)
                    .and_then(Option::as_deref)
                    .unwrap_or(&empty);
                self.prepare_blocks(index, copies.blocks(frame));
                registered(&mut self.pools, index).restore(
                    copies,
                    frame,
                    now,
                    &self.entities,
                    panics,
                );
            }
        }
        self.mark_all_maybe_empty();
        set.clear();
        archive
            .with_transients
            .pages(frame)
            .for_each(|(block, stamp, ())| set.insert_bits(block, stamp.bits));
        self.spare(&set);
        self.scratch_set = set;
        self.restore_progress(|table, fill| table.roll_back(&archive.progress, frame, fill));
    }

    /// Makes `slots` the entities that have a transient component, or are spared as if they had.
    pub fn find_transients(&self, slots: &mut BitSet) {
        slots.clone_from(&self.spared);
        for (block, bits) in transient_words(&self.pools) {
            slots.insert_bits(block, bits);
        }
    }

    /// Spares those of these living entities that have no transient component.
    pub fn spare(&mut self, slots: &BitSet) {
        // Values that were lost before now have nothing to do with these entities.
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
        let ids = smallvec::SmallVec::<[ComponentId; 16]>::from_iter(
            self.pools_in(block).filter(is_held).map(RawPool::id),
        );
        for id in ids {
            let doomed = Slot::each((block, self.table(id).bits(block))).filter(|&slot| {
                saved.and_then(|saved| saved.entity(slot.offset()))
                    != Some(self.entities.entity_at(slot))
            });
            let doomed = doomed.fold(0, |slots, slot| slots | slot.locate().1);
            if doomed != 0 {
                self.discard(id, block, doomed, panics);
            }
        }
    }

    /// Drops every value, and takes on other entities, which have no components yet.
    #[cfg(feature = "serde")]
    pub fn start_over(&mut self, layout: &crate::entity::EntityLayout, panics: &mut DeferredPanic) {
        for id in self.components_in_use().collect::<Vec<_>>() {
            for block in self.table(id).occupied().collect::<Vec<_>>() {
                self.discard(id, block, !0, panics);
            }
        }
        let (all, saved) = (layout.differences(&self.entities), |block| {
            layout.saved(block)
        });
        self.move_to_saved_slots(&all, &saved);
        self.entities.restore(&all, &saved);
        self.mark_all_maybe_empty();
    }
}

/// Each block of each transient pool that has values, with its presence bits.
fn transient_words(pools: &[Option<Box<RawPool>>]) -> impl Iterator<Item = (usize, u64)> {
    let transient = pools
        .iter()
        .filter_map(Option::as_ref)
        .filter(|pool| pool.id().is_transient());
    let tables = transient.map(|pool| pool.table());
    tables.flat_map(|table| table.occupied().map(|block| (block, table.bits(block))))
}
