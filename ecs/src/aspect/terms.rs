//! The terms that name one component.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;

use super::Term;
use super::mode::{Mode, tracks_writes};
use super::plan::TermRole;
use super::pool::PoolPtr;
use super::{Aspect, At, Cpu, Description, Fetch, Fetcher};
use super::{Pool, PoolMut, Read, ReadOnlyAspect, Rows, TermCheck, Usage};
use crate::component::access::Access;
use crate::component::{Component, ComponentId, StorageType};
use crate::meta::short_name;
use crate::selection::PoolKey;
use crate::storage::Page;

/// Declares the struct of a term that has a pool. Its `Aspect` impls come from `term!`, below.
macro_rules! term_type {
    ($(#[$doc:meta])* $Term:ident) => {
        $(#[$doc])*
        // The term is invariant in `R`, so that neither the component nor the lifetime can be coerced.
        #[repr(transparent)]
        pub struct $Term<R>(PoolPtr, PhantomData<fn(R) -> R>);

        impl<R> fmt::Debug for $Term<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&short_name(type_name::<Self>()))
            }
        }

        // SAFETY: the `&T` form of a term only reads.
        unsafe impl<T: Component> ReadOnlyAspect for $Term<&T> {}

        impl<'w, T> Deref for $Term<&'w mut T> {
            type Target = PoolMut<'w, T>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                // SAFETY: both wrap a `PoolPtr` transparently, and the term is its pool's writer. In
                // a `Read` it is only a reader, but then it is never borrowed mutably.
                unsafe { &*ptr::from_ref(self).cast() }
            }
        }

        impl<T> DerefMut for $Term<&mut T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut Self::Target {
                // SAFETY: both wrap a `PoolPtr` transparently, and the term is its pool's writer.
                unsafe { &mut *ptr::from_mut(self).cast() }
            }
        }

        iterable!([R] $Term<R>);
    };
}

/// Marks a type as a [`Term`], and lets `for` loops take a reference to it.
macro_rules! iterable {
    ([$($generics:tt)*] $Term:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Term for $Term {}

        impl<'a, $($generics)*> IntoIterator for &'a $Term
        where
            $Term: Aspect,
        {
            type Item = <Self::IntoIter as Iterator>::Item;
            type IntoIter = Rows<'a, Read<$Term>>;

            #[inline]
            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                Aspect::iter(self)
            }
        }

        impl<'a, $($generics)*> IntoIterator for &'a mut $Term
        where
            $Term: Aspect,
        {
            type Item = <Self::IntoIter as Iterator>::Item;
            type IntoIter = Rows<'a, $Term>;

            #[inline]
            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                Aspect::iter_mut(self)
            }
        }
    };
}
pub(crate) use iterable;

iterable!([A] Read<A>);

term_type! {
    /// `Inc<&T>` or `Inc<&mut T>`: entities must have a `T`. It derefs to a [`Pool`] or a [`PoolMut`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone)] struct Velocity(i32);
    /// # let mut world = World::new();
    /// fn movement(mut movers: (Inc<&mut Position>, Inc<&Velocity>)) {
    ///     movers.for_each(|(position, velocity)| position.0 += velocity.0);
    /// }
    ///
    /// let ball = world.spawn((Position(0), Velocity(2)));
    /// world.spawn(Position(0)); // This has no velocity, so it doesn't match.
    /// world.run_once(movement)?;
    /// assert_eq!(world.get(ball), Some(&Position(2)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "With")]
    Inc
}

term_type! {
    /// `Opt<&T>` or `Opt<&mut T>`: entities may have a `T`. It derefs to a [`Pool`] or a [`PoolMut`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// world.spawn((Health(5), Shield(3)));
    /// world.spawn(Health(4));
    /// let fighters: (Inc<&Health>, Opt<&Shield>) = world.aspect();
    /// let total: i32 = fighters.iter().map(|(health, shield)| health.0 + shield.map_or(0, |s| s.0)).sum();
    /// assert_eq!(total, 12);
    /// ```
    #[doc(alias = "Option")]
    Opt
}

term_type! {
    /// As [`Opt`], but entities must have at least one of the aspect's `AnyOf` components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// world.spawn(Health(5));
    /// world.spawn(Shield(3));
    /// world.spawn(Position(0));
    /// assert_eq!(world.aspect::<(AnyOf<&Health>, AnyOf<&Shield>)>().count(), 2);
    /// ```
    #[doc(alias = "Or")]
    AnyOf
}

term_type! {
    /// `Exc<&T>` or `Exc<&mut T>`: entities must lack a `T`.
    ///
    /// `Exc<&T>` borrows no values, so it may sit beside a `&mut T`. `Exc<&mut T>` derefs to a
    /// [`PoolMut`], to add what is lacking.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// world.spawn(Position(0));
    /// world.spawn((Position(0), Frozen));
    /// assert_eq!(world.aspect::<(Inc<&Position>, Exc<&Frozen>)>().count(), 1);
    /// ```
    #[doc(alias = "Without")]
    Exc
}

