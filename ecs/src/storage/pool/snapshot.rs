//! Copies of one pool's values.
//!
//! The values of a `Copy` or frozen type change only through the pool, which marks the page, so only pages with
//! another stamp are copied. Any other value could change behind a shared reference, and is cloned each time.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use super::RawPool;
use crate::component::{AnyValue, ChangeFlag, ComponentId, StorageType};
use crate::entity::{Entity, EntityTable, Slot};
use crate::error::Error;
use crate::storage::{Boxed, Column};
use crate::util::archive::{Archive, LiveTable, Recording};
use crate::util::bits::{BLOCK, Ones, indices};
use crate::util::buffers::{Buffers, bytes_of_each};
use crate::util::panics::DeferredPanic;
use crate::util::version::{Stamp, Version};

/// One cache line of a copied page.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct PageLine(#[expect(dead_code, reason = "it is only copied")] MaybeUninit<[u8; BLOCK]>);

/// One frame of a type that is not copied by pages.
struct ClonedFrame {
    /// The blocks that are not empty, in ascending order, each with its presence bits.
    blocks: Vec<(usize, u64)>,
    /// One value for each bit.
    values: Column,
}

/// The copies of one pool. A type with [stamps](RawPool::has_stamps) uses `pages` if it is `Copy`, and `cloned_pages`
/// if not. Any other uses `clones`.
pub(crate) struct PoolArchive {
    id: ComponentId,
    /// The bytes of each page are kept in the spare capacity of an empty `Vec`.
    pages: Archive<Vec<PageLine>>,
    /// Each page has one value for each bit of its stamp.
    cloned_pages: Archive<Option<Column>>,
    /// One for each frame.
    clones: Vec<ClonedFrame>,
}

impl PoolArchive {
    pub fn new(id: ComponentId) -> Self {
        Self {
            id,
            pages: Archive::default(),
            cloned_pages: Archive::default(),
            clones: Vec::new(),
        }
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    pub fn has_values(&self, frame: usize) -> bool {
        self.blocks(frame) > 0
    }

    /// How many blocks a table needs to hold a frame.
    pub fn blocks(&self, frame: usize) -> usize {
        let clones = self.clones.get(frame);
        match clones.and_then(|clones| clones.blocks.last()) {
            Some(&(last, _)) => last + 1,
            None => self.pages.end(frame).max(self.cloned_pages.end(frame)),
        }
    }
}

/// One frame of a pool, with its values converted to another version of their type.
pub(crate) struct ConvertedFrame(ClonedFrame);

impl ConvertedFrame {
    pub fn id(&self) -> ComponentId {
        self.0.values.id()
    }
}

impl PoolArchive {
    /// The values of a frame as the version `to`. The type must be defined at run time, so it is slotted and has stamps.
    pub fn converted(&self, frame: usize, to: ComponentId) -> Result<ConvertedFrame, Error> {
        let info = self.id.info();
        assert!(info.storage_type.is_slotted());
        let mut blocks = Vec::new();
        let mut values = Column::new(to);
        let mut add = |value: &AnyValue| {
            let converted = Boxed::converted(self.id, value, to)?;
            values.push_clone(converted.value());
            Ok::<(), Error>(())
        };
        for (block, stamp, copy) in self.pages.pages(frame) {
            blocks.push((block, stamp.bits));
            for offset in Ones(stamp.bits) {
                let page = copy.as_ptr().cast::<u8>().cast_mut();
                let place = page.wrapping_add(offset * info.layout.size());
                assert!(place.addr().is_multiple_of(info.layout.align()));
                // SAFETY: `record` filled the copy from a slotted page of this type, with a value for each of the
                // stamp's bits. The value is only read.
                add(unsafe { &*(info.as_value)(place) })?;
            }
        }
        for (block, stamp, copy) in self.cloned_pages.pages(frame) {
            blocks.push((block, stamp.bits));
            let clones = copy.as_ref().expect("it has been recorded");
            for position in 0..clones.len() {
                add(clones.value(position))?;
            }
        }
        Ok(ConvertedFrame(ClonedFrame { blocks, values }))
    }
}

buffers!(ClonedFrame { blocks, values });

impl Buffers for PoolArchive {
    fn bytes(&self) -> usize {
        self.pages.bytes(Buffers::bytes)
            + self.cloned_pages.bytes(Buffers::bytes)
            + self.clones.bytes()
            + bytes_of_each(&self.clones)
    }
}

impl RawPool {
    /// Whether the pool sees every change to its values. That takes a `Copy` or frozen type, and no custom storage, as
    /// that is the user's code and could change even a `Copy` value unseen.
    pub fn has_stamps(&self) -> bool {
        let info = self.id.info();
        let is_custom = matches!(info.storage_type, StorageType::Custom(_));
        (self.id.is_copy() || info.vtable.is_frozen) && !is_custom
    }

