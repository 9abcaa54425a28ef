//! Conditions on the entity that another is linked to.

use super::TargetFilter;
use crate::entity::{Entity, Slot};
use crate::storage::Presence;

/// The function that finds the entity which another is linked to. Each relation attaches one to its component type.
pub(crate) struct FindTarget(pub fn(Presence<'_>, Entity) -> Option<Entity>);

impl TargetFilter {
    /// The relation's [`FindTarget`] function.
    pub(super) fn finder(&self) -> fn(Presence<'_>, Entity) -> Option<Entity> {
        let vtable = &self.relation.info().vtable;
        let finder = vtable.attachments::<FindTarget>().next();
        finder.expect("it is a relation").0
    }

    /// Clears the slots whose entities fail the condition.
    #[inline(never)]
    pub(super) fn narrow(&self, store: Presence<'_>, matches: &mut [(usize, u64)]) {
        let find = self.finder();
        for (block, slots) in matches {
            // The conditions that a walk checks itself have not been applied, so there may be free slots here.
            *slots &= store.entities().alive().word(*block);
            for slot in Slot::each((*block, *slots)) {
                let target = find(store, store.entities().entity_at(slot));
                if !target.is_some_and(|target| self.mask.matches(store, target)) {
                    let (_, bit) = slot.locate();
                    *slots &= !bit;
                }
            }
        }
    }
}
