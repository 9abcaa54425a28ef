//! A world's entities and pools, behind a safe interface.
//!
//! `&Store` makes its holder a reader of every pool, and `&mut Store` the writer. While systems run,
//! they get neither, but only a [`Presence`](super::Presence) and the pools that they have claimed.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;

use super::births::Births;
use super::differences::Differences;
use super::moving::MoveBuffers;
use super::pool::ChangeFlags;
use super::spawn::cache::SpawnCache;
use super::{Boxed, Cells, PageTable, RawPool, View};
use crate::component::{AnyValue, ChangeFlag, Component, ComponentId, Key, Mut};
use crate::entity::{Entity, EntityTable, Slot};
use crate::error::or_panic;
use crate::linkage::Linkage;
use crate::progress::ProgressTable;
use crate::util::bits::{BitSet, cold_path, grow, indices};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;

/// Indices of pools. Six fit inline in about the space that a list on the heap needs anyway.
type PoolList = SmallVec<[u32; 6]>;

#[derive(Default)]
pub(crate) struct Store {
    /// An entity is only ever ended through [`Store::despawn`] or `unspawn`, so pools hold no dead one's values.
    pub entities: EntityTable,
    /// The pool of each registered type, by [`ComponentId::index`].
    pub(super) pools: Vec<Option<Box<RawPool>>>,
    /// The copy of the library that made the store. Only its code and its ids may be used here.
    pub linkage: Linkage,
    /// For each block, the pools that have bits in it. Exact after [`Store::merge`].
    pub(super) block_pools: Vec<PoolList>,
    /// The pools that have been prepared for a writer since the last merge.
    prepared: Vec<u32>,
    pub(super) emptiness: Emptiness,
    pub(super) births: Births,
    /// The blocks in which an observed pool may have bits.
    maybe_observed: BitSet,
    /// The slots that may have a `Removed` flag, be in a reader's set of removals, or be in a set of `emptiness`.
    pub(super) maybe_removed: BitSet,
    /// The registered types whose changes are tracked.
    pub(super) tracked: Vec<ComponentId>,
    /// The index of the pool of `Disabled`, once there is one.
    pub(super) disabled: Option<usize>,
    pub bundles: SpawnCache,
    pub progress: ProgressTable,
    pub differences: Differences,
    /// What features keep, such as links and indexes, out of the way of the user's resources.
    pub internals: Cells<AnyValue>,
    /// The bytes of the pages that each pool had in use when it was last merged.
    pub(super) page_bytes: usize,
    /// A pipeline has been initialised on these entities, or has begun a frame.
    pub is_started: bool,
    /// The buffers for moving entities, once some have been moved.
    pub(super) move_buffers: Option<Box<MoveBuffers>>,
    /// Some pool may keep versions of its pages.
    pub(super) has_versions: AtomicBool,
    /// A buffer for snapshots and restores.
    pub(super) scratch_set: BitSet,
    /// This is `Some` during a restore by the inspector.
    #[cfg(feature = "inspector")]
    pub visit: Option<super::RestoreVisit>,
}

/// The pool with this index. It takes only the list, so that the store's other fields can be borrowed meanwhile.
#[inline(always)]
pub(super) fn registered(pools: &mut [Option<Box<RawPool>>], index: usize) -> &mut RawPool {
    let pool = pools[index].as_deref_mut();
    pool.expect("a component is registered before it is written")
}

/// What a flush has to know about the entities that have no lasting component.
#[derive(Default)]
pub(super) struct Emptiness {
    /// The blocks in which an entity may be empty.
    pub maybe_empty: BitSet,
    /// The entities that have lost their last lasting component.
    pub emptied: BitSet,
    /// The entities that a restore or a load has brought back without the components that kept them alive.
    pub spared: BitSet,
    /// While pools are merged, the slots that have lost a lasting component, each with its block.
    pub losses: Vec<(usize, u64)>,
}

buffers!(Emptiness {
    maybe_empty,
    emptied,
    spared,
    losses
});

impl Store {
    pub fn add_pool(&mut self, id: ComponentId, capacity: usize) -> &mut RawPool {
        grow(&mut self.pools, id.index() + 1, || None);
        if id.is_disabled_tag() {
            self.disabled = Some(id.index());
        }
        let pool = self.pools[id.index()].get_or_insert_with(|| Box::new(RawPool::new(id)));
        pool.reserve(capacity);
        if id.info().is_tracked {
            self.tracked.push(id);
        }
        pool
    }

    /// Has masks match disabled entities like any others.
    pub fn show_disabled(&mut self) {
        self.disabled = None;
    }

    #[inline]
    pub fn pool(&self, id: ComponentId) -> Option<&RawPool> {
        self.linkage.assert_same(id.linkage());
        self.pools.get(id.index())?.as_deref()
    }