    /// The stamp of an occupied block. The caller must have set the store's `has_versions`.
    #[inline]
    pub(in crate::storage) fn stamp(&self, block: usize, now: Version) -> Stamp {
        Stamp {
            version: self.versions.of(block, self.table.blocks(), now),
            bits: self.table.bits(block),
        }
    }

    fn live(&self, now: Version) -> LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp> {
        LiveTable {
            pages: self.table.blocks(),
            occupied: |region| self.table.summary(region),
            stamp: move |block| self.stamp(block, now),
        }
    }

    /// The size of a page with these values.
    fn page_bytes(&self, bits: u64) -> usize {
        let info = self.id.info();
        let values = if info.storage_type.is_slotted() {
            BLOCK
        } else {
            bits.count_ones() as usize
        };
        values * info.layout.size()
    }

    /// Copies the pool into a frame. If a `Clone` panics, the frame has fewer values than bits, and must not be
    /// restored.
    pub(in crate::storage) fn record(
        &mut self,
        archive: &mut PoolArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        assert!(archive.id.is_same_version(self.id));
        if !self.has_stamps() {
            self.record_clones(archive, recording, panics);
        } else if self.id.is_copy() {
            self.record_pages(archive, recording);
        } else {
            panics.catch(|| self.record_cloned_pages(archive, recording));
        }
    }

    fn record_cloned_pages(&mut self, archive: &mut PoolArchive, recording: Recording) {
        let live = self.live(recording.now);
        archive
            .cloned_pages
            .record(recording, &live, |block, copy| {
                let clones = copy.get_or_insert_with(|| Column::new(self.id));
                let bits = self.table.bits(block);
                let count = bits.count_ones() as usize;

                // The copy is being reused, and may have held more values before.
                let mut panics = DeferredPanic::default();
                clones.drop_range(count.min(clones.len())..clones.len(), &mut panics);
                panics.resume();
                clones.reserve(count - clones.len());

                let slots = Slot::each((block, bits));
                // SAFETY: `&mut self` keeps the values as they are.
                let values = slots.filter_map(|slot| unsafe { self.value(slot) });
                for (position, value) in values.enumerate() {
                    clones.assign(position, value);
                }
            });
    }

    fn record_pages(&mut self, archive: &mut PoolArchive, recording: Recording) {
        let live = self.live(recording.now);
        archive.pages.record(recording, &live, |block, copy| {
            let entry = self.table.covered(block);
            let bytes = self.page_bytes(entry.bits());
            copy.reserve_exact(bytes.div_ceil(BLOCK));
            // SAFETY: the page has that many bytes, for which there is room. Vacant slots are copied as
            // bytes that are never read.
            unsafe { copy_page(entry.page(), copy.as_mut_ptr().cast(), bytes) };
        });
    }

