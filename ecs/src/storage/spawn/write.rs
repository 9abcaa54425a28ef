//! Spawning and tagging many entities a block at a time.
#![allow(unsafe_code)]

use smallvec::SmallVec;

use crate::component::{
    Bundle, BundleLayout, Component, ComponentId, Sink, StorageType, TagComponent,
};
use crate::entity::{Entity, KindIndex};
use crate::error::Error;
use crate::storage::store::{Store, registered};
use crate::util::bits::{BLOCK, pop_lowest};

/// Bounds what a wrong size hint can make the entity tables allocate.
const LARGEST_HINT: usize = 1 << 24;

const PAGES_AT_HAND: usize = 16;

/// Writes one bundle into one slot of its components' pages.
struct SlotWriter {
    next_page: *const *mut u8,
    slot: usize,
}

impl Sink for SlotWriter {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: `fill` gives a page with a vacant slot for each component that the bundle lists,
        // and `Bundle` promises to put them in that order.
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
    layout: &'a BundleLayout,
    spawned: &'a mut Vec<Entity>,
    block: usize,
    written: u64,
}

impl Drop for Filling<'_> {
    fn drop(&mut self) {
        for &id in &self.layout.ids {
            // SAFETY: `written` has the slots into which a whole bundle was put.
            unsafe {
                self.store
                    .prepare_write(id)
                    .commit(self.block, self.written)
            };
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
        let layout = BundleLayout::of::<B>()?;
        assert!(B::IS_SLOTTED);
        self.reserve_batch(layout, bundles.size_hint().0, spawned);
        let mut pages = SmallVec::<[*mut u8; PAGES_AT_HAND]>::new();
        while let Some(first) = bundles.next() {
            let (block, free) = self.entities.vacancy(kind)?;
            pages.clear();
            for &id in &layout.ids {
                // SAFETY: the pool is slotted, and `first` is written and committed below.
                pages.push(unsafe { self.prepare_write(id).page_to_fill(block) });
            }
            let mut filling = Filling {
                store: self,
                layout,
                spawned,
                block,
                written: 0,
            };
            // SAFETY: the pages are those of the layout, and no entity has the free slots.
            if !unsafe { fill(&pages, free, first, &mut bundles, &mut filling.written) } {
                break;
            }
        }
        Ok(())
    }

    fn reserve_batch(&mut self, layout: &BundleLayout, hint: usize, spawned: &mut Vec<Entity>) {
        let count = hint.min(LARGEST_HINT);
        spawned.reserve(count);
        let blocks = (self.entities.len() + count).div_ceil(BLOCK);
        self.entities.reserve_blocks(blocks);
        for &id in &layout.ids {
            let pool = registered(&mut self.pools, id.index());
            pool.reserve(count);
            if pool.table().blocks() < blocks {
                self.recipes.forget_entries();
                pool.grow_to(blocks);
            }
        }
    }

    /// Gives a tag to the living entities in `slots`, which lack it. `T` must be registered, and
    /// kept as bits.
    pub fn fill_tags<T: TagComponent>(&mut self, block: usize, slots: u64) {
        assert!(matches!(T::STORAGE.storage_type(), StorageType::Bits));
        // Each bit stands for a value, which the pool drops in the end.
        (0..slots.count_ones()).for_each(|_| std::mem::forget(T::make_tag()));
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

/// The slots that have yet to be written. It reports the others once, so that it can stay in a
/// register until then.
struct Progress<'a> {
    all: u64,
    free: u64,
    written: &'a mut u64,
}

impl Drop for Progress<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.written = self.all & !self.free;
    }
}

/// Fills the `free` slots, of which there is at least one. False once `rest` has run out.
///
/// # Safety
/// `pages` has a slotted page for each of `B`'s components, in which those slots are vacant.
#[inline(always)]
unsafe fn fill<B: Bundle>(
    pages: &[*mut u8],
    free: u64,
    first: B,
    rest: &mut impl Iterator<Item = B>,
    written: &mut u64,
) -> bool {
    // The compiler can tell that writing a component doesn't change a local copy.
    let mut at_hand = [std::ptr::null_mut(); PAGES_AT_HAND];
    let pages = match at_hand.get_mut(..B::LEN) {
        Some(at_hand) => {
            at_hand.copy_from_slice(pages);
            at_hand
        }
        None => pages,
    };
    let (mut progress, mut bundle) = (
        Progress {
            all: free,
            free,
            written,
        },
        first,
    );
    macro_rules! write_and_fetch {
        ($slot:expr) => {
            let slot = $slot;
            bundle.put(&mut SlotWriter {
                next_page: pages.as_ptr(),
                slot,
            });
            if progress.free == 0 {
                return true;
            }
            let Some(next) = rest.next() else {
                return false;
            };
            bundle = next;
        };
    }
    // Counting is quicker than finding each bit.
    if free == !0 {
        for slot in 0..BLOCK {
            progress.free <<= 1;
            write_and_fetch!(slot);
        }
    }
    loop {
        write_and_fetch!(pop_lowest(&mut progress.free));
    }
}
