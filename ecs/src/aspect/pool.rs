//! A component's values, by entity.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::mem::transmute;
use std::ops::{Deref, Index, IndexMut};
use std::ptr::NonNull;

use super::context::QueryContext;
use super::plan::TermRole;
use crate::component::access::{Access, InPlace};
use crate::component::{AnyValue, ChangeFlag, Component, ComponentId, Mut};
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::meta::TypeMeta;
use crate::selection::PoolKey;
use crate::storage::{FoundValue, RawPool, View};
use crate::util::panics::DeferredPanic;
use crate::util::version::Version;
use crate::world::{World, WorldCell};

/// A [`QueryContext`] without its lifetime. A term such as `Inc<&'w T>` has no lifetime parameter of its own to
/// give it.
pub(super) struct TermContext(QueryContext<'static>);

impl TermContext {
    /// # Safety
    /// The result does not outlive `'w`.
    #[inline(always)]
    pub unsafe fn new<'w>(context: QueryContext<'w>) -> Self {
        // SAFETY: the lifetime is gone only from the type, as `get` shortens it again.
        Self(unsafe { transmute::<QueryContext<'w>, QueryContext<'static>>(context) })
    }

    #[inline(always)]
    pub fn get(&self) -> QueryContext<'_> {
        self.0
    }
}

/// A pool with its context, and without its type or lifetime. [`Pool`] and the terms with a pool all wrap one.
pub(super) struct PoolPtr {
    pub view: View,
    pub context: TermContext,
    /// The `condition` of the term's `TermPlan`. It is zero if the term checks no condition itself.
    pub condition: u64,
    /// The role of the term that was fetched with this pool, which is what `condition` was worked out for.
    pub role: TermRole,
}

impl PoolPtr {
    #[inline(always)]
    pub fn raw(&self) -> &RawPool {
        self.view.pool()
    }

    #[inline]
    pub fn has(&self, entity: impl PoolKey) -> bool {
        self.slot_of(entity).is_some_and(|slot| self.view.has(slot))
    }

    /// The entity's slot, if it lives in the pool's world.
    #[inline(always)]
    fn slot_of(&self, entity: impl PoolKey) -> Option<Slot> {
        entity.slot_in(self.context.get().world.entities(), self.view.finder())
    }
}

/// Reads the `T` of any entity. Every term that borrows values derefs to one.
///
/// It finds the entity by its handle, or by its [`Location`](crate::Location). Indexing panics if the entity is not
/// alive or has no `T`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Height(f32);
/// fn is_taller(heights: &Pool<Height>, a: Entity, b: Entity) -> bool {
///     heights[a].0 > heights[b].0
/// }
/// # let mut world = World::new();
/// let [oak, fern] = [20.0, 0.5].map(|height| world.spawn(Height(height)));
/// assert!(is_taller(&world.aspect::<Inc<&Height>>(), oak, fern));
/// assert!(is_taller(&world.aspect::<Opt<&mut Height>>(), oak, fern));
/// ```
// Not `Clone`: a `PoolMut` derefs to one, and a copy could read while the `PoolMut` writes.
#[repr(transparent)]
pub struct Pool<'w, T> {
    ptr: PoolPtr,
    borrow: PhantomData<&'w World>,
    component: PhantomData<fn(T) -> T>,
}

/// Reads, writes, adds and removes the `T` of any entity. Every `&mut` term derefs to one.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Default)] struct Hits(u32);
/// # let mut world = World::new();
/// let target = world.spawn(());
/// let mut hits: Opt<&mut Hits> = world.aspect();
/// hits.get_or_insert_with(target, Hits::default)?.0 += 1;
/// hits[target].0 += 1;
/// assert!(hits.add(target, Hits(0)).is_err());
/// assert_eq!(hits.remove(target).unwrap().0, 2);
/// # Ok::<(), ecs::Error>(())
/// ```
#[repr(transparent)]
pub struct PoolMut<'w, T>(Pool<'w, T>);

