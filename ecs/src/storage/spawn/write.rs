//! Making entities and writing their values: one at a time, or a block at a time.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::borrow::Borrow;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::cache::BundlePool;
use crate::component::{
    Bundle, BundleLayout, ChangeFlag, Component, ComponentId, Sink, StorageType, TagComponent,
};
use crate::entity::{Entity, Kind, KindIndex, LARGEST_HINT, Slot};
use crate::error::Error;
use crate::selection::Span;
use crate::storage::pool::copy_value;
use crate::storage::store::{Store, registered};
use crate::storage::{Boxed, RawPool};
use crate::util::bits::{BLOCK, cold_path, pop_lowest};

/// A batch keeps the addresses of up to this many pages on the stack.
const PAGES_AT_HAND: usize = 16;

/// Leads to the page of one of a bundle's components.
trait PageSource {
    /// # Safety
    /// No pool's table has moved since this was made.
    unsafe fn page(&self) -> *mut u8;
}

impl PageSource for *mut u8 {
    #[inline]
    unsafe fn page(&self) -> *mut u8 {
        *self
    }
}

impl PageSource for BundlePool {
    #[inline]
    unsafe fn page(&self) -> *mut u8 {
        // SAFETY: the entry's table has not moved.
        unsafe { (**self.entry.as_ptr()).page() }
    }
}

/// Writes the components of one bundle, each to the same offset in its own page.
struct BundleWriter<P> {
    /// The source of the page for the next component.
    next: *const P,
    offset: usize,
}

impl<P: PageSource> Sink for BundleWriter<P> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: only `write` makes a writer, and `Bundle` puts its components in the order that
        // it lists them. So the next page is one of `T`, in which the offset is vacant.
        unsafe {
            let page = (*self.next).page().cast::<T>();
            page.add(self.offset).write(value);
            self.next = self.next.add(1);
        }
    }
}

/// # Safety
/// For each component that `B` lists, `pages` leads to a slotted page in which `offset` is vacant.
#[inline]
unsafe fn write<B: Bundle>(bundle: B, pages: &[impl PageSource], offset: usize) {
    debug_assert_eq!(pages.len(), B::LEN);
    let next = pages.as_ptr();
    bundle.put(&mut BundleWriter { next, offset });
}

/// A block being filled. Dropping it makes the entities written so far alive, so that they are
/// kept even if the user's iterator panics.
struct FillingBlock<'a> {
    store: &'a mut Store,
    layout: &'a BundleLayout,
    spawned: &'a mut Vec<Entity>,
    block: usize,
    written: u64,
}

impl Drop for FillingBlock<'_> {
    fn drop(&mut self) {
        for &id in &self.layout.ids {
            // SAFETY: `written` has the slots into which a whole bundle was put.
            unsafe {
                registered(&mut self.store.pools, id.index()).commit(self.block, self.written)
            };
        }
        self.store
            .entities
            .occupy(self.block, self.written, self.spawned);
    }
}

/// Whether each of a bundle's pools still points at its entry for `block`, which `set_bits` relies on.
fn are_entries_current(
    cached: &mut [BundlePool],
    pools: &[Option<Box<RawPool>>],
    block: usize,
) -> bool {
    cached.iter_mut().all(|cached| {
        let pool = pools[cached.id.index()].as_ref();
        let current = pool.and_then(|pool| pool.table().entry(block));
        current.is_none_or(|current| cached.entry.get_mut().cast_const() == current)
    })
}

/// Sets `bit` in each of a bundle's pools that has a page for the block. False if one of them has none.
///
/// # Safety
/// No table has moved since the pools' entries were found, and the values are written next.
#[inline]
unsafe fn set_bits(pools: &mut [BundlePool], bit: u64) -> bool {
    let mut has_all_pages = true;
    for pool in pools {
        // SAFETY: the entry's table has not moved.
        let entry = unsafe { &*pool.entry.get_mut().cast_const() };
        debug_assert_eq!(entry.bits() & bit, 0);
        match entry.bits() {
            0 => {
                cold_path();
                has_all_pages = false;
            }
            bits => entry.set_bits(bits | bit),
        }
    }
    has_all_pages
}

/// A store whose cache has the slotted bundle `B` at `position`. The borrow keeps it there.
pub(crate) struct Spawner<'a, B> {
    store: &'a mut Store,
    position: usize,
    bundle: PhantomData<fn(B) -> B>,
}

