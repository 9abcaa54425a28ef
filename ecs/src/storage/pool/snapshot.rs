//! A copy of one pool's values.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::RawPool;
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::{Entity, EntityTable, Slot};
use crate::storage::Column;
use crate::util::bits::BLOCK;
use crate::util::panics::DeferredPanic;

pub(crate) struct PoolSnapshot {
    /// The blocks that are not empty, in ascending order, each with its presence bits.
    blocks: Vec<(usize, u64)>,
    /// One value for each bit. For a pool that is copied by whole pages it counts no value instead,
    /// and its spare capacity holds a page for each block.
    values: Column,
}

impl PoolSnapshot {
    pub fn new(id: ComponentId) -> Self {
        Self {
            blocks: Vec::new(),
            values: Column::new(id),
        }
    }

    pub fn id(&self) -> ComponentId {
        self.values.id()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// How many blocks a table needs to hold it.
    pub fn blocks(&self) -> usize {
        self.blocks.last().map_or(0, |&(last, _)| last + 1)
    }

    pub fn clear(&mut self, panics: &mut DeferredPanic) {
        self.blocks.clear();
        self.values.clear(panics);
    }
}

impl RawPool {
    fn goes_by_pages(&self) -> bool {
        self.id.is_copy() && self.id.info().storage_type.is_slotted()
    }

    /// This is no `memcpy`, which on AMD takes up to ten times as long if the two addresses differ
    /// by just over a multiple of 4 KiB.
    ///
    /// # Safety
    /// Both have room for 64 of the pool's values.
    unsafe fn copy_page(&self, source: *const u8, target: *mut u8) {
        type Line = MaybeUninit<[u8; BLOCK]>;
        for line in 0..self.id.info().layout.size() {
            // SAFETY: 64 values take as many lines as one takes bytes. A line may hold anything.
            unsafe {
                target
                    .cast::<Line>()
                    .add(line)
                    .write(source.cast::<Line>().add(line).read())
            };
        }
    }

    /// If a `Clone` panics, the snapshot has fewer values than bits, which `restore` refuses.
    pub(in crate::storage) fn capture(
        &mut self,
        snapshot: &mut PoolSnapshot,
        panics: &mut DeferredPanic,
    ) {
        assert!(snapshot.id() == self.id);
        let PoolSnapshot { blocks, values } = snapshot;
        blocks.clear();
        if self.goes_by_pages() {
            values.reserve(self.table.occupied().count() * BLOCK);
            for block in self.table.occupied() {
                let (entry, copy) = (
                    self.table.covered(block),
                    values.place(blocks.len() * BLOCK),
                );
                // SAFETY: the block has a page, for which room was reserved. Vacant slots are copied
                // as bytes that are never read.
                unsafe { self.copy_page(entry.page(), copy) };
                blocks.push((block, entry.bits()));
            }
            return;
        }
        let with_bits = |block| (block, self.table.bits(block));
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
        values.drop_range(copied.min(values.len())..values.len(), panics);
    }

    /// Makes the pool equal to a snapshot. A value whose `Clone` panics is left as it was, or out.
    /// The table must cover the snapshot's blocks.
    pub(in crate::storage) fn restore(
        &mut self,
        snapshot: &PoolSnapshot,
        entities: &EntityTable,
        panics: &mut DeferredPanic,
    ) {
        let is_alive = |&(block, bits): &(usize, u64)| bits & !entities.alive().word(block) == 0;
        assert!(snapshot.id() == self.id && snapshot.blocks.iter().all(is_alive));
        let mut wanted = snapshot.blocks.iter().copied().peekable();
        for block in self.table.occupied() {
            while wanted.next_if(|&(earlier, _)| earlier < block).is_some() {}
            let kept = wanted
                .next_if(|&(same, _)| same == block)
                .map_or(0, |(_, bits)| bits);
            if self.table.bits(block) & !kept != 0 {
                // SAFETY: `&mut self` is the writer, and the block is the table's.
                unsafe { self.remove_slots(block, !kept, panics) };
            }
        }
        let mut position = 0;
        for &(block, bits) in &snapshot.blocks {
            if self.goes_by_pages() {
                // SAFETY: the pool is slotted, and the snapshot has a page of its type, in which each of
                // `bits` has a value. Those that it overwrites need no dropping.
                unsafe {
                    let page = self.page_to_fill(block);
                    self.copy_page(snapshot.values.place(position), page);
                    self.table.covered(block).set_bits(bits);
                    self.set_flag(block, bits, ChangeFlag::Changed);
                }
                position += BLOCK;
                continue;
            }
            for slot in Slot::each((block, bits)) {
                let source = snapshot.values.value(position);
                // SAFETY: the entity is alive, as was asserted above.
                panics.catch(|| unsafe { self.assign(slot, entities.entity_at(slot), source) });
                position += 1;
            }
        }
    }

    /// # Safety
    /// The table covers `slot`, where `entity` lives.
    unsafe fn assign(&mut self, slot: Slot, entity: Entity, source: &crate::component::Value) {
        let info = self.id.info();
        let Some(clone) = &info.vtable.clone else {
            return;
        };
        // SAFETY: `&mut self` is the writer. A set bit means a value of the pool's type, and the
        // copier gives up one of that type.
        unsafe {
            match self.table.contains(slot) {
                true => clone.assign(&mut *(info.as_value)(self.locate_to_write(slot)), source),
                false => clone.copy(source, &mut |copy| self.put(slot, entity, copy)),
            }
        }
    }
}
