//! Aspects that are made of other aspects: `Read` and tuples.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;

use super::mode::Mode;
use super::{Aspect, At, Cpu, Description, Fetch, Fetcher, ReadOnlyAspect, TermCheck, Usage};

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
// A `Read` never gives `&mut A`, which is what keeps `A`'s terms from writing. The `ManuallyDrop`
// keeps even a user's `Drop` impl from getting one.
#[derive(Debug)]
#[repr(transparent)]
pub struct Read<A>(ManuallyDrop<A>);

impl<A> Read<A> {
    #[inline]
    pub(super) fn from_ref(aspect: &A) -> &Self {
        // SAFETY: the wrapper is transparent.
        unsafe { &*ptr::from_ref(aspect).cast() }
    }
}

impl<A> Deref for Read<A> {
    type Target = A;

    #[inline]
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
    fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        // The terms of `A` don't know that they only read here, and would mark their pages as written.
        if !check.is_for_writers() {
            self.0.check_terms(check);
        }
    }

    #[inline]
    fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> A::Block {
        self.0.block::<M::ReadOnly>(index, slots)
    }

    #[inline]
    fn breaks(block: &A::Block) -> u64 {
        A::breaks(block)
    }

    #[inline]
    unsafe fn item<'a, M: Mode>(block: &A::Block, at: At) -> Self::Item<'a, M> {
        // SAFETY: the block was loaded for the read-only mode, and our caller holds `A` for `'a`.
        unsafe { A::item::<M::ReadOnly>(block, at) }
    }

    #[inline(always)]
    unsafe fn with_noalias<C: Cpu, R>(block: A::Block, body: impl FnOnce(A::Block) -> R) -> R {
        body(block)
    }
}

// SAFETY: it holds an `A`, which has the lifetime.
unsafe impl<'w, A: Fetch<'w>> Fetch<'w> for Read<A> {
    #[inline]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(ManuallyDrop::new(A::fetch(fetcher)))
    }
}

// SAFETY: it never gives `&mut A`, and asks `A` only for read-only items.
unsafe impl<A: Aspect> ReadOnlyAspect for Read<A> {}

/// Calls `with_noalias` for each element, one inside the other, and `$last` inside them all.
macro_rules! nest_noalias {
    ($last:expr;) => { $last };
    ($last:expr; $A:ident $block:ident $(, $As:ident $blocks:ident)*) => {
        $A::with_noalias::<C, R>(
            $block,
            #[inline]
            move |$block| nest_noalias!($last; $($As $blocks),*),
        )
    };
}

/// Makes a tuple of aspects an aspect. Each element comes as a name for its type and one for its value.
macro_rules! tuple_aspect {
    ($($A:ident $a:ident),+) => {
        // SAFETY: each method visits every element.
        unsafe impl<$($A: Aspect),+> Aspect for ($($A,)+) {
            type Of<'w> = ($($A::Of<'w>,)+);
            type Item<'a, M: Mode> = ($($A::Item<'a, M>,)+);
            type Key = ($($A::Key,)+);
            type Block = ($($A::Block,)+);

            fn describe(description: &mut Description) {
                description.elements(const { &[$($A::describe),+] });
            }

            #[inline(always)]
            fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
                let ($($a,)+) = self;
                $($a.check_terms(check);)+
            }

            #[inline]
            fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Self::Block {
                let ($($a,)+) = self;
                ($($a.block::<M>(index, slots),)+)
            }

            #[inline]
            fn breaks(($($a,)+): &Self::Block) -> u64 {
                $($A::breaks($a))|+
            }

            #[inline]
            unsafe fn item<'a, M: Mode>(($($a,)+): &Self::Block, at: At) -> Self::Item<'a, M> {
                // SAFETY: each element's block is current and has `at`, and our caller holds them
                // all.
                unsafe { ($($A::item::<M>($a, at),)+) }
            }

            #[inline(always)]
            unsafe fn with_noalias<C: Cpu, R>(
                ($($a,)+): Self::Block,
                body: impl FnOnce(Self::Block) -> R,
            ) -> R {
                // SAFETY: our caller holds every element exclusively, and no two write one pool.
                unsafe { nest_noalias!(body(($($a,)+)); $($A $a),+) }
            }
        }

        // SAFETY: every element has the lifetime.
        unsafe impl<'w, $($A: Fetch<'w>),+> Fetch<'w> for ($($A,)+) {
            #[inline]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                ($($A::fetch(fetcher),)+)
            }
        }

        // SAFETY: no element writes.
        unsafe impl<$($A: ReadOnlyAspect),+> ReadOnlyAspect for ($($A,)+) {}
    };
}

for_each_arity!(tuple_aspect);
