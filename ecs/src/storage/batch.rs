//! Spawning and tagging many entities a block at a time.
#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::{Arrangement, Bundle, Shape, Sink, Store};
use crate::bits::{BLOCK, below, pop_lowest};
use crate::component::{Component, ComponentId, TagComponent};
use crate::entity::{Entity, KindIndex};
use crate::error::Error;

/// Bounds what a wrong size hint can make the entity tables allocate.
const LARGEST_HINT: usize = 1 << 24;

/// Writes one bundle into one slot of its components' pages.
struct SlotWriter {
    next_page: *const *mut u8,
    slot: usize,
}

impl Sink for SlotWriter {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: `fill` gives one slotted page for each component that the bundle lists, `Bundle`
        // promises to put them in that order, and the slot is vacant.
        unsafe {
            self.next_page
                .read()
                .cast::<T>()
                .add(self.slot)
                .write(value);
            self.next_page = self.next_page.add(1);
        }
    }
}

/// A block being filled. Dropping it makes the entities written so far alive, so that they are
/// kept even if the user's iterator panics.
struct Filling<'a> {
    store: &'a mut Store,
    shape: &'a Shape,
    spawned: &'a mut Vec<Entity>,
    block: usize,
    written: u64,
}

impl Drop for Filling<'_> {
    fn drop(&mut self) {
        for &id in &self.shape.ids {
            // SAFETY: `written` has the slots into which a whole bundle was put.
            unsafe { self.store.lend(id).commit(self.block, self.written) };
        }
        self.store.entities.occupy(self.block, self.written);
        self.store
            .entities
            .list(self.block, self.written, self.spawned);
    }
}

impl Store {
    /// Spawns as if one at a time. The bundle's components must be registered and slotted.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        kind: KindIndex,
        mut bundles: impl Iterator<Item = B>,
        spawned: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        let shape = Shape::of::<B>()?;
        assert!(!shape.is_irregular);
        self.reserve_batch(shape, bundles.size_hint().0, spawned);
        let mut pages = SmallVec::<[*mut u8; 16]>::new();
        while let Some(first) = bundles.next() {
            let (block, free) = self.entities.vacancy(kind)?;
            pages.clear();
            for &id in &shape.ids {
                // SAFETY: the pool is slotted, and `first` is written and committed below.
                pages.push(unsafe { self.lend(id).page_to_fill(block) });
            }
            let mut filling = Filling {
                store: self,
                shape,
                spawned,
                block,
                written: 0,
            };
            if !fill(&pages, free, first, &mut bundles, &mut filling.written) {
                break;
            }
        }
        Ok(())
    }

    fn reserve_batch(&mut self, shape: &Shape, hint: usize, spawned: &mut Vec<Entity>) {
        let count = hint.min(LARGEST_HINT);
        spawned.reserve(count);
        let blocks = (self.entities.len() + count).div_ceil(BLOCK);
        self.entities.reserve_blocks(blocks);
        for &id in &shape.ids {
            let pool = self.lend(id);
            pool.reserve(count);
            if pool.table().blocks() < blocks {
                pool.cover(blocks);
            }
        }
    }

    /// Gives a tag to the living entities in `slots`, which lack it. `T` must be registered, and
    /// kept as bits.
    pub fn fill_tags<T: TagComponent>(&mut self, block: usize, slots: u64) {
        assert!(matches!(T::STORAGE.arrangement(), Arrangement::Bits));
        // Each bit stands for a value, which the pool drops in the end.
        (0..slots.count_ones()).for_each(|_| std::mem::forget(T::make_tag()));
        if slots != 0 {
            let pool = self.lend(ComponentId::of::<T>());
            // SAFETY: the pool is slotted, and its values have no bytes to write.
            unsafe {
                pool.page_to_fill(block);
                pool.commit(block, slots);
            }
        }
    }
}

/// Fills the `free` slots, of which there is at least one. False once `rest` has run out.
#[inline(always)]
fn fill<B: Bundle>(
    pages: &[*mut u8],
    mut free: u64,
    first: B,
    rest: &mut impl Iterator<Item = B>,
    written: &mut u64,
) -> bool {
    let all = free;
    let mut put = |bundle: B, slot: usize| {
        let next_page = pages.as_ptr();
        bundle.put(&mut SlotWriter { next_page, slot });
        *written = all & (below(slot) | 1 << slot);
    };
    put(first, pop_lowest(&mut free));
    while free != 0 {
        let Some(bundle) = rest.next() else {
            return false;
        };
        put(bundle, pop_lowest(&mut free));
    }
    true
}
