//! What a system uses, and which uses conflict.

use std::collections::HashMap;

use super::borrows::ParamLabel;
use crate::aspect::{Plan, Usage};
use crate::component::ComponentId;
use crate::mask::Mask;

/// A lent world, or `None` for the pipeline's own.
pub(crate) type WorldKey = Option<ParamLabel>;

/// Something that a parameter can claim.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AccessTarget {
    Component(ComponentId),
    Resource(ComponentId),
    Events(ComponentId),
    /// What a feature keeps in the world. Only a relation's links can be written, or so be in conflict.
    Internal(ComponentId),
    /// Which entities are alive. Only a system with `&mut World` can change that.
    Entities,
    World,
    Lent(ParamLabel),
}

impl AccessTarget {
    pub fn name(self) -> String {
        match self {
            Self::Component(id) => format!("`{id}`"),
            Self::Resource(id) => format!("resource `{id}`"),
            Self::Events(id) => format!("events `{id}`"),
            Self::Internal(id) => format!("links `{id}`"),
            Self::Entities => "entities".to_owned(),
            Self::World => "the whole world".to_owned(),
            Self::Lent(label) => format!("lent `{}`", label.name()),
        }
    }
}

/// A claim: one use of one target by one parameter.
#[derive(Clone)]
pub(crate) struct AccessEntry {
    pub world: WorldKey,
    pub target: AccessTarget,
    pub usage: Usage,
    /// The parameter and field, for errors.
    pub(super) origin: String,
    /// If an aspect's term borrows the values: that aspect's mask.
    pub(super) mask: Option<&'static Mask>,
    /// Whether the claim reaches only the entities that match `mask`, and can neither add nor remove a value.
    pub(super) is_rows_only: bool,
    /// Whether the term is inside a `Target`.
    pub(super) is_of_target: bool,
}

impl AccessEntry {
    fn overlaps(&self, other: &Self) -> bool {
        match (self.target, other.target) {
            (AccessTarget::Lent(_), _) | (_, AccessTarget::Lent(_)) => self.target == other.target,
            (AccessTarget::World, _) | (_, AccessTarget::World) => self.world == other.world,
            _ => self.world == other.world && self.target == other.target,
        }
    }

    pub(super) fn is_exclusive(&self) -> bool {
        self.target == AccessTarget::World && self.usage == Usage::Write
    }

    /// Whether one system cannot hold both, unless `conflicts` finds that they share no entity.
    pub(super) fn aliases(&self, other: &Self) -> bool {
        self.overlaps(other)
            && (self.usage.aliases(other.usage) || self.is_exclusive() || other.is_exclusive())
    }
}

/// An aspect of one function.
#[derive(Clone, Copy)]
pub(crate) struct PlannedAspect {
    pub plan: &'static Plan,
    /// If the aspect has conditions on changes, the position of the parameter hook that binds them.
    pub(super) tracker: Option<usize>,
}

/// All that one function's parameters use.
#[derive(Default)]
pub(crate) struct SystemAccess {
    pub entries: Vec<AccessEntry>,
    pub aspects: Vec<(WorldKey, PlannedAspect)>,
    /// The pools that need `prepare_write` before each call.
    pub(super) written: Vec<(WorldKey, ComponentId)>,
    /// Whether the function has a `&mut World`.
    pub is_exclusive: bool,
    /// Whether the function has `Commands` or `Control`, whose effects come when it returns.
    pub defers: bool,
    pub has_commands: bool,
    /// Whether some of those commands are for the pipeline's own world.
    pub has_own_commands: bool,
    pub has_control: bool,
    /// Whether the function takes a lent value, which may not be `Send`.
    pub is_non_send: bool,
    pub has_param_hooks: bool,
    /// The first parameter for which the world remembers what the function has yet to see.
    pub first_with_progress: Option<String>,
}

impl SystemAccess {
    /// Whether a call is *plain*: all that it needs is that some pools of the pipeline's own world are readied, as
    /// long as those are not observed.
    pub fn is_plain(&self) -> bool {
        let is_plain =
            |(world, id): &(WorldKey, ComponentId)| world.is_none() && id.requirements().is_empty();
        !self.defers
            && !self.is_exclusive
            && !self.has_param_hooks
            && self.entries.iter().all(|claim| claim.world.is_none())
            && self.written.iter().all(is_plain)
    }

