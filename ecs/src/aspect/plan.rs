//! What an aspect type filters on and borrows, worked out once per process.

use std::any::{TypeId, type_name};
use std::mem;

use smallvec::SmallVec;

use super::{Aspect, Term};
use crate::component::access::Tracks;
use crate::component::{ChangeFlag, Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::mask::{ChangeFilter, Mask, MaskBuilder, TargetFilter};
use crate::meta::short_name;
use crate::progress::ProgressId;
use crate::util::per_type::PerManyTypes;

/// How much of a pool a term uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    Presence,
    Read,
    Write,
}

impl Usage {
    /// Whether the two cannot be held at once, even on one thread.
    pub fn aliases(self, other: Self) -> bool {
        self.max(other) == Self::Write && self.min(other) >= Self::Read
    }
}

pub(crate) struct Borrow {
    pub id: ComponentId,
    pub usage: Usage,
    /// The path of fields to the term, which is empty if the term is the aspect.
    pub field: String,
    /// The term is inside a `Disjoint`, so it reaches only the entities that the aspect matches.
    pub is_rows_only: bool,
    /// The term is inside a `Target`, so it reaches other entities than those that the aspect matches.
    pub is_of_target: bool,
    role: Role,
}

/// What a term needs of an entity.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Required,
    Optional,
    Absent,
}

pub(crate) struct Plan {
    pub mask: Mask,
    /// Not yet bound to a system.
    pub changes: Vec<ChangeFilter>,
    pub borrows: Vec<Borrow>,
    /// The relations whose links it follows.
    pub relations: Vec<ComponentId>,
    /// The components that it names on the targets of those links.
    pub of_targets: Vec<ComponentId>,
    /// One for each of `borrows` that is not a target's. Those are in the order in which their terms are fetched.
    pub terms: TermPlans,
}

pub(crate) type TermPlans = SmallVec<[TermPlan; 4]>;

/// All that fetching a term has to know.
#[derive(Clone, Copy)]
pub(crate) struct TermPlan {
    /// The [`ComponentId::index`] of its pool.
    pub pool: usize,
    /// If the term can check one of the mask's conditions itself, its bit and [`Mask::spare_bits`].
    pub condition: u64,
}

static PLANS: PerManyTypes<Result<Plan, Error>> = PerManyTypes::new();

impl Plan {
    #[inline]
    pub fn of<A: Aspect>() -> Result<&'static Self, Error> {
        Self::cached(TypeId::of::<A::Key>(), A::describe, type_name::<A>())
    }

    #[inline(never)]
    fn cached(
        key: TypeId,
        describe: fn(&mut Description),
        type_name: &str,
    ) -> Result<&'static Self, Error> {
        let plan = PLANS.get_or_init(key, &|| Self::new(describe, type_name));
        plan.as_ref().map_err(Error::clone)
    }

    fn new(describe: fn(&mut Description), type_name: &str) -> Result<Self, Error> {
        let mut description = Description {
            conditions: Mask::builder(),
            borrows: Vec::new(),
            changes: Vec::new(),
            relations: Vec::new(),
            of_targets: Vec::new(),
            path: Vec::new(),
            most: Usage::Write,
            is_rows_only: false,
            part: 0,
            parts: 0,
            problems: Vec::new(),
        };
        let mask = description.resolve(describe);
        let (borrows, mut changes) = (description.borrows, description.changes);
        changes.sort_by_key(|filter| filter.any_of);
        let mut problems = description.problems;
        if problems.is_empty() {
            problems.extend(overridden_values(&borrows, &mask));
        }
        problems.extend(aliased_values(&borrows));
        let name = short_name(type_name);
        let in_aspect = |problem| {
            Error::new(
                ErrorKind::Conflict,
                format!("in aspect `{name}`, {problem}"),
            )
        };
        Error::check_all(problems.iter().map(in_aspect).collect::<Vec<_>>())?;
        // A system's copy of the mask has the conditions on changes, which no term checks.
        let spare = if changes.is_empty() {
            mask.spare_bits()
        } else {
            0
        };
        let term = |borrow: &Borrow| {
            let bit = match borrow.role {
                Role::Required => mask.bit_of_inc(borrow.id),
                Role::Optional => 0,
                Role::Absent => mask.bit_of_exc(borrow.id),
            };
            TermPlan {
                pool: borrow.id.index(),
                condition: if bit == 0 { 0 } else { bit | spare },
            }
        };
        Ok(Self {
            terms: borrows
                .iter()
                .filter(|borrow| !borrow.is_of_target)
                .map(term)
                .collect(),
            relations: description.relations,
            of_targets: description.of_targets,
            mask,
            changes,
            borrows,
        })
    }

    /// Every component that the aspect names.
    pub fn components(&self) -> Vec<ComponentId> {
        let mut ids = self.mask.components();
        ids.extend(self.borrows.iter().map(|borrow| borrow.id));
        ids.extend(self.changes.iter().map(|filter| filter.id));
        ids.extend_from_slice(&self.of_targets);
        ids
    }

    /// The plan, for use outside any system.
    #[inline]
    pub fn unbound<A: Aspect>() -> Result<&'static Self, Error> {
        #[inline(never)]
        fn checked(
            plan: Result<&'static Plan, Error>,
            aspect: &str,
        ) -> Result<&'static Plan, Error> {
            let plan = plan?;
            let Some(filter) = plan.changes.first() else {
                return Ok(plan);
            };
            let message = format!(
                "aspect `{}` asks what was `{:?}` since its system last ran, so it can only be a \
                 system's parameter",
                short_name(aspect),
                filter.flag
            );
            Err(Error::new(ErrorKind::WrongState, message))
        }
        match PLANS.at_root(TypeId::of::<A::Key>()) {
            Some(Ok(plan)) if plan.changes.is_empty() => Ok(plan),
            _ => checked(Self::of::<A>(), type_name::<A>()),
        }
    }

    pub fn written(&self) -> impl Iterator<Item = ComponentId> {
        let written = self
            .borrows
            .iter()
            .filter(|borrow| borrow.usage == Usage::Write);
        written.map(|borrow| borrow.id)
    }

    /// The mask, if it may be used apart from the aspect. See [`TargetFilter`].
    pub fn public_mask(&self) -> Result<&Mask, Error> {
        if self.mask.targets.is_empty() {
            return Ok(&self.mask);
        }
        let message = format!(
            "`{}` depends on other entities, so it cannot be used as a mask; replace `Target<R, ..>` with `Inc<&Outgoing<R>>`",
            self.mask
        );
        Err(Error::new(ErrorKind::WrongState, message))
    }
}

