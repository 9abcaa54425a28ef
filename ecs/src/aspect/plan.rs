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

/// One term's use of a pool.
pub(crate) struct Borrow {
    pub id: ComponentId,
    pub usage: Usage,
    /// The path of fields to the term, which is empty if the term is the aspect.
    pub field: String,
    /// The term is inside a `Disjoint`, so it reaches only the entities that the aspect matches.
    pub is_rows_only: bool,
    /// The term is inside a `Target`, so it reaches other entities than those that the aspect matches.
    pub is_of_target: bool,
    role: TermRole,
}

/// What a term needs of an entity.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TermRole {
    Required,
    Optional,
    Absent,
}

/// An aspect type's filter and borrows, which are the same in every world.
pub(crate) struct Plan {
    pub mask: Mask,
    /// The conditions on changes. They are not in `mask`, as each system binds a copy of them to its own progress.
    pub changes: Vec<ChangeFilter>,
    pub borrows: Vec<Borrow>,
    /// The relations whose links the aspect follows.
    pub relations: Vec<ComponentId>,
    /// The components that the aspect names on the targets of those links.
    pub of_targets: Vec<ComponentId>,
    /// An entry for each of `borrows` that is not a target's, in the order in which the terms are fetched.
    pub terms: TermPlans,
}

pub(crate) type TermPlans = SmallVec<[TermPlan; 4]>;

/// All that fetching a term has to know.
#[derive(Clone, Copy)]
pub(crate) struct TermPlan {
    /// The [`ComponentId::index`] of the term's pool.
    pub pool: usize,
    /// If the term can check one of the mask's conditions itself, that condition's bit together with
    /// [`Mask::spare_bits`]. Otherwise it is zero.
    pub condition: u64,
}

