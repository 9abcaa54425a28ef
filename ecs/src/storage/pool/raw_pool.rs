//! The pool itself, and how its blocks gain and lose their pages.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::AtomicBool;

use super::PageTable;
use super::flags::ChangeFlags;
use crate::component::{ChangeFlag, ComponentId, ErasedStorage, StorageType};
use crate::entity::{Kind, Slot};
use crate::storage::raw::packed;
use crate::storage::raw::slabs::{SINGLE_PAGES, Slabs};
use crate::util::bits::{BLOCK, BitSet, cold_path, indices, make_room};
use crate::util::buffers::Buffers;
use crate::util::prefetch::prefetch;
use crate::util::version::{PageVersions, TableVersion};

/// A growing pool first sorts its pages at this size, below which their order matters little. Builds for sanitizers
/// begin early, so that small tests sort too.
pub(super) const FIRST_SORT_BYTES: usize = if SINGLE_PAGES { 512 } else { 256 << 10 };

// The fields are ordered so that a term that only reads, and a despawn, find all that they need in the first cache
// line.
#[repr(C, align(64))]
pub(crate) struct RawPool {
    pub(super) table: PageTable,
    pub(super) id: ComponentId,
    /// Clearing a bit is all that it takes to drop a value.
    pub(super) is_plain: bool,
    /// An observer follows this component, so each change must be reported.
    pub is_observed: bool,
    /// The pool has been prepared for a writer, so the store will merge its log.
    pub(in crate::storage) is_prepared: bool,
    /// Saves and snapshots both hold the type, so a value keeps its entity alive.
    pub(in crate::storage) is_lasting: bool,
    /// Whatever changes a value or adds one marks its page here. See `snapshot.rs`.
    pub versions: PageVersions,
    /// What a value adds to the kind of its entity.
    pub(in crate::storage) kind: Kind,
    pub(super) values: UnsafeCell<PoolValues>,
    /// The pages are next sorted when those in use take this many bytes.
    pub(super) next_sort_bytes: usize,
    /// What [`update_total`](Self::update_total) last added to the store's total for this pool.
    counted_bytes: usize,
    /// A log of the blocks that gained their first value or lost any. The store merges it later.
    touched: UnsafeCell<BitSet>,
    /// A log of slots whose entities have had a value. It has all those that lost it and lived on.
    former_holders: UnsafeCell<BitSet>,
    /// The blocks whose lists in the store name this pool. With it, a merge searches only the lists that change.
    pub(in crate::storage) listed: BitSet,
    /// If the type is tracked, these cover the same blocks as the table. Otherwise they are empty.
    pub flags: ChangeFlags,
    /// The type is tracked, and its resource has changed since that was last passed on to readers.
    pub resource_has_changed: AtomicBool,
    /// For a `replace_only` type, this changes whenever an existing entity gains or loses a value, or gets another.
    pub version: TableVersion,
    /// The number of the last restore that left every value as it was.
    pub(in crate::storage) kept_by_restore: Option<u64>,
}

// SAFETY: components are `Send`, and the pool owns all that its pointers lead to.
unsafe impl Send for RawPool {}
// SAFETY: components are `Send + Sync`. Safe methods on `&self` write only what is atomic or set once, and the
// `unsafe` ones require that a writer is alone.
unsafe impl Sync for RawPool {}

/// What a pool keeps besides its table, for each type of storage.
pub(super) enum PoolValues {
    Bits,
    Paged(Slabs),
    Packed,
    Custom(Box<dyn ErasedStorage>, CustomIndices),
}

/// For each slot that has a value in a custom storage, the index under which the storage keeps that value.
/// Past the end of the list, a slot's index is its own position.
#[derive(Default)]
pub(super) struct CustomIndices(Vec<u32>);

impl CustomIndices {
    pub fn of(&self, slot: Slot) -> u32 {
        let index = self.0.get(slot.position());
        index.copied().unwrap_or(slot.position() as u32)
    }

    pub fn entry(&mut self, slot: Slot) -> &mut u32 {
        make_room(&mut self.0, slot.position() + 1);
        self.0.extend(self.0.len() as u32..=slot.position() as u32);
        &mut self.0[slot.position()]
    }
}

impl RawPool {
    pub fn new(id: ComponentId) -> Self {
        let info = id.info();
        Self {
            table: PageTable::new(),
            id,
            kind: info.kind,
            is_plain: info.storage_type.is_slotted() && !info.needs_drop && !info.is_tracked,
            is_observed: false,
            is_prepared: false,
            is_lasting: !id.is_left_out(),
            values: UnsafeCell::new(match info.storage_type {
                StorageType::Bits => PoolValues::Bits,
                StorageType::Paged => PoolValues::Paged(Slabs::new(info.layout)),
                StorageType::Packed => PoolValues::Packed,
                StorageType::Custom(make) => PoolValues::Custom(make(), CustomIndices::default()),
            }),
            next_sort_bytes: FIRST_SORT_BYTES,
            counted_bytes: 0,
            touched: UnsafeCell::default(),
            former_holders: UnsafeCell::default(),
            listed: BitSet::new(),
            flags: ChangeFlags::default(),
            resource_has_changed: AtomicBool::new(false),
            versions: PageVersions::default(),
            version: TableVersion::default(),
            kept_by_restore: None,
        }
    }