impl<T: Component> Pool<'_, T> {
    #[inline(always)]
    fn world(&self) -> WorldCell<'_> {
        self.ptr.context.get().world
    }

    /// Stays the same for as long as the values of all existing entities do.
    pub(crate) fn version(&self) -> Version {
        const { assert!(T::Access::IS_REPLACE_ONLY) };
        self.ptr.raw().version.get()
    }

    #[inline(always)]
    fn find(&self, entity: impl PoolKey) -> Option<FoundValue<T>> {
        let slot = self.ptr.slot_of(entity)?;
        // SAFETY: the pool holds `T`s or is empty, and this is a reader of it or its writer.
        unsafe { self.ptr.view.get::<T, false>(slot) }
    }

    #[inline(always)]
    #[track_caller]
    fn or_panic(&self, found: Option<FoundValue<T>>, entity: impl PoolKey) -> FoundValue<T> {
        match found {
            Some(value) => value,
            None => panic_as_lacking(self.world(), entity, ComponentId::of::<T>),
        }
    }

    /// The entity's `T`, if it is alive and has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// let (health, shields): (Opt<&Health>, Opt<&Shield>) = world.aspect();
    /// assert_eq!(health.get(orc), Some(&Health(3)));
    /// assert!(shields.get(orc).is_none());
    /// ```
    #[inline(always)]
    pub fn get(&self, entity: impl PoolKey) -> Option<&T> {
        let (_, value) = self.find(entity)?;
        // SAFETY: the value stays as it is while `self` is borrowed, as changing the pool takes `&mut self`.
        Some(unsafe { value.as_ref() })
    }

    /// Whether the entity is alive and has a `T`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// assert!(world.aspect::<Opt<&Health>>().has(orc));
    /// ```
    #[inline]
    pub fn has(&self, entity: impl PoolKey) -> bool {
        self.ptr.has(entity)
    }

    /// How many entities have a `T`, whether or not they match the aspect.
    pub fn stored(&self) -> usize {
        self.ptr.raw().table().len()
    }

    /// The metadata of `T`.
    pub fn meta(&self) -> &'static TypeMeta {
        T::meta()
    }
}

