//! The world and the mask that a term belongs to.

use std::ptr::NonNull;

use super::Aspect;
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, Mismatch, Scan};
use crate::storage::Store;
use crate::world::World;

/// A world and a mask, without their lifetime. The term that holds this has it, so a context must
/// only be used while that term is borrowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct QueryContext {
    world: NonNull<World>,
    mask: NonNull<Mask>,
}

// SAFETY: this stands for shared references to a world and a mask, which are both `Sync`.
unsafe impl Send for QueryContext {}
// SAFETY: as for `Send`.
unsafe impl Sync for QueryContext {}

impl QueryContext {
    /// # Safety
    /// The context goes into a term that cannot outlive either borrow.
    #[inline(always)]
    pub unsafe fn new(world: &World, mask: &Mask) -> Self {
        Self {
            world: world.into(),
            mask: mask.into(),
        }
    }

    #[inline]
    #[track_caller]
    pub fn of(aspect: &impl Aspect) -> Self {
        TermCheck::of(aspect).context()
    }

    /// Other terms may be writing pools, so only a pool's own term reads its values through this.
    #[inline(always)]
    pub fn world<'w>(self) -> &'w World {
        // SAFETY: the term that this came from borrows the world.
        unsafe { self.world.as_ref() }
    }

    #[inline(always)]
    pub fn mask<'w>(self) -> &'w Mask {
        // SAFETY: the term that this came from borrows the mask.
        unsafe { self.mask.as_ref() }
    }

    pub fn scan<'w>(self) -> Scan<'w> {
        Scan::new(&self.world().store, self.mask(), 0)
    }

    pub fn is_empty(self) -> bool {
        self.scan().one_by_one().all(|(_, slots)| slots == 0)
    }

    pub fn count(self) -> usize {
        self.mask().count(&self.world().store)
    }

    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.mask().matches(&self.world().store, entity)
    }

    pub fn explain(self, entity: Entity) -> Vec<Mismatch> {
        self.mask().explain(&self.world().store, entity)
    }

    pub fn at_most_one(self) -> Result<Option<Entity>, Error> {
        let mut matches = self.scan().one_by_one().flat_map(Slot::each);
        match (matches.next(), matches.next()) {
            (first, None) => Ok(first.map(|slot| self.world().store.entities.entity_at(slot))),
            _ => Err(self.not_single()),
        }
    }

    #[cold]
    pub fn not_single(self) -> Error {
        let message = format!(
            "{} entities match `{}`, where exactly one should; walk the aspect to handle any number",
            self.count(),
            self.mask()
        );
        Error::new(ErrorKind::NotSingle, message)
    }
}

/// What an aspect's terms report before a walk.
///
/// A derive cannot add fields, so each term carries its own context, and safe code can put terms of
/// different contexts side by side. Their blocks would mean different entities.
pub struct TermCheck {
    context: Option<QueryContext>,
    is_mixed: bool,
    /// The positions of the mask's `inc` conditions that the terms check themselves.
    skipped: u64,
}

impl TermCheck {
    #[inline(always)]
    #[track_caller]
    pub(super) fn of<A: Aspect>(aspect: &A) -> Self {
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
    pub(super) fn term(&mut self, context: QueryContext) {
        self.is_mixed |= *self.context.get_or_insert(context) != context;
    }

    #[inline(always)]
    pub(super) fn required_term(&mut self, context: QueryContext, condition: u64) {
        self.term(context);
        self.skipped |= condition;
    }

    #[inline(always)]
    fn context(&self) -> QueryContext {
        self.context.expect("an aspect has at least one term")
    }

    #[inline(always)]
    pub(super) fn store<'w>(&self) -> &'w Store {
        &self.context().world().store
    }

    /// A scan whose slots the aspect must still narrow, by loading the block.
    #[inline(always)]
    pub(super) fn scan<'w>(&self) -> Scan<'w> {
        Scan::new(self.store(), self.context().mask(), self.skipped)
    }

    /// One block of [`scan`](Self::scan).
    #[inline]
    pub(super) fn unskipped_slots(&self, block: usize) -> u64 {
        self.context()
            .mask()
            .slots(self.store(), block, self.skipped)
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
