//! The world and the mask that a term belongs to.

use super::Aspect;
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, Scan};
use crate::storage::Presence;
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
        let mut matches = self.scan().one_by_one().flat_map(Slot::each);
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
    /// The positions of the mask's `inc` conditions that the terms check themselves.
    skipped: u64,
}

impl<'w> TermCheck<'w> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn of<A: Aspect>(aspect: &'w A) -> Self {
        let mut check = Self {
            context: None,
            is_mixed: false,
            skipped: 0,
        };
        aspect.check_terms(&mut check);
        if check.is_mixed {
            mixed(std::any::type_name::<A>());
        }
        check
    }

    #[inline(always)]
    pub(super) fn term(&mut self, context: QueryContext<'w>) {
        let first = self.context.get_or_insert(context);
        self.is_mixed |= !first.world.is(context.world) || !std::ptr::eq(first.mask, context.mask);
    }

    #[inline(always)]
    pub(super) fn required_term(&mut self, context: QueryContext<'w>, condition: u64) {
        self.term(context);
        self.skipped |= condition;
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
