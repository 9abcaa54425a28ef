//! Tuples of aspects.

use super::mode::Mode;
use super::{Aspect, At, Cpu, Description, Fetch, Fetcher, ReadOnlyAspect, TermCheck};

/// Isolates each element in turn, and ends with `$last`.
macro_rules! nest_noalias {
    ($last:expr;) => { $last };
    ($last:expr; $A:ident $block:ident $(, $As:ident $blocks:ident)*) => {
        $A::with_noalias::<C, R>($block, #[inline(always)] move |$block| nest_noalias!($last; $($As $blocks),*))
    };
}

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
            fn check_terms(&self, check: &mut TermCheck) {
                let ($($a,)+) = self;
                $($a.check_terms(check);)+
            }

            #[inline(always)]
            fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Self::Block {
                let ($($a,)+) = self;
                ($($a.block::<M>(index, slots),)+)
            }

            #[inline(always)]
            fn breaks(($($a,)+): &Self::Block) -> u64 {
                $($A::breaks($a))|+
            }

            #[inline(always)]
            unsafe fn item<'a, M: Mode>(($($a,)+): &Self::Block, at: At) -> Self::Item<'a, M> {
                // SAFETY: the caller vouches for every element.
                unsafe { ($($A::item::<M>($a, at),)+) }
            }

            #[inline(always)]
            unsafe fn with_noalias<C: Cpu, R>(($($a,)+): Self::Block, body: impl FnOnce(Self::Block) -> R) -> R {
                // SAFETY: the caller vouches for every element, and no two write one pool.
                unsafe { nest_noalias!(body(($($a,)+)); $($A $a),+) }
            }
        }

        // SAFETY: every element has the lifetime.
        unsafe impl<'w, $($A: Fetch<'w>),+> Fetch<'w> for ($($A,)+) {
            #[inline(always)]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                ($($A::fetch(fetcher),)+)
            }
        }

        // SAFETY: no element writes.
        unsafe impl<$($A: ReadOnlyAspect),+> ReadOnlyAspect for ($($A,)+) {}
    };
}

for_each_arity!(tuple_aspect);
