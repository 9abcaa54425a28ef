//! Why an entity doesn't match.

use std::fmt;

use super::Mask;
use super::matching::changed_in_any;
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Entity;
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
    pub(crate) fn explain(&self, store: Presence<'_>, entity: Entity) -> Vec<Mismatch> {
        let Some(slot) = store.entities().slot_of(entity) else {
            return vec![Mismatch::NotAlive];
        };
        let has = |id: &ComponentId| store.table(*id).contains(slot);
        let mut reasons = Vec::new();
        let disabled = self.skipped_entities(store);
        if disabled.is_some_and(|disabled| disabled.contains(slot))
            && !self.exc.iter().any(|id| id.is_disabled_tag())
        {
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
        let (block, bit) = slot.locate();
        for set in self.change_sets() {
            reasons.push(match set {
                [filter] if filter.any_of.is_none() => match filter.flag {
                    _ if filter.slots(store).word(block) & bit != 0 => continue,
                    ChangeFlag::Added => Mismatch::NotAdded(filter.id),
                    ChangeFlag::Changed => Mismatch::NotChanged(filter.id),
                    ChangeFlag::Removed => Mismatch::NotRemoved(filter.id),
                },
                _ if changed_in_any(set, store, block) & bit != 0 => continue,
                _ => Mismatch::NoneChanged(set.iter().map(|filter| filter.id).collect::<Vec<_>>()),
            });
        }
        for filter in &self.targets {
            if let Some(target) = filter.finder()(store, entity) {
                for why in filter.mask.explain(store, target) {
                    reasons.push(Mismatch::Target(filter.relation, Box::new(why)));
                }
            }
        }
        reasons
    }
}
