//! What a system uses, and which uses conflict.

use super::borrows::Label;
use crate::aspect::{Plan, Usage};
use crate::component::ComponentId;

/// A lent world, or `None` for the pipeline's own.
pub(crate) type WorldKey = Option<Label>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AccessTarget {
    Component(ComponentId),
    Resource(ComponentId),
    Events(ComponentId),
    /// What a feature keeps in the world. Only a relation's links can be written, or so be in conflict.
    Internal(ComponentId),
    /// Which entities are alive. Only a system with `&mut World` can change that.
    Entities,
    World,
    Lent(Label),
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

pub(crate) struct AccessEntry {
    pub world: WorldKey,
    pub target: AccessTarget,
    pub usage: Usage,
    /// The parameter and field, for errors.
    pub(super) origin: String,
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

    /// Whether one system cannot hold both.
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
    pub(super) has_param_hooks: bool,
}

impl SystemAccess {
    /// Whether the result could depend on which of the two runs first.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let conflict = |a: &AccessEntry, b: &AccessEntry| {
            a.overlaps(b) && a.usage.max(b.usage) == Usage::Write
        };
        let conflicts = |a| other.entries.iter().any(|b| conflict(a, b));
        self.is_exclusive || other.is_exclusive || self.entries.iter().any(conflicts)
    }

    /// Whether nothing is left to do when it returns: it has no commands, and sets off no hooks.
    #[inline]
    pub fn is_inert(&self) -> bool {
        !self.defers && !self.is_exclusive && self.written.is_empty() && !self.has_param_hooks
    }

    /// The first thing that it can change.
    pub(super) fn first_change(&self) -> Option<&AccessEntry> {
        self.entries
            .iter()
            .find(|claim| claim.usage == Usage::Write)
    }
}