impl<T> Exc<&T> {
    /// Whether the entity is alive and has a `T`.
    #[inline]
    pub fn has(&self, entity: impl PoolKey) -> bool {
        self.0.has(entity)
    }
}

/// Lets the `&T` form of each term deref to a [`Pool`]. `Exc<&T>` does not, as it borrows no values.
macro_rules! derefs_to_pool {
    ($($Term:ident),*) => {$(
        impl<'w, T> Deref for $Term<&'w T> {
            type Target = Pool<'w, T>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                // SAFETY: both wrap a `PoolPtr` transparently, and the term is a reader of its pool.
                unsafe { &*ptr::from_ref(self).cast() }
            }
        }
    )*};
}

derefs_to_pool!(Inc, Opt, AnyOf);

/// The slots whose values, if present, do not lie right after that of the slot before. A custom storage may keep
/// each value anywhere.
#[inline]
fn storage_breaks<T: Component>() -> u64 {
    match const { T::STORAGE.storage_type() } {
        StorageType::Custom(_) => !0,
        _ => 0,
    }
}

/// Loads a term's page of a block. If rows among `slots` may write tracked values, the page comes with its change
/// flags.
#[inline]
fn load<T: Component, M: Mode>(pool: &PoolPtr, usage: Usage, block: usize, slots: u64) -> Page {
    let mut page = pool.view.page::<T>(block);
    if const { M::WRITES && tracks_writes::<T>() }
        && usage == Usage::Write
        && page.bits & slots != 0
    {
        page.flags = pool.raw().flags.open(block);
    }
    page
}

/// Reports a term to `check` as one that writes, if its rows can change any bytes of its pages.
#[inline]
fn report_writes<T: Component>(pool: &PoolPtr, usage: Usage, check: &TermCheck<'_>) {
    if const { size_of::<T>() > 0 && !T::Access::IS_REPLACE_ONLY } && usage == Usage::Write {
        check.writing_term(&pool.view);
    }
}

/// Reports a term's role to `check`, if the term gives out its pool mutably.
#[inline]
fn report_role(pool: &PoolPtr, usage: Usage, role: TermRole, check: &mut TermCheck<'_>) {
    if usage == Usage::Write {
        check.swappable_term(role, pool.role);
    }
}

/// Whether a term writes to pages with room for all 64 slots, which is what [`Cpu::with_noalias`] takes.
const fn writes_full_pages<T: Component>(usage: Usage) -> bool {
    matches!(usage, Usage::Write) && matches!(T::STORAGE.storage_type(), StorageType::Paged)
}

/// Makes the item for the value at `$at`, with [`Mode::read`] or [`Mode::write`].
macro_rules! make {
    (read, $page:ident, $at:ident) => {
        M::read($page.value::<T>($at.block, $at.offset), $at)
    };
    (write, $page:ident, $at:ident) => {
        M::write($page.value::<T>($at.block, $at.offset), $page.flags, $at)
    };
}

