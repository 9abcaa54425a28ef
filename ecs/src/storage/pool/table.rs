//! Which entities have a component, and where each block's page is.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use crate::entity::Slot;
use crate::util::bits::{BLOCK, all_indices, cold_path, grow, locate};
use crate::util::buffers::Buffers;

/// One block of one pool.
///
/// Terms that only filter may read `bits` while another term writes it, hence the atomics. There
/// is only ever one writer, so relaxed loads and stores do.
pub(crate) struct PageEntry {
    bits: AtomicU64,
    page: AtomicPtr<u8>,
}

impl PageEntry {
    pub(in crate::storage) const fn new() -> Self {
        Self {
            bits: AtomicU64::new(0),
            page: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.bits.load(Relaxed)
    }

    #[inline(always)]
    pub(in crate::storage) fn set_bits(&self, bits: u64) {
        self.bits.store(bits, Relaxed);
    }

    #[inline(always)]
    pub(in crate::storage) fn page(&self) -> *mut u8 {
        self.page.load(Relaxed)
    }

    #[inline]
    pub(in crate::storage) fn set_page(&self, page: *mut u8) {
        self.page.store(page, Relaxed);
    }
}

/// An entry for each block of a pool. A table may be shorter than the world: the blocks past its end are empty.
#[derive(Default)]
pub(crate) struct PageTable {
    entries: Vec<PageEntry>,
    /// One bit per block that is not empty.
    summary: Vec<AtomicU64>,
}

impl PageTable {
    pub(in crate::storage) const fn new() -> Self {
        Self {
            entries: Vec::new(),
            summary: Vec::new(),
        }
    }

    #[inline]
    pub fn empty() -> &'static Self {
        static EMPTY: PageTable = PageTable::new();
        &EMPTY
    }

    #[inline]
    pub fn blocks(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(in crate::storage) fn entries(&self) -> &[PageEntry] {
        &self.entries
    }

    #[inline(always)]
    pub(in crate::storage) fn entry(&self, block: usize) -> Option<&PageEntry> {
        self.entries.get(block)
    }

    /// The entry of a block that the table is known to cover.
    #[inline(always)]
    pub(in crate::storage) fn covered(&self, block: usize) -> &PageEntry {
        &self.entries[block]
    }

    #[inline(always)]
    pub fn bits(&self, block: usize) -> u64 {
        match self.entry(block) {
            Some(entry) => entry.bits(),
            None => 0,
        }
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        let (block, bit) = slot.locate();
        self.bits(block) & bit != 0
    }

    #[inline]
    pub fn summaries(&self) -> &[AtomicU64] {
        &self.summary
    }

    #[inline]
    pub fn summary(&self, region: usize) -> u64 {
        let Some(word) = self.summary.get(region) else {
            cold_path();
            return 0;
        };
        word.load(Relaxed)
    }

    #[inline]
    pub(in crate::storage) fn set_occupied(&self, block: usize, occupied: bool) {
        let (region, bit) = locate(block);
        let others = self.summary(region) & !bit;
        let word = if occupied { others | bit } else { others };
        self.summary[region].store(word, Relaxed);
    }

    /// The blocks that are not empty. Each summary word is read only when the iterator reaches it.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        let words = self.summary.iter().map(|word| word.load(Relaxed));
        all_indices(words.enumerate())
    }

    /// The slots that have a value, in ascending order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        Slot::all(self.occupied().map(|block| (block, self.bits(block))))
    }

    pub fn len(&self) -> usize {
        let counts = self.occupied().map(|block| self.bits(block).count_ones());
        counts.map(|count| count as usize).sum()
    }

    pub(in crate::storage) fn grow_to(&mut self, blocks: usize) {
        grow(&mut self.entries, blocks, PageEntry::new);
        // Using up the capacity now saves coming back for each new block.
        let blocks = self.entries.capacity();
        self.entries.resize_with(blocks, PageEntry::new);
        let regions = blocks.div_ceil(BLOCK);
        grow(&mut self.summary, regions, AtomicU64::default);
    }
}

impl Buffers for PageTable {
    fn bytes(&self) -> usize {
        self.entries.bytes() + self.summary.bytes()
    }

    fn shrink_to_fit(&mut self) {
        let blocks = self.occupied().last().map_or(0, |last| last + 1);
        self.entries.truncate(blocks);
        self.summary.truncate(blocks.div_ceil(BLOCK));
        self.entries.shrink_to_fit();
        self.summary.shrink_to_fit();
    }
}
