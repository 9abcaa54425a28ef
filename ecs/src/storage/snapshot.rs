//! Copies of a whole store. Only [`Store::record`] fills one, so its pools have values only for its living entities.

use super::births::BlockBirths;
use super::pool::{ConvertedFrame, PoolArchive};
use super::store::registered;
use super::{DroppedValues, Lacking, RawPool, Store};
use crate::component::ComponentId;
use crate::entity::{EntityBlock, Slot};
use crate::error::Error;
use crate::progress::ProgressArchive;
use crate::util::archive::{Archive, LiveTable, Recording, frame_mut};
use crate::util::bits::grow;
use crate::util::buffers::{Buffers, bytes_of_each};
use crate::util::panics::DeferredPanic;
use crate::util::version::{Stamp, Version};

/// Numbered copies of a store, called frames, which share the pages that they have in common.
#[derive(Default)]
pub(crate) struct StoreArchive {
    entities: Archive<(EntityBlock, BlockBirths)>,
    /// The copies of each pool, by [`ComponentId::index`].
    pools: Vec<Option<Box<PoolArchive>>>,
    /// The copies of the other versions that types have had, for as long as some frame has values of those.
    other_versions: Vec<PoolArchive>,
    progress: ProgressArchive,
    /// The entities that live without a lasting component, as the bits of the stamps.
    kept_alive: Archive<()>,
    frames: Vec<StoreFrame>,
}

/// The small parts of a frame, which are not worth sharing.
#[derive(Default)]
struct StoreFrame {
    is_started: bool,
    emptied: Vec<(usize, u64)>,
    /// The required transient components that entities have had removed.
    removed: Vec<Lacking>,
}

buffers!(StoreFrame { emptied, removed });

impl StoreArchive {
    /// The number of living entities in a frame.
    pub fn len(&self, frame: usize) -> usize {
        self.entities
            .pages(frame)
            .map(|(.., (block, _))| block.alive.count_ones() as usize)
            .sum()
    }

    /// The required transient components that entities lacked in a frame.
    pub fn removed_transients(&self, frame: usize) -> &[Lacking] {
        &self.frames[frame].removed
    }

    /// The types of which a frame has values.
    pub fn components(&self, frame: usize) -> impl Iterator<Item = ComponentId> {
        self.filled_pools(frame).map(PoolArchive::id)
    }

    /// The copies that have values in a frame. No two are of one type.
    fn filled_pools(&self, frame: usize) -> impl Iterator<Item = &PoolArchive> {
        let latest = self.pools.iter().filter_map(Option::as_deref);
        let all = latest.chain(&self.other_versions);
        all.filter(move |pool| pool.has_values(frame))
    }

    /// The values of a frame whose types the store has in other versions, converted to those.
    pub fn convert(&self, frame: usize, store: &Store) -> Result<Vec<ConvertedFrame>, Error> {
        let mut outdated: Vec<_> = self
            .filled_pools(frame)
            .filter(|pool| !pool.id().is_same_version(store.version_of(pool.id())))
            .collect();
        // Which error comes first must not depend on the order of defining.
        outdated.sort_by_key(|pool| pool.id());
        let convert = |pool: &PoolArchive| pool.converted(frame, store.version_of(pool.id()));
        outdated.into_iter().map(convert).collect()
    }

    /// The copies of exactly this version.
    fn copies_of(&self, id: ComponentId) -> Option<&PoolArchive> {
        let latest = self.pools.get(id.index()).and_then(Option::as_deref);
        let mut all = latest.into_iter().chain(&self.other_versions);
        all.find(|copies| copies.id().is_same_version(id))
    }

    /// Makes the latest copies of a type those of this version.
    fn switch_to(&mut self, id: ComponentId) {
        let latest = &mut self.pools[id.index()];
        let is_wanted = |copies: &PoolArchive| copies.id().is_same_version(id);
        if latest.as_deref().is_some_and(is_wanted) {
            return;
        }
        let earlier = self.other_versions.iter().position(is_wanted);
        let earlier = earlier.map(|at| self.other_versions.swap_remove(at));
        let wanted = earlier.unwrap_or_else(|| PoolArchive::new(id));
        let replaced = latest.replace(Box::new(wanted));
        self.other_versions.extend(replaced.map(|copies| *copies));
    }
}

