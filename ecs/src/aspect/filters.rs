//! The terms that borrow no values.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::context::QueryContext;
use super::mode::Mode;
use super::pool::TermContext;
use super::terms::{iterable, pageless};
use super::{Aspect, At, Cpu, Description, Fetch, Fetcher, Read, ReadOnlyAspect, Rows};
use super::{Term, TermCheck, Usage};
use crate::component::Component;
use crate::component::access::Tracks;
use crate::entity::Entity;
use crate::error::Error;
use crate::meta::short_name;
use crate::world::LongEntity;

/// Declares a term that asks for changes. `$condition` is the method of [`Description`] that adds its condition.
macro_rules! change_term {
    ($(#[$doc:meta])* $Term:ident, $condition:ident) => {
        $(#[$doc])*
        pub struct $Term<R>(TermContext, PhantomData<fn(R) -> R>);

        // SAFETY: it uses only the mask.
        unsafe impl<T: Component<Access: Tracks>> Aspect for $Term<&T> {
            type Of<'w> = $Term<&'w T>;
            type Item<'a, M: Mode> = ();
            type Key = Self::Of<'static>;

            fn describe(description: &mut Description) {
                description.$condition::<T>();
            }

            #[inline]
            fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
                check.term(self.0.get());
            }

            #[inline]
            unsafe fn item<'a, M: Mode>(_: &(), _: At) -> Self::Item<'a, M> {}

            pageless!();
        }

        // SAFETY: the term is invariant in `'w`.
        unsafe impl<'w, T: Component<Access: Tracks>> Fetch<'w> for $Term<&'w T> {
            #[inline]
            fn fetch(fetcher: &Fetcher<'w>) -> Self {
                // SAFETY: the term has the lifetime `'w`.
                Self(unsafe { fetcher.term_context() }, PhantomData)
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
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Torch;
    ///
    /// fn count_new(new: Added<&Torch>, mut seen: Lent<Vec<usize>>) {
    ///     seen.push(new.count());
    /// }
    ///
    /// let mut pipeline = Pipeline::builder().add_system(count_new).build_and_init(&mut world)?;
    /// let mut seen = Vec::<usize>::new();
    /// world.spawn(Torch);
    /// pipeline.lend(&mut seen).run(&mut world)?;
    /// pipeline.lend(&mut seen).run(&mut world)?;
    /// assert_eq!(seen, [1, 0]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    Added, added
}

change_term! {
    /// `Changed<&T>`: entities must have a `T` that was gained, replaced or written to since this
    /// system last ran, however long ago that was.
    ///
    /// `T` needs `#[component(track)]`. The term borrows no values, so it sits beside a `&mut T`. On
    /// a system's first run, every `T` is new. A system is not told of what it writes through its own
    /// pools, but it is told of what its commands do.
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
    /// `AnyChanged<&T>`: as [`Changed`], but it is enough that one of the aspect's `AnyChanged`
    /// components has changed. An entity need not have the others.
    ///
    /// ```
    /// use ecs::AnyChanged;
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Position(i32);
    ///
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Size(i32);
    ///
    /// fn update_bounds(moved_or_resized: (AnyChanged<&Position>, AnyChanged<&Size>)) {
    ///     assert_eq!(moved_or_resized.count(), 2);
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn(Position(0));
    /// world.spawn(Size(1));
    /// world.run_once(update_bounds)?;
    /// # Ok::<(), ecs::Error>(())
    /// ```
    AnyChanged, any_changed
}

change_term! {
    /// `Removed<&T>`: entities must have lost a `T` since this system last ran, even if they have
    /// another by now. See [`Changed`].
    ///
    /// An aspect matches only living entities. To hear of despawned ones too, react to
    /// [`Trigger::Left`](crate::Trigger::Left).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Torch;
    ///
    /// fn stumble(mut in_the_dark: (Removed<&Torch>, Inc<&mut Health>)) {
    ///     in_the_dark.for_each(|((), health)| health.0 -= 1);
    /// }
    ///
    /// let mut pipeline = Pipeline::builder().add_system(stumble).build_and_init(&mut world)?;
    /// let hero = world.spawn((Health(5), Torch));
    /// pipeline.run(&mut world)?;
    /// world.remove::<Torch>(hero);
    /// pipeline.run(&mut world)?;
    /// assert_eq!(world.get(hero), Some(&Health(4)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "RemovedComponents")]
    Removed, removed
}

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
pub struct Matching<A>(TermContext, PhantomData<fn(A) -> A>);

// SAFETY: it uses only the mask, which reads presence bits.
unsafe impl<A: Aspect> Aspect for Matching<A> {
    type Of<'w> = Matching<A::Of<'w>>;
    type Item<'a, M: Mode> = ();
    type Key = Matching<A::Key>;

    fn describe(description: &mut Description) {
        description.limited_part(Usage::Presence, A::describe);
    }

    #[inline]
    fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        check.term(self.0.get());
    }

    #[inline]
    unsafe fn item<'a, M: Mode>(_: &(), _: At) -> Self::Item<'a, M> {}

    pageless!();
}

// SAFETY: it is invariant in `A`, which has the lifetime.
unsafe impl<'w, A: Fetch<'w>> Fetch<'w> for Matching<A> {
    #[inline]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        // SAFETY: the term is invariant in `A`, which cannot outlive `'w`.
        Self(unsafe { fetcher.term_context() }, PhantomData)
    }
}