    /// The name of the first thing that the function can change, if there is any.
    pub(super) fn first_change(&self) -> Option<String> {
        let write = self
            .entries
            .iter()
            .find(|claim| claim.usage == Usage::Write);
        match write {
            Some(claim) => Some(claim.target.name()),
            None if self.defers => Some("things by commands".to_owned()),
            None => None,
        }
    }
}

/// What the systems after some position use, for finding the first that conflicts with the one
/// there. Two conflict if the result could depend on which of them runs first.
#[derive(Default)]
pub(crate) struct LaterAccess {
    /// The target `None` stands for any part of a world.
    nearest: HashMap<(WorldKey, Option<AccessTarget>), NearestUses>,
    /// The nearest position whose system has a `&mut World`.
    exclusive: Option<usize>,
}

/// The nearest position that uses a target in any way, and the nearest that writes it.
#[derive(Default)]
struct NearestUses {
    any: Option<usize>,
    write: Option<usize>,
}

impl LaterAccess {
    /// Records what the system at `position` uses. Positions must come in descending order.
    pub fn add(&mut self, access: &SystemAccess, position: usize) {
        if access.is_exclusive {
            self.exclusive = Some(position);
        }
        for entry in &access.entries {
            let keys: &[_] = match entry.target {
                AccessTarget::Lent(_) => &[(None, Some(entry.target))],
                _ => &[(entry.world, Some(entry.target)), (entry.world, None)],
            };
            for &key in keys {
                let nearest = self.nearest.entry(key).or_default();
                nearest.any = Some(position);
                if entry.usage == Usage::Write {
                    nearest.write = Some(position);
                }
            }
        }
    }

    /// The first position after `position` whose system conflicts with `access`, or `usize::MAX` if there is none.
    pub fn first_conflict(&self, access: &SystemAccess, position: usize) -> usize {
        if access.is_exclusive {
            return position + 1;
        }
        let mut first = self.exclusive.unwrap_or(usize::MAX);
        for entry in &access.entries {
            let overlapping: &[_] = match entry.target {
                AccessTarget::Lent(_) => &[(None, Some(entry.target))],
                AccessTarget::World => &[(entry.world, None)],
                part => &[
                    (entry.world, Some(part)),
                    (entry.world, Some(AccessTarget::World)),
                ],
            };
            for nearest in overlapping.iter().filter_map(|key| self.nearest.get(key)) {
                let conflict = match entry.usage {
                    Usage::Write => nearest.any,
                    _ => nearest.write,
                };
                first = first.min(conflict.unwrap_or(usize::MAX));
            }
        }
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(crate::TagComponent)]
    #[ecs(crate = crate)]
    struct Tag<const N: u8>;

    fn with_one_claim(world: WorldKey, target: AccessTarget, usage: Usage) -> SystemAccess {
        let entry = AccessEntry {
            world,
            target,
            usage,
            origin: String::new(),
            mask: None,
            is_rows_only: false,
            is_of_target: false,
        };
        SystemAccess {
            is_exclusive: entry.is_exclusive(),
            entries: vec![entry],
            ..SystemAccess::default()
        }
    }

    #[test]
    fn a_conflict_is_an_overlap_with_a_write_or_an_exclusive_system() {
        let targets = [
            AccessTarget::Component(ComponentId::of::<Tag<0>>()),
            AccessTarget::Component(ComponentId::of::<Tag<1>>()),
            AccessTarget::Resource(ComponentId::of::<Tag<0>>()),
            AccessTarget::Entities,
            AccessTarget::World,
            AccessTarget::Lent(ParamLabel::value::<u8>()),
        ];
        let mut all = Vec::new();
        for world in [None, Some(ParamLabel::world::<u8>())] {
            for target in targets {
                for usage in [Usage::Presence, Usage::Read, Usage::Write] {
                    all.push(with_one_claim(world, target, usage));
                }
            }
        }
        for first in &all {
            for second in &all {
                let claim = &first.entries[0];
                let other = &second.entries[0];
                let has_write = claim.usage.max(other.usage) == Usage::Write;
                let has_exclusive = first.is_exclusive || second.is_exclusive;
                let conflicts = (claim.overlaps(other) && has_write) || has_exclusive;
                let expected = if conflicts { 1 } else { usize::MAX };

                let mut later = LaterAccess::default();
                later.add(second, 1);
                assert_eq!(later.first_conflict(first, 0), expected);
            }
        }
    }
}
