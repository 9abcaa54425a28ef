//! An aspect that gives its rows and nothing else. `docs/safety.md` says why two may share a pool.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::mem::ManuallyDrop;

use super::mode::Mode;
use super::terms::iterable;
use super::{
    Aspect, At, Cpu, Description, Fetch, Fetcher, Read, ReadOnlyAspect, Rows, Term, TermCheck,
};
use crate::meta::short_name;

/// The rows of another aspect, without its pools.
///
/// A system may take two of these that use the same component, even mutably, if no entity can
/// match both: one must require a component that the other excludes, and the system must not be
/// able to add or remove that one, except through [`Commands`](crate::Commands).
///
/// ```
/// use ecs::Disjoint;
/// use ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Position(i32);
///
/// #[derive(TagComponent)]
/// struct Wolf;
///
/// fn hunt(
///     mut wolves: Disjoint<(Inc<&mut Position>, Inc<&Wolf>)>,
///     others: Disjoint<(Inc<&Position>, Exc<&Wolf>)>,
/// ) {
///     if let Some((prey, ())) = others.iter().next() {
///         wolves.for_each(|(position, _)| position.0 = prey.0);
///     }
/// }
///
/// let mut world = World::new();
/// let wolf = world.spawn((Position(0), Wolf));
/// world.spawn(Position(7));
/// world.run_once(hunt)?;
/// assert_eq!(world.get::<Position>(wolf).unwrap().0, 7);
/// # Ok::<(), ecs::Error>(())
/// ```
// No code of the user's may get a reference to the aspect, not even its `Drop` or `Debug` impl.
pub struct Disjoint<A>(ManuallyDrop<A>);

// SAFETY: it passes everything on to `A`, and makes references only to the values of its rows.
unsafe impl<A: Aspect> Aspect for Disjoint<A> {
    type Of<'w> = Disjoint<A::Of<'w>>;
    type Item<'a, M: Mode> = A::Item<'a, M>;
    type Key = Disjoint<A::Key>;
    type Block = A::Block;

    fn describe(description: &mut Description) {
        description.rows_only_part(A::describe);
    }

    #[inline]
    fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        self.0.check_terms(check);
    }

    #[inline]
    fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> A::Block {
        self.0.block::<M>(index, slots)
    }

    #[inline]
    fn breaks(block: &A::Block) -> u64 {
        A::breaks(block)
    }

    #[inline]
    unsafe fn item<'a, M: Mode>(block: &A::Block, at: At) -> Self::Item<'a, M> {
        // SAFETY: the block is that of `A`, and `at` matches it. Our caller holds `A` for `'a`, and
        // any other user of its pools has other entities.
        unsafe { A::item::<M>(block, at) }
    }

    // `A::with_noalias` is left out because it would borrow whole pages, in which another aspect may have rows.
    #[inline(always)]
    unsafe fn with_noalias<C: Cpu, R>(block: A::Block, body: impl FnOnce(A::Block) -> R) -> R {
        body(block)
    }
}

// SAFETY: it holds an `A`, which has the lifetime.
unsafe impl<'w, A: Fetch<'w>> Fetch<'w> for Disjoint<A> {
    #[inline]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(ManuallyDrop::new(A::fetch(fetcher)))
    }
}

// SAFETY: it writes no more than `A` does.
unsafe impl<A: ReadOnlyAspect> ReadOnlyAspect for Disjoint<A> {}

iterable!([A] Disjoint<A>);

impl<A> fmt::Debug for Disjoint<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&short_name(type_name::<Self>()))
    }
}