impl<B: Bundle> Spawner<'_, B> {
    /// Spawns the bundle, and says whether it is observed.
    #[inline]
    pub fn spawn(self, bundle: B, reserved: Option<Entity>) -> Result<(Entity, bool), Error> {
        // SAFETY: the info is that of `B`, whose pools are slotted. `write` follows, which runs no
        // user code and cannot panic. The pools' entries lead to the pages of the entity's block.
        unsafe {
            let (entity, slot) = self.store.alloc_entity(self.position, reserved)?;
            let info = self.store.bundles.infos.get_unchecked(self.position);
            write(bundle, &info.pools, slot.offset());
            Ok((entity, info.is_observed))
        }
    }
}

/// A store whose cache has the slotted pools of `values` at `position`. The borrow keeps them there.
pub(crate) struct ErasedSpawner<'a, V> {
    store: &'a mut Store,
    position: usize,
    values: &'a [V],
}

impl<V: Borrow<Boxed>> ErasedSpawner<'_, V> {
    /// Whether one of the pools is observed.
    #[inline]
    pub fn is_observed(&self) -> bool {
        self.store.bundles.infos[self.position].is_observed
    }

    /// Spawns an entity with copies of the values, which must be `Copy`.
    #[inline(always)]
    pub fn spawn_copies(self, reserved: Option<Entity>) -> Result<Entity, Error> {
        assert!(self.store.bundles.infos[self.position].is_copy);
        // SAFETY: the values are `Copy`.
        unsafe { self.spawn_from_bytes(reserved) }
    }

    /// Spawns an entity, and copies the bytes of each value to its page.
    ///
    /// # Safety
    /// The values are `Copy`, or the caller gives them up if this succeeds.
    #[inline(always)]
    unsafe fn spawn_from_bytes(self, reserved: Option<Entity>) -> Result<Entity, Error> {
        // SAFETY: the info has the pools of the values, in order, and they are slotted. Their entries lead to
        // the pages of the entity's block. Each gets its value, with no user code or panic in between.
        unsafe {
            let (entity, slot) = self.store.alloc_entity(self.position, reserved)?;
            let info = self.store.bundles.infos.get_unchecked(self.position);
            for (pool, value) in info.pools.iter().zip(self.values) {
                let size = pool.id.info().layout.size();
                let target = pool.page().add(slot.offset() * size);
                copy_value(value.borrow().as_ptr(), target, size);
            }
            Ok(entity)
        }
    }
}

