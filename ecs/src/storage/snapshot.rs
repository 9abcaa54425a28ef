//! A copy of a whole store.

use super::pool::PoolSnapshot;
use super::store::registered;
use super::{RawPool, Store};
use crate::component::ComponentId;
use crate::entity::{EntitySnapshot, Slot};
use crate::progress::SavedProgress;
use crate::util::bits::{BitSet, grow};
use crate::util::panics::DeferredPanic;

/// Only [`Store::capture`] fills one, so its pools have values only for its living entities.
#[derive(Default)]
pub(crate) struct StoreSnapshot {
    entities: EntitySnapshot,
    /// By [`ComponentId::index`].
    pools: Vec<Option<PoolSnapshot>>,
    progress: Vec<SavedProgress>,
    with_transients: BitSet,
    is_started: bool,
}

impl StoreSnapshot {
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// The types of which there are values.
    pub fn components(&self) -> impl Iterator<Item = ComponentId> {
        let pools = self.pools.iter().flatten();
        pools.filter(|pool| !pool.is_empty()).map(PoolSnapshot::id)
    }
}

impl Store {
    /// The types of which there are values.
    pub fn components_in_use(&self) -> impl Iterator<Item = ComponentId> {
        self.pools()
            .filter(|pool| pool.table().occupied().next().is_some())
            .map(RawPool::id)
    }

    /// Logs and change flags must have been drained.
    /// Every type in use must be transient or cloneable. After a panic, the snapshot is not to be used.
    pub fn capture(&mut self, snapshot: &mut StoreSnapshot, panics: &mut DeferredPanic) {
        self.find_transients(&mut snapshot.with_transients);
        self.entities.capture(&mut snapshot.entities);
        snapshot.is_started = self.is_started;
        self.progress.capture(&mut snapshot.progress, |_| true);
        grow(&mut snapshot.pools, self.pools.len(), || None);
        for (index, copy) in snapshot.pools.iter_mut().enumerate() {
            match (self.pools.get_mut(index), copy) {
                (Some(Some(pool)), copy) if !pool.id().is_transient() => {
                    pool.capture(
                        copy.get_or_insert_with(|| PoolSnapshot::new(pool.id())),
                        panics,
                    );
                }
                (_, Some(copy)) => copy.clear(panics),
                _ => {}
            }
        }
    }

    /// The snapshot's components must be registered.
    pub fn restore(&mut self, snapshot: &StoreSnapshot, panics: &mut DeferredPanic) {
        for index in 0..self.pools.len() {
            if let Some(id) = self.id_at(index).filter(|id| id.is_transient()) {
                self.discard_all_but_survivors(id, &snapshot.entities, panics);
            }
        }
        self.restore_entities(&snapshot.entities);
        self.is_started = snapshot.is_started;
        for index in 0..self.pools.len() {
            if let Some(id) = self.id_at(index).filter(|id| !id.is_transient()) {
                let empty = PoolSnapshot::new(id);
                let copy = snapshot.pools.get(index).and_then(Option::as_ref);
                let copy = copy.unwrap_or(&empty);
                self.prepare_blocks(index, copy.blocks());
                let pool = registered(&mut self.pools, index);
                pool.restore(copy, &self.entities, panics);
            }
        }
        self.mark_all_maybe_empty();
        self.spare(&snapshot.with_transients);
        self.restore_progress(&snapshot.progress, false);
    }

    /// Makes `slots` the entities that have a transient component, or are spared as if they had.
    pub fn find_transients(&self, slots: &mut BitSet) {
        slots.clone_from(&self.spared);
        for (block, bits) in transient_words(&self.pools) {
            slots.insert_bits(block, bits);
        }
    }

    /// Spares those of these living entities that have no transient component.
    pub fn spare(&mut self, slots: &BitSet) {
        // Values that were lost before now have nothing to do with these entities.
        self.merge();
        self.spared.clone_from(slots);
        for (block, bits) in transient_words(&self.pools) {
            self.spared.remove_bits(block, bits);
        }
        for (block, bits) in self.spared.words() {
            self.maybe_removed.insert_bits(block, bits);
        }
    }

    fn id_at(&self, index: usize) -> Option<ComponentId> {
        self.pools[index].as_ref().map(|pool| pool.id())
    }

    /// Drops the values of the entities that `snapshot` doesn't have.
    fn discard_all_but_survivors(
        &mut self,
        id: ComponentId,
        snapshot: &EntitySnapshot,
        panics: &mut DeferredPanic,
    ) {
        for block in 0..self.table(id).blocks() {
            let doomed = Slot::each((block, self.table(id).bits(block)))
                .filter(|&slot| !snapshot.is_alive(self.entities.entity_at(slot)));
            let doomed = doomed.fold(0, |slots, slot| slots | slot.locate().1);
            if doomed != 0 {
                self.discard(id, block, doomed, panics);
            }
        }
    }

    /// Drops every value, and takes on other entities, which have no components yet.
    #[cfg(feature = "serde")]
    pub fn start_over(&mut self, entities: &EntitySnapshot, panics: &mut DeferredPanic) {
        for id in self.components_in_use().collect::<Vec<_>>() {
            self.discard_all_but_survivors(id, &EntitySnapshot::default(), panics);
        }
        self.restore_entities(entities);
        self.mark_all_maybe_empty();
    }
}

/// Each block of each transient pool that has values, with its presence bits.
fn transient_words(pools: &[Option<Box<RawPool>>]) -> impl Iterator<Item = (usize, u64)> {
    let transient = pools
        .iter()
        .flatten()
        .filter(|pool| pool.id().is_transient());
    let tables = transient.map(|pool| pool.table());
    tables.flat_map(|table| table.occupied().map(|block| (block, table.bits(block))))
}
