//! The terms that follow a link.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ptr;

use super::graph::Graph;
use super::{LinkStore, Outgoing, Relation};
use crate::aspect::mode::{Mode, RowRef};
use crate::aspect::{
    Across, Aspect, At, Cpu, Description, Fetch, Fetcher, Read, ReadOnlyAspect, Row, Rows, Term,
    TermCheck, iterable,
};
use crate::component::ComponentId;

use crate::mask::FindTarget;
use crate::meta::short_name;
use crate::storage::Presence;

/// # Safety
/// Nobody writes the links of `R` during `'w`.
#[inline]
unsafe fn graph<'w, R: Relation>(store: Presence<'_>) -> &'w Graph {
    let links = store.internal(ComponentId::of::<LinkStore<R>>().index());
    // SAFETY: the cell under the store's id holds that type, and nobody writes it.
    &LinkStore::<R>::links(links.map(|links| unsafe { links.cast().as_ref() })).graph
}

pub(super) fn finder<R: Relation>() -> FindTarget {
    // SAFETY: only a `TargetFilter` calls this, for an aspect that reads the links.
    FindTarget(|store, entity| unsafe { graph::<R>(store) }.parent(entity))
}

/// The term that has loaded a block, and the slots whose targets match.
#[derive(Clone, Copy)]
pub struct Found(*const (), u64);

macro_rules! target_term {
    ($(#[$doc:meta])* $Term:ident, required: $is_required:literal, $Item:ty, |$is_found:ident, $row:ident| $item:expr) => {
        $(#[$doc])*
        pub struct $Term<R, A> {
            across: Across<A>,
            /// It borrows for as long as `A` does.
            targets: *const [u32],
            invariant: PhantomData<fn(R, A) -> (R, A)>,
        }

        // SAFETY: the pointer stands for a shared reference to links, which are `Sync`.
        unsafe impl<R, A: Send> Send for $Term<R, A> {}
        // SAFETY: as for `Send`.
        unsafe impl<R, A: Sync> Sync for $Term<R, A> {}

        impl<R, A> $Term<R, A> {
            #[inline(always)]
            fn targets(&self) -> &[u32] {
                // SAFETY: the term reads the links for as long as it lives.
                unsafe { &*self.targets }
            }
        }

        // SAFETY: it reads the links and what `A` reads, as it describes, and writes nothing.
        unsafe impl<R: Relation, A: Aspect> Aspect for $Term<R, A> {
            type Of<'w> = $Term<R, A::Of<'w>>;
            type Item<'a, M: Mode> = $Item;
            type Key = $Term<R, A::Key>;
            type Block = Found;

            fn describe(description: &mut Description) {
                if $is_required {
                    description.inc::<Outgoing<R>>();
                }
                description.target(ComponentId::of::<LinkStore<R>>(), $is_required, Read::<A>::describe, type_name::<A>());
            }

            #[inline(always)]
            fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
                self.across.check_terms(check);
            }

            #[inline(always)]
            fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Found {
                let found = self.across.with_matching_targets(index, *slots, self.targets());
                if $is_required {
                    *slots &= found;
                }
                Found(ptr::from_ref(self).cast(), found)
            }

            // Each entity has a target of its own, so a chunk is one entity.
            #[inline(always)]
            fn breaks(_: &Found) -> u64 {
                !0
            }

            #[inline(always)]
            unsafe fn item<'a, M: Mode>(&Found(term, found): &Found, at: At) -> Self::Item<'a, M> {
                let $is_found = found >> at.offset() & 1 == 1;
                // SAFETY: a walk borrows the term, so that has not moved. The row is made only for an entity that was found.
                let $row = || unsafe {
                    let term = &*term.cast::<Self>();
                    term.across.row(at, term.targets())
                };
                $item
            }

            #[inline(always)]
            unsafe fn with_noalias<C: Cpu, B>(block: Found, body: impl FnOnce(Found) -> B) -> B {
                body(block)
            }
        }

        // SAFETY: it is invariant in `A`, which has the lifetime.
        unsafe impl<'w, R: Relation, A: Fetch<'w>> Fetch<'w> for $Term<R, A> {
            #[inline]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                // SAFETY: `describe` has named `Read<A>` and the links, and the term cannot outlive `'w`.
                unsafe {
                    let across = Across::fetch(fetcher, ComponentId::of::<LinkStore<R>>(), $is_required);
                    Self { targets: graph::<R>(across.store()).first_targets(), across, invariant: PhantomData }
                }
            }
        }

        // SAFETY: it gives only read-only rows.
        unsafe impl<R: Relation, A: Aspect> ReadOnlyAspect for $Term<R, A> {}

        iterable!([R, A] $Term<R, A>);

        impl<R, A> fmt::Debug for $Term<R, A> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&short_name(type_name::<Self>()))
            }
        }
    };
}

target_term! {
    /// `Target<R, A>`: entities must be linked by `R` to one that matches the aspect `A`. The row has that one's row,
    /// read-only. Of several targets, the first counts.
    ///
    /// A system cannot also write what `A` reads, as a target may be a row too. To pass values down a tree, use
    /// [`Links::parents_first`](crate::Links::parents_first).
    ///
    /// ```
    /// use ecs::Target;
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Heading(f32);
    ///
    /// #[derive(Component)]
    /// struct Aim(f32);
    ///
    /// fn face_forward(mut turrets: (Inc<&mut Aim>, Target<ChildOf, Inc<&Heading>>)) {
    ///     turrets.for_each(|(aim, heading)| aim.0 = heading.0);
    /// }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Heading(90.0));
    /// let turret = world.spawn_child(ship, Aim(0.0))?;
    /// world.run_once(face_forward)?;
    /// assert_eq!(world.get::<Aim>(turret).unwrap().0, 90.0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "up", alias = "join", alias = "Parent")]
    Target, required: true, Row<'a, A, RowRef>, |_is_found, row| row()
}

target_term! {
    /// As [`Target`], but it filters nothing. The row has `None` if the entity has no target, or that doesn't match.
    ///
    /// ```
    /// use ecs::OptTarget;
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Speed(u32);
    ///
    /// let mut world = World::new();
    /// let train = world.spawn(Speed(100));
    /// let passenger = world.spawn_child(train, Speed(3))?;
    ///
    /// let speeds: (Inc<&Speed>, OptTarget<ChildOf, Inc<&Speed>>) = world.aspect();
    /// let over_ground = |entity| speeds.row(entity).map(|(own, carrier)| own.0 + carrier.map_or(0, |speed| speed.0));
    /// assert_eq!([train, passenger].map(over_ground), [Some(100), Some(103)]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    OptTarget, required: false, Option<Row<'a, A, RowRef>>, |is_found, row| is_found.then(row)
}
