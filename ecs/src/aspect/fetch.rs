//! Getting an aspect from a world.
#![allow(unsafe_code)]

use std::cell::Cell;

use once_cell::sync::Lazy;

use super::context::QueryContext;
use super::plan::{TermPlan, TermRole};
use super::pool::{PoolPtr, TermContext};
use super::{Aspect, Plan, Usage};
use crate::component::access::Direct;
use crate::component::{ComponentId, built_in_component};
use crate::entity::Finder;
use crate::error::{Error, or_panic};
use crate::mask::Mask;
use crate::meta::built_in_meta;
use crate::storage::{RawPool, View};
use crate::world::{World, WorldCell};

/// An [`Aspect`] that borrows its world for `'w`.
///
/// # Safety
/// Only the derive implements this. The aspect cannot be used after `'w`, and it fetches its terms in
/// the order in which it describes them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an aspect or a term",
    label = "not an aspect or a term",
    note = "the terms are `Inc`, `Exc`, `Opt` and `AnyOf` of `&Component` or `&mut Component`, \
            `Added`, `Changed` and `Removed` of `&Component`, `Read`, `Matching`, `Disjoint` and \
            `Target` of an aspect, and `Entities`",
    note = "a tuple of terms is an aspect, and so is a struct with `#[derive(Aspect)]`"
)]
pub unsafe trait Fetch<'w>: Aspect {
    #[doc(hidden)]
    fn fetch(fetcher: &Fetcher<'w>) -> Self;
}

/// An [`Aspect`] with no `&mut` term, except inside a [`Read`](crate::Read) or a
/// [`Matching`](crate::Matching).
///
/// # Safety
/// Only the derive implements this. The aspect writes no pool.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can write, so it cannot come from a shared `&World`",
    note = "wrap the aspect in `Read<..>`, or use `World::aspect`"
)]
pub unsafe trait ReadOnlyAspect: Aspect {}

/// Hands out the pools of one aspect to its terms, in order. Having one proves the right to use those pools.
pub struct Fetcher<'w> {
    pub(super) context: QueryContext<'w>,
    /// Read once, so that the compiler can share one check of a handle among an aspect's pools.
    finder: Finder<'w>,
    terms: &'w [TermPlan],
    /// How many of `terms` have been fetched.
    fetched: Cell<usize>,
}

impl<'w> Fetcher<'w> {
    #[inline]
    fn new(world: WorldCell<'w>, mask: &'w Mask, terms: &'w [TermPlan]) -> Self {
        Self {
            terms,
            fetched: Cell::new(0),
            context: QueryContext { world, mask },
            finder: world.entities().handles().finder(),
        }
    }

    /// Makes an `A` from the world's pools.
    ///
    /// # Safety
    /// - `terms` are those of the plan of `A`, and `mask` is that plan's mask or a copy that is bound to a system.
    /// - For `'w`, the caller is a reader of the pools that the plan reads, and the writer of those that it writes.
    ///   For a term inside a `Disjoint`, this need only hold for the entities that match.
    /// - The written pools have been through `prepare_write` since the world last grew.
    #[inline]
    pub(crate) unsafe fn fetch<A: Fetch<'w>>(
        world: WorldCell<'w>,
        terms: &'w [TermPlan],
        mask: &'w Mask,
    ) -> A {
        A::fetch(&Self::new(world, mask, terms))
    }

    /// # Safety
    /// The result goes into a term that cannot outlive `'w`.
    #[inline]
    pub(super) unsafe fn term_context(&self) -> TermContext {
        // SAFETY: the context borrows for `'w`, and our caller does not keep the result for longer.
        unsafe { TermContext::new(self.context) }
    }

    /// Returns the pool of the next term in the plan.
    ///
    /// # Safety
    /// As for [`term_context`](Self::term_context). The term uses no more of the pool than `usage`.
    #[inline]
    pub(super) unsafe fn next_pool(&self, usage: Usage, role: TermRole) -> PoolPtr {
        let position = self.fetched.get();
        self.fetched.set(position + 1);
        let (pool, condition) = find(self.context.world, self.terms, position);
        // SAFETY: the world owns the pool and the entities, and the term borrows it for `'w`.
        let view = unsafe {
            match usage {
                Usage::Write => View::new(pool, self.finder),
                Usage::Read | Usage::Presence => View::for_reading(pool, self.finder),
            }
        };
        // SAFETY: our caller puts the result into a term that cannot outlive `'w`.
        let context = unsafe { self.term_context() };
        PoolPtr {
            view,
            context,
            condition,
            role,
        }
    }
}

