//! Why an entity doesn't match.

use std::fmt;

use super::matching::changed_in_any;
use super::{ChangeFilter, Mask};
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::{Entity, Slot};
use crate::error::quoted_list;
use crate::storage::Presence;

/// A condition that an entity fails. See [`Aspect::explain`](crate::Aspect::explain).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The entity is not alive.
    NotAlive,
    /// It lacks a required component.
    Lacks(ComponentId),
    /// It has an excluded component.
    Has(ComponentId),
    /// It has none of these, and needs one.
    LacksAll(Vec<ComponentId>),
    /// It has not gained this component since the system last ran.
    NotAdded(ComponentId),
    /// This component has not changed since the system last ran.
    NotChanged(ComponentId),
    /// It has not lost this component since the system last ran.
    NotRemoved(ComponentId),
    /// None of these has changed since the system last ran, and one has to.
    NoneChanged(Vec<ComponentId>),
    /// It is [`Disabled`](crate::Disabled), and the aspect doesn't name that tag.
    Disabled,
    /// The entity that it is linked to by this relation fails a condition of a [`Target`](crate::Target).
    Target(ComponentId, Box<Mismatch>),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAlive => f.write_str("is not alive"),
            Self::Disabled => f.write_str("is disabled"),
            Self::Target(relation, why) => write!(f, "has a `{relation}` target that {why}"),
            Self::NoneChanged(ids) => write!(
                f,
                "has had no change of any of {} since the system last ran",
                quoted_list(ids)
            ),
            Self::Lacks(id) => write!(f, "lacks `{id}`"),
            Self::Has(id) => write!(f, "has `{id}`, which is excluded"),
            Self::LacksAll(ids) => write!(f, "has none of {}", quoted_list(ids)),
            Self::NotAdded(id) => write!(f, "has not gained `{id}` since the system last ran"),
            Self::NotChanged(id) => {
                write!(f, "has had no change of `{id}` since the system last ran")
            }
            Self::NotRemoved(id) => write!(f, "has not lost `{id}` since the system last ran"),
        }
    }
}

impl Mask {
    /// Lists the conditions that the entity fails.
    pub(crate) fn explain(&self, store: Presence<'_>, entity: Entity) -> Vec<Mismatch> {
        let Some(slot) = store.entities().slot_of(entity) else {
            return vec![Mismatch::NotAlive];
        };
        let has = |id: &ComponentId| store.table(*id).contains(slot);
        let mut reasons = Vec::new();
        let skipped = self.skipped_entities(store);
        let is_skipped = skipped.is_some_and(|disabled| disabled.contains(slot));
        // If the mask excludes `Disabled` by name, the loop over `exc` reports it.
        if is_skipped && !self.excludes_disabled_tag() {
            reasons.push(Mismatch::Disabled);
        }
        for id in &self.inc {
            if !has(id) {
                reasons.push(Mismatch::Lacks(*id));
            }
        }
        for id in &self.exc {
            if has(id) {
                reasons.push(Mismatch::Has(*id));
            }
        }
        for set in &self.any {
            if !set.iter().any(has) {
                reasons.push(Mismatch::LacksAll(set.clone()));
            }
        }
        for set in self.change_sets() {
            if let Some(reason) = missing_change(set, store, slot) {
                reasons.push(reason);
            }
        }
        for filter in &self.targets {
            let find_target = filter.finder();
            if let Some(target) = find_target(store, entity) {
                for why in filter.mask.explain(store, target) {
                    reasons.push(Mismatch::Target(filter.relation, Box::new(why)));
                }
            }
        }
        reasons
    }
}

/// Says why a slot meets none of the conditions in one of [`Mask::change_sets`], or returns `None` if it meets one.
fn missing_change(set: &[ChangeFilter], store: Presence<'_>, slot: Slot) -> Option<Mismatch> {
    let (block, bit) = slot.locate();
    if let [filter] = set
        && filter.any_of.is_none()
    {
        if filter.slots(store).word(block) & bit != 0 {
            return None;
        }
        return Some(match filter.flag {
            ChangeFlag::Added => Mismatch::NotAdded(filter.id),
            ChangeFlag::Changed => Mismatch::NotChanged(filter.id),
            ChangeFlag::Removed => Mismatch::NotRemoved(filter.id),
        });
    }
    if changed_in_any(set, store, block) & bit != 0 {
        return None;
    }
    let ids = set.iter().map(|filter| filter.id).collect();
    Some(Mismatch::NoneChanged(ids))
}
