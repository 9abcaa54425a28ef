//! The world and the mask that a term belongs to.

use super::Aspect;
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, Scan};
use crate::storage::{Presence, RawPool, View};
use crate::world::WorldCell;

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

    pub fn scan(self) -> Scan<'w> {
        Scan::new(self.world.presence(), self.mask, 0)
    }

    pub fn is_empty(self) -> bool {
        self.scan().one_by_one().all(|(_, slots)| slots == 0)
    }

    pub fn count(self) -> usize {
        self.mask.count(self.world.presence())
    }

    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.mask.matches(self.world.presence(), entity)
    }

    pub fn at_most_one(self) -> Result<Option<Entity>, Error> {
        let mut matches = Slot::all(self.scan().one_by_one());
        match (matches.next(), matches.next()) {
            (first, None) => Ok(first.map(|slot| self.world.entities().entity_at(slot))),
            _ => Err(self.not_single()),
        }
    }

    #[cold]
    pub fn not_single(self) -> Error {
        let message = format!(
            "{} entities match `{}`, where exactly one should; walk the aspect to handle any number",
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
    context: Option<QueryContext<'w>>,
    is_mixed: bool,
    /// The bits of the mask's conditions that the terms check themselves, with [`Mask::spare_bits`].
    skipped: u64,
    request: Request,
}

/// What else is wanted of the terms. Once it is inlined, only that one arm is left.
#[derive(Clone, Copy)]
enum Request {
    Nothing,
    /// Those of a region's blocks in which each has values.
    Candidates {
        region: usize,
        blocks: u64,
    },
    Prefetch {
        block: usize,
    },
    /// Rows of this block are about to be handed out mutably.
    MarkWritten {
        block: usize,
    },
}

impl<'w> TermCheck<'w> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn of<A: Aspect>(aspect: &'w A) -> Self {
        let check = Self::with(aspect, Request::Nothing);
        if check.is_mixed {
            mixed(std::any::type_name::<A>());
        }
        check
    }

    #[inline(always)]
    fn with(aspect: &'w impl Aspect, request: Request) -> Self {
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
    #[inline(always)]
    pub(super) fn candidates(aspect: &'w impl Aspect, region: usize) -> u64 {
        match Self::with(aspect, Request::Candidates { region, blocks: !0 }).request {
            Request::Candidates { blocks, .. } => blocks,
            _ => !0,
        }
    }

    /// Has the processor start loading the required terms' pages of a block.
    #[inline(always)]
    pub(super) fn prefetch(aspect: &'w impl Aspect, block: usize) {
        Self::with(aspect, Request::Prefetch { block });
    }

    /// Marks the block's pages that the aspect's rows can write. It comes after loading the block, so that a block
    /// without a match is left alone.
    #[inline(always)]
    pub(super) fn mark_written(aspect: &'w impl Aspect, block: usize) {
        Self::with(aspect, Request::MarkWritten { block });
    }

    /// Whether only the terms that write have anything to do.
    #[inline(always)]
    pub(super) fn is_for_writers(&self) -> bool {
        matches!(self.request, Request::MarkWritten { .. })
    }

    #[inline(always)]
    pub(super) fn writing_term(&self, view: &View) {
        if let Request::MarkWritten { block } = self.request {
            view.mark_written(block);
        }
    }

    #[inline(always)]
    pub(super) fn term(&mut self, context: QueryContext<'w>) {
        let first = self.context.get_or_insert(context);
        self.is_mixed |= !first.world.is(context.world) || !std::ptr::eq(first.mask, context.mask);
    }

    #[inline(always)]
    pub(super) fn checking_term(&mut self, context: QueryContext<'w>, condition: u64) {
        self.term(context);
        self.skipped |= condition;
    }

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
            Request::Nothing | Request::MarkWritten { .. } => {}
            Request::Candidates { region, blocks } => *blocks &= pool.table().summary(*region),
            Request::Prefetch { block } => pool.prefetch(*block, value_bytes),
        }
    }

    #[inline(always)]
    fn context(&self) -> QueryContext<'w> {
        self.context.expect("an aspect has at least one term")
    }

    #[inline(always)]
    pub(super) fn store(&self) -> Presence<'w> {
        self.context().world.presence()
    }

    /// A scan whose slots the aspect must still narrow, by loading the block.
    #[inline(always)]
    pub(super) fn scan(&self) -> Scan<'w> {
        Scan::new(self.store(), self.context().mask, self.skipped)
    }

    /// One block of [`scan`](Self::scan).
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
fn mixed(aspect: &str) -> ! {
    panic!(
        "the terms of `{}` come from different aspects or worlds, so they cannot be walked \
         together; fetch them as one aspect",
        crate::meta::short_name(aspect)
    )
}
