//! What a restore or a load does with the values that it does not bring back itself.

use smallvec::SmallVec;

use super::{Boxed, RawPool, Store};
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::util::panics::DeferredPanic;

/// The values that have been taken from their entities, and of which observers have yet to be told.
pub(crate) type DroppedValues = Vec<(Entity, Boxed)>;

/// Entities of one block that lack a component, although another of theirs requires it.
#[derive(Clone, Copy)]
pub(crate) struct Lacking {
    pub id: ComponentId,
    pub block: usize,
    pub slots: u64,
}

impl Store {
    /// Visits the entities that lack a required component of a wanted type. Some may come more than once.
    pub fn each_lacking(&self, is_wanted: fn(ComponentId) -> bool, mut visit: impl FnMut(Lacking)) {
        for pool in self.pools() {
            let required = pool
                .id()
                .requirements()
                .iter()
                .map(|required| required.id());
            for id in required.filter(|&id| is_wanted(id)) {
                let holders = self.table(id);
                for block in pool.table().occupied() {
                    let slots = pool.table().bits(block) & !holders.bits(block);
                    if slots != 0 {
                        visit(Lacking { id, block, slots });
                    }
                }
            }
        }
    }

    /// Takes away the values that some entities of a block have of the chosen types. `is_doomed` is asked only about
    /// entities that have any.
    pub(super) fn drop_values(
        &mut self,
        block: usize,
        is_chosen: fn(ComponentId) -> bool,
        is_doomed: impl Fn(&Self, Slot) -> bool,
        dropped: &mut DroppedValues,
        panics: &mut DeferredPanic,
    ) {
        let is_held = |pool: &&RawPool| is_chosen(pool.id()) && pool.table().bits(block) != 0;
        let held = self.pools_in(block).filter(is_held);
        let ids: SmallVec<[ComponentId; 16]> = held.map(RawPool::id).collect();
        for id in ids {
            let holders = Slot::each((block, self.table(id).bits(block)));
            let doomed = holders.filter(|&slot| is_doomed(self, slot));
            let doomed = doomed.fold(0, |slots, slot| slots | slot.bit());
            self.drop_slots(id, block, doomed, dropped, panics);
        }
    }

    /// Takes away the values that `slots` have in one pool. Those of an observed pool go to `dropped`.
    pub(super) fn drop_slots(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: u64,
        dropped: &mut DroppedValues,
        panics: &mut DeferredPanic,
    ) {
        if slots == 0 {
            return;
        }
        let is_wanted = self.pool(id).is_some_and(|pool| pool.is_observed);
        #[cfg(feature = "inspector")]
        let is_wanted = is_wanted || self.visit.is_some();
        if !is_wanted {
            self.discard(id, block, slots, panics);
            return;
        }
        for slot in Slot::each((block, slots)) {
            let entity = self.entities.entity_at(slot);
            let pool = self.prepare_blocks(id.index(), block + 1);
            // A custom storage may panic.
            panics.catch(|| dropped.push((entity, pool.take_boxed(slot))));
        }
    }

    /// Takes the transient values from the entities that had no component when the restored snapshot was taken. The
    /// values would keep those entities alive, which on a peer without them are despawned.
    pub(super) fn drop_values_of_blanks(
        &mut self,
        dropped: &mut DroppedValues,
        panics: &mut DeferredPanic,
    ) {
        let mut doomed = Vec::new();
        for pool in self.pools().filter(|pool| pool.id().is_transient()) {
            for block in pool.table().occupied() {
                let slots = self.blank(block, pool.table().bits(block));
                if slots != 0 {
                    doomed.push((pool.id(), block, slots));
                }
            }
        }
        for (id, block, slots) in doomed {
            self.drop_slots(id, block, slots, dropped, panics);
        }
    }
}
