//! The terms that follow a link.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ptr;

use super::graph::LinkGraph;
use super::{LinkStore, Outgoing, Relation};
use crate::aspect::mode::{Mode, RowRef};
use crate::aspect::{
    Across, Aspect, At, BlockTargets, Cpu, Description, Fetch, Fetcher, Read, ReadOnlyAspect, Row,
    Rows, TargetTable, Term, TermCheck, iterable,
};
use crate::component::ComponentId;
use crate::mask::FindTarget;
use crate::meta::short_name;
use crate::storage::Presence;

/// The graph of `R` in a world that systems share.
///
/// # Safety
/// Nobody writes the links of `R` during `'w`.
#[inline]
unsafe fn graph<'w, R: Relation>(store: Presence<'_>) -> &'w LinkGraph {
    let id = ComponentId::of::<LinkStore<R>>();
    store.linkage().assert_same(id.linkage());
    let cell = store.internal(id.index());
    // SAFETY: the cell under the store's id holds that type, and nobody writes it.
    let link_store = cell.map(|cell| unsafe { cell.cast().as_ref() });
    &LinkStore::<R>::links(link_store).graph
}

/// The function with which a mask finds an entity's target.
pub(super) fn finder<R: Relation>() -> FindTarget {
    FindTarget(|store, entity| {
        // SAFETY: only a `TargetFilter` calls this, for an aspect that reads the links.
        let graph = unsafe { graph::<R>(store) };
        graph.parent(entity)
    })
}

/// What [`Target`] and [`OptTarget`] both consist of. It reads the aspect `A` at the targets of `R`.
struct TargetLookup<R, A> {
    across: Across<A>,
    /// The table of [`LinkGraph::first_targets`], which is borrowed for as long as `A` borrows.
    targets: *const TargetTable,
    invariant_in_relation: PhantomData<fn(R) -> R>,
    invariant_in_aspect: PhantomData<fn(A) -> A>,
}

// SAFETY: the pointer stands for a shared reference to links, which are `Sync`.
unsafe impl<R, A: Send> Send for TargetLookup<R, A> {}
// SAFETY: as for `Send`.
unsafe impl<R, A: Sync> Sync for TargetLookup<R, A> {}

/// What a [`Target`] or an [`OptTarget`] has loaded for one block.
#[derive(Clone, Copy)]
pub struct TargetBlock {
    /// The address of the term's [`TargetLookup`].
    lookup: *const (),
    /// The slots whose targets match.
    found: u64,
    targets: BlockTargets,
}

impl<R: Relation, A: Aspect> TargetLookup<R, A> {
    fn describe(description: &mut Description, is_required: bool) {
        if is_required {
            description.inc::<Outgoing<R>>();
        }
        let relation = ComponentId::of::<LinkStore<R>>();
        description.target(relation, is_required, Read::<A>::describe, type_name::<A>());
    }

    /// # Safety
    /// The aspect that is being fetched has called [`describe`](Self::describe) in this place, and the result does not
    /// outlive `'w`.
    #[inline]
    unsafe fn fetch<'w>(fetcher: &Fetcher<'w>, is_required: bool) -> Self
    where
        A: Fetch<'w>,
    {
        let relation = ComponentId::of::<LinkStore<R>>();
        // SAFETY: `describe` has named `Read<A>`.
        let across = unsafe { Across::fetch(fetcher, relation, is_required) };
        // SAFETY: `describe` has named the links, so nobody writes them during `'w`.
        let graph = unsafe { graph::<R>(across.store()) };
        Self {
            targets: graph.first_targets(),
            across,
            invariant_in_relation: PhantomData,
            invariant_in_aspect: PhantomData,
        }
    }

    #[inline]
    fn targets(&self) -> &TargetTable {
        // SAFETY: the term reads the links for as long as it lives.
        unsafe { &*self.targets }
    }

    /// Finds out which of some slots of a block have a target that matches.
    #[inline]
    fn block(&self, index: usize, slots: u64) -> TargetBlock {
        let targets = self.targets();
        TargetBlock {
            lookup: ptr::from_ref(self).cast(),
            found: self.across.with_matching_targets(index, slots, targets),
            targets: self.across.block_targets(index, targets),
        }
    }

    /// The row of an entity's target.
    ///
    /// # Safety
    /// `block` is from a look-up of this type that has not moved since, and the entity is among those that it found.
    /// The caller holds the term for `'a`.
    #[inline]
    unsafe fn row<'a>(block: &TargetBlock, at: At) -> Row<'a, A, RowRef> {
        // SAFETY: the caller promises that the look-up is still at that address.
        let lookup = unsafe { &*block.lookup.cast::<Self>() };
        // SAFETY: the caller promises that the entity has a target that matches, and holds the term for `'a`.
        unsafe { lookup.across.row(at, lookup.targets(), block.targets) }
    }
}

/// Defines a term. The closure at the end makes its item, from whether the entity's target matches and from a function
/// that gives the target's row. It may call that function only if the target matches.
macro_rules! target_term {
    (
        $(#[$doc:meta])*
        $Term:ident,
        required: $is_required:literal,
        $Item:ty,
        |$is_found:ident, $row:ident| $item:expr
    ) => {
        $(#[$doc])*
        pub struct $Term<R, A> {
            lookup: TargetLookup<R, A>,
        }

        // SAFETY: it reads the links and what `A` reads, as it describes, and writes nothing.
        unsafe impl<R: Relation, A: Aspect> Aspect for $Term<R, A> {
            type Of<'w> = $Term<R, A::Of<'w>>;
            type Item<'a, M: Mode> = $Item;
            type Key = $Term<R, A::Key>;
            type Block = TargetBlock;

            fn describe(description: &mut Description) {
                TargetLookup::<R, A>::describe(description, $is_required);
            }

            #[inline]
            fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
                self.lookup.across.check_terms(check);
            }

            #[inline]
            fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> TargetBlock {
                let block = self.lookup.block(index, *slots);
                if $is_required {
                    *slots &= block.found;
                }
                block
            }

            // Each entity has a target of its own, so a chunk is one entity.
            #[inline]
            fn breaks(_: &TargetBlock) -> u64 {
                !0
            }

            #[inline]
            unsafe fn item<'a, M: Mode>(block: &TargetBlock, at: At) -> Self::Item<'a, M> {
                let $is_found = block.found >> at.offset() & 1 == 1;
                // SAFETY: a walk borrows the term, so that has not moved. The row is made only for an entity that was
                // found.
                let $row = || unsafe { TargetLookup::<R, A>::row(block, at) };
                $item
            }

            #[inline(always)]
            unsafe fn with_noalias<C: Cpu, B>(
                block: TargetBlock,
                body: impl FnOnce(TargetBlock) -> B,
            ) -> B {
                body(block)
            }
        }

        // SAFETY: it is invariant in `A`, which has the lifetime.
        unsafe impl<'w, R: Relation, A: Fetch<'w>> Fetch<'w> for $Term<R, A> {
            #[inline]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                // SAFETY: the term's `describe` is that of the look-up, and the term cannot outlive `'w`.
                let lookup = unsafe { TargetLookup::fetch(fetcher, $is_required) };
                Self { lookup }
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
    /// let over_ground = |entity| {
    ///     let (own, carrier) = speeds.row(entity)?;
    ///     Some(own.0 + carrier.map_or(0, |speed| speed.0))
    /// };
    /// assert_eq!([train, passenger].map(over_ground), [Some(100), Some(103)]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    OptTarget, required: false, Option<Row<'a, A, RowRef>>, |is_found, row| is_found.then(row)
}
