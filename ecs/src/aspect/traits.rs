//! The `Aspect` trait, with all the ways to use an aspect.
#![allow(unsafe_code)]

use super::context::QueryContext;
use super::mode::{ChunkMut, Mode, RowMut, RowRef};
use super::{At, Cpu, Description, Fetch, Plan, Read, Rows, TermCheck, parallel, rows, walk};
use crate::entity::Entity;
use crate::error::Error;
use crate::mask::{Mask, Mismatch};
use crate::selection::{Group, Locations, Selection, Span};

/// What aspect `A` yields for one entity, or in another [`mode`](super::mode).
pub type Row<'a, A, M = RowMut> = <A as Aspect>::Item<'a, M>;

/// A filter on entities together with the pools to work on them: a term, a tuple of up to 16
/// aspects, or a struct that derives this.
///
/// | Term | Filter | In a row | As a pool |
/// |---|---|---|---|
/// | [`Inc`] | has `T` | `&T` or `&mut T` | [`Pool`] or [`PoolMut`] |
/// | [`Opt`] | none | an `Option` of those | the same |
/// | [`AnyOf`] | has one of the aspect's `AnyOf` terms | as `Opt` | the same |
/// | [`Exc`] | lacks `T` | `()` | `has`, or with `&mut` a [`PoolMut`] |
/// | [`Added`], [`Changed`], [`Removed`] | that happened since the system last ran | `()` | none |
/// | [`AnyChanged`] | one of the aspect's `AnyChanged` terms has changed | `()` | none |
/// | [`Read`] | another aspect's | its row, read-only | its fields, read-only |
/// | [`Disjoint`] | another aspect's | its row | none, so that two can share a component |
/// | [`Matching`] | another aspect's | `()` | none |
/// | [`Target`], [`OptTarget`] | is linked to a match of another aspect; none | that entity's row, read-only | none |
/// | [`Entities`] | none | the entity | none |
///
/// Walking is limited to the entities that the whole aspect matches, even when it starts from one
/// field. A field used as a pool reaches any entity.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(TagComponent)] struct Frozen;
/// #[derive(Aspect)]
/// struct Movers<'w> {
///     position: Inc<&'w mut Position>,
///     velocity: Inc<&'w Velocity>,
///     frozen: Exc<&'w Frozen>,
/// }
///
/// let mut world = World::new();
/// let ball = world.spawn((Position(0.0), Velocity(2.0)));
/// let mut movers: Movers = world.aspect();
/// movers.for_each(|row: MoversRow| row.position.0 += row.velocity.0);
/// movers.position[ball].0 += 1.0;
/// assert_eq!(movers.position[ball].0, 3.0);
/// ```
///
/// [`Inc`]: super::Inc
/// [`Opt`]: super::Opt
/// [`AnyOf`]: super::AnyOf
/// [`Exc`]: super::Exc
/// [`Added`]: super::Added
/// [`Changed`]: super::Changed
/// [`Removed`]: super::Removed
/// [`Matching`]: super::Matching
/// [`AnyChanged`]: super::AnyChanged
/// [`Disjoint`]: super::Disjoint
/// [`Entities`]: super::Entities
/// [`Target`]: crate::Target
/// [`OptTarget`]: crate::OptTarget
/// [`Pool`]: super::Pool
/// [`PoolMut`]: super::PoolMut
///
/// # Panics
/// The methods panic if the terms were not fetched together, as after swapping fields between
/// aspects.
///
/// # Safety
/// Only the derive implements this. The hidden methods all visit the same terms, and `describe`
/// reports all that the others use.
#[doc(alias = "Query")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an aspect or a term",
    label = "not an aspect or a term",
    note = "the terms are `Inc`, `Exc`, `Opt` and `AnyOf` of `&Component` or `&mut Component`, \
            `Added`, `Changed` and `Removed` of `&Component`, `Read`, `Matching`, `Disjoint` and \
            `Target` of an aspect, and `Entities`",
    note = "a tuple of terms is an aspect, and so is a struct with `#[derive(Aspect)]`"
)]
pub unsafe trait Aspect: Send + Sync + Sized {
    /// This aspect, borrowing the world for `'w`. A system that is generic over `A` takes `A::Of<'_>`.
    type Of<'w>: for<'other> Fetch<'w, Block = Self::Block, Of<'other> = Self::Of<'other>>;