    fn record_clones(
        &mut self,
        archive: &mut PoolArchive,
        recording: Recording,
        panics: &mut DeferredPanic,
    ) {
        while archive.clones.len() <= recording.frame {
            archive.clones.push(ClonedFrame {
                blocks: Vec::new(),
                values: Column::new(self.id),
            });
        }
        let ClonedFrame { blocks, values } = &mut archive.clones[recording.frame];
        let with_bits = |block| (block, self.table.bits(block));
        blocks.clear();
        blocks.extend(self.table.occupied().map(with_bits));
        let mut copied = 0;
        panics.catch(|| {
            let slots = self.table.slots();
            // SAFETY: `&mut self` keeps the values as they are.
            for value in slots.filter_map(|slot| unsafe { self.value(slot) }) {
                values.assign(copied, value);
                copied += 1;
            }
        });
        // The frame is being reused, and may have held more values before.
        let left_over = copied.min(values.len())..values.len();
        values.drop_range(left_over, panics);
    }

    /// Makes the pool equal to a frame. If a value's `Clone` panics, its slot keeps the value that it had, or stays
    /// vacant. The table must cover the frame's blocks.
    pub(in crate::storage) fn restore(
        &mut self,
        archive: &PoolArchive,
        frame: usize,
        now: Version,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
    ) {
        assert!(archive.id.is_same_version(self.id));
        if !self.has_stamps() {
            return self.restore_clones(archive.clones.get(frame), entities, panics);
        }
        let restore_bytes = |pool: &mut Self, block, stamp, copy: &Vec<PageLine>, _: &mut _| {
            // SAFETY: `record` filled this copy from a page of this type that had these bits.
            unsafe { pool.restore_page(block, stamp, copy.as_ptr().cast()) };
        };
        let restore_clones =
            |pool: &mut Self, block, stamp, copy: &Option<Column>, panics: &mut _| {
                let clones = copy.as_ref().expect("it has been recorded");
                // SAFETY: the entities of the stamp's bits are alive, and the table covers the frame's blocks.
                unsafe { pool.restore_cloned_page(block, stamp, clones, entities, panics) };
            };
        if self.id.is_copy() {
            self.restore_pages(&archive.pages, frame, now, entities, panics, restore_bytes);
        } else {
            self.restore_pages(
                &archive.cloned_pages,
                frame,
                now,
                entities,
                panics,
                restore_clones,
            );
        }
    }

    /// As [`restore`](Self::restore), for a frame that was taken of another version of the type.
    pub(in crate::storage) fn restore_converted(
        &mut self,
        converted: &ConvertedFrame,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
    ) {
        assert!(converted.id().is_same_version(self.id));
        self.restore_clones(Some(&converted.0), entities, panics);
    }

    /// Calls `restore_page` for each page that differs from the frame's. By then the block has no other bits than the
    /// stamp's, and their entities are known to be alive.
    fn restore_pages<P: Default>(
        &mut self,
        pages: &Archive<P>,
        frame: usize,
        now: Version,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
        restore_page: impl Fn(&mut Self, usize, Stamp, &P, &mut DeferredPanic),
    ) {
        let mut any_differences = 0;
        for region in 0..pages.regions(frame, self.table.blocks()) {
            let differences = pages.differences(frame, region, &self.live(now));
            any_differences |= differences;
            for block in indices(region, differences) {
                let saved = pages.get(frame, block);
                let bits = saved.map_or(0, |(stamp, _)| stamp.bits);
                assert!(bits & !entities.alive().word(block) == 0);
                self.keep_only(block, bits, panics);
                if let Some((stamp, copy)) = saved {
                    restore_page(self, block, stamp, copy, panics);
                }
            }
        }
        self.kept_by_restore = (any_differences == 0).then_some(entities.restores());
    }

    /// Drops the values of a block that are not in `bits`.
    fn keep_only(&mut self, block: usize, bits: u64, panics: &mut DeferredPanic) {
        if self.table.bits(block) & !bits != 0 {
            // SAFETY: `&mut self` is the writer, and the table covers a block with bits.
            unsafe { self.remove_slots(block, !bits, panics) };
        }
    }

