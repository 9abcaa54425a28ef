//! Why an entity doesn't match.

use std::fmt;

use super::matching::changed_in_any;
use super::{ChangeFilter, Mask};
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Entity;
use crate::error::quoted_list;
use crate::storage::Presence;
use crate::util::lists::CollectVec;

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
        let lacks = self.inc.iter().copied().filter(|id| !has(id));
        let excluded = self.exc.iter().copied().filter(has);
        let unmet = self.any.iter().filter(|set| !set.iter().any(has)).cloned();
        let (block, bit) = slot.locate();
        let unmarked = self.change_sets().filter_map(|set| match *set {
            [
                filter @ ChangeFilter {
                    any_of: None,
                    id,
                    flag,
                    ..
                },
            ] => (filter.slots(store).word(block) & bit == 0).then_some(match flag {
                ChangeFlag::Added => Mismatch::NotAdded(id),
                ChangeFlag::Changed => Mismatch::NotChanged(id),
                ChangeFlag::Removed => Mismatch::NotRemoved(id),
            }),
            _ => (changed_in_any(set, store, block) & bit == 0)
                .then(|| Mismatch::NoneChanged(set.iter().map(|filter| filter.id).collect_vec())),
        });
        let disabled = self.skipped_entities(store).filter(|disabled| {
            disabled.contains(slot) && !self.exc.iter().any(|id| id.is_disabled_tag())
        });
        let of_targets = self.targets.iter().flat_map(|filter| {
            let target = filter.finder()(store, entity);
            let reasons = target
                .into_iter()
                .flat_map(|target| filter.mask.explain(store, target));
            reasons.map(|why| Mismatch::Target(filter.relation, Box::new(why)))
        });
        (disabled.map(|_| Mismatch::Disabled).into_iter())
            .chain(lacks.map(Mismatch::Lacks))
            .chain(excluded.map(Mismatch::Has))
            .chain(unmet.map(Mismatch::LacksAll))
            .chain(unmarked)
            .chain(of_targets)
            .collect_vec()
    }
}