    /// Becomes an empty pool for another version of the type, and returns the old one. It keeps what the store knows
    /// of it, so the caller must give it a value for each slot that had one.
    pub(super) fn give_way_to(&mut self, id: ComponentId) -> Self {
        let mut old = std::mem::replace(self, Self::new(id));
        self.grow_to(old.table.blocks());
        self.is_observed = old.is_observed;
        self.is_prepared = old.is_prepared;
        self.counted_bytes = old.counted_bytes;
        self.listed = std::mem::take(&mut old.listed);
        *self.resource_has_changed.get_mut() = true;
        old
    }

    #[inline]
    pub fn id(&self) -> ComponentId {
        self.id
    }

    #[inline]
    pub fn table(&self) -> &PageTable {
        &self.table
    }

    /// The slots of a block that have values, and the address of its page.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn page(&self, block: usize) -> (u64, *mut u8) {
        let entry = self.table.entry(block);
        entry.map_or((0, ptr::null_mut()), |entry| (entry.bits(), entry.page()))
    }

    /// Makes the processor start loading a block's values. It does so by itself for a long array, but
    /// is slow to notice that a walk has gone on to the next page.
    #[inline(never)]
    pub fn prefetch(&self, block: usize, value_bytes: usize) {
        const MOST_LINES: usize = 16;
        if let Some(page) = self.table.entry(block).map(|entry| entry.page()) {
            // A page has 64 values and a cache line 64 bytes, so a page has as many lines as a value has bytes.
            for line in 0..value_bytes.min(MOST_LINES) {
                prefetch(page.wrapping_add(line * BLOCK));
            }
        }
    }

    /// Lets a writer use the first `blocks` blocks.
    #[cold]
    pub(in crate::storage) fn grow_to(&mut self, blocks: usize) {
        self.table.grow_to(blocks);
        self.versions.resize(self.table.blocks());
        self.grow_flags();
    }

    fn grow_flags(&mut self) {
        if self.id.info().is_tracked {
            // No loop writes a feature's own tags, so their flags can be the kind that saves memory.
            let is_sparse = self.id.info().vtable.is_internal;
            self.flags.grow_to(self.table.blocks(), is_sparse);
        }
    }

    /// Records a change to `slots`. The page counts as written, unless values are only removed, and the slots get the
    /// flag if the type is tracked.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline]
    pub(in crate::storage) unsafe fn note_change(
        &self,
        block: usize,
        slots: u64,
        flag: ChangeFlag,
    ) {
        self.version.mark_written();
        if flag != ChangeFlag::Removed {
            self.versions.mark_written(block);
        }
        if self.id.info().is_tracked {
            // SAFETY: the caller is the writer.
            unsafe { self.flags.set(block, slots, flag) };
        }
    }

    /// Logs a block for the store's next merge.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline]
    pub unsafe fn touch(&self, block: usize) {
        // SAFETY: only the writer uses the log.
        unsafe { (*self.touched.get()).insert(block) };
    }

    /// Logs that the living entities in `slots` have lost their values, for the store's next merge. `holders` are those
    /// and any others of the block that have one. Logging those too spares their own removals a write.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline]
    pub(super) unsafe fn log_loss(&self, block: usize, slots: u64, holders: u64) {
        // SAFETY: the caller is the writer, and only the writer uses the log.
        let log = unsafe { &mut *self.former_holders.get() };
        if log.word(block) & slots != slots {
            cold_path();
            log.insert_bits(block, holders);
        }
    }

    /// Empties the log of the values that were lost, a block at a time. Those blocks then count as touched.
    #[inline]
    pub(in crate::storage) fn drain_lost(&mut self, mut visit: impl FnMut(usize, u64)) {
        self.former_holders.get_mut().drain(|block, holders| {
            self.touched.get_mut().insert(block);
            visit(block, holders & !self.table.bits(block));
        });
    }

    /// Empties the log. `visit` gets the flags, each region and its touched blocks. `relist` gets each of those blocks
    /// whose list in the store must gain or lose the pool, and whether it must gain it.
    #[inline]
    pub(in crate::storage) fn drain_touched(
        &mut self,
        mut visit: impl FnMut(&mut ChangeFlags, usize, u64),
        mut relist: impl FnMut(usize, bool),
    ) {
        self.touched.get_mut().drain(|region, blocks| {
            let occupied = self.table.summary(region);
            let changed = (occupied ^ self.listed.word(region)) & blocks;
            for block in indices(region, changed) {
                let is_occupied = self.table.bits(block) != 0;
                self.listed.set(block, is_occupied);
                relist(block, is_occupied);
            }
            visit(&mut self.flags, region, blocks);
        });
    }

    /// Readies an empty block for its first value, whose bit the caller sets next. Returns the page
    /// of a slotted pool.
    ///
    /// # Safety
    /// The caller is the writer.
    #[cold]
    pub(super) unsafe fn open_block(&self, block: usize) -> *mut u8 {
        let entry = self.table.covered(block);
        debug_assert_eq!(entry.bits(), 0);
        // SAFETY: the caller is the writer.
        unsafe {
            (*self.touched.get()).insert(block);
            match &mut *self.values.get() {
                PoolValues::Paged(slabs) => entry.set_page(slabs.acquire()),
                PoolValues::Bits => {
                    entry.set_page(ptr::without_provenance_mut(self.id.info().layout.align()));
                }
                PoolValues::Packed | PoolValues::Custom(..) => {}
            }
        }
        self.table.set_occupied(block, true);
        entry.page()
    }

    /// Gives up the page of a block that has become empty.
    ///
    /// # Safety
    /// The caller is the writer, and has just cleared the block's last bit.
    #[cold]
    pub(super) unsafe fn close_block(&self, block: usize) {
        let entry = self.table.covered(block);
        debug_assert_eq!(entry.bits(), 0);
        self.table.set_occupied(block, false);
        // SAFETY: the caller is the writer. The block was open, so a paged one has a page from
        // these slabs, and no value is left in it.
        unsafe {
            if let PoolValues::Paged(slabs) = &mut *self.values.get() {
                slabs.release(entry.page());
            }
        }
        entry.set_page(ptr::null_mut());
    }

    /// Moves the pages, in the order of their blocks, to a new slab with room for `capacity` of them.
    pub(super) fn move_to_one_slab(&mut self, capacity: usize) {
        let PoolValues::Paged(slabs) = self.values.get_mut() else {
            return;
        };
        let mut new = Slabs::new(self.id.info().layout);
        if capacity > 0 {
            new.add_slab(capacity);
        }
        for block in self.table.occupied() {
            let entry = self.table.covered(block);
            let page = new.acquire();
            // SAFETY: both are whole pages, in different slabs. This moves the values, as the old
            // slabs are freed without dropping any.
            unsafe { ptr::copy_nonoverlapping(entry.page(), page, new.page_bytes()) };
            entry.set_page(page);
        }
        *slabs = new;
    }

    /// Updates this pool's share of `total`, which counts the bytes of the pages in use in all pools.
    #[inline]
    pub(in crate::storage) fn update_total(&mut self, total: &mut usize) {
        let bytes = match self.values.get_mut() {
            PoolValues::Paged(slabs) => slabs.page_bytes() * slabs.in_use(),
            _ => 0,
        };
        *total = *total - self.counted_bytes + bytes;
        self.counted_bytes = bytes;
    }

    /// Makes room for about `values` more values in full blocks.
    pub fn reserve(&mut self, values: usize) {
        if let PoolValues::Paged(slabs) = self.values.get_mut() {
            slabs.reserve(values.div_ceil(BLOCK));
        }
    }

    /// # Safety
    /// The caller is a reader.
    pub(in crate::storage) unsafe fn bytes(&self) -> usize {
        // SAFETY: there is no writer.
        let values = unsafe { &*self.values.get() };
        // SAFETY: there is no writer.
        let logs = unsafe { [&*self.touched.get(), &*self.former_holders.get()] };
        let packed_page = |block| {
            let len = self.table.bits(block).count_ones() as usize;
            packed::page_layout(self.id.info().layout, len).size()
        };
        let values = match values {
            PoolValues::Bits => 0,
            PoolValues::Paged(slabs) => slabs.bytes(),
            PoolValues::Packed => self.table.occupied().map(packed_page).sum(),
            PoolValues::Custom(storage, indices) => storage.bytes() + indices.0.bytes(),
        };
        size_of::<Self>()
            + self.table.bytes()
            + self.listed.bytes()
            + self.flags.bytes()
            + logs.map(Buffers::bytes).iter().sum::<usize>()
            + self.versions.bytes()
            + values
    }

    /// The log and the change flags must have been drained.
    pub(in crate::storage) fn shrink_to_fit(&mut self) {
        self.table.shrink_to_fit();
        self.versions.resize(self.table.blocks());
        self.versions.shrink_to_fit();
        self.flags = ChangeFlags::default();
        self.grow_flags();
        self.listed.shrink_to_fit();
        self.touched = UnsafeCell::default();
        self.former_holders = UnsafeCell::default();
        match self.values.get_mut() {
            PoolValues::Paged(slabs) if slabs.has_spare() => {
                let pages = slabs.in_use();
                self.move_to_one_slab(pages);
            }
            PoolValues::Custom(storage, indices) => {
                indices.0.truncate(self.table.blocks() * BLOCK);
                indices.0.shrink_to_fit();
                storage.shrink_to_fit();
            }
            _ => {}
        }
    }
}
