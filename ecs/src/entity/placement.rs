//! Which slot a new entity gets. Each kind fills blocks of its own, lowest free slot first.

use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use super::{EntityBlock, Kind, Slot};
use crate::error::{Error, ErrorKind};
use crate::util::bits::{BLOCK, BitSet, SparseBitSet, grow, indices, make_room};
use crate::util::per_type::AlreadyHashed;
use crate::util::version::Version;

/// The most blocks in a world. It is one fewer than a `u32` index allows, so that the number of slots fits a 32-bit
/// `usize`. Unit tests use a small limit, so that they can reach it.
pub(crate) const MAX_BLOCKS: usize = if cfg!(test) { 1 << 8 } else { (1 << 26) - 1 };

/// The list of kinds may always grow by this many before it is searched for unused ones.
const FEWEST_KINDS_TO_FORGET: usize = 256;

/// A kind's position in one world's list. It has no effect on placement. Only the spawn cache may keep one, as
/// [`Placement::forget_unused_kinds`] changes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct KindIndex(u32);

/// What placement knows of one block.
#[derive(Clone, Copy, Default)]
struct BlockPlacement {
    /// Slots that are alive, reserved or retired.
    taken: u64,
    /// Slots that were taken since the last flush that moves entities. Some may be free again.
    recent: u64,
    kind: KindIndex,
    /// Nothing in the block's [`EntityBlock`] has changed since it was given a version. The flag is here, and not
    /// beside the version, as it fits in this struct's padding.
    has_version: bool,
    /// The block is not vacant, and so is counted in its kind's `owned`.
    is_owned: bool,
}

/// The blocks of one kind that have a free slot.
#[derive(Default)]
struct OpenBlocks {
    kind: Kind,
    all: SparseBitSet,
    /// The lowest of `all`, which every spawn asks for.
    lowest: Option<usize>,
    /// How many blocks the kind has, counting the full ones.
    owned: usize,
}

impl OpenBlocks {
    #[inline]
    fn insert(&mut self, block: usize) {
        self.all.insert(block);
        self.lowest = Some(self.lowest.map_or(block, |lowest| lowest.min(block)));
    }

    #[inline(never)]
    fn remove(&mut self, block: usize) {
        self.all.remove(block);
        if self.lowest == Some(block) {
            self.lowest = self.all.first();
        }
    }
}

#[derive(Default)]
pub(crate) struct Placement {
    blocks: Vec<BlockPlacement>,
    /// The open blocks of each kind, by [`KindIndex`].
    open: Vec<OpenBlocks>,
    kinds: HashMap<Kind, KindIndex, BuildHasherDefault<AlreadyHashed>>,
    /// How many kinds were left when the unused ones were last forgotten.
    kinds_kept: usize,
    /// Blocks with no entity, which can serve any kind.
    vacant: BitSet,
    /// The slots whose index has used up its generations. They never move.
    retired: BitSet,
    /// The blocks that may have recent slots.
    recent: BitSet,
    /// The version of each block. It is empty until a version is asked for.
    versions: Vec<Version>,
}

impl Placement {
    /// The kind's index, which it gets now if this world has not seen it before.
    pub fn index_of(&mut self, kind: Kind) -> KindIndex {
        *self.kinds.entry(kind).or_insert_with(|| {
            self.open.push(OpenBlocks {
                kind,
                ..OpenBlocks::default()
            });
            KindIndex(self.open.len() as u32 - 1)
        })
    }

    /// Whether enough kinds have been added to pay for a call of [`forget_unused_kinds`](Self::forget_unused_kinds).
    #[inline]
    pub fn has_many_new_kinds(&self) -> bool {
        self.open.len() > 2 * self.kinds_kept + self.blocks.len() / 16 + FEWEST_KINDS_TO_FORGET
    }

    /// Forgets the kinds that have no block and are not among `held`, and gives the others new indices.
    #[cold]
    pub fn forget_unused_kinds(&mut self, held: Vec<&mut KindIndex>) {
        let mut is_used: Vec<_> = self.open.iter().map(|open| open.owned > 0).collect();
        if is_used.is_empty() {
            return;
        }
        // The first kind stays, as a vacant block needs some index that is in bounds.
        is_used[0] = true;
        for index in &held {
            is_used[index.0 as usize] = true;
        }

        let mut new_indices = vec![KindIndex::default(); is_used.len()];
        self.kinds.clear();
        for (old, open) in std::mem::take(&mut self.open).into_iter().enumerate() {
            if is_used[old] {
                new_indices[old] = KindIndex(self.open.len() as u32);
                self.kinds.insert(open.kind, new_indices[old]);
                self.open.push(open);
            }
        }
        self.kinds_kept = self.open.len();

        for state in &mut self.blocks {
            state.kind = new_indices[state.kind.0 as usize];
        }
        for index in held {
            *index = new_indices[index.0 as usize];
        }
    }

