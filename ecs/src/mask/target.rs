//! Conditions on the entity that another is linked to.

use super::Mask;
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::storage::Presence;

/// Attached to a relation: finds what an entity is linked to.
pub(crate) struct FindTarget(pub fn(Presence<'_>, Entity) -> Option<Entity>);

/// An entity's target must match a mask of its own.
///
/// Checking this reads the relation's links, which a system may be writing. So a mask with such a condition never
/// leaves the aspect that has claimed those links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TargetFilter {
    pub relation: ComponentId,
    pub mask: Mask,
}

impl TargetFilter {
    pub(super) fn finder(&self) -> fn(Presence<'_>, Entity) -> Option<Entity> {
        let finder = self
            .relation
            .info()
            .vtable
            .attachments::<FindTarget>()
            .next();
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
                    *slots &= !slot.locate().1;
                }
            }
        }
    }
}