    /// What the aspect yields in mode `M`. [`Row`] is short for it.
    type Item<'a, M: Mode>;

    /// A type whose `TypeId` stands for the aspect, whatever its lifetime. Plans are cached under it.
    #[doc(hidden)]
    type Key: 'static;

    /// The terms' pages for one block.
    #[doc(hidden)]
    type Block: Copy;

    /// Reports each term's conditions and borrows, from which the aspect's plan is made.
    #[doc(hidden)]
    fn describe(description: &mut Description);

    /// Has each term report to `check`.
    #[doc(hidden)]
    fn check_terms<'a>(&'a self, check: &mut TermCheck<'a>);

    /// Loads a block for items of mode `M`, and clears the `slots` that fail the terms' own conditions.
    #[doc(hidden)]
    fn block<M: Mode>(&self, index: usize, slots: &mut u64) -> Self::Block;

    /// The slots at which a chunk cannot go on from the slot before.
    #[doc(hidden)]
    fn breaks(block: &Self::Block) -> u64;

    /// Makes the row or chunk at `at`.
    ///
    /// # Safety
    /// `block` is the current state of `at`'s block, loaded for `M`, and `at` lies within the slots
    /// that loading it left set. For `'a`, the caller holds the aspect. If `M` is mutable, the caller
    /// holds it exclusively, and no other item has these slots.
    #[doc(hidden)]
    unsafe fn item<'a, M: Mode>(block: &Self::Block, at: At) -> Self::Item<'a, M>;

    /// Calls `body`, telling the compiler that nothing else touches the pages that it writes.
    ///
    /// # Safety
    /// The caller holds the aspect exclusively, `block` has a match, no item of it exists yet, and
    /// the processor is a `C`.
    #[doc(hidden)]
    unsafe fn with_noalias<C: Cpu, R>(block: Self::Block, body: impl FnOnce(Self::Block) -> R)
    -> R;

    /// Calls `f` with each row. This is the fastest way to walk an aspect.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// let mut all: Inc<&mut Health> = world.aspect();
    /// all.for_each(|health| health.0 *= 2);
    /// assert_eq!(all.iter().map(|health| health.0).sum::<i32>(), 14);
    /// ```
    #[inline]
    #[track_caller]
    fn for_each<'a>(&'a mut self, mut f: impl FnMut(Row<'a, Self>)) {
        let scan = TermCheck::of(self).scan().one_by_one();
        // SAFETY: the aspect is held exclusively for `'a`, and the scan is its own and fresh.
        unsafe { walk::fold(self, scan, (), move |(), row| f(row)) }
    }

    /// Calls `f` with each row, and stops at its first error.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// let mut all: Inc<&Health> = world.aspect();
    /// let checked = all.try_for_each(|health| if health.0 > 3 { Err(health.0) } else { Ok(()) });
    /// assert_eq!(checked, Err(4));
    /// ```
    ///
    /// # Errors
    /// Returns the first error that `f` returns.
    #[inline]
    #[track_caller]
    fn try_for_each<'a, E>(
        &'a mut self,
        f: impl FnMut(Row<'a, Self>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.iter_mut().try_for_each(f)
    }

    /// Calls `f` with each row, on rayon's threads if the `parallel` feature is on.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone)] struct Velocity(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..10_000).map(|_| (Position(0), Velocity(1))));
    /// let mut movers: (Inc<&mut Position>, Inc<&Velocity>) = world.aspect();
    /// movers.par_for_each(|(position, velocity)| position.0 += velocity.0);
    /// assert!(movers.iter().all(|(position, _)| position.0 == 1));
    /// ```
    #[doc(alias = "par_iter", alias = "par_iter_mut")]
    #[inline]
    #[track_caller]
    fn par_for_each<'a>(&'a mut self, f: impl Fn(Row<'a, Self>) + Sync) {
        let aspect = &*self;
        let scan = TermCheck::of(aspect).scan();
        let block_count = scan.store().entities().blocks();
        parallel::split(block_count, &|blocks| {
            let scan = scan.clone().limited_to(blocks).one_by_one();
            // SAFETY: the aspect is held exclusively for `'a`, and each block is in one range only.
            unsafe { walk::fold(aspect, scan, (), |(), row| f(row)) }
        });
    }