    /// The block that `kind` fills next, and its free slots. The caller must take at least one.
    #[inline]
    pub fn vacancy(&mut self, kind: KindIndex) -> Result<(usize, u64), Error> {
        let block = match self.open[kind.0 as usize].lowest {
            Some(block) => block,
            None => self.open_block(kind)?,
        };
        Ok((block, !self.blocks[block].taken))
    }

    /// As [`take_lowest`](Self::take_lowest), if that takes a slot of `block` and has no list to change.
    #[inline]
    pub fn take_lowest_simply(&mut self, kind: KindIndex, block: usize) -> Option<Slot> {
        let is_next = self.open.get(kind.0 as usize)?.lowest == Some(block);
        let state = self.blocks.get_mut(block)?;
        // Adding one carries into the lowest clear bit.
        let taken = state.taken | state.taken.wrapping_add(1);
        if !is_next || taken == !0 || state.recent == 0 {
            return None;
        }
        let bit = taken ^ state.taken;
        state.taken = taken;
        state.recent |= bit;
        state.has_version = false;
        Some(Slot::new(block, bit.trailing_zeros() as usize % BLOCK))
    }

    /// Takes the slot that `kind` fills next.
    #[inline(always)]
    pub fn take_lowest(&mut self, kind: KindIndex) -> Result<Slot, Error> {
        let (block, free) = self.vacancy(kind)?;
        let offset = free.trailing_zeros() as usize % BLOCK;
        self.take(block, 1 << offset);
        Ok(Slot::new(block, offset))
    }