    /// # Safety
    /// The type is `Copy`, the pool has stamps, and `copy` is a page of its type with the stamp's bits. The block
    /// has no other bits, and their entities are alive.
    unsafe fn restore_page(
        &mut self,
        block: usize,
        Stamp { version, bits }: Stamp,
        copy: *const u8,
    ) {
        let missing = bits & !self.table.bits(block);
        // SAFETY: `&mut self` is the writer. Each bit that is set gets its value from the copy, and the values
        // that are overwritten need no dropping.
        unsafe {
            if self.id.info().storage_type.is_slotted() {
                self.page_to_fill(block);
                self.table.covered(block).set_bits(bits);
            } else {
                for slot in Slot::each((block, missing)) {
                    self.occupy(slot);
                }
            }
            let page = self.table.covered(block).page();
            copy_page(copy, page, self.page_bytes(bits));
            self.note_change(block, bits & !missing, ChangeFlag::Changed);
            self.note_change(block, missing, ChangeFlag::Added);
        }
        self.versions.set(block, version);
    }

    /// # Safety
    /// The table covers the block, and the entities of the stamp's bits are alive.
    unsafe fn restore_cloned_page(
        &mut self,
        block: usize,
        Stamp { version, bits }: Stamp,
        clones: &Column,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
    ) {
        for (position, slot) in Slot::each((block, bits)).enumerate() {
            let entity = entities.entity_at(slot);
            // SAFETY: the caller promises that the table covers the slot, and that the entity is alive.
            panics.catch(|| unsafe { self.assign(slot, entity, clones.value(position)) });
        }
        // After a panic, the page may differ from its copy.
        if !panics.happened() {
            self.versions.set(block, version);
        }
    }

    fn restore_clones(
        &mut self,
        clones: Option<&ClonedFrame>,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
    ) {
        let blocks = clones.map_or(&[][..], |clones| &clones.blocks);
        for &(block, bits) in blocks {
            assert!(bits & !entities.alive().word(block) == 0);
        }

        // Drop the values that the frame lacks. The pool and the frame both give their blocks in ascending order.
        let mut wanted = blocks.iter().copied().peekable();
        for region in 0..self.table.summaries().len() {
            for block in indices(region, self.table.summary(region)) {
                while wanted.next_if(|&(earlier, _)| earlier < block).is_some() {}
                let kept = wanted.next_if(|&(same, _)| same == block);
                self.keep_only(block, kept.map_or(0, |(_, bits)| bits), panics);
            }
        }
        let Some(ClonedFrame { values, .. }) = clones else {
            return;
        };
        for (position, slot) in Slot::all(blocks.iter().copied()).enumerate() {
            panics.catch(|| {
                let entity = entities.entity_at(slot);
                // SAFETY: the entity is alive, as was asserted above.
                unsafe { self.assign(slot, entity, values.value(position)) };
            });
        }
    }

    /// Makes the slot's value an exact copy of `source`, whether or not it had one.
    ///
    /// # Safety
    /// The table covers `slot`, where `entity` lives.
    unsafe fn assign(&mut self, slot: Slot, entity: Entity, source: &AnyValue) {
        let info = self.id.info();
        let Some(clone) = &info.vtable.clone else {
            return;
        };
        // SAFETY: `&mut self` is the writer. A set bit means a value of the pool's type, and the
        // copier gives up one of that type.
        unsafe {
            if self.table.contains(slot) {
                let target = &mut *(info.as_value)(self.locate_to_write(slot));
                clone.assign(target, source);
            } else {
                clone.copy(source, &mut |copy| self.put(slot, entity, copy));
            }
        }
    }
}

/// Copies a page. One of whole cache lines doesn't go through `memcpy`, which on AMD takes up to ten times as long if
/// the two addresses differ by just over a multiple of 4 KiB.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`.
#[inline]
unsafe fn copy_page(source: *const u8, target: *mut u8, bytes: usize) {
    // SAFETY: both ways copy just the caller's range. A line may hold anything.
    unsafe {
        if !bytes.is_multiple_of(BLOCK) {
            return ptr::copy_nonoverlapping(source, target, bytes);
        }
        let source = source.cast::<PageLine>();
        let target = target.cast::<PageLine>();
        for line in 0..bytes / BLOCK {
            let content = source.add(line).read_unaligned();
            target.add(line).write_unaligned(content);
        }
    }
}