fn overridden_values(borrows: &[Borrow], mask: &Mask) -> impl Iterator<Item = String> {
    let required = borrows
        .iter()
        .filter(|borrow| borrow.role == Role::Required);
    required.filter(|borrow| !mask.inc().contains(&borrow.id)).map(|Borrow { id, field, .. }| {
        format!(
            "field `{field}` needs a `{id}` for each row, but a later condition excludes it; wrap \
             that part in `Matching<..>` to take only its filter"
        )
    })
}

fn aliased_values(borrows: &[Borrow]) -> impl Iterator<Item = String> {
    borrows.iter().enumerate().filter_map(|(at, second)| {
        let aliases = |first: &&Borrow| first.id == second.id && first.usage.aliases(second.usage);
        let first = borrows[..at].iter().find(aliases)?;
        Some(format!(
            "fields `{}` and `{}` both borrow `{}`, at least one mutably; {}",
            first.field,
            second.field,
            second.id,
            if first.is_of_target || second.is_of_target {
                TARGET_ADVICE
            } else {
                ALIASING_ADVICE
            }
        ))
    })
}

pub(crate) const ALIASING_ADVICE: &str = "keep only the term that writes, which reaches any entity as `term[entity]`, and wrap the \
     other aspect in `Matching<..>` if you need its filter; or make both read-only with `Read<..>`; or take turns with a `ParamSet`";

pub(crate) const TARGET_ADVICE: &str = "a target can be a row too, so a component cannot be written while a `Target` reads it; to pass \
     values down a tree, walk `Links::parents_first` and index one `Inc<&mut ..>` with each child and parent";

/// Collects an aspect's conditions and borrows.
pub struct Description {
    /// Those of the part that is being described.
    conditions: MaskBuilder,
    borrows: Vec<Borrow>,
    changes: Vec<ChangeFilter>,
    relations: Vec<ComponentId>,
    of_targets: Vec<ComponentId>,
    path: Vec<&'static str>,
    /// What the enclosing wrappers allow.
    most: Usage,
    is_rows_only: bool,
    /// The number of the part that is being described, and how many there have been.
    part: u32,
    parts: u32,
    problems: Vec<String>,
}

impl Description {
    /// Describes a field, or an element of a tuple.
    pub fn field(&mut self, name: &'static str, describe: fn(&mut Self)) {
        self.path.push(name);
        describe(self);
        self.path.pop();
    }

    /// As [`field`](Self::field), for one that has no `#[aspect(combine)]`.
    pub fn term<T: Term>(&mut self, name: &'static str, describe: fn(&mut Self)) {
        self.field(name, describe);
    }

    /// Describes a part whose conditions those of the enclosing aspect override.
    pub fn part(&mut self, order: i32, describe: fn(&mut Self)) {
        self.parts += 1;
        let (outer, outer_part) = (
            mem::take(&mut self.conditions),
            mem::replace(&mut self.part, self.parts),
        );
        self.conditions = outer.combine(&self.resolve(describe), order);
        self.part = outer_part;
    }

    /// Those of a tuple.
    #[inline(never)]
    pub(super) fn elements(&mut self, elements: &[fn(&mut Self)]) {
        const POSITIONS: [&str; 16] = [
            "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15",
        ];
        for (at, &describe) in elements.iter().enumerate() {
            self.field(POSITIONS[at], describe);
        }
    }