    /// As [`par_for_each`](Self::par_for_each), but a thread is given at least `smallest` rows at a time.
    ///
    /// With fewer than twice as many rows in all, the calling thread does the work. Use this where a row is too
    /// little work to be worth waking a thread.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Age(u32);
    /// # let mut world = World::new();
    /// let trees = world.spawn_batch((0..10_000).map(|_| Age(0)));
    /// let mut ages: Inc<&mut Age> = world.aspect();
    /// ages.par_for_each_batched(2_000, |age| age.0 += 1);
    /// assert_eq!(ages[trees[9_999]].0, 1);
    /// ```
    #[inline]
    #[track_caller]
    fn par_for_each_batched<'a>(&'a mut self, smallest: usize, f: impl Fn(Row<'a, Self>) + Sync) {
        let aspect = &*self;
        let scan = TermCheck::of(aspect).scan();
        // `scan` leaves some conditions to the terms, so counting the matches takes a scan that checks them all.
        let matches = QueryContext::of(aspect).scan();
        parallel::split_matches(matches, smallest, &|blocks| {
            let scan = scan.clone().limited_to(blocks).one_by_one();
            // SAFETY: the aspect is held exclusively for `'a`, and each block is in one range only.
            unsafe { walk::fold(aspect, scan, (), |(), row| f(row)) }
        });
    }

    /// As [`par_for_each_batched`](Self::par_for_each_batched), for the matching entities in a span or group. A
    /// thread is given at least `smallest` of its handles at a time.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # let mut world = World::new();
    /// let army = world.spawn_batch((0..1_000).map(|_| Health(10)));
    /// let in_blast: Group = army[..600].iter().copied().collect();
    /// let mut health: Inc<&mut Health> = world.aspect();
    /// health.par_for_each_in(&in_blast, 100, |health| health.0 -= 4);
    /// assert_eq!((health[army[599]].0, health[army[600]].0), (6, 10));
    /// ```
    #[inline]
    #[track_caller]
    fn par_for_each_in<'a>(
        &'a mut self,
        selection: &impl Selection,
        smallest: usize,
        f: impl Fn(Row<'a, Self>) + Sync,
    ) {
        let aspect = &*self;
        let check = TermCheck::of(aspect);
        // SAFETY: a `Selection` has no handle twice.
        let handles = unsafe { Span::build(|list| list.extend(selection.handles())) };
        parallel::split_list(&handles, smallest, &|part| {
            for &entity in part {
                // SAFETY: the aspect is held exclusively for `'a`, and the term check is its own. Each handle is in
                // one part only, and no two living handles share a slot.
                if let Some(row) = unsafe { rows::look_up::<_, RowMut>(aspect, &check, entity) } {
                    f(row);
                }
            }
        });
    }