    pub fn pools(&self) -> impl Iterator<Item = &RawPool> {
        self.pools.iter().filter_map(Option::as_deref)
    }

    fn pools_mut(&mut self) -> impl Iterator<Item = &mut RawPool> {
        self.pools.iter_mut().filter_map(Option::as_deref_mut)
    }

    #[inline]
    pub fn table(&self, id: ComponentId) -> &PageTable {
        self.pool(id).map_or(PageTable::empty(), RawPool::table)
    }

    /// Readies a registered pool for a writer. Its table grows to the size of the world, and the
    /// next [`merge`](Self::merge) will read its log of touched blocks.
    #[inline]
    pub fn prepare_write(&mut self, id: ComponentId) -> &mut RawPool {
        self.prepare_write_at(id.index())
    }

    #[inline]
    pub fn prepare_write_at(&mut self, index: usize) -> &mut RawPool {
        self.prepare_blocks(index, self.entities.blocks())
    }

    /// As [`prepare_write`](Self::prepare_write), for a writer that stays in the first `blocks`.
    #[inline(always)]
    pub(super) fn prepare_blocks(&mut self, index: usize, blocks: usize) -> &mut RawPool {
        #[cold]
        fn prepare(
            pool: &mut RawPool,
            blocks: usize,
            prepared: &mut Vec<u32>,
            bundles: &mut SpawnCache,
        ) {
            if pool.table().blocks() < blocks {
                bundles.forget_entries();
                pool.grow_to(blocks);
            }
            if !pool.is_prepared {
                pool.is_prepared = true;
                prepared.push(pool.id().index() as u32);
            }
        }
        let pool = registered(&mut self.pools, index);
        if !pool.is_prepared || pool.table().blocks() < blocks {
            prepare(pool, blocks, &mut self.prepared, &mut self.bundles);
        }
        pool
    }

    /// Brings the blocks' pool lists up to date with what the pools have logged. Values may move.
    #[inline]
    pub fn merge(&mut self) {
        if !self.prepared.is_empty() {
            self.merge_prepared();
        }
    }

    fn merge_prepared(&mut self) {
        grow(&mut self.block_pools, self.entities.blocks(), PoolList::new);
        for index in self.prepared.drain(..) {
            let pool = registered(&mut self.pools, index as usize);
            pool.is_prepared = false;
            pool.sort_pages_if_grown();
            pool.update_total(&mut self.page_bytes);
            if pool.is_lasting {
                pool.drain_lost(|block, slots| self.emptiness.losses.push((block, slots)));
            } else {
                pool.drain_lost(|block, slots| {
                    self.emptiness.spared.remove_bits(block, slots);
                    self.emptiness.maybe_empty.insert(block);
                });
            }
            let is_observed = pool.is_observed;
            let is_tracked = pool.id().info().is_tracked;
            let visit = |flags: &mut ChangeFlags, region, blocks| {
                if is_tracked {
                    for block in indices(region, blocks) {
                        let removed = flags.get(block, ChangeFlag::Removed);
                        self.maybe_removed.insert_bits(block, removed);
                    }
                }
                if is_observed {
                    self.maybe_observed.insert_bits(region, blocks);
                }
            };
            pool.drain_touched(visit, |block, is_occupied| {
                let list = &mut self.block_pools[block];
                if is_occupied {
                    list.push(index);
                } else {
                    list.retain(|listed| *listed != index);
                }
            });
        }
        self.note_emptied();
    }