/// The type of the empty pool that stands in for one that the world doesn't have.
struct Unregistered;

built_in_meta!(Unregistered);
built_in_component!(Unregistered, Direct, |_descriptor| {});

/// Returns a term's pool and the bits of its condition. If the world lacks the pool, which can only happen to a term
/// that reads, an empty one stands in.
// Inlining this into each term of each system would slow a game's rebuild more than it would speed the game up.
#[inline(never)]
fn find<'w>(world: WorldCell<'w>, terms: &[TermPlan], position: usize) -> (&'w RawPool, u64) {
    static EMPTY: Lazy<RawPool> = Lazy::new(|| RawPool::new(ComponentId::of::<Unregistered>()));
    let term = terms[position];
    let pool = world
        .presence()
        .pool_at(term.pool)
        .unwrap_or_else(|| &EMPTY);
    (pool, term.condition)
}

impl World {
    /// An aspect of this world, for use outside a system.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// let mut world = World::new();
    /// world.spawn(Health(1));
    /// world.aspect::<Inc<&mut Health>>().for_each(|health| health.0 += 1);
    /// ```
    ///
    /// # Panics
    /// Where [`try_aspect`](Self::try_aspect) returns an error.
    #[doc(alias = "query", alias = "query_mut")]
    #[inline]
    #[track_caller]
    pub fn aspect<'w, A: Fetch<'w>>(&'w mut self) -> A {
        or_panic(self.try_aspect())
    }

    /// As [`aspect`](Self::aspect), but it returns an error where that panics.
    ///
    /// # Errors
    /// If the aspect borrows a component twice with a `&mut`, contradicts itself, or asks for changes, which
    /// only a system can do.
    #[inline(always)]
    pub fn try_aspect<'w, A: Fetch<'w>>(&'w mut self) -> Result<A, Error> {
        let plan = Plan::unbound::<A>()?;
        self.prepare_writes(plan)?;
        // SAFETY: the world is held exclusively for `'w`, and the plan has no aliases.
        Ok(unsafe { Fetcher::fetch(self.cell(), &plan.terms, &plan.mask) })
    }

    /// Makes sure that each pool which the plan writes exists, and that its table covers the world.
    fn prepare_writes(&mut self, plan: &Plan) -> Result<(), Error> {
        self.check_linkage()?;
        for id in plan.written() {
            self.register_id(id)?;
            self.store.prepare_write(id);
        }
        Ok(())
    }

    /// An aspect that only reads. Any number of them can be in use at once, on any threads.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// let mut world = World::new();
    /// world.spawn_batch([Gold(1), Gold(2)]);
    /// let sum = || world.aspect_ref::<Inc<&Gold>>().iter().map(|gold| gold.0).sum::<u32>();
    /// std::thread::scope(|threads| {
    ///     let other = threads.spawn(sum);
    ///     assert_eq!(sum() + other.join().unwrap(), 6);
    /// });
    /// ```
    ///
    /// # Panics
    /// If the aspect contradicts itself.
    #[inline]
    #[track_caller]
    pub fn aspect_ref<'w, A: Fetch<'w> + ReadOnlyAspect>(&'w self) -> A {
        self.assert_linkage();
        let plan = or_panic(Plan::unbound::<A>());
        // SAFETY: a shared world has no writer for `'w`, and the aspect does not write either.
        unsafe { Fetcher::fetch(self.cell(), &plan.terms, &plan.mask) }
    }
}