    fn resolve(&mut self, describe: fn(&mut Self)) -> Mask {
        describe(self);
        let mask = mem::take(&mut self.conditions).build();
        let report = |error: Error| self.problems.push(error.to_string());
        mask.map_err(report).unwrap_or_default()
    }

    /// Describes a part that may use no more than `most` of any pool.
    pub(super) fn limited_part(&mut self, most: Usage, describe: fn(&mut Self)) {
        let outer = self.most;
        self.most = outer.min(most);
        self.part(0, describe);
        self.most = outer;
    }

    /// Describes a part whose pools are out of the user's reach.
    pub(super) fn rows_only_part(&mut self, describe: fn(&mut Self)) {
        let outer = mem::replace(&mut self.is_rows_only, true);
        self.part(0, describe);
        self.is_rows_only = outer;
    }

    /// Describes an aspect of the entity's target, which must only read. It is fetched by a plan of its own.
    pub(crate) fn target(
        &mut self,
        relation: ComponentId,
        is_required: bool,
        describe: fn(&mut Self),
        type_name: &str,
    ) {
        let plan = match Plan::new(describe, type_name) {
            Ok(plan) => plan,
            Err(error) => {
                return self
                    .problems
                    .extend(error.problems().iter().map(Error::to_string));
            }
        };
        if let Some(ChangeFilter { flag, id, .. }) = plan.changes.first() {
            self.problems.push(format!(
            "a `Target` cannot ask whether `{id}` was `{flag:?}`; walk the entities where it was, and find those that are linked to them with `Links::sources`"
        ));
        }
        self.of_targets.append(&mut plan.components());
        self.relations.extend_from_slice(&plan.relations);
        self.relations.push(relation);
        if self.most > Usage::Presence {
            for borrow in plan.borrows {
                let mut path = self.path.clone();
                path.push(&borrow.field);
                path.retain(|name| !name.is_empty());
                let field = path.join(".");
                self.borrows.push(Borrow {
                    field,
                    is_rows_only: false,
                    is_of_target: true,
                    role: Role::Optional,
                    ..borrow
                });
            }
        }
        if is_required {
            self.conditions = mem::take(&mut self.conditions).target(TargetFilter {
                relation,
                mask: plan.mask,
            });
        }
    }

    #[inline(never)]
    fn add(
        &mut self,
        condition: fn(MaskBuilder, ComponentId) -> MaskBuilder,
        id: fn() -> ComponentId,
    ) {
        self.conditions = condition(mem::take(&mut self.conditions), id());
    }

    /// Adds an `inc` condition.
    pub fn inc<T: Component>(&mut self) {
        self.add(MaskBuilder::inc_id, ComponentId::of::<T>);
    }

    /// Adds an `exc` condition.
    pub fn exc<T: Component>(&mut self) {
        self.add(MaskBuilder::exc_id, ComponentId::of::<T>);
    }

    /// Adds an `any` condition.
    pub fn any<T: Component>(&mut self) {
        self.add(MaskBuilder::any_id, ComponentId::of::<T>);
    }

    /// Adds an `Added` condition.
    pub fn added<T: Component<Access: Tracks>>(&mut self) {
        self.inc::<T>();
        self.changes(ComponentId::of::<T>(), ChangeFlag::Added, None);
    }

    /// Adds a `Changed` condition.
    pub fn changed<T: Component<Access: Tracks>>(&mut self) {
        self.inc::<T>();
        self.changes(ComponentId::of::<T>(), ChangeFlag::Changed, None);
    }

    /// Adds a `Removed` condition.
    pub fn removed<T: Component<Access: Tracks>>(&mut self) {
        self.changes(ComponentId::of::<T>(), ChangeFlag::Removed, None);
    }

    /// Adds an `AnyChanged` condition.
    pub fn any_changed<T: Component<Access: Tracks>>(&mut self) {
        self.changes(ComponentId::of::<T>(), ChangeFlag::Changed, Some(self.part));
    }

    fn changes(&mut self, id: ComponentId, flag: ChangeFlag, any_of: Option<u32>) {
        let unseen = ProgressId::default();
        self.mention(id);
        self.changes.push(ChangeFilter {
            id,
            flag,
            unseen,
            any_of,
        });
    }

    /// A term that names `Disabled` sees disabled entities, even if it is no condition.
    fn mention(&mut self, id: ComponentId) {
        if id.is_disabled_tag() {
            self.conditions = mem::take(&mut self.conditions).include_disabled();
        }
    }

    #[inline(never)]
    pub(super) fn borrow(&mut self, id: fn() -> ComponentId, usage: Usage, role: Role) {
        self.mention(id());
        if self.most > Usage::Presence {
            self.borrows.push(Borrow {
                id: id(),
                usage: usage.min(self.most),
                field: self.path.join("."),
                is_rows_only: self.is_rows_only,
                is_of_target: false,
                role,
            });
        }
    }
}