impl Buffers for StoreArchive {
    fn bytes(&self) -> usize {
        self.pools.bytes()
            + bytes_of_each(&self.pools)
            + self.other_versions.bytes()
            + bytes_of_each(&self.other_versions)
            + self.entities.bytes(|(_, births)| births.bytes())
            + self.progress.bytes()
            + self.kept_alive.bytes(|()| 0)
            + self.frames.bytes()
            + bytes_of_each(&self.frames)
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
        self.stamps_of(self.pool(id).filter(|pool| pool.has_stamps()), now)
    }

    /// As [`stamps`](Self::stamps), and also for a tracked type, of which only the writes that the pool sees count.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn write_stamps(&self, id: ComponentId, now: Version) -> Option<impl Fn(usize) -> Stamp> {
        let sees_writes = |pool: &&RawPool| pool.has_stamps() || pool.id().is_tracked();
        self.stamps_of(self.pool(id).filter(sees_writes), now)
    }

    #[cfg(feature = "serde")]
    #[inline]
    fn stamps_of(&self, pool: Option<&RawPool>, now: Version) -> Option<impl Fn(usize) -> Stamp> {
        let pool = pool?;
        self.has_versions
            .store(true, std::sync::atomic::Ordering::Relaxed);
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
        let own = frame_mut(&mut archive.frames, recording.frame);
        own.is_started = self.is_started;
        own.emptied.clear();
        own.emptied.extend(self.emptied());
        own.removed.clear();
        self.each_lacking(ComponentId::is_transient, |lacking| {
            own.removed.push(lacking)
        });
        self.progress.record(&mut archive.progress, recording);
        self.record_entities(archive, recording);
        self.record_kept_alive(archive, recording);
        self.record_pools(archive, recording, panics);
    }

    fn record_entities(&mut self, archive: &mut StoreArchive, recording: Recording) {
        let entities = self.entities.locked();
        let live = entities.live(recording.now);
        archive
            .entities
            .record(recording, &live, |block, (copy, births)| {
                entities.copy(block, copy);
                self.births.record(copy, births);
            });
    }

    fn record_kept_alive(&mut self, archive: &mut StoreArchive, recording: Recording) {
        let mut slots = std::mem::take(&mut self.scratch_set);
        self.find_kept_alive(&mut slots);
        let live = LiveTable {
            pages: slots.end(),
            occupied: |region| slots.summary(region),
            stamp: |block| Stamp {
                version: Version::NONE,
                bits: slots.word(block),
            },
        };
        archive.kept_alive.record(recording, &live, |_, ()| {});
        self.scratch_set = slots;
    }

    fn record_pools(
        &mut self,
        archive: &mut StoreArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        grow(&mut archive.pools, self.pools.len(), || None);
        for index in 0..archive.pools.len() {
            let pool = self.pools.get_mut(index).and_then(Option::as_deref_mut);
            let pool = pool.filter(|pool| !pool.id().is_transient());
            if let Some(pool) = &pool {
                archive.switch_to(pool.id());
            }
            let Some(copies) = &mut archive.pools[index] else {
                continue;
            };
            match pool {
                Some(pool) => pool.record(copies, recording, panics),
                // An earlier frame came from another world, which had this type. In this frame its pool is empty.
                None => RawPool::new(copies.id()).record(copies, recording, panics),
            }
        }
        let frames = archive.frames.len();
        archive.other_versions.retain_mut(|copies| {
            RawPool::new(copies.id()).record(copies, recording, panics);
            (0..frames).any(|frame| copies.has_values(frame))
        });
    }

    /// Makes the store equal to a frame, whose components must be registered. Transient values stay with their
    /// entities, and those of entities that are not in the frame are returned. `converted` comes from
    /// [`StoreArchive::convert`].
    pub fn restore(
        &mut self,
        archive: &StoreArchive,
        frame: usize,
        converted: &[ConvertedFrame],
        panics: &mut DeferredPanic,
    ) -> DroppedValues {
        let now = Version::fresh();
        let own = &archive.frames[frame];
        *self.has_versions.get_mut() = true;
        let mut dropped = self.restore_entities(archive, frame, now, panics);
        self.is_started = own.is_started;
        self.restore_pools(archive, frame, converted, now, panics);

        let mut kept_alive = std::mem::take(&mut self.scratch_set);
        kept_alive.clear();
        for (block, stamp, ()) in archive.kept_alive.pages(frame) {
            kept_alive.insert_bits(block, stamp.bits);
        }
        self.restore_emptiness(&kept_alive, &own.emptied);
        self.scratch_set = kept_alive;
        self.drop_values_of_blanks(&mut dropped, panics);

        self.restore_progress(|table, fill| table.roll_back(&archive.progress, frame, fill));
        dropped
    }

    fn restore_entities(
        &mut self,
        archive: &StoreArchive,
        frame: usize,
        now: Version,
        panics: &mut DeferredPanic,
    ) -> DroppedValues {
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
            let (stamp, (copy, _)) = archive.entities.get(frame, block)?;
            Some((stamp.version, copy))
        };
        self.move_to_saved_slots(&changed, &saved);
        let mut dropped = DroppedValues::new();
        for block in changed.iter() {
            let unused = (EntityBlock::unused(block), BlockBirths::default());
            let page = archive.entities.get(frame, block);
            let (copy, births) = page.map_or(&unused, |(_, page)| page);
            let is_other = |store: &Self, slot: Slot| {
                let entity = store.entities.entity_at(slot);
                !store.births.is_same(entity, copy, births, slot.offset())
            };
            self.note_renewed(block, copy.alive, is_other);
            self.drop_values(
                block,
                ComponentId::is_transient,
                is_other,
                &mut dropped,
                panics,
            );
            self.births.restore(copy, births);
        }
        self.births.begin_timeline();
        self.entities.restore(&changed, &saved);
        self.scratch_set = changed;
        dropped
    }

    fn restore_pools(
        &mut self,
        archive: &StoreArchive,
        frame: usize,
        converted: &[ConvertedFrame],
        now: Version,
        panics: &mut DeferredPanic,
    ) {
        for index in 0..self.pools.len() {
            let Some(id) = self.id_at(index).filter(|id| !id.is_transient()) else {
                continue;
            };
            if let Some(converted) = converted.iter().find(|converted| converted.id() == id) {
                self.prepare_write(id);
                let pool = registered(&mut self.pools, index);
                pool.restore_converted(converted, &self.entities, panics);
                continue;
            }
            let empty = PoolArchive::new(id);
            let copies = archive.copies_of(id).unwrap_or(&empty);
            self.prepare_blocks(index, copies.blocks(frame));
            let pool = registered(&mut self.pools, index);
            pool.restore(copies, frame, now, &self.entities, panics);
        }
    }

    fn id_at(&self, index: usize) -> Option<ComponentId> {
        self.pools[index].as_ref().map(|pool| pool.id())
    }

    /// Takes on other entities, and drops every value. Returns the observed ones of the types that saves leave out.
    ///
    /// With `keeps_left_out`, such values stay on the entities that the layout has too.
    #[cfg(feature = "serde")]
    pub fn start_over(
        &mut self,
        layout: &crate::entity::EntityLayout,
        keeps_left_out: bool,
        panics: &mut DeferredPanic,
    ) -> DroppedValues {
        let mut dropped = DroppedValues::new();
        let is_doomed = |store: &Self, slot: Slot| {
            !keeps_left_out || !layout.is_alive(store.entities.entity_at(slot))
        };
        self.merge();
        for block in 0..self.entities.blocks() {
            self.drop_values(
                block,
                ComponentId::is_left_out,
                is_doomed,
                &mut dropped,
                panics,
            );
        }
        let ids: Vec<_> = self.components_in_use().collect();
        for id in ids.into_iter().filter(|id| !id.is_left_out()) {
            let blocks: Vec<_> = self.table(id).occupied().collect();
            for block in blocks {
                self.discard(id, block, !0, panics);
            }
        }
        let all = layout.differences(&self.entities);
        let saved = |block| layout.saved(block);
        self.move_to_saved_slots(&all, &saved);
        for block in 0..self.entities.blocks().max(layout.blocks.len()) {
            let alive_next = layout.blocks.get(block).map_or(0, |saved| saved.alive);
            self.note_renewed(block, alive_next, is_doomed);
        }
        self.entities.restore(&all, &saved);
        self.births = super::births::Births::default();
        dropped
    }
}