// SAFETY: it has no pool.
unsafe impl<A: Aspect> ReadOnlyAspect for Matching<A> {}

iterable!([A] Matching<A>);

impl<A> fmt::Debug for Matching<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matching({})", self.0.get().mask)
    }
}

/// Puts the entity in a tuple's row. By itself, it matches every entity.
///
/// The row of a derived aspect has an `entity` field without this.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
/// # let mut world = World::new();
/// fn bury(all: (Entities, Inc<&Health>), mut commands: Commands) {
///     for (entity, _) in all.iter().filter(|(_, health)| health.0 <= 0) {
///         commands.despawn(entity);
///     }
/// }
///
/// let orc = world.spawn(Health(0));
/// world.run_once(bury)?;
/// assert!(!world.is_alive(orc));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Entities<'w>(pub(super) QueryContext<'w>);

impl Entities<'_> {
    /// Whether the entity is alive, whether or not it matches.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.0.world.entities().is_alive(entity)
    }

    /// As [`World::long`](crate::World::long), for a system that cannot take `&World` because it writes.
    ///
    /// ```
    /// # use ecs::{LongEntity, prelude::*};
    /// #[derive(Component)]
    /// struct Nametag(Option<LongEntity>);
    ///
    /// fn label(entities: Entities, mut tags: (Entities, Inc<&mut Nametag>)) {
    ///     tags.for_each(|(entity, tag)| tag.0 = Some(entities.long(entity)));
    /// }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Nametag(None));
    /// world.run_once(label)?;
    /// assert_eq!(world.get::<Nametag>(hero).unwrap().0, Some(world.long(hero)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn long(&self, entity: Entity) -> LongEntity {
        self.0.world.long(entity)
    }

    /// As [`World::resolve`](crate::World::resolve).
    ///
    /// # Errors
    /// If the entity belongs to another world, or is not alive.
    pub fn resolve(&self, long: LongEntity) -> Result<Entity, Error> {
        self.0.world.resolve(long)
    }
}

// SAFETY: it reads only generations, which no term writes.
unsafe impl Aspect for Entities<'_> {
    type Of<'w> = Entities<'w>;
    type Item<'a, M: Mode> = M::Entity<'a>;
    type Key = Entities<'static>;

    fn describe(_: &mut Description) {}

    #[inline]
    fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>) {
        check.term(self.0);
    }

    #[inline]
    unsafe fn item<'a, M: Mode>(_: &(), at: At) -> Self::Item<'a, M> {
        // SAFETY: `at` is within the slots that match, so its entities are alive.
        unsafe { M::entity(at) }
    }

    pageless!();
}

// SAFETY: it borrows for `'w`.
unsafe impl<'w> Fetch<'w> for Entities<'w> {
    #[inline]
    fn fetch(fetcher: &Fetcher<'w>) -> Self {
        Self(fetcher.context)
    }
}

// SAFETY: it has no pool.
unsafe impl ReadOnlyAspect for Entities<'_> {}

iterable!(['w] Entities<'w>);

impl fmt::Debug for Entities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entities({})", self.0.mask)
    }
}