    /// Gives `kind` the lowest vacant block, or else a new one.
    #[cold]
    fn open_block(&mut self, kind: KindIndex) -> Result<usize, Error> {
        let block = self.vacant.pop_first().unwrap_or(self.blocks.len());
        if block >= MAX_BLOCKS {
            let message = format!("the world is full: all {MAX_BLOCKS} blocks of 64 are in use");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        grow(&mut self.blocks, block + 1, BlockPlacement::default);
        self.blocks[block].kind = kind;
        self.set_owned(block, true);
        self.open[kind.0 as usize].insert(block);
        Ok(block)
    }

    /// Starts or stops counting a block as one of its kind's.
    #[inline]
    fn set_owned(&mut self, block: usize, is_owned: bool) {
        let state = &mut self.blocks[block];
        let open = &mut self.open[state.kind.0 as usize];
        open.owned -= usize::from(state.is_owned);
        open.owned += usize::from(is_owned);
        state.is_owned = is_owned;
    }

    /// Marks free slots as taken, and as recent.
    #[inline]
    pub fn take(&mut self, block: usize, slots: u64) {
        let state = &mut self.blocks[block];
        debug_assert_eq!(state.taken & slots, 0);
        state.taken |= slots;
        state.has_version = false;
        if state.recent == 0 {
            self.recent.insert(block);
        }
        state.recent |= slots;
        if state.taken == !0 {
            self.open[state.kind.0 as usize].remove(block);
        }
    }

    /// Keeps a slot that is taken from ever being used again.
    #[cold]
    pub fn retire(&mut self, slot: Slot) {
        self.retired.insert(slot.position());
    }

    /// Frees `slots`, except for those that have been retired.
    #[inline]
    pub fn release(&mut self, block: usize, slots: u64) {
        let state = &mut self.blocks[block];
        let retired = self.retired.word(block);
        debug_assert_eq!(state.taken & slots, slots);
        let was_full = state.taken == !0;
        state.taken &= !slots | retired;
        state.has_version = false;
        if state.taken == retired {
            self.open[state.kind.0 as usize].remove(block);
            if state.taken != !0 {
                self.vacant.insert(block);
            }
            self.set_owned(block, false);
        } else if was_full && state.taken != !0 {
            self.open[state.kind.0 as usize].insert(block);
        }
    }

    /// The slots of `block` that are alive or reserved.
    #[inline]
    pub fn in_use(&self, block: usize) -> u64 {
        let state = self.blocks.get(block);
        state.map_or(0, |state| state.taken & !self.retired.word(block))
    }

    /// The slots of `block` that are alive, reserved or retired.
    pub fn taken(&self, block: usize) -> u64 {
        self.blocks.get(block).map_or(0, |state| state.taken)
    }

    /// The block's kind. The result means nothing for a vacant block.
    pub fn kind_of(&self, block: usize) -> Kind {
        match self.blocks.get(block) {
            Some(state) => self.open[state.kind.0 as usize].kind,
            None => Kind::default(),
        }
    }

    /// How many of `entities` more fit in the blocks that the kind has.
    pub fn room_for(&self, kind: Kind, entities: usize) -> usize {
        let mut room = 0;
        for block in self.find(kind).into_iter().flat_map(|open| open.all.iter()) {
            room += self.blocks[block].taken.count_zeros() as usize;
            if room >= entities {
                return entities;
            }
        }
        room
    }

    /// How many kinds have a block with a free slot.
    pub fn kinds_with_room(&self) -> usize {
        let with_room = self.open.iter().filter(|open| open.lowest.is_some());
        with_room.count()
    }

    /// How many blocks the kind has, counting the full ones.
    pub fn block_count(&self, kind: Kind) -> usize {
        self.find(kind).map_or(0, |open| open.owned)
    }

    /// The block that the kind fills next, unless it would have to open one.
    pub fn next_block_of(&self, kind: Kind) -> Option<usize> {
        self.find(kind)?.lowest
    }

    fn find(&self, kind: Kind) -> Option<&OpenBlocks> {
        let index = self.kinds.get(&kind)?;
        Some(&self.open[index.0 as usize])
    }

    /// Whether this many more blocks can be opened, even if none is vacant.
    pub fn can_open(&self, blocks: usize) -> bool {
        self.blocks.len() + blocks <= MAX_BLOCKS
    }

    /// Sets a block's kind, and which of its slots are in use.
    pub fn reassign(&mut self, block: usize, kind: Kind, in_use: u64) {
        for skipped in self.blocks.len()..block {
            self.vacant.insert(skipped);
        }
        grow(&mut self.blocks, block + 1, BlockPlacement::default);
        let kind = self.index_of(kind);
        let old_kind = self.blocks[block].kind;
        self.open[old_kind.0 as usize].remove(block);
        self.vacant.remove(block);
        self.set_owned(block, false);

        self.blocks[block].kind = kind;
        self.set_owned(block, in_use != 0);
        let state = &mut self.blocks[block];
        state.taken = in_use | self.retired.word(block);
        state.has_version = false;
        if state.taken == !0 {
            return;
        }
        if in_use == 0 {
            self.vacant.insert(block);
        } else {
            self.open[kind.0 as usize].insert(block);
        }
    }

    #[inline]
    pub fn has_recent(&self) -> bool {
        self.recent.end() > 0
    }

    /// Visits each block that may have recent slots, with those slots and its kind.
    #[inline]
    pub fn each_recent(&self, mut visit: impl FnMut(usize, u64, Kind)) {
        let mut from = 0;
        while let Some(region) = self.recent.next_word(from) {
            for block in indices(region, self.recent.word(region)) {
                let BlockPlacement { recent, kind, .. } = self.blocks[block];
                visit(block, recent, self.open[kind.0 as usize].kind);
            }
            from = region + 1;
        }
    }

    /// Stops counting some slots of a block as recent. The caller has just called [`reassign`](Self::reassign), which
    /// clears the block's version.
    pub fn settle(&mut self, block: usize, slots: u64) {
        let state = &mut self.blocks[block];
        debug_assert!(!state.has_version);
        state.recent &= !slots;
    }

    /// Stops counting any living entity as recent. A reserved entity stays recent, as it has yet to be spawned.
    pub fn settle_all(&mut self, alive: &BitSet) {
        let mut from = 0;
        while let Some(region) = self.recent.next_word(from) {
            let mut settled = 0;
            for block in indices(region, self.recent.word(region)) {
                let state = &mut self.blocks[block];
                let reserved = state.taken & !alive.word(block) & !self.retired.word(block);
                state.recent &= reserved;
                state.has_version = false;
                settled |= u64::from(state.recent == 0) << (block % BLOCK);
            }
            self.recent.remove_bits(region, settled);
            from = region + 1;
        }
        self.recent.trim();
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// The block's version, which becomes `now` if it has none.
    #[inline]
    pub fn version(&mut self, block: usize, alive: &BitSet, now: Version) -> Version {
        let Some(state) = self.blocks.get_mut(block) else {
            return now;
        };
        if !state.has_version {
            // A copy has no reservations, so a block with one must differ from it.
            state.has_version = state.taken == alive.word(block) | self.retired.word(block);
            grow(&mut self.versions, block + 1, || now);
            self.versions[block] = now;
        }
        self.versions[block]
    }

    /// Fills in the kind and the recent and retired slots of `copy`, whose `alive` must be set already.
    pub fn copy_block(&self, block: usize, copy: &mut EntityBlock) {
        copy.kind = if copy.alive == 0 {
            Kind::default()
        } else {
            self.kind_of(block)
        };
        let recent = self.blocks.get(block).map_or(0, |state| state.recent);
        copy.recent = recent & copy.alive;
        copy.retired = self.retired.word(block);
    }

    pub fn restore_block(&mut self, block: usize, saved: &EntityBlock, version: Version) {
        self.retired.remove_bits(block, !0);
        self.retired.insert_bits(block, saved.retired);
        self.reassign(block, saved.kind, saved.alive);
        self.blocks[block].recent = saved.recent;
        self.recent.set(block, saved.recent != 0);
        if version != Version::NONE {
            grow(&mut self.versions, block + 1, || version);
            self.blocks[block].has_version = true;
            self.versions[block] = version;
        }
    }

    pub fn reserve(&mut self, blocks: usize) {
        make_room(&mut self.blocks, blocks);
    }
}

buffers!(OpenBlocks { all });
buffers!(Placement { blocks, open, kinds, vacant, retired, recent, versions } each { open });
