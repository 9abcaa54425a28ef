//! What a system uses, and which uses conflict.

use std::collections::HashMap;

use super::borrows::ParamLabel;
use crate::aspect::{Plan, Usage};
use crate::component::ComponentId;
use crate::mask::Mask;

/// A lent world, or `None` for the pipeline's own.
pub(crate) type WorldKey = Option<ParamLabel>;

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

#[derive(Clone)]
pub(crate) struct AccessEntry {
    pub world: WorldKey,
    pub target: AccessTarget,
    pub usage: Usage,
    /// The parameter and field, for errors.
    pub(super) origin: String,
    /// If an aspect's term borrows the values: that aspect's mask.
    pub(super) mask: Option<&'static Mask>,
    /// It reaches only the entities that match `mask`, and can neither add nor remove a value.
    pub(super) is_rows_only: bool,
    /// It is inside a `Target`.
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
pub(crate) struct Planned {
    pub plan: &'static Plan,
    /// The parameter hook that binds its conditions on changes, if it has any.
    pub(super) tracker: Option<usize>,
}

/// All that one function's parameters use.
#[derive(Default)]
pub(crate) struct SystemAccess {
    pub entries: Vec<AccessEntry>,
    pub aspects: Vec<(WorldKey, Planned)>,
    /// The pools that need `prepare_write` before each call.
    pub(super) written: Vec<(WorldKey, ComponentId)>,
    /// It has a `&mut World`.
    pub is_exclusive: bool,
    /// It has `Commands` or `Control`, whose effects come when it returns.
    pub defers: bool,
    pub has_commands: bool,
    /// It takes a lent value, which may not be `Send`.
    pub is_non_send: bool,
    pub has_param_hooks: bool,
}

impl SystemAccess {
    /// Whether a call takes only readying some pools of the pipeline's own world, unless those are observed.
    pub fn is_plain(&self) -> bool {
        let is_plain =
            |(world, id): &(WorldKey, ComponentId)| world.is_none() && id.requirements().is_empty();
        !self.defers
            && !self.is_exclusive
            && !self.has_param_hooks
            && self.written.iter().all(is_plain)
    }

    /// The first thing that it can change.
    pub(super) fn first_change(&self) -> Option<&AccessEntry> {
        self.entries
            .iter()
            .find(|claim| claim.usage == Usage::Write)
    }
}

/// What the systems after some position use, for finding the first that conflicts with the one
/// there. Two conflict if the result could depend on which of them runs first.
#[derive(Default)]
pub(crate) struct LaterAccess {
    /// The nearest position that uses each target, and the nearest that writes it. The target `None`
    /// stands for any part of a world.
    nearest: HashMap<(WorldKey, Option<AccessTarget>), [Option<usize>; 2]>,
    exclusive: Option<usize>,
}

impl LaterAccess {
    /// Positions must come in descending order.
    pub fn add(&mut self, access: &SystemAccess, position: usize) {
        if access.is_exclusive {
            self.exclusive = Some(position);
        }
        for entry in &access.entries {
            let keys = match entry.target {
                AccessTarget::Lent(_) => [(None, Some(entry.target)); 2],
                _ => [(entry.world, Some(entry.target)), (entry.world, None)],
            };
            for &key in &keys {
                let [used, written] = self.nearest.entry(key).or_default();
                *used = Some(position);
                if entry.usage == Usage::Write {
                    *written = Some(position);
                }
            }
        }
    }

    /// `usize::MAX` if nothing after `position` conflicts with `access`.
    pub fn first_conflict(&self, access: &SystemAccess, position: usize) -> usize {
        if access.is_exclusive {
            return position + 1;
        }
        let mut first = self.exclusive.unwrap_or(usize::MAX);
        for entry in &access.entries {
            let overlapping = match entry.target {
                AccessTarget::Lent(_) => [(None, Some(entry.target)); 2],
                AccessTarget::World => [(entry.world, None); 2],
                part => [
                    (entry.world, Some(part)),
                    (entry.world, Some(AccessTarget::World)),
                ],
            };
            for key in &overlapping {
                if let Some(&[used, written]) = self.nearest.get(key) {
                    let conflict = if entry.usage == Usage::Write {
                        used
                    } else {
                        written
                    };
                    first = first.min(conflict.unwrap_or(usize::MAX));
                }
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

    #[test]
    fn a_conflict_is_an_overlap_with_a_write_or_an_exclusive_system() {
        let (a, b) = (ComponentId::of::<Tag<0>>(), ComponentId::of::<Tag<1>>());
        use AccessTarget::*;
        let targets = [
            Component(a),
            Component(b),
            Resource(a),
            Entities,
            World,
            Lent(ParamLabel::value::<u8>()),
        ];
        let mut all = Vec::new();
        for world in [None, Some(ParamLabel::world::<u8>())] {
            for (target, usage) in targets
                .into_iter()
                .flat_map(|t| [Usage::Presence, Usage::Read, Usage::Write].map(|u| (t, u)))
            {
                let entry = AccessEntry {
                    is_of_target: false,
                    mask: None,
                    is_rows_only: false,
                    world,
                    target,
                    usage,
                    origin: String::new(),
                };
                all.push(SystemAccess {
                    is_exclusive: entry.is_exclusive(),
                    entries: vec![entry],
                    ..SystemAccess::default()
                });
            }
        }
        for (first, second) in all
            .iter()
            .flat_map(|first| all.iter().map(move |second| (first, second)))
        {
            let (x, y) = (&first.entries[0], &second.entries[0]);
            let conflicts = (x.overlaps(y) && x.usage.max(y.usage) == Usage::Write)
                || first.is_exclusive
                || second.is_exclusive;
            let mut later = LaterAccess::default();
            later.add(second, 1);
            assert_eq!(
                later.first_conflict(first, 0),
                if conflicts { 1 } else { usize::MAX }
            );
        }
    }
}
