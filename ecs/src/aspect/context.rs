//! The world and the mask that a term belongs to.

use std::any::type_name;
use std::ptr;

use super::Aspect;
use super::plan::TermRole;
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, Scan};
use crate::meta::short_name;
use crate::storage::{Presence, RawPool, View};
use crate::world::WorldCell;

/// The world that an aspect was fetched from, and the mask of that whole aspect.
#[derive(Clone, Copy)]
pub(super) struct QueryContext<'w> {
    pub world: WorldCell<'w>,
    pub mask: &'w Mask,
}

impl<'w> QueryContext<'w> {
    #[inline]
    #[track_caller]
    pub fn of(aspect: &'w impl Aspect) -> Self {
        TermCheck::of(aspect).context()
    }

    /// A scan that checks every condition of the mask.
    pub fn scan(self) -> Scan<'w> {
        Scan::new(self.world.presence(), self.mask, 0)
    }

    pub fn is_empty(self) -> bool {
        self.scan().one_by_one().all(|(_, slots)| slots == 0)
    }

    pub fn count(self) -> usize {
        self.world.presence().linkage().assert_current();
        self.mask.count(self.world.presence())
    }

    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.mask.matches(self.world.presence(), entity)
    }

    /// The entity that matches, if there is one. It is an error if there are several.
    pub fn at_most_one(self) -> Result<Option<Entity>, Error> {
        let mut matches = Slot::all(self.scan().one_by_one());
        let Some(slot) = matches.next() else {
            return Ok(None);
        };
        if matches.next().is_some() {
            return Err(self.not_single());
        }
        Ok(Some(self.world.entities().entity_at(slot)))
    }

    #[cold]
    pub fn not_single(self) -> Error {
        let message = format!(
            "{} entities match `{}`, where exactly one should; walk the aspect to handle any \
             number",
            self.count(),
            self.mask
        );
        Error::new(ErrorKind::NotSingle, message)
    }
}

/// What an aspect's terms report before a walk.
///
/// A derive cannot add fields, so each term carries its own context, and safe code can put terms of
/// different contexts side by side. Their blocks would mean different entities.
pub struct TermCheck<'w> {
    /// The context of the first term that has reported.
    context: Option<QueryContext<'w>>,
    /// Whether a later term had another context, or some term had the pool of another kind of term.
    is_mixed: bool,
    /// The bits of the mask's conditions that the terms check themselves, with [`Mask::spare_bits`].
    skipped: u64,
    request: TermRequest,
}

/// What the terms are asked to do while they report, so that one hidden method of [`Aspect`] serves for all of it.
/// The request is a constant at each call, so inlining leaves only the code for that one.
#[derive(Clone, Copy)]
enum TermRequest {
    Nothing,
    /// Each required term clears from `blocks` those blocks of the region in which it has no values.
    Candidates {
        region: usize,
        blocks: u64,
    },
    /// Each required term prefetches its page of the block.
    Prefetch {
        block: usize,
    },
    /// Each term that writes marks its page of the block, whose rows are about to be handed out mutably.
    MarkWritten {
        block: usize,
    },
}

impl<'w> TermCheck<'w> {
    /// Collects the reports of an aspect's terms, and panics if they were not fetched together.
    #[inline]
    #[track_caller]
    pub(super) fn of<A: Aspect>(aspect: &'w A) -> Self {
        let check = Self::with(aspect, TermRequest::Nothing);
        if check.is_mixed {
            panic_on_mixed_terms(type_name::<A>());
        }
        check
    }

    #[inline]
    fn with(aspect: &'w impl Aspect, request: TermRequest) -> Self {
        let mut check = Self {
            context: None,
            is_mixed: false,
            skipped: 0,
            request,
        };
        aspect.check_terms(&mut check);
        check
    }

