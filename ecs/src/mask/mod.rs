//! Filters on the components that an entity has.

mod builder;
mod explain;
mod matching;
mod scan;
mod target;

use std::fmt;
use std::ops::Deref;

use once_cell::sync::OnceCell;

pub use builder::MaskBuilder;
pub use explain::Mismatch;
pub(crate) use scan::{Batch, Blocks, Scan};
pub(crate) use target::FindTarget;

use crate::component::{ChangeFlag, ComponentId, Disabled};
use crate::error::or_panic;
use crate::meta::TypeMeta;
use crate::progress::ProgressId;

/// A filter: components that an entity must have, must lack, and must have one of.
///
/// A mask belongs to no world. Two that state the same conditions are equal, in whatever order they
/// were given. The default mask matches every entity that is not [`Disabled`](crate::Disabled).
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(TagComponent)] struct Frozen;
/// let moving = Mask::builder().inc::<Position>().exc::<Frozen>().build()?;
/// assert_eq!(moving.to_string(), "inc(Position) exc(Frozen)");
///
/// let mut world = World::new();
/// let walker = world.spawn(Position(0.0));
/// world.spawn((Position(1.0), Frozen));
/// assert_eq!(*world.matching(&moving).entities(), [walker]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Mask {
    inc: Vec<ComponentId>,
    exc: Vec<ComponentId>,
    any: Vec<Vec<ComponentId>>,
    /// Whether disabled entities can match, because the mask names `Disabled` other than to exclude it.
    includes_disabled: bool,
    /// The conditions on changes, sorted by `any_of`. Only the copy of a mask that belongs to one system has any.
    pub(crate) changes: Vec<ChangeFilter>,
    /// The conditions on the entity's targets. Only the mask of an aspect has any.
    pub(crate) targets: Vec<TargetFilter>,
}

/// An `Added`, `Changed`, `AnyChanged` or `Removed` condition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ChangeFilter {
    pub id: ComponentId,
    pub flag: ChangeFlag,
    /// The system's progress that holds the slots which meet the condition.
    pub unseen: ProgressId,
    /// Conditions that share a number here are alternatives: an entity must meet one of them.
    pub any_of: Option<u32>,
}

/// The condition that an entity's target matches a mask of its own.
///
/// Checking this reads the relation's links, which a system may be writing. So a mask with such a condition never
/// leaves the aspect that has claimed those links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TargetFilter {
    pub relation: ComponentId,
    pub mask: Mask,
}

impl Mask {
    /// Starts a mask with no conditions.
    pub fn builder() -> MaskBuilder {
        MaskBuilder::default()
    }

    /// Matches every entity, disabled or not.
    pub(crate) fn everything() -> Self {
        Self::default().including_disabled()
    }

    /// The same conditions, which a disabled entity may meet too unless they exclude it.
    pub(crate) fn including_disabled(mut self) -> Self {
        self.includes_disabled = !self.excludes_disabled_tag();
        self
    }

    /// The id of `Disabled`, if the mask skips disabled entities. The mask then depends on that tag, even if
    /// [`components`](Self::components) does not list it.
    pub(crate) fn skipped_tag(&self) -> Option<ComponentId> {
        (!self.includes_disabled).then(ComponentId::of::<Disabled>)
    }

    /// The components that one mask requires and the other excludes. If there are any, no entity
    /// matches both.
    pub(crate) fn separators(&self, other: &Self) -> Vec<ComponentId> {
        let ours = self.inc.iter().filter(|id| other.exc.contains(id));
        let theirs = other.inc.iter().filter(|id| self.exc.contains(id));
        ours.chain(theirs).copied().collect()
    }

    /// The components that an entity must have.
    pub fn inc(&self) -> &[ComponentId] {
        &self.inc
    }

    /// The components that an entity must lack.
    pub fn exc(&self) -> &[ComponentId] {
        &self.exc
    }

    /// The sets of which an entity must have a component each. Each combined mask brings its own.
    pub fn any(&self) -> impl Iterator<Item = &[ComponentId]> {
        self.any.iter().map(Vec::as_slice)
    }

    /// The mask as a text that stays the same when a type with a `#[meta(id)]` is renamed.
    pub(crate) fn stable_name(&self) -> String {
        self.written_with(TypeMeta::stable_name)
    }

    /// The mask as text, such as `inc(A, B) exc(C)`, in which `name` gives the name of each type.
    fn written_with(&self, name: fn(&TypeMeta) -> &str) -> String {
        let mut clauses = Vec::new();
        let mut add = |keyword: &str, ids: &[ComponentId]| {
            let names: Vec<&str> = ids.iter().map(|id| name(id.meta())).collect();
            if !names.is_empty() {
                clauses.push(format!("{keyword}({})", names.join(", ")));
            }
        };
        add("inc", self.inc());
        add("exc", self.exc());
        for set in self.any() {
            add("any", set);
        }
        if self.includes_disabled && !self.names_disabled_tag() {
            add("opt", &[ComponentId::of::<Disabled>()]);
        }
        for TargetFilter { relation, mask } in &self.targets {
            let relation = name(relation.meta());
            let mask = mask.written_with(name);
            clauses.push(format!("target({relation}: {mask})"));
        }
        if clauses.is_empty() {
            return "all".to_owned();
        }
        clauses.join(" ")
    }

    fn excludes_disabled_tag(&self) -> bool {
        self.exc.iter().any(|id| id.is_disabled_tag())
    }

    fn names_disabled_tag(&self) -> bool {
        self.components().iter().any(|id| id.is_disabled_tag())
    }

    /// Every component in the `inc`, `exc` and `any` conditions.
    pub(crate) fn components(&self) -> Vec<ComponentId> {
        let any = self.any.iter().flatten();
        self.inc
            .iter()
            .chain(&self.exc)
            .chain(any)
            .copied()
            .collect()
    }

    /// As [`components`](Self::components), with those that the mask names on targets, and their relations.
    pub(crate) fn all_components(&self) -> Vec<ComponentId> {
        let mut ids = self.components();
        for filter in &self.targets {
            ids.extend(filter.mask.all_components());
            ids.push(filter.relation);
        }
        ids
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written_with(TypeMeta::name))
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask({self})")
    }
}

/// A [`Mask`] for a `static`, built on first use.
///
/// ```
/// # use ecs::{StaticMask, prelude::*};
/// # #[derive(TagComponent)] struct Enemy;
/// static ENEMIES: StaticMask = StaticMask::new(|mask| mask.inc::<Enemy>());
///
/// let mut world = World::new();
/// world.spawn(Enemy);
/// assert_eq!(world.matching(&ENEMIES).count(), 1);
/// ```
///
/// # Panics
/// On use, if the conditions contradict each other.
pub struct StaticMask {
    conditions: fn(MaskBuilder) -> MaskBuilder,
    mask: OnceCell<Mask>,
}

impl StaticMask {
    /// A mask with the conditions that the function adds.
    pub const fn new(conditions: fn(MaskBuilder) -> MaskBuilder) -> Self {
        Self {
            conditions,
            mask: OnceCell::new(),
        }
    }
}

impl Deref for StaticMask {
    type Target = Mask;

    #[track_caller]
    fn deref(&self) -> &Mask {
        let build = || (self.conditions)(Mask::builder()).build();
        or_panic(self.mask.get_or_try_init(build))
    }
}

impl fmt::Debug for StaticMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Mask::fmt(self, f)
    }
}