    /// # Safety
    /// The view is only used while `self` is borrowed.
    #[inline]
    unsafe fn view(&self, id: ComponentId) -> Option<View> {
        let pool = self.pool(id)?;
        // SAFETY: the store owns both the pool and the entity table.
        Some(unsafe { View::new(pool, self.entities.handles().finder()) })
    }

    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // SAFETY: the pool under `T`'s id holds `T`s, and `&self` is a reader for as long as the
        // result lives.
        unsafe {
            let pool = self.pool(ComponentId::of::<T>())?;
            let view = View::for_reading(pool, self.entities.handles().finder());
            let (_, value) = view.get::<T, false>(self.entities.slot_of(entity)?)?;
            Some(value.as_ref())
        }
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        // SAFETY: as in `get`, and `&mut self` is the writer.
        unsafe {
            let view = self.view(ComponentId::of::<T>())?;
            let found = view.get::<T, false>(self.entities.slot_of(entity)?)?;
            Some(view.value_mut::<T>(found))
        }
    }

    pub fn value(&self, id: ComponentId, entity: Entity) -> Option<&AnyValue> {
        self.value_at(id, self.entities.slot_of(entity)?)
    }

    pub fn value_at(&self, id: ComponentId, slot: Slot) -> Option<&AnyValue> {
        // SAFETY: `&self` is a reader for as long as the result lives.
        unsafe { self.pool(id)?.value(slot) }
    }

    /// Appends the values that some slots of a block have.
    #[cfg(feature = "serde")]
    pub fn list_values<'w>(
        &'w self,
        id: ComponentId,
        (block, slots): (usize, u64),
        list: &mut Vec<&'w AnyValue>,
    ) {
        if let Some(pool) = self.pool(id) {
            // SAFETY: `&self` is a reader for as long as the references live.
            unsafe { pool.list_values(block, slots, list) };
        }
    }

    /// Returns the old value, and whether the pool is observed. The entity must be alive.
    #[inline(always)]
    pub fn insert<T: Component>(
        &mut self,
        key: &Key<T>,
        entity: Entity,
        value: T,
    ) -> (Option<T>, bool) {
        self.linkage.assert_same(key.id().linkage());
        let slot = self.entities.slot_of(entity).expect("the entity is alive");
        let pool: *const RawPool = self.prepare_write(key.id());
        // SAFETY: the pool under a `Key<T>` holds `T`s, and `&mut self` is the writer. The table has just been
        // made to cover the world.
        unsafe {
            let view = View::new(&*pool, self.entities.handles().finder());
            (view.insert(slot, entity, value), view.is_observed)
        }
    }

    /// Gives living entities their values, and tells no observer.
    #[cfg(feature = "serde")]
    pub fn insert_all<T: Component>(
        &mut self,
        key: &Key<T>,
        values: impl Iterator<Item = (Entity, T)>,
    ) {
        self.prepare_write(key.id());
        // SAFETY: as in `insert`. The iterator cannot reach the store, which is borrowed exclusively.
        unsafe {
            let view = self.view(key.id()).expect("the pool has been lent");
            for (entity, value) in values {
                let slot = self.entities.slot_of(entity).expect("the entity is alive");
                view.insert(slot, entity, value);
            }
        }
    }

    /// Returns the value, and whether the pool is observed.
    #[inline]
    pub fn remove<T: Component>(&mut self, key: &Key<T>, entity: Entity) -> Option<(T, bool)> {
        let slot = self.entities.slot_of(entity)?;
        self.pool(key.id())?;
        let pool: *const RawPool = self.prepare_write(key.id());
        // SAFETY: the pool under a `Key<T>` holds `T`s, and `&mut self` is the writer. The table has just been
        // made to cover the world.
        unsafe {
            let view = View::new(&*pool, self.entities.handles().finder());
            Some((view.remove(slot)?, view.is_observed))
        }
    }

    /// As [`Store::insert`]. A value of another version must have passed [`check_conforms`](Self::check_conforms).
    pub fn insert_boxed(&mut self, entity: Entity, value: Boxed) -> (Option<Boxed>, bool) {
        let value = or_panic(self.conform(value));
        let slot = self.entities.slot_of(entity).expect("the entity is alive");
        let pool = self.prepare_write(value.id());
        (pool.put_boxed(slot, entity, value), pool.is_observed)
    }

    /// Gives a copy of `value` to a living entity that lacks one, and says whether the pool is observed. The value
    /// must be of the pool's version.
    #[inline]
    pub fn insert_copy(&mut self, entity: Entity, value: &Boxed) -> bool {
        let slot = self.entities.slot_of(entity).expect("the entity is alive");
        let pool = self.prepare_write(value.id());
        pool.put_copy(slot, entity, value);
        pool.is_observed
    }

    /// Drops the values that `slots` of `block` have in one pool.
    pub fn discard(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: u64,
        panics: &mut DeferredPanic,
    ) {
        let pool = self.prepare_blocks(id.index(), block + 1);
        // SAFETY: `&mut` is the writer, and the table covers the block.
        unsafe { pool.remove_slots(block, slots, panics) };
    }

    /// Ends the living entities in `slots` of `block`, and drops their components.
    #[inline]
    pub fn despawn(&mut self, block: usize, slots: u64, panics: &mut DeferredPanic) {
        self.merge();
        self.entities.despawn(block, slots);
        self.drop_components(block, slots, panics);
    }

    /// Drops a living entity's components, and leaves it reserved, as if it had never been spawned.
    pub fn unspawn(&mut self, entity: Entity, panics: &mut DeferredPanic) {
        let slot = self.entities.slot_of(entity).expect("the entity is alive");
        let (block, bit) = slot.locate();
        self.merge();
        self.entities.unclaim(entity);
        self.drop_components(block, bit, panics);
    }

    /// Drops the components of the entities in `slots`. The caller has merged, and has just ended those entities.
    #[inline(always)]
    fn drop_components(&mut self, block: usize, slots: u64, panics: &mut DeferredPanic) {
        if self.maybe_removed.word(block) & slots != 0 {
            self.forget_removals(block, slots);
        }
        let Some(list) = self.block_pools.get_mut(block) else {
            return;
        };
        let mut any_emptied = false;
        for &index in list.iter() {
            let pool = registered(&mut self.pools, index as usize);
            // SAFETY: `&mut` is the writer.
            if unsafe { pool.discard(block, slots, panics) } {
                cold_path();
                any_emptied = true;
            }
        }
        if any_emptied {
            list.retain(|index| {
                let pool = registered(&mut self.pools, *index as usize);
                let is_occupied = pool.table().bits(block) != 0;
                pool.listed.set(block, is_occupied);
                is_occupied
            });
        }
    }

    /// Every pool that has bits in `block`, perhaps some that don't, and perhaps some twice.
    pub(super) fn pools_in(&self, block: usize) -> impl Iterator<Item = &RawPool> {
        let indices = self.listed_pools(block).iter().chain(&self.prepared);
        indices.filter_map(|&index| self.pools[index as usize].as_deref())
    }

    /// The indices of the pools that had values in a block at the last merge.
    #[inline]
    pub(super) fn listed_pools(&self, block: usize) -> &[u32] {
        self.block_pools.get(block).map_or(&[], |list| list)
    }

    /// The entity's components, in the order of their ids. A dead entity has none.
    pub fn components_of(&self, entity: Entity) -> SmallVec<[ComponentId; 16]> {
        let Some(slot) = self.entities.slot_of(entity) else {
            return SmallVec::new();
        };
        let held = self
            .pools_in(slot.block())
            .filter(|pool| pool.table().contains(slot));
        let mut ids: SmallVec<_> = held.map(RawPool::id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Sets which pools are observed.
    pub fn observe(&mut self, is_observed: impl Fn(ComponentId) -> bool) {
        self.bundles = SpawnCache::default();
        for pool in self.pools.iter_mut().filter_map(Option::as_deref_mut) {
            let was_observed = pool.is_observed;
            pool.is_observed = is_observed(pool.id());
            if pool.is_observed && !was_observed {
                for block in pool.table().occupied() {
                    self.maybe_observed.insert(block);
                }
            }
        }
    }

    /// Whether an observed pool has bits in the block.
    #[inline]
    pub fn is_block_observed(&mut self, block: usize) -> bool {
        self.merge();
        if !self.maybe_observed.contains(block) {
            return false;
        }
        let is_observed = self.pools_in(block).any(|pool| pool.is_observed);
        if !is_observed {
            self.maybe_observed.remove(block);
        }
        is_observed
    }

    pub fn pool_bytes(&self, id: ComponentId) -> usize {
        // SAFETY: `&self` is a reader.
        self.pool(id).map_or(0, |pool| unsafe { pool.bytes() })
    }

    /// The bytes held for entities, as opposed to their components.
    pub fn entity_bytes(&self) -> usize {
        let tables: [&dyn Buffers; 7] = [
            &self.entities,
            &self.block_pools,
            &self.emptiness,
            &self.maybe_observed,
            &self.maybe_removed,
            &self.births,
            &self.scratch_set,
        ];
        let table_bytes: usize = tables.into_iter().map(Buffers::bytes).sum();
        let spilled_lists = self.block_pools.iter().filter(|list| list.spilled());
        let spilled_indices: usize = spilled_lists.map(PoolList::capacity).sum();
        let move_bytes = self.move_buffers.as_deref().map_or(0, Buffers::bytes);
        table_bytes + spilled_indices * size_of::<u32>() + move_bytes
    }

    pub fn shrink_to_fit(&mut self) {
        self.merge();
        self.deliver_all_changes();
        let last = self.block_pools.iter().rposition(|list| !list.is_empty());
        self.block_pools.truncate(last.map_or(0, |last| last + 1));
        self.block_pools.shrink_to_fit();
        for list in &mut self.block_pools {
            list.shrink_to_fit();
        }
        self.emptiness.shrink_to_fit();
        self.maybe_removed.shrink_to_fit();
        self.births.shrink_to_fit();
        self.progress.shrink_to_fit();
        self.differences.shrink_to_fit();
        self.maybe_observed.shrink_to_fit();
        self.forget_unused_kinds();
        self.entities.shrink_to_fit();
        self.move_buffers = None;
        self.scratch_set = BitSet::new();
        self.bundles.forget_entries();
        for pool in self.pools_mut() {
            pool.shrink_to_fit();
        }
        self.debug_assert_consistent();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let mut panics = DeferredPanic::default();
        panics.catch(|| self.debug_assert_consistent());
        for pool in self.pools_mut() {
            pool.drop_values(&mut panics);
        }
        panics.resume();
    }
}