impl Store {
    /// `None` unless the bundle's type is cached, and slotted.
    #[inline]
    pub fn spawner<B: Bundle>(&mut self) -> Option<Spawner<'_, B>> {
        if !B::IS_SLOTTED {
            return None;
        }
        let position = self.bundles.find(TypeId::of::<B>())?;
        Some(Spawner {
            store: self,
            position,
            bundle: PhantomData,
        })
    }

    /// A spawner for an entity of this kind that starts with `values`, of which no two have the same type.
    /// `None` unless all their types are registered and slotted.
    #[inline(always)]
    pub fn erased_spawner<'a, V: Borrow<Boxed>>(
        &'a mut self,
        kind: Kind,
        values: &'a [V],
    ) -> Option<ErasedSpawner<'a, V>> {
        let position = match self.bundles.find_erased(kind, values) {
            Some(position) => position,
            None => self.cache_erased(kind, values)?,
        };
        Some(ErasedSpawner {
            store: self,
            position,
            values,
        })
    }

    /// Spawns an entity of this kind, and moves `values` to it. Their types must be registered and slotted.
    pub fn spawn_boxed(
        &mut self,
        kind: Kind,
        values: Vec<Boxed>,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        let spawner = self.erased_spawner(kind, &values);
        let spawner = spawner.expect("the components are registered and slotted");
        // SAFETY: the loop below frees the boxes without dropping their values, and cannot panic.
        let entity = unsafe { spawner.spawn_from_bytes(reserved) }?;
        for value in values {
            value.move_with(|_| {});
        }
        Ok(entity)
    }

    /// Makes an entity, sets its bit in each of a bundle's pools, and points their entries at its block.
    /// The two functions that do this are not generic, as a copy for each place that spawns would be slow to compile.
    ///
    /// # Safety
    /// There is an info at `position`, and its pools are slotted. The caller writes the values next.
    #[inline(always)]
    unsafe fn alloc_entity(
        &mut self,
        position: usize,
        reserved: Option<Entity>,
    ) -> Result<(Entity, Slot), Error> {
        // SAFETY: there is an info at `position`, and our caller writes the values next.
        unsafe {
            if reserved.is_none()
                && let (Some(entity), slot) = self.alloc_usual_entity(position)
            {
                return Ok((entity, slot));
            }
            self.alloc_any_entity(position, reserved)
        }
    }

    /// The quick allocation, for an entity that joins others of its kind in a block. Without it, the benchmark
    /// `spawn_single` takes a third longer.
    ///
    /// If it gives `None`, nothing has changed. The result is a pair because that comes back in registers, and an
    /// `Option` of a pair would not.
    ///
    /// # Safety
    /// As for [`alloc_entity`](Self::alloc_entity).
    #[inline(never)]
    unsafe fn alloc_usual_entity(&mut self, position: usize) -> (Option<Entity>, Slot) {
        // SAFETY: there is an info at `position`.
        let info = unsafe { self.bundles.infos.get_unchecked_mut(position) };
        if !info.has_more_to_do
            && self.linkage.is_current()
            && !*self.has_versions.get_mut()
            && let Some(block) = info.block
            && let Some((entity, slot)) = self.entities.spawn_simply(info.kind, block)
        {
            debug_assert!(are_entries_current(&mut info.pools, &self.pools, block));
            // SAFETY: the info has a block, so no table has moved. Our caller writes the values next.
            unsafe {
                if !set_bits(&mut info.pools, slot.bit()) {
                    cold_path();
                    self.finish_alloc(position, entity);
                }
            }
            return (Some(entity), slot);
        }
        (None, Slot::new(0, 0))
    }

    /// # Safety
    /// As for [`alloc_entity`](Self::alloc_entity).
    #[inline(never)]
    unsafe fn alloc_any_entity(
        &mut self,
        position: usize,
        reserved: Option<Entity>,
    ) -> Result<(Entity, Slot), Error> {
        // Code from another copy of the library is refused here, so that each place that spawns needs no check.
        self.linkage.check_current()?;
        // SAFETY: there is an info at `position`.
        let info = unsafe { self.bundles.infos.get_unchecked_mut(position) };
        let (entity, slot) = self.entities.spawn_or_claim(info.kind, reserved)?;
        let (block, bit) = slot.locate();
        if info.block != Some(block) {
            cold_path();
            info.find_entries(&self.pools, block);
        }
        debug_assert!(are_entries_current(&mut info.pools, &self.pools, block));
        // SAFETY: the info has a block, so no table has moved. Our caller writes the values next.
        let has_all_pages = unsafe { set_bits(&mut info.pools, bit) };
        let is_done = has_all_pages && !info.has_more_to_do;
        if *self.has_versions.get_mut() {
            cold_path();
            for cached in &info.pools {
                let pool = registered(&mut self.pools, cached.id.index());
                pool.versions.mark_written(block);
            }
        }
        if !is_done {
            // SAFETY: the pools are slotted, and our caller writes the values next.
            unsafe { self.finish_alloc(position, entity) };
        }
        Ok((entity, slot))
    }

    /// Gives the block the pages that it lacks, and flags the tracked values as added.
    ///
    /// # Safety
    /// As for [`alloc_entity`](Self::alloc_entity).
    #[inline(never)]
    unsafe fn finish_alloc(&mut self, position: usize, entity: Entity) {
        let (block, bit) = self.entities.last_slot_of(entity).locate();
        let count = self.bundles.infos[position].pools.len();
        if count == 0 {
            self.mark_maybe_empty(entity);
        }
        for at in 0..count {
            let id = self.bundles.infos[position].pools[at].id;
            let pool = self.prepare_write(id);
            // SAFETY: the pool is slotted, `&mut` is its writer, and the value is written next.
            unsafe {
                if pool.table().bits(block) & bit != 0 {
                    pool.note_change(block, bit, ChangeFlag::Added);
                } else {
                    pool.page_to_fill(block);
                    pool.commit(block, bit);
                }
            }
        }
        let info = &mut self.bundles.infos[position];
        if info.block.is_none() {
            info.find_entries(&self.pools, block);
        }
    }

    /// Spawns the bundles a block at a time, with the handles that single spawns would give. Their components must be
    /// registered and slotted.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        kind: KindIndex,
        mut bundles: impl Iterator<Item = B>,
    ) -> Result<Span, Error> {
        let mut spawned = Vec::new();
        let layout = BundleLayout::of::<B>()?;
        assert!(B::IS_SLOTTED);
        self.reserve_batch(layout, bundles.size_hint().0, &mut spawned);
        let mut pages = SmallVec::<[*mut u8; PAGES_AT_HAND]>::new();
        while let Some(first) = bundles.next() {
            let (block, free) = self.entities.vacancy(kind)?;
            pages.clear();
            for &id in &layout.ids {
                // SAFETY: the pool is slotted, and `first` is written and committed below.
                pages.push(unsafe { self.prepare_write(id).page_to_fill(block) });
            }
            let mut filling = FillingBlock {
                store: self,
                layout,
                spawned: &mut spawned,
                block,
                written: 0,
            };
            // SAFETY: the pages are those of the layout, and no entity has the free slots.
            let may_have_more =
                unsafe { fill(&pages, free, first, &mut bundles, &mut filling.written) };
            if !may_have_more {
                break;
            }
        }
        // SAFETY: each handle in the list is that of a different new entity.
        Ok(unsafe { Span::from_unique(spawned) })
    }

    fn reserve_batch(&mut self, layout: &BundleLayout, hint: usize, spawned: &mut Vec<Entity>) {
        let count = hint.min(LARGEST_HINT);
        spawned.reserve(count);
        let blocks = self.entities.reserve_for(self.entities.len() + count);
        for &id in &layout.ids {
            let pool = registered(&mut self.pools, id.index());
            pool.reserve(count);
            if pool.table().blocks() < blocks {
                self.bundles.forget_entries();
                pool.grow_to(blocks);
            }
        }
    }

    /// Gives a tag to the living entities in `slots`, which lack it. `T` must be registered, and
    /// kept as bits.
    pub fn fill_tags<T: TagComponent>(&mut self, block: usize, slots: u64) {
        assert!(matches!(T::STORAGE.storage_type(), StorageType::Bits));
        // Each bit stands for a value, which the pool drops in the end.
        for _ in 0..slots.count_ones() {
            std::mem::forget(T::make_tag());
        }
        if slots != 0 {
            let pool = self.prepare_write(ComponentId::of::<T>());
            // SAFETY: the pool is slotted, and its values have no bytes to write.
            unsafe {
                pool.page_to_fill(block);
                pool.commit(block, slots);
            }
        }
    }
}

