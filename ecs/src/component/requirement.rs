//! Components that come with another, and working out which of them an entity lacks.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{AnyValue, Component, ComponentId};

/// A component that another requires, with the way to make one.
pub(crate) struct Requirement {
    /// The ids are looked up only when they are needed, because types may require each other, and no id can be made
    /// while another is being made.
    id: fn() -> ComponentId,
    /// The type that has the requirement.
    owner: fn() -> ComponentId,
    /// The value is the type's default, as `requires` does not spell one out.
    is_default: bool,
    make: Box<dyn Fn() -> Box<AnyValue> + Send + Sync>,
}

pub(crate) type Requirements = SmallVec<[&'static Requirement; 4]>;

pub(crate) type ComponentIds = SmallVec<[ComponentId; 16]>;

impl ComponentId {
    /// The components that the type itself requires.
    #[inline]
    pub(crate) fn requirements(self) -> &'static [Requirement] {
        &self.info().vtable.requirements
    }

    fn requires(self, other: Self) -> bool {
        let mut required = self.requirements().iter().map(Requirement::id);
        required.any(|id| id == other)
    }
}

impl Requirement {
    pub(super) fn new<Owner: Component, R: Component>(make: fn() -> R, is_default: bool) -> Self {
        Self {
            id: ComponentId::of::<R>,
            owner: ComponentId::of::<Owner>,
            is_default,
            make: Box::new(move || Box::new(make())),
        }
    }

    pub fn id(&self) -> ComponentId {
        (self.id)()
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Runs the user's constructor.
    pub fn make(&self) -> Box<AnyValue> {
        (self.make)()
    }

    /// Returns those requirements of `direct` that an entity lacks, followed by what those require in turn. If
    /// several are for one type, the one whose value wins is returned.
    pub fn missing(
        direct: &mut dyn Iterator<Item = &'static Self>,
        has: &dyn Fn(ComponentId) -> bool,
    ) -> Requirements {
        let direct: Requirements = direct.collect();
        let mut missing = Self::reachable(&direct, has);
        // Most required types require nothing, and then only two direct requirements can compete.
        let is_nested = direct.iter().any(|own| !own.id().requirements().is_empty());
        if is_nested || direct.len() > missing.len() {
            for requirement in &mut missing {
                *requirement = Self::spelt_out(requirement.id(), &direct).unwrap_or(requirement);
            }
        }
        missing
    }

    /// One requirement for each type that `direct` leads to, nearest first. The search stops at types that `has` names.
    fn reachable(direct: &[&'static Self], has: &dyn Fn(ComponentId) -> bool) -> Requirements {
        let mut found = Requirements::new();
        let add = |found: &mut Requirements, requirement: &'static Self| {
            let id = requirement.id();
            if !has(id) && found.iter().all(|earlier| earlier.id() != id) {
                found.push(requirement);
            }
        };
        for requirement in direct {
            add(&mut found, requirement);
        }
        // The list grows while this loop goes through it.
        let mut next = 0;
        while next < found.len() {
            for requirement in found[next].id().requirements() {
                add(&mut found, requirement);
            }
            next += 1;
        }
        found
    }

    /// The requirement that spells out a value for `id`, and is the fewest steps away from `direct`.
    pub fn spelt_out(id: ComponentId, direct: &[&'static Self]) -> Option<&'static Self> {
        let mut level = Requirements::from_slice(direct);
        let mut visited = ComponentIds::new();
        while !level.is_empty() {
            let is_rival = |rival: &&Self| !rival.is_default && rival.id() == id;
            let rivals = level.iter().copied().filter(is_rival);
            if let Some(winner) = rivals.min_by(|a, b| a.precedence().cmp(&b.precedence())) {
                return Some(winner);
            }
            for required in std::mem::take(&mut level).into_iter().map(Self::id) {
                if !visited.contains(&required) {
                    visited.push(required);
                    level.extend(required.requirements());
                }
            }
        }
        None
    }

    /// Settles a tie between two values at one distance, whatever the order of the bundle. The lowest wins.
    ///
    /// A type that builds on another requires more types than that one, and so overrides its values.
    fn precedence(&self) -> (Reverse<usize>, ComponentId) {
        let owner = (self.owner)();
        let direct: Requirements = owner.requirements().iter().collect();
        let required = Self::reachable(&direct, &|_| false);
        (Reverse(required.len()), owner)
    }
}

/// The order in which hooks hear of components that an entity gains together.
///
/// Those that have no part in a requirement come first, as they are given. The order of the others depends only on
/// which they are: first those that nothing requires, by name, and then what they require, nearest first.
pub(crate) fn hook_order(ids: &[ComponentId]) -> ComponentIds {
    if ids.iter().all(|id| id.requirements().is_empty()) {
        return ComponentIds::from_slice(ids);
    }
    let is_required = |id: ComponentId| ids.iter().any(|&other| other != id && other.requires(id));
    let is_apart = |&id: &ComponentId| id.requirements().is_empty() && !is_required(id);
    let (mut order, mut rest): (ComponentIds, ComponentIds) =
        ids.iter().copied().partition(is_apart);
    rest.sort_unstable();

    let mut next = order.len();
    order.extend(rest.iter().copied().filter(|&id| !is_required(id)));
    while order.len() < ids.len() {
        if next == order.len() {
            // Only types that require each other in a circle are left, with what they require.
            let is_start = |id: &ComponentId| !order.contains(id) && !id.requirements().is_empty();
            let start = rest.iter().copied().find(is_start);
            order.push(start.expect("what is left is required by something that is left"));
        }
        for required in order[next].requirements().iter().map(Requirement::id) {
            if rest.contains(&required) && !order.contains(&required) {
                order.push(required);
            }
        }
        next += 1;
    }
    order
}

/// `Default`, with an error message for a required component that was given no value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is required, but has no default value",
    label = "needs `Default`, or a value",
    note = "derive `Default` for `{Self}`, or give a value, as in `requires({Self} = ..)`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}
