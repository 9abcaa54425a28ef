//! Giving an entity the components of a bundle.

use super::dynamic::DynamicBundle;
use super::required::RequiredValues;
use crate::component::{
    Bundle, BundleLayout, Component, ComponentId, Key, Sink, StorageType, Value,
};
use crate::entity::Entity;
use crate::error::Error;
use crate::selection::Span;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// A [`Bundle`] or a [`DynamicBundle`](crate::DynamicBundle): anything that can be spawned.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "add `#[derive(Component)]` to a single value, or `#[derive(Bundle)]` to a struct of components",
    note = "a tuple holds up to 16 components or bundles, and tuples can be nested"
)]
pub trait Components: Send + Sized + 'static {
    #[doc(hidden)]
    fn layout(&self) -> Result<&BundleLayout, Error>;

    /// Asks whether the values may be stored. Their types must be registered.
    #[doc(hidden)]
    fn check(&self, world: &World, entity: Option<Entity>) -> Result<(), Error>;

    #[doc(hidden)]
    fn insert_into(self, insertion: &mut Insertion<'_>);

    /// Inserts a lone component by the quicker route, and gives anything else back.
    #[doc(hidden)]
    fn insert_if_single(self, _: &mut World, _: Entity) -> Result<Result<(), Error>, Self> {
        Err(self)
    }

    /// Whether it may name a component twice.
    #[doc(hidden)]
    const MAY_REPEAT: bool = false;

    /// Whether one of its components may require another.
    #[doc(hidden)]
    const MAY_REQUIRE: bool = true;

    #[doc(hidden)]
    fn add_to(self, bundle: &mut DynamicBundle);

    #[doc(hidden)]
    #[track_caller]
    fn spawn_all(all: impl Iterator<Item = Self>, world: &mut World) -> Span {
        world.spawn_each(all)
    }

    #[doc(hidden)]
    fn spawn_in(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity, Error>;
}

impl<B: Bundle> Components for B {
    const MAY_REPEAT: bool = B::LEN > 1;
    const MAY_REQUIRE: bool = B::REQUIRES;

    #[track_caller]
    fn add_to(self, bundle: &mut DynamicBundle) {
        bundle.insert_typed(self);
    }

    #[inline]
    #[track_caller]
    fn spawn_all(all: impl Iterator<Item = Self>, world: &mut World) -> Span {
        world.spawn_bundles(all)
    }

    #[inline(always)]
    fn insert_if_single(
        self,
        world: &mut World,
        entity: Entity,
    ) -> Result<Result<(), Error>, Self> {
        struct Single<'w>(&'w mut World, Entity, Result<(), Error>);

        impl Sink for Single<'_> {
            #[inline(always)]
            fn put<T: Component>(&mut self, value: T) {
                self.2 = self.0.insert(self.1, value).map(drop);
            }
        }

        if const { B::LEN != 1 || B::REQUIRES } {
            return Err(self);
        }
        let mut single = Single(world, entity, Ok(()));
        self.put(&mut single);
        Ok(single.2)
    }

    #[inline(always)]
    fn layout(&self) -> Result<&BundleLayout, Error> {
        BundleLayout::of::<B>()
    }

    #[inline(always)]
    fn check(&self, world: &World, entity: Option<Entity>) -> Result<(), Error> {
        let mut outcome = Ok(());
        if const { B::MAY_BE_REFUSED } {
            self.inspect(&mut |id, value| {
                if outcome.is_ok() {
                    outcome = world.cell().check_value(entity, id, value);
                }
            });
        }
        outcome
    }

    #[inline(always)]
    fn insert_into(self, insertion: &mut Insertion<'_>) {
        self.put(insertion);
    }

    #[inline(always)]
    fn spawn_in(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity, Error> {
        world.spawn_bundle(self, reserved)
    }
}

/// Puts registered components on one living entity, calling hooks and dropping what is replaced.
pub struct Insertion<'w> {
    world: &'w mut World,
    entity: Entity,
    panics: DeferredPanic,
    was_observed: bool,
    /// Nobody is told, as the caller does that later.
    is_quiet: bool,
}

impl<'w> Insertion<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut World, entity: Entity) -> Self {
        Self {
            world,
            entity,
            panics: DeferredPanic::default(),
            was_observed: false,
            is_quiet: false,
        }
    }

    /// Tells nobody, and says whether somebody has to be told.
    #[inline(always)]
    pub(super) fn quietly(
        world: &'w mut World,
        entity: Entity,
        components: impl Components,
    ) -> bool {
        let mut insertion = Self {
            is_quiet: true,
            ..Self::new(world, entity)
        };
        components.insert_into(&mut insertion);
        insertion.panics.resume();
        insertion.was_observed
    }

    /// For an entity that has just come to life.
    pub(crate) fn spawned(world: &'w mut World, entity: Entity) -> Self {
        let mut insertion = Self::new(world, entity);
        if insertion.world.observers.is_listening {
            insertion.was_observed = true;
            (insertion.world).notify_spawned(entity, &[], &mut insertion.panics);
        }
        insertion
    }

    pub(super) fn put_required(&mut self, values: RequiredValues) {
        values.into_iter().for_each(|value| self.put_boxed(value));
    }

    pub(crate) fn put_boxed(&mut self, value: Boxed) {
        let id = value.id();
        let (mut old, mut is_observed) = (None, false);
        self.panics
            .catch(|| (old, is_observed) = self.world.store.insert_boxed(self.entity, value));
        if is_observed {
            self.notify(id, old.as_ref().map(Boxed::value));
        }
        self.panics.catch(|| drop(old));
    }

    #[cold]
    fn notify(&mut self, id: ComponentId, old: Option<&Value>) {
        self.was_observed = true;
        if !self.is_quiet {
            self.world
                .notify_inserted(id, self.entity, old, &mut self.panics);
        }
    }

    #[inline(always)]
    pub(crate) fn finish(mut self) {
        if self.was_observed {
            self.world.apply_deferred(&mut self.panics);
        }
        self.panics.resume();
    }
}

impl Sink for Insertion<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        let key = Key::<T>::new();
        let (mut old, mut is_observed) = (None, false);
        let insert = || (old, is_observed) = self.world.store.insert(&key, self.entity, value);
        match const { T::STORAGE.storage_type() } {
            StorageType::Custom(_) => self.panics.catch(insert),
            _ => insert(),
        }
        if is_observed {
            self.notify(key.id(), old.as_ref().map(|old| old as &Value));
        }
        if std::mem::needs_drop::<T>() && old.is_some() {
            self.panics.catch(|| drop(old));
        }
    }
}