/// The part of a term's `Aspect` impl that depends on whether its value is required, optional or absent in a row.
///
/// `$usage` is a [`Usage`], `$Form` is `Ref` or `Mut` of [`Mode`], and `$make` is the matching rule of `make!`.
macro_rules! row_methods {
    (Required, $usage:ident, $Form:ident, $make:ident) => {
        type Item<'a, M: Mode> = M::$Form<'a, T>;
        type Block = Page;

        #[inline(always)]
        fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
            report_writes::<T>(&self.0, Usage::$usage, check);
            report_role(&self.0, Usage::$usage, TermRole::Required, check);
            check.required_term(
                self.0.context.get(),
                self.0.condition,
                self.0.raw(),
                size_of::<T>(),
            );
        }

        #[inline]
        fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Page {
            let page = load::<T, M>(&self.0, Usage::$usage, index, *slots);
            *slots &= page.bits;
            page
        }

        #[inline]
        fn breaks(_: &Page) -> u64 {
            storage_breaks::<T>()
        }

        #[inline]
        unsafe fn item<'a, M: Mode>(page: &Page, at: At) -> Self::Item<'a, M> {
            // SAFETY: `block` cleared the slots that have no value.
            unsafe { make!($make, page, at) }
        }

        #[inline(always)]
        unsafe fn with_noalias<C: Cpu, R>(page: Page, body: impl FnOnce(Page) -> R) -> R {
            if const { !writes_full_pages::<T>(Usage::$usage) } {
                return body(page);
            }
            // SAFETY: a block with a match has a page of 64 slots, and if the type is tracked 64
            // change flags. Only the caller uses them.
            unsafe {
                if const { tracks_writes::<T>() } {
                    return C::with_noalias::<T, R>(
                        &mut *page.start.cast(),
                        #[inline]
                        move |start| {
                            C::with_noalias::<u8, R>(
                                &mut *page.flags.cast(),
                                #[inline]
                                move |flags| {
                                    body(Page {
                                        start,
                                        flags,
                                        ..page
                                    })
                                },
                            )
                        },
                    );
                }
                C::with_noalias::<T, R>(
                    &mut *page.start.cast(),
                    #[inline]
                    move |start| body(Page { start, ..page }),
                )
            }
        }
    };
    (Optional, $usage:ident, $Form:ident, $make:ident) => {
        type Item<'a, M: Mode> = Option<M::$Form<'a, T>>;
        type Block = Page;

        #[inline(always)]
        fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
            report_writes::<T>(&self.0, Usage::$usage, check);
            report_role(&self.0, Usage::$usage, TermRole::Optional, check);
            check.term(self.0.context.get());
        }

        #[inline]
        fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Page {
            load::<T, M>(&self.0, Usage::$usage, index, *slots)
        }

        #[inline]
        fn breaks(page: &Page) -> u64 {
            // A chunk has the value in all its slots or in none.
            let presence_changes = page.bits ^ (page.bits << 1);
            presence_changes | (page.bits & storage_breaks::<T>())
        }

        #[inline]
        unsafe fn item<'a, M: Mode>(page: &Page, at: At) -> Self::Item<'a, M> {
            if page.bits >> at.offset & 1 == 0 {
                return None;
            }
            // SAFETY: the slot has a value, and so has the rest of a run without breaks.
            Some(unsafe { make!($make, page, at) })
        }

        #[inline(always)]
        unsafe fn with_noalias<C: Cpu, R>(page: Page, body: impl FnOnce(Page) -> R) -> R {
            body(page)
        }
    };
    (Absent, $usage:ident, $($unused:ident),*) => {
        type Item<'a, M: Mode> = ();

        #[inline(always)]
        fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
            report_role(&self.0, Usage::$usage, TermRole::Absent, check);
            check.checking_term(self.0.context.get(), self.0.condition);
        }

        #[inline]
        unsafe fn item<'a, M: Mode>(_: &(), _: At) -> Self::Item<'a, M> {}

        // The term rules out no slot if its `condition` is zero, as an enclosing aspect may have overridden it.
        pageless!(|term, index| !term.0.view.bits_if(term.0.condition != 0, index));
    };
}

/// The methods of a term that reads no page. The closure gives the slots that it lets through.
macro_rules! pageless {
    () => {
        pageless!(|_term, _index| !0);
    };
    (|$term:ident, $index:ident| $slots:expr) => {
        type Block = ();

        #[inline]
        fn block<M: Mode>(&self, $index: usize, slots: &mut u64) {
            let $term = self;
            *slots &= $slots;
        }

        #[inline]
        fn breaks(_: &()) -> u64 {
            0
        }

        #[inline(always)]
        unsafe fn with_noalias<C: Cpu, R>(block: (), body: impl FnOnce(()) -> R) -> R {
            body(block)
        }
    };
}
pub(super) use pageless;

/// Implements `Aspect` and `Fetch` for the `&T` and the `&mut T` form of a term.
///
/// `$condition` is the method of [`Description`] that adds the term's condition, `$role` is its [`TermRole`],
/// and `$shared_usage` is the [`Usage`] of the `&T` form.
macro_rules! term {
    ($Term:ident $(, $condition:ident)?; $role:ident, $shared_usage:ident) => {
        term!($Term, [], $role, $shared_usage, Ref, read $(, $condition)?);
        term!($Term, [mut], $role, Write, Mut, write $(, $condition)?);
    };
    (
        $Term:ident, [$($mut:tt)?], $role:ident, $usage:ident, $Form:ident, $make:ident
        $(, $condition:ident)?
    ) => {
        // SAFETY: it uses its one pool, as it describes.
        unsafe impl<T: Component> Aspect for $Term<&$($mut)? T> {
            type Of<'w> = $Term<&'w $($mut)? T>;
            type Key = Self::Of<'static>;

            fn describe(description: &mut Description) {
                $(description.$condition::<T>();)?
                description.borrow(ComponentId::of::<T>, Usage::$usage, TermRole::$role);
            }

            row_methods!($role, $usage, $Form, $make);
        }

        // SAFETY: the term is invariant in `'w`.
        unsafe impl<'w, T: Component> Fetch<'w> for $Term<&'w $($mut)? T> {
            #[inline]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                // SAFETY: the term has the lifetime `'w`. The next pool is the one that it described.
                Self(unsafe { fetcher.next_pool(Usage::$usage, TermRole::$role) }, PhantomData)
            }
        }
    };
}

term!(Inc, inc; Required, Read);
term!(Opt; Optional, Read);
term!(AnyOf, any; Optional, Read);
term!(Exc, exc; Absent, Presence);