impl TermPlan {
    fn new(borrow: &Borrow, mask: &Mask, spare_bits: u64) -> Self {
        let bit = match borrow.role {
            TermRole::Required => mask.bit_of_inc(borrow.id),
            TermRole::Optional => 0,
            TermRole::Absent => mask.bit_of_exc(borrow.id),
        };
        Self {
            pool: borrow.id.index(),
            condition: if bit == 0 { 0 } else { bit | spare_bits },
        }
    }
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
        let plan = PLANS.get_or_init(key, &|| Self::new(&describe, type_name));
        plan.as_ref().map_err(Error::clone)
    }

    pub(super) fn new(describe: &dyn Fn(&mut Description), type_name: &str) -> Result<Self, Error> {
        let mut description = Description::new();
        let mask = description.resolve(describe);
        let Description {
            borrows,
            mut changes,
            relations,
            of_targets,
            mut problems,
            ..
        } = description;
        // `Mask::change_sets` needs the alternatives of each set side by side.
        changes.sort_by_key(|filter| filter.any_of);

        // After an earlier problem the mask may be incomplete, which would make values seem overridden.
        if problems.is_empty() {
            problems.extend(overridden_values(&borrows, &mask));
        }
        problems.extend(aliased_values(&borrows));
        let name = short_name(type_name);
        let in_aspect = |problem| {
            let message = format!("in aspect `{name}`, {problem}");
            Error::new(ErrorKind::Conflict, message)
        };
        Error::check_all(problems.iter().map(in_aspect).collect())?;

        // No term checks the conditions on changes, so the terms cannot cover a system's copy of the mask that has any.
        let spare_bits = if changes.is_empty() {
            mask.spare_bits()
        } else {
            0
        };
        let terms = borrows
            .iter()
            .filter(|borrow| !borrow.is_of_target)
            .map(|borrow| TermPlan::new(borrow, &mask, spare_bits))
            .collect();
        Ok(Self {
            terms,
            relations,
            of_targets,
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

    /// The plan, for use outside any system. An aspect that asks for changes is an error there.
    #[inline]
    pub fn unbound<A: Aspect>() -> Result<&'static Self, Error> {
        match PLANS.at_root(TypeId::of::<A::Key>()) {
            Some(Ok(plan)) if plan.changes.is_empty() => Ok(plan),
            _ => Self::refuse_changes(Self::of::<A>(), type_name::<A>()),
        }
    }

    /// The slow path of [`unbound`](Self::unbound). It takes a `Result`, so that not even a `?` is compiled for each
    /// aspect.
    #[inline(never)]
    fn refuse_changes(
        plan: Result<&'static Self, Error>,
        aspect: &str,
    ) -> Result<&'static Self, Error> {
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

    /// The components whose pools the aspect may write.
    pub fn written(&self) -> impl Iterator<Item = ComponentId> {
        self.borrows
            .iter()
            .filter(|borrow| borrow.usage == Usage::Write)
            .map(|borrow| borrow.id)
    }

    /// The mask, if it may be used apart from the aspect. See [`TargetFilter`].
    pub fn public_mask(&self) -> Result<&Mask, Error> {
        if self.mask.targets.is_empty() {
            return Ok(&self.mask);
        }
        let message = format!(
            "`{}` depends on other entities, so it cannot be used as a mask; replace \
             `Target<R, ..>` with `Inc<&Outgoing<R>>`",
            self.mask
        );
        Err(Error::new(ErrorKind::WrongState, message))
    }
}

/// Describes each term that yields a value in every row, although the final mask does not require that component.
fn overridden_values(borrows: &[Borrow], mask: &Mask) -> impl Iterator<Item = String> {
    borrows
        .iter()
        .filter(|borrow| borrow.role == TermRole::Required && !mask.inc().contains(&borrow.id))
        .map(|Borrow { id, field, .. }| {
            format!(
                "field `{field}` needs a `{id}` for each row, but a later condition excludes it; \
                 wrap that part in `Matching<..>` to take only its filter"
            )
        })
}

/// Describes each term whose borrow aliases that of an earlier term.
fn aliased_values(borrows: &[Borrow]) -> impl Iterator<Item = String> {
    borrows.iter().enumerate().filter_map(|(at, second)| {
        let aliases = |first: &&Borrow| first.id == second.id && first.usage.aliases(second.usage);
        let first = borrows[..at].iter().find(aliases)?;
        let advice = if first.is_of_target || second.is_of_target {
            TARGET_ADVICE
        } else {
            ALIASING_ADVICE
        };
        Some(format!(
            "fields `{}` and `{}` both borrow `{}`, at least one mutably; {advice}",
            first.field, second.field, second.id,
        ))
    })
}

pub(crate) const ALIASING_ADVICE: &str = "\
    keep only the term that writes, which reaches any entity as `term[entity]`, and wrap the \
    other aspect in `Matching<..>` if you need its filter; or make both read-only with \
    `Read<..>`; or take turns with a `ParamSet`";

pub(crate) const TARGET_ADVICE: &str = "\
    a target can be a row too, so a component cannot be written while a `Target` reads it; to \
    pass values down a tree, walk `Links::parents_first` and index one `Inc<&mut ..>` with each \
    child and parent";

/// Collects an aspect's conditions and borrows.
///
/// A *part* is a nested aspect, such as that in a `Read` or a field with `#[aspect(combine)]`. It gets a mask of its
/// own, which is then combined into that of the aspect around it.
pub struct Description {
    /// The conditions of the part that is being described.
    conditions: MaskBuilder,
    borrows: Vec<Borrow>,
    changes: Vec<ChangeFilter>,
    relations: Vec<ComponentId>,
    of_targets: Vec<ComponentId>,
    /// The names of the fields that lead to the term that is being described.
    path: Vec<&'static str>,
    /// The most that the wrappers around that term, such as `Read` and `Matching`, let it use of a pool.
    usage_limit: Usage,
    /// Whether that term is inside a `Disjoint`.
    is_rows_only: bool,
    /// The number of the part that is being described. The `AnyChanged` terms of one part are alternatives.
    current_part: u32,
    /// How many parts have been begun.
    part_count: u32,
    problems: Vec<String>,
}

impl Description {
    fn new() -> Self {
        Self {
            conditions: Mask::builder(),
            borrows: Vec::new(),
            changes: Vec::new(),
            relations: Vec::new(),
            of_targets: Vec::new(),
            path: Vec::new(),
            usage_limit: Usage::Write,
            is_rows_only: false,
            current_part: 0,
            part_count: 0,
            problems: Vec::new(),
        }
    }

    /// Describes a field, or an element of a tuple.
    pub fn field(&mut self, name: &'static str, describe: fn(&mut Self)) {
        self.path.push(name);
        describe(self);
        self.path.pop();
    }

    /// As [`field`](Self::field), for a field that has no `#[aspect(combine)]` and so must be a single term.
    pub fn term<T: Term>(&mut self, name: &'static str, describe: fn(&mut Self)) {
        self.field(name, describe);
    }

    /// Describes a part whose conditions those of the enclosing aspect override.
    pub fn part(&mut self, order: i32, describe: fn(&mut Self)) {
        self.part_count += 1;
        let outer_part = mem::replace(&mut self.current_part, self.part_count);
        let outer_conditions = mem::take(&mut self.conditions);
        let mask = self.resolve(&describe);
        self.conditions = outer_conditions.combine(&mask, order);
        self.current_part = outer_part;
    }

    /// Describes the elements of a tuple, as fields that are named by their positions.
    #[inline(never)]
    pub(super) fn elements(&mut self, elements: &[fn(&mut Self)]) {
        const POSITIONS: [&str; 16] = [
            "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15",
        ];
        for (position, &describe) in POSITIONS.into_iter().zip(elements) {
            self.field(position, describe);
        }
    }

    /// Runs `describe`, and builds a mask from the conditions so far. If they contradict each other, it notes the
    /// problem and returns the default mask, so that other problems can still be found.
    fn resolve(&mut self, describe: &dyn Fn(&mut Self)) -> Mask {
        describe(self);
        match mem::take(&mut self.conditions).build() {
            Ok(mask) => mask,
            Err(error) => {
                self.problems.push(error.to_string());
                Mask::default()
            }
        }
    }

    /// Describes a part that may use no more than `limit` of any pool.
    pub(super) fn limited_part(&mut self, limit: Usage, describe: fn(&mut Self)) {
        let outer = self.usage_limit;
        self.usage_limit = outer.min(limit);
        self.part(0, describe);
        self.usage_limit = outer;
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
        let plan = match Plan::new(&describe, type_name) {
            Ok(plan) => plan,
            Err(error) => {
                let problems = error.problems().iter().map(Error::to_string);
                self.problems.extend(problems);
                return;
            }
        };
        if let Some(ChangeFilter { flag, id, .. }) = plan.changes.first() {
            self.problems.push(format!(
                "a `Target` cannot ask whether `{id}` was `{flag:?}`; walk the entities where it \
                 was, and find those that are linked to them with `Links::sources`"
            ));
        }
        self.of_targets.extend(plan.components());
        self.relations.extend(plan.relations);
        self.relations.push(relation);
        if self.usage_limit > Usage::Presence {
            for borrow in plan.borrows {
                self.borrow_of_target(borrow);
            }
        }
        if is_required {
            let filter = TargetFilter {
                relation,
                mask: plan.mask,
            };
            self.conditions = mem::take(&mut self.conditions).target(filter);
        }
    }

    /// Takes over a borrow from the plan of a target's aspect.
    fn borrow_of_target(&mut self, borrow: Borrow) {
        let mut path = self.path.clone();
        path.push(&borrow.field);
        path.retain(|name| !name.is_empty());
        self.borrows.push(Borrow {
            field: path.join("."),
            is_rows_only: false,
            is_of_target: true,
            role: TermRole::Optional,
            ..borrow
        });
    }

    /// Adds a condition. It takes the id as a function, so that no code to look it up is compiled into each aspect.
    #[inline(never)]
    fn add(
        &mut self,
        condition: fn(MaskBuilder, ComponentId) -> MaskBuilder,
        id: fn() -> ComponentId,
    ) {
        self.conditions = condition(mem::take(&mut self.conditions), id());
    }

    /// Adds the conditions of a mask.
    #[cfg(feature = "serde")]
    pub(super) fn mask(&mut self, mask: &Mask) {
        self.conditions = mem::take(&mut self.conditions).combine(mask, 0);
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
        let any_of = Some(self.current_part);
        self.changes(ComponentId::of::<T>(), ChangeFlag::Changed, any_of);
    }

    pub(super) fn changes(&mut self, id: ComponentId, flag: ChangeFlag, any_of: Option<u32>) {
        self.mention(id);
        self.changes.push(ChangeFilter {
            id,
            flag,
            // Each system fills this in, in its own copy.
            unseen: ProgressId::default(),
            any_of,
        });
    }

    /// Notes that a term names a component. An aspect that names `Disabled` sees disabled entities, even if that
    /// term adds no condition.
    fn mention(&mut self, id: ComponentId) {
        if id.is_disabled_tag() {
            self.conditions = mem::take(&mut self.conditions).include_disabled();
        }
    }

    /// Adds a term's use of its pool. Inside a `Matching`, terms are never fetched and so borrow nothing.
    #[inline(never)]
    pub(super) fn borrow(&mut self, id: fn() -> ComponentId, usage: Usage, role: TermRole) {
        self.borrow_id(id(), usage, role);
    }

    pub(super) fn borrow_id(&mut self, id: ComponentId, usage: Usage, role: TermRole) {
        self.mention(id);
        if self.usage_limit > Usage::Presence {
            self.borrows.push(Borrow {
                id,
                usage: usage.min(self.usage_limit),
                field: self.path.join("."),
                is_rows_only: self.is_rows_only,
                is_of_target: false,
                role,
            });
        }
    }
}