    /// Maps each read-only row in parallel, and returns the results in the order of the rows.
    ///
    /// So a parallel loop can decide what to spawn or despawn, whatever the number of threads.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// fn reap(all: (Entities, Inc<&Health>), mut commands: Commands) {
    ///     let doomed = all.par_map(|(e, health)| (health.0 <= 0).then_some(e));
    ///     for entity in doomed.into_iter().flatten() {
    ///         commands.despawn(entity);
    ///     }
    /// }
    /// # let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|i| Health(i % 4)));
    /// world.run_once(reap)?;
    /// assert_eq!(world.len(), 750);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    fn par_map<'a, R: Send>(&'a self, f: impl Fn(Row<'a, Self, RowRef>) -> R + Sync) -> Vec<R> {
        parallel::map(self, f)
    }

    /// Calls `f` with each run of matching entities whose values lie side by side, as slices.
    ///
    /// A run has 1 to 64 entities. An optional term is present for all of it or for none.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Copy)] struct Vertex([f32; 2]);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..100).map(|i| Vertex([i as f32, 0.0])));
    /// let mut upload = Vec::new();
    /// world.aspect::<Inc<&Vertex>>().for_each_chunk(|run| upload.extend_from_slice(run));
    /// assert_eq!(upload.len(), 100);
    /// ```
    #[inline]
    #[track_caller]
    fn for_each_chunk(&mut self, f: impl FnMut(Row<'_, Self, ChunkMut>)) {
        walk::chunks(self, f);
    }

    /// Calls `f` once for each unordered pair of different rows.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Handshakes(u32);
    /// # let mut world = World::new();
    /// let guests = world.spawn_batch((0..5).map(|_| Handshakes(0)));
    /// let mut all: Inc<&mut Handshakes> = world.aspect();
    /// all.for_each_pair(|a, b| {
    ///     a.0 += 1;
    ///     b.0 += 1;
    /// });
    /// assert_eq!(all[guests[0]].0, 4);
    /// ```
    #[doc(alias = "iter_combinations")]
    #[inline]
    #[track_caller]
    fn for_each_pair(&mut self, f: impl for<'a> FnMut(Row<'a, Self>, Row<'a, Self>)) {
        rows::pairs(self, f);
    }

    /// Returns an iterator over the rows, which gives `&T` even for a `&mut T` term.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// let all: Inc<&Health> = world.aspect();
    /// assert_eq!(all.iter().map(|health| health.0).max(), Some(4));
    /// ```
    #[inline]
    #[track_caller]
    fn iter(&self) -> Rows<'_, Read<Self>> {
        Rows::shared(self)
    }

    /// Returns an iterator over the rows. `for row in &mut aspect` does the same, for any aspect but a tuple.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone)] struct Velocity(i32);
    /// # let mut world = World::new();
    /// let ball = world.spawn((Position(0), Velocity(2)));
    /// let mut movers: (Inc<&mut Position>, Inc<&Velocity>) = world.aspect();
    /// for (position, velocity) in movers.iter_mut() {
    ///     position.0 += velocity.0;
    /// }
    /// assert_eq!(world.get(ball), Some(&Position(2)));
    /// ```
    #[inline]
    #[track_caller]
    fn iter_mut(&mut self) -> Rows<'_, Self> {
        Rows::exclusive(self)
    }

    /// Returns the read-only rows of the matching entities in a span or a group, in the order of that span or
    /// group.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// let all: Inc<&Health> = world.aspect();
    /// let mut strongest_first = all.entities();
    /// strongest_first.sort_by_key(|entity| -all[entity].0);
    /// assert!(all.iter_in(&strongest_first).map(|health| health.0).eq([4, 3]));
    /// ```
    #[inline]
    #[track_caller]
    fn iter_in<'a>(
        &'a self,
        selection: &'a impl Selection,
    ) -> impl Iterator<Item = Row<'a, Self, RowRef>> {
        let check = TermCheck::of(self);
        // SAFETY: the aspect is held for `'a`, and the term check is its own.
        let row_of = move |entity| unsafe { rows::look_up(self, &check, entity) };
        selection.handles().filter_map(row_of)
    }

    /// Returns the rows of the matching entities in a span or a group, in the order of that span or group.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # let mut world = World::new();
    /// let [near, far] = [(); 2].map(|()| world.spawn(Health(10)));
    /// let blast: Group = [near, world.spawn(())].into_iter().collect();
    ///
    /// let mut health: Inc<&mut Health> = world.aspect();
    /// health.iter_mut_in(&blast).for_each(|health| health.0 -= 4);
    /// assert_eq!((health[near].0, health[far].0), (6, 10));
    /// assert_eq!(health.iter_in(&blast).count(), 1);
    /// assert_eq!(*health.entities_in(&blast), [near]);
    /// assert_eq!(health.to_group_in(&blast), &health.to_group() & &blast);
    /// ```
    #[inline]
    #[track_caller]
    fn iter_mut_in<'a>(
        &'a mut self,
        selection: &'a impl Selection,
    ) -> impl Iterator<Item = Row<'a, Self>> {
        let aspect = &*self;
        let check = TermCheck::of(aspect);
        // SAFETY: the aspect is held exclusively for `'a`, and the term check is its own. No handle
        // comes twice, and no two living handles share a slot.
        let row_of = move |entity| unsafe { rows::look_up(aspect, &check, entity) };
        selection.handles().filter_map(row_of)
    }

    /// The entity's read-only row, if it matches.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let awake = world.spawn(Health(3));
    /// let frozen = world.spawn((Health(4), Frozen));
    /// let active: (Inc<&Health>, Exc<&Frozen>) = world.aspect();
    /// assert_eq!(active.row(awake), Some((&Health(3), ())));
    /// assert!(active.row(frozen).is_none());
    /// ```
    #[doc(alias = "get", alias = "query_one")]
    #[inline]
    #[track_caller]
    fn row(&self, entity: Entity) -> Option<Row<'_, Self, RowRef>> {
        // SAFETY: the aspect is held for as long as the row lives.
        unsafe { rows::look_up(self, &TermCheck::of(self), entity) }
    }

    /// The entity's row, if it matches.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// let knight = world.spawn((Health(3), Shield(2)));
    /// if let Some((health, shield)) = world.aspect::<(Inc<&mut Health>, Inc<&Shield>)>().row_mut(knight) {
    ///     health.0 += shield.0;
    /// }
    /// assert_eq!(world.get(knight), Some(&Health(5)));
    /// ```
    #[doc(alias = "get_mut", alias = "query_one_mut")]
    #[inline]
    #[track_caller]
    fn row_mut(&mut self, entity: Entity) -> Option<Row<'_, Self>> {
        // SAFETY: the aspect is held exclusively for as long as the row lives.
        unsafe { rows::look_up(self, &TermCheck::of(self), entity) }
    }

    /// The rows of several entities at once, if they all match and none comes twice.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let [buyer, seller] = [10, 0].map(|gold| world.spawn(Gold(gold)));
    /// let mut purses: Inc<&mut Gold> = world.aspect();
    /// if let Some([from, to]) = purses.rows_mut([buyer, seller]) {
    ///     to.0 += std::mem::take(&mut from.0);
    /// }
    /// assert_eq!(purses[seller].0, 10);
    /// ```
    #[doc(alias = "get_many_mut")]
    #[inline]
    #[track_caller]
    fn rows_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Option<[Row<'_, Self>; N]> {
        let has_repeats = (0..N).any(|at| entities[..at].contains(&entities[at]));
        if has_repeats {
            return None;
        }
        let aspect = &*self;
        let check = TermCheck::of(aspect);
        // SAFETY: the aspect is held exclusively for as long as the rows live. No handle comes twice,
        // and no two living handles share a slot.
        let row_of = |entity| unsafe { rows::look_up::<_, RowMut>(aspect, &check, entity) };
        let rows = entities.map(row_of);
        if !rows.iter().all(Option::is_some) {
            return None;
        }
        Some(rows.map(|row| row.expect("all are there")))
    }

    /// The entities that match now. The list borrows nothing, so a loop over it may add and remove.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// let mut all: Inc<&mut Health> = world.aspect();
    /// for entity in all.entities() {
    ///     if all[entity].0 < 4 {
    ///         all.remove(entity);
    ///     }
    /// }
    /// assert_eq!(all.count(), 1);
    /// ```
    #[inline]
    #[track_caller]
    fn entities(&self) -> Span {
        walk::entities(self)
    }

    /// The [`Location`](crate::Location)s of the entities that match now. It is the quickest loop that indexes pools.
    ///
    /// It has the order of [`entities`](Self::entities). It borrows the world but not the aspect, so the loop may add
    /// and remove components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component)] struct Poison(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(5), Poison(2)));
    /// let mut sick: (Inc<&mut Health>, Inc<&mut Poison>) = world.aspect();
    /// for e in sick.locations() {
    ///     sick.0[e].0 -= sick.1[e].0;
    ///     sick.1.remove(e);
    /// }
    /// assert_eq!(world.get(orc), Some(&Health(3)));
    /// ```
    #[inline]
    #[track_caller]
    fn locations<'w>(&self) -> Locations<'w>
    where
        Self: 'w,
    {
        walk::locations(self)
    }

    /// The matching entities in a span or a group, in the order of that span or group.
    /// See [`iter_mut_in`](Self::iter_mut_in) for an example.
    #[track_caller]
    fn entities_in(&self, selection: &impl Selection) -> Span {
        let context = QueryContext::of(self);
        let matches = selection
            .handles()
            .filter(|&entity| context.contains(entity));
        // SAFETY: a `Selection` has no handle twice.
        unsafe { Span::build(|list| list.extend(matches)) }
    }

    /// The entities that match now, as a set.
    #[track_caller]
    fn to_group(&self) -> Group {
        self.entities().into_iter().collect()
    }

    /// The matching entities in a span or a group, as a set.
    #[track_caller]
    fn to_group_in(&self, selection: &impl Selection) -> Group {
        self.entities_in(selection).into_iter().collect()
    }

    /// How many entities match.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch([3, 4].map(Health));
    /// assert_eq!(world.aspect::<Inc<&Health>>().count(), 2);
    /// ```
    #[inline]
    #[track_caller]
    fn count(&self) -> usize {
        QueryContext::of(self).count()
    }

    /// Whether no entity matches.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Player;
    /// # let mut world = World::new();
    /// assert!(world.aspect::<Inc<&Player>>().is_empty());
    /// ```
    #[inline]
    #[track_caller]
    fn is_empty(&self) -> bool {
        QueryContext::of(self).is_empty()
    }

    /// Whether the entity is alive and matches.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(3), Frozen));
    /// assert!(!world.aspect::<(Inc<&Health>, Exc<&Frozen>)>().contains(orc));
    /// ```
    #[inline]
    #[track_caller]
    fn contains(&self, entity: Entity) -> bool {
        QueryContext::of(self).contains(entity)
    }

    /// Returns the one entity that matches. A system can take a [`Single`](crate::Single) instead.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Player;
    /// # let mut world = World::new();
    /// let hero = world.spawn(Player);
    /// assert_eq!(world.aspect::<Inc<&Player>>().single()?, hero);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no entity matches, or several do.
    #[inline]
    #[track_caller]
    fn single(&self) -> Result<Entity, Error> {
        let context = QueryContext::of(self);
        context.at_most_one()?.ok_or_else(|| context.not_single())
    }

    /// The conditions that the entity fails. There are none if it matches.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Velocity(f32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let statue = world.spawn(Frozen);
    /// let movers: (Inc<&Velocity>, Exc<&Frozen>) = world.aspect();
    /// let reasons: Vec<_> = movers.explain(statue).iter().map(|why| why.to_string()).collect();
    /// assert_eq!(reasons, ["lacks `Velocity`", "has `Frozen`, which is excluded"]);
    /// ```
    #[track_caller]
    fn explain(&self, entity: Entity) -> Vec<Mismatch> {
        let context = QueryContext::of(self);
        context.mask.explain(context.world.presence(), entity)
    }

    /// Returns the aspect's filter as a [`Mask`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Enemy;
    /// # #[derive(TagComponent)] struct Dead;
    /// #[derive(Aspect)]
    /// #[aspect(inc(Enemy), exc(Dead))]
    /// struct Targets<'w> {
    ///     health: Inc<&'w mut Health>,
    /// }
    /// assert_eq!(Targets::mask()?.to_string(), "inc(Enemy, Health) exc(Dead)");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the aspect contradicts itself, asks for changes, or has a `Target`, which no mask can express.
    fn mask() -> Result<&'static Mask, Error> {
        Plan::unbound::<Self>()?.public_mask()
    }
}

/// What a field of a derived aspect can be without `#[aspect(combine)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a single term",
    label = "not a term",
    note = "to nest another aspect or a tuple, put `#[aspect(combine)]` above this field"
)]
pub trait Term {}
