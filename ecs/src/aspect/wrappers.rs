//! The terms that name no component of their own.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;

use super::context::QueryContext;
use super::mode::Mode;
use super::terms::{iterable, pageless};
use super::{
    Aspect, At, Cpu, Description, Fetch, Fetcher, ReadOnlyAspect, Rows, Term, TermCheck, Usage,
};
use crate::entity::Entity;
use crate::world::World;

/// Another aspect, read-only. It derefs to that aspect.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// #[derive(Aspect)]
/// struct Movers<'w> {
///     position: Inc<&'w mut Position>,
/// }
///
/// // Neither parameter writes, so the two can share `Position`.
/// fn report(movers: Read<Movers>, all: Inc<&Position>) {
///     assert_eq!(movers.position.stored(), all.count());
/// }
/// # World::new().run_once(report).unwrap();
/// ```
// It never gives `&mut A`, which is what keeps `A`'s terms from writing. Not even to a user's
// `Drop` impl, hence the `ManuallyDrop`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Read<A>(ManuallyDrop<A>);

impl<A> Read<A> {
    #[inline(always)]
    pub(super) fn from_ref(aspect: &A) -> &Self {
        // SAFETY: the wrapper is transparent.
        unsafe { &*ptr::from_ref(aspect).cast() }
    }
}

impl<A> Deref for Read<A> {
    type Target = A;

    #[inline(always)]
    fn deref(&self) -> &A {
        &self.0
    }
}

// SAFETY: it passes everything on to `A`, with writes turned into reads.
unsafe impl<A: Aspect> Aspect for Read<A> {
    type Of<'w> = Read<A::Of<'w>>;
    type Item<'a, M: Mode> = A::Item<'a, M::ReadOnly>;
    type Key = Read<A::Key>;
    type Block = A::Block;

    fn describe(description: &mut Description) {
        description.limited_part(Usage::Read, A::describe);
    }

    #[inline(always)]
    fn check_terms(&self, check: &mut TermCheck) {
        self.0.check_terms(check);
    }

    #[inline(always)]
    fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> A::Block {
        self.0.block::<M::ReadOnly>(index, slots)
    }

    #[inline(always)]
    fn breaks(block: &A::Block) -> u64 {
        A::breaks(block)
    }

    #[inline(always)]
    unsafe fn item<'a, M: Mode>(block: &A::Block, at: At) -> Self::Item<'a, M> {
        // SAFETY: the caller vouches for this, and the mode only reads.
        unsafe { A::item::<M::ReadOnly>(block, at) }
    }

    #[inline(always)]
    unsafe fn with_noalias<C: Cpu, R>(block: A::Block, body: impl FnOnce(A::Block) -> R) -> R {
        body(block)
    }
}

// SAFETY: it holds an `A`, which has the lifetime.
unsafe impl<'w, A: Fetch<'w>> Fetch<'w> for Read<A> {
    #[inline(always)]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(ManuallyDrop::new(A::fetch(fetcher)))
    }
}

// SAFETY: see the type.
unsafe impl<A: Aspect> ReadOnlyAspect for Read<A> {}

iterable!([A] Read<A>);

/// Another aspect's filter alone. It borrows no values, so it sits beside any `&mut`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(TagComponent)] struct Player;
/// fn chase(mut all: Inc<&mut Position>, players: Matching<(Inc<&Position>, Inc<&Player>)>) {
///     let Ok(player) = players.single() else { return };
///     let goal = all[player].0;
///     all.for_each(|position| position.0 += (goal - position.0) / 2.0);
/// }
/// # World::new().run_once(chase).unwrap();
/// ```
pub struct Matching<A>(QueryContext, PhantomData<fn(A) -> A>);

// SAFETY: it uses only the mask, which reads presence bits.
unsafe impl<A: Aspect> Aspect for Matching<A> {
    type Of<'w> = Matching<A::Of<'w>>;
    type Item<'a, M: Mode> = ();
    type Key = Matching<A::Key>;

    fn describe(description: &mut Description) {
        description.limited_part(Usage::Presence, A::describe);
    }

    #[inline(always)]
    fn check_terms(&self, check: &mut TermCheck) {
        check.term(self.0);
    }

    #[inline(always)]
    unsafe fn item<'a, M: Mode>(_: &(), _: At) -> Self::Item<'a, M> {}

    pageless!();
}

// SAFETY: it is invariant in `A`, which has the lifetime.
unsafe impl<'w, A: Fetch<'w>> Fetch<'w> for Matching<A> {
    #[inline(always)]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(fetcher.context(), PhantomData)
    }
}

// SAFETY: it has no pool.
unsafe impl<A: Aspect> ReadOnlyAspect for Matching<A> {}

iterable!([A] Matching<A>);

impl<A> fmt::Debug for Matching<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matching({})", self.0.mask())
    }
}

/// Puts the entity in a tuple's row. By itself, it matches every entity.
///
/// The row of a derived aspect has an `entity` field without this.
#[derive(Clone, Copy)]
pub struct Entities<'w>(QueryContext, PhantomData<&'w World>);

impl Entities<'_> {
    /// Whether the entity is alive, whether or not it matches.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.0.world().is_alive(entity)
    }
}

// SAFETY: it reads only generations, which no term writes.
unsafe impl Aspect for Entities<'_> {
    type Of<'w> = Entities<'w>;
    type Item<'a, M: Mode> = M::Entity<'a>;
    type Key = Entities<'static>;

    fn describe(_: &mut Description) {}

    #[inline(always)]
    fn check_terms(&self, check: &mut TermCheck) {
        check.term(self.0);
    }

    #[inline(always)]
    unsafe fn item<'a, M: Mode>(_: &(), at: At) -> Self::Item<'a, M> {
        // SAFETY: the caller vouches for this.
        unsafe { M::entity(at) }
    }

    pageless!();
}

// SAFETY: it borrows for `'w`.
unsafe impl<'w> Fetch<'w> for Entities<'w> {
    #[inline(always)]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(fetcher.context(), PhantomData)
    }
}

// SAFETY: it has no pool.
unsafe impl ReadOnlyAspect for Entities<'_> {}

iterable!(['w] Entities<'w>);

impl fmt::Debug for Entities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entities({})", self.0.mask())
    }
}
