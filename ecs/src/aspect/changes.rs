//! The terms that ask what has happened since a system last ran.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::context::QueryContext;
use super::mode::Mode;
use super::terms::{iterable, pageless};
use super::{Aspect, At, Cpu, Description, Fetch, Fetcher, Read, Rows, Term, TermCheck};
use crate::component::Component;
use crate::component::access::Tracks;
use crate::meta::short_name;

macro_rules! change_term {
    ($(#[$doc:meta])* $Term:ident, $condition:ident) => {
        $(#[$doc])*
        pub struct $Term<R>(QueryContext, PhantomData<fn(R) -> R>);

        // SAFETY: it uses only the mask.
        unsafe impl<T: Component<Access: Tracks>> Aspect for $Term<&T> {
            type Of<'w> = $Term<&'w T>;
            type Item<'a, M: Mode> = ();
            type Key = Self::Of<'static>;

            fn describe(description: &mut Description) {
                description.$condition::<T>();
            }

            #[inline(always)]
            fn check_terms(&self, check: &mut TermCheck) {
                check.term(self.0);
            }

            #[inline(always)]
            unsafe fn item<'a, M: Mode>(_: &(), _: At) -> Self::Item<'a, M> {}

            pageless!();
        }

        // SAFETY: the term is invariant in `'w`.
        unsafe impl<'w, T: Component<Access: Tracks>> Fetch<'w> for $Term<&'w T> {
            #[inline(always)]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                Self(fetcher.context(), PhantomData)
            }
        }

        iterable!([R] $Term<R>);

        impl<R> fmt::Debug for $Term<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&short_name(type_name::<Self>()))
            }
        }
    };
}

change_term! {
    /// `Added<&T>`: entities must have a `T` that they gained since this system last ran.
    /// See [`Changed`].
    Added, added
}

change_term! {
    /// `Changed<&T>`: entities must have a `T` that was gained, replaced or written to since this
    /// system last ran, however long ago that was.
    ///
    /// `T` needs `#[component(track)]`. The term borrows no values, so it sits beside a `&mut T`. On
    /// a system's first run, every `T` is new. What a system writes through its own pools it is not
    /// told of; what its commands do, it is.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Health(i32);
    /// # #[derive(Component)] struct Redraws(usize);
    ///
    /// fn redraw_bars(hurt: (Inc<&Health>, Changed<&Health>), mut redraws: ResMut<Redraws>) {
    ///     redraws.0 = hurt.count();
    /// }
    ///
    /// let mut world = World::new();
    /// # world.insert_resource(Redraws(0));
    /// let orcs = world.spawn_batch((0..100).map(|_| Health(10)));
    /// let mut pipeline = Pipeline::builder().add_system(redraw_bars).build_and_init(&mut world)?;
    /// pipeline.run(&mut world)?;
    /// world.get_mut::<Health>(orcs[7]).unwrap().0 -= 1;
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.resource::<Redraws>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    Changed, changed
}

change_term! {
    /// `Removed<&T>`: entities must have lost a `T` since this system last ran, even if they have
    /// another by now. See [`Changed`].
    ///
    /// An aspect matches only living entities. To hear of despawned ones too, react to
    /// [`Trigger::Left`](crate::Trigger::Left).
    Removed, removed
}