    /// The blocks of a region in which each of the aspect's required terms has values.
    #[inline]
    pub(super) fn candidates(aspect: &'w impl Aspect, region: usize) -> u64 {
        let check = Self::with(aspect, TermRequest::Candidates { region, blocks: !0 });
        match check.request {
            TermRequest::Candidates { blocks, .. } => blocks,
            _ => !0,
        }
    }

    /// Has the processor start loading the required terms' pages of a block.
    #[inline]
    pub(super) fn prefetch(aspect: &'w impl Aspect, block: usize) {
        Self::with(aspect, TermRequest::Prefetch { block });
    }

    /// Marks as written those pages of a block that the aspect's rows can write. Call it after loading the block,
    /// and only if that has a match, so that other pages keep their versions.
    #[inline]
    pub(super) fn mark_written(aspect: &'w impl Aspect, block: usize) {
        Self::with(aspect, TermRequest::MarkWritten { block });
    }

    /// Whether only the terms that write have anything to do.
    #[inline]
    pub(super) fn is_for_writers(&self) -> bool {
        matches!(self.request, TermRequest::MarkWritten { .. })
    }

    /// The extra report of a term whose rows can write to `view`.
    #[inline]
    pub(super) fn writing_term(&self, view: &View) {
        if let TermRequest::MarkWritten { block } = self.request {
            view.mark_written(block);
        }
    }

    /// The extra report of a term whose `PoolMut` safe code can swap for that of another kind of term. An `Exc` with
    /// the pool of an `Inc` would skip the very condition that keeps vacant slots out of a walk.
    #[inline]
    pub(super) fn swappable_term(&mut self, role: TermRole, fetched_as: TermRole) {
        self.is_mixed |= role != fetched_as;
    }

    /// The report of a term that checks no condition itself.
    #[inline]
    pub(super) fn term(&mut self, context: QueryContext<'w>) {
        let first = self.context.get_or_insert(context);
        self.is_mixed |= !first.world.is(context.world) || !ptr::eq(first.mask, context.mask);
    }

    /// The report of a term that checks `condition` itself, so that a scan can skip it.
    #[inline]
    pub(super) fn checking_term(&mut self, context: QueryContext<'w>, condition: u64) {
        self.term(context);
        self.skipped |= condition;
    }

    /// The report of a term that has a value from `pool` in every row.
    #[inline(always)]
    pub(super) fn required_term(
        &mut self,
        context: QueryContext<'w>,
        condition: u64,
        pool: &RawPool,
        value_bytes: usize,
    ) {
        self.checking_term(context, condition);
        match &mut self.request {
            TermRequest::Nothing | TermRequest::MarkWritten { .. } => {}
            TermRequest::Candidates { region, blocks } => *blocks &= pool.table().summary(*region),
            TermRequest::Prefetch { block } => pool.prefetch(*block, value_bytes),
        }
    }

    #[inline]
    fn context(&self) -> QueryContext<'w> {
        self.context.expect("an aspect has at least one term")
    }

    #[inline]
    pub(super) fn store(&self) -> Presence<'w> {
        self.context().world.presence()
    }

    /// A scan that skips the terms' own conditions. The aspect applies those when it loads each block.
    #[inline]
    pub(super) fn scan(&self) -> Scan<'w> {
        Scan::new(self.store(), self.context().mask, self.skipped)
    }

    /// The slots that [`scan`](Self::scan) would give for one block.
    #[inline]
    pub(super) fn unskipped_slots(&self, block: usize) -> u64 {
        self.context().mask.slots(self.store(), block, self.skipped)
    }

    /// Whether the terms alone decide what matches.
    #[inline]
    pub(super) fn covers_mask(&self) -> bool {
        let mask = self.context().mask;
        self.skipped == !0 && mask.skipped_entities(self.store()).is_none()
    }
}

#[cold]
#[track_caller]
fn panic_on_mixed_terms(aspect: &str) -> ! {
    panic!(
        "the terms of `{}` come from different aspects or worlds, or have swapped pools, so they \
         cannot be walked together; fetch them as one aspect",
        short_name(aspect)
    )
}