impl<T: Component> PoolMut<'_, T> {
    #[inline(always)]
    fn find_to_write(&mut self, entity: impl PoolKey) -> Option<FoundValue<T>> {
        let slot = self.0.ptr.slot_of(entity)?;
        // SAFETY: only the writer can be borrowed mutably, and its table covers the world.
        unsafe { self.0.ptr.view.get::<T, true>(slot) }
    }

    /// The entity's `T`, to change.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// let mut health: Opt<&mut Health> = world.aspect();
    /// if let Some(health) = health.get_mut(orc) {
    ///     health.0 -= 1;
    /// }
    /// assert_eq!(health[orc], Health(2));
    /// ```
    #[inline(always)]
    pub fn get_mut(&mut self, entity: impl PoolKey) -> Option<Mut<'_, T>> {
        let found = self.find_to_write(entity)?;
        // SAFETY: this is the writer, and it is borrowed exclusively.
        Some(unsafe { self.0.ptr.view.value_mut::<T>(found) })
    }

    /// The `T` of several entities at once.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let [rich, poor] = [9, 0].map(|coins| world.spawn(Gold(coins)));
    /// let mut gold: Inc<&mut Gold> = world.aspect();
    /// let [a, b] = gold.get_disjoint_mut([rich, poor])?;
    /// std::mem::swap(a, b);
    /// assert!(gold[poor].0 == 9 && gold.get_disjoint_mut([rich, rich]).is_err());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one of the entities lacks a `T`, or is named twice.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Mut<'_, T>; N], Error> {
        let mut values = [(Slot::new(0, 0), NonNull::dangling()); N];
        for (at, &entity) in entities.iter().enumerate() {
            let lacking = || self.world().lacking(entity, ComponentId::of::<T>());
            values[at] = self.find(entity).ok_or_else(lacking)?;
            if entities[..at].contains(&entity) {
                return Err(asked_twice(entity, ComponentId::of::<T>()));
            }
        }
        // SAFETY: this is the writer, and different living entities have different values.
        Ok(values.map(|found| unsafe { self.0.ptr.view.value_mut::<T>(found) }))
    }

    /// Gives the entity a `T`, and returns the one that it had.
    ///
    /// The components that `T` requires are added when the system returns. Outside a system, that is
    /// at the next [`flush`](World::flush) at the latest.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// let mut health: Opt<&mut Health> = world.aspect();
    /// assert_eq!(health.insert(orc, Health(9))?, Some(Health(3)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, or the value would take a unique key that another entity has.
    #[inline(always)]
    pub fn insert(&mut self, entity: impl PoolKey, value: T) -> Result<Option<T>, Error> {
        let view = self.0.ptr.view;
        let world = self.world();
        let slot = self.0.ptr.slot_of(entity);
        let entity = entity.handle_in(world.entities())?;
        let Some(slot) = slot else {
            return Err(world.cannot_receive(entity, view.pool().id()));
        };
        if const { T::Access::IS_REPLACE_ONLY } {
            world.check_value(Some(entity), view.pool().id(), &value)?;
        }
        // Keep this branch down to one call, so that the compiler can move the test out of a loop of inserts.
        if view.is_watched {
            // SAFETY: the pool is borrowed exclusively, and the entity lives in that slot of its world.
            return Ok(unsafe { self.insert_watched(slot, entity, value) });
        }
        // SAFETY: this is the writer of a pool of `T`, which is not watched, and it is borrowed exclusively. The
        // entity lives in that slot of its world.
        let old = unsafe { view.put(slot, entity, value) };
        if const { T::HAS_REQUIREMENTS } && old.is_none() {
            world.queue_required(entity, view.pool().id());
        }
        Ok(old)
    }

    /// The rest of [`insert`](Self::insert), for a pool that has observers or is in a snapshot.
    ///
    /// # Safety
    /// The entity lives in `slot`, and the caller has `&mut self`. This takes `&self` only because a `&mut` would make
    /// the caller's loop reload the pool's fields.
    #[cold]
    #[inline(never)]
    unsafe fn insert_watched(&self, slot: Slot, entity: Entity, value: T) -> Option<T> {
        let view = self.0.ptr.view;
        let world = self.world();
        // SAFETY: this is the writer of that world's pool of `T`, and it is borrowed exclusively.
        let old = unsafe { view.insert(slot, entity, value) };
        if const { T::HAS_REQUIREMENTS } && old.is_none() {
            world.queue_required(entity, view.pool().id());
        }
        if view.is_observed {
            notify(self, entity, old)
        } else {
            old
        }
    }

    /// Gives the entity a `T` that it does not have yet.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let rock = world.spawn(Position(0));
    /// let mut health: Opt<&mut Health> = world.aspect();
    /// health.add(rock, Health(1))?;
    /// assert!(health.add(rock, Health(2)).is_err());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity has a `T` or is not alive, or the value would take a unique key that another entity has.
    /// Nothing changes then.
    #[inline(always)]
    pub fn add(&mut self, entity: impl PoolKey, value: T) -> Result<(), Error> {
        if self.has(entity) {
            let handle = entity.handle_in(self.world().entities())?;
            self.world().check_lacks(handle, self.0.ptr.raw().id())?;
        }
        self.insert(entity, value)?;
        Ok(())
    }

    /// The entity's `T`, made first if it has none.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let rock = world.spawn(Position(0));
    /// let mut health: Opt<&mut Health> = world.aspect();
    /// health.get_or_insert_with(rock, || Health(0))?.0 += 1;
    /// assert_eq!(health[rock], Health(1));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, or the value would take a unique key that another entity has.
    #[inline]
    pub fn get_or_insert_with(
        &mut self,
        entity: impl PoolKey,
        make: impl FnOnce() -> T,
    ) -> Result<Mut<'_, T>, Error> {
        if !self.has(entity) {
            let id = self.0.ptr.raw().id();
            let handle = entity.handle_in(self.world().entities())?;
            self.world().check_can_receive(handle, id)?;
            self.insert(entity, make())?;
        }
        let value = self.get_mut(entity);
        Ok(value.expect("it was there, or has been inserted"))
    }

    /// Takes the entity's `T`, if it is alive and has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// let mut health: Opt<&mut Health> = world.aspect();
    /// assert_eq!(health.remove(orc), Some(Health(3)));
    /// assert_eq!(health.remove(orc), None);
    /// ```
    #[inline(always)]
    pub fn remove(&mut self, entity: impl PoolKey) -> Option<T> {
        let slot = self.0.ptr.slot_of(entity)?;
        // Test for observers first, so that without any the value is not even loaded if the caller ignores it.
        if self.0.ptr.view.is_observed {
            // SAFETY: the pool is borrowed exclusively, and an entity lives in that slot of its world.
            return unsafe { self.remove_and_notify(slot) };
        }
        // SAFETY: this is the writer of a pool of `T`, and it is borrowed exclusively. The slot is of its world.
        unsafe { self.0.ptr.view.remove::<T>(slot) }
    }

    /// The rest of [`remove`](Self::remove), for a pool that has observers.
    ///
    /// # Safety
    /// As for [`insert_watched`](Self::insert_watched).
    #[cold]
    #[inline(never)]
    unsafe fn remove_and_notify(&self, slot: Slot) -> Option<T> {
        // SAFETY: this is the writer of a pool of `T`, and it is borrowed exclusively. The slot is of its world.
        let value = unsafe { self.0.ptr.view.remove::<T>(slot) }?;
        let entity = self.world().entities().entity_at(slot);
        notify(self, entity, Some(value))
    }

    /// Drops every entity's `T`, whether or not it matches the aspect.
    pub fn clear(&mut self) {
        // SAFETY: this is the writer, and it is borrowed exclusively.
        unsafe { clear(&self.0.ptr) }
    }
}