/// The slots of a block that a batch has yet to write. It stores the written ones only when it is dropped, so
/// that `free` can stay in a register until then.
struct FreeSlots<'a> {
    /// The slots that were free at the start.
    all: u64,
    free: u64,
    written: &'a mut u64,
}

impl Drop for FreeSlots<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.written = self.all & !self.free;
    }
}

/// Writes `bundle`, and then those of `rest`, to the `free` slots. False once `rest` has run out.
///
/// # Safety
/// `pages` has a slotted page for each of `B`'s components, in which those slots are vacant.
#[inline]
unsafe fn fill<B: Bundle>(
    pages: &[*mut u8],
    free: u64,
    mut bundle: B,
    rest: &mut impl Iterator<Item = B>,
    written: &mut u64,
) -> bool {
    assert!(free != 0);
    // Copy the addresses to a local array. The compiler can tell that writing a component doesn't change that, so it
    // keeps them in registers.
    let mut at_hand = [std::ptr::null_mut(); PAGES_AT_HAND];
    let pages = match at_hand.get_mut(..B::LEN) {
        Some(at_hand) => {
            at_hand.copy_from_slice(pages);
            at_hand
        }
        None => pages,
    };
    let all = free;
    let mut slots = FreeSlots { all, free, written };
    // This is a macro because it returns from the function, and moves `bundle` out before it refills it.
    macro_rules! write_and_fetch {
        ($slot:expr) => {
            let offset = $slot;
            // SAFETY: the offset is one of `free`, and each of those comes once.
            unsafe { write(bundle, pages, offset) };
            if slots.free == 0 {
                return true;
            }
            let Some(next) = rest.next() else {
                return false;
            };
            bundle = next;
        };
    }
    // In an empty block, counting the slots is quicker than finding each bit.
    if free == !0 {
        for slot in 0..BLOCK {
            slots.free <<= 1;
            write_and_fetch!(slot);
        }
    }
    loop {
        write_and_fetch!(pop_lowest(&mut slots.free));
    }
}