/// The body of [`PoolMut::clear`]. It is not generic, so it is compiled once rather than for each component.
///
/// # Safety
/// The caller is the pool's writer.
unsafe fn clear(ptr: &PoolPtr) {
    let pool = ptr.raw();
    let world = ptr.context.get().world;
    let mut panics = DeferredPanic::default();
    for block in pool.table().occupied() {
        if pool.is_observed {
            for slot in Slot::each((block, pool.table().bits(block))) {
                // SAFETY: the caller is the writer, and observers cannot reach the pool.
                let old = panics.catch_value(|| unsafe { pool.value(slot) }).flatten();
                let entity = world.entities().entity_at(slot);
                world.notify_value(pool.id(), entity, [old, None], &mut panics);
            }
        }
        // SAFETY: the caller is the writer, and the block is the table's.
        unsafe { pool.remove_slots(block, !0, &mut panics) };
    }
    if pool.is_observed {
        world.after_change();
    }
    panics.resume();
}

/// Tells the observers that the entity's `T` has changed from `old` to what the pool holds now.
///
/// It takes `old` by value and returns it, so that the caller's hot path never has to put it in memory.
#[cold]
#[inline(never)]
fn notify<T: Component>(pool: &Pool<'_, T>, entity: Entity, old: Option<T>) -> Option<T> {
    let mut panics = DeferredPanic::default();
    // A custom storage is user code, so even finding the new value may panic.
    if let Some(new) = panics.catch_value(|| pool.get(entity)) {
        let old = old.as_ref().map(|old| old as &AnyValue);
        let new = new.map(|new| new as &AnyValue);
        let id = pool.ptr.raw().id();
        pool.world()
            .notify_value(id, entity, [old, new], &mut panics);
    }
    pool.world().after_change();
    panics.resume();
    old
}

/// It takes the id as a function, so that no code to look that up is compiled into each use of a pool.
#[cold]
#[inline(never)]
#[track_caller]
fn panic_as_lacking(world: WorldCell<'_>, entity: impl PoolKey, id: fn() -> ComponentId) -> ! {
    match entity.handle_in(world.entities()) {
        Ok(entity) => world.lacking(entity, id()).panic(),
        Err(error) => error.panic(),
    }
}

#[cold]
fn asked_twice(entity: Entity, id: ComponentId) -> Error {
    let message =
        format!("the `{id}` of entity {entity} is asked for twice; pass different entities");
    Error::new(ErrorKind::Duplicate, message)
}

impl<'w, T> Deref for PoolMut<'w, T> {
    type Target = Pool<'w, T>;

    #[inline(always)]
    fn deref(&self) -> &Pool<'w, T> {
        &self.0
    }
}

impl<T: Component, K: PoolKey> Index<K> for Pool<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, entity: K) -> &T {
        let (_, value) = self.or_panic(self.find(entity), entity);
        // SAFETY: the value stays as it is while `self` is borrowed, as changing the pool takes `&mut self`.
        unsafe { value.as_ref() }
    }
}

impl<T: Component, K: PoolKey> Index<K> for PoolMut<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, entity: K) -> &T {
        &self.0[entity]
    }
}

impl<T: Component<Access: InPlace>, K: PoolKey> IndexMut<K> for PoolMut<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, entity: K) -> &mut T {
        let found = self.find_to_write(entity);
        let (slot, mut value) = self.or_panic(found, entity);
        self.0.ptr.view.mark_written(slot.block());
        // SAFETY: this is the writer, and it is borrowed exclusively.
        unsafe {
            self.0.ptr.view.set_flag::<T>(slot, ChangeFlag::Changed);
            value.as_mut()
        }
    }
}

impl<T: Component> fmt::Debug for Pool<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pool({} × {})", self.stored(), self.meta().name())
    }
}

impl<T: Component> fmt::Debug for PoolMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
