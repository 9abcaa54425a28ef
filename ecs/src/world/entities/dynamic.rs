//! A bundle that is put together at run time, and the trait that it shares with bundle types.

use std::fmt;

use super::insertion::Insertion;
use crate::component::{Bundle, BundleLayout, Component, ComponentId, Sink};
use crate::entity::Entity;
use crate::error::{Error, or_panic};
use crate::selection::Span;
use crate::storage::{Boxed, RawPool};
use crate::world::World;
use crate::world::debug::Shown;

/// A set of components assembled at run time. It goes wherever a bundle does.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(TagComponent)] struct Boss;
/// # let level = 10;
/// let mut monster = DynamicBundle::new().with(Health(10));
/// if level >= 10 {
///     monster.insert((Boss, Health(500)));
/// }
///
/// let mut world = World::new();
/// let monster = world.spawn(monster);
/// assert_eq!(world.get::<Health>(monster).unwrap().0, 500);
/// ```
#[doc(alias = "BuiltEntity")]
#[derive(Default)]
pub struct DynamicBundle {
    /// The types of `values`, in the same order.
    layout: BundleLayout,
    values: Vec<Boxed>,
}

impl DynamicBundle {
    /// A bundle with no components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, a bundle or all of another `DynamicBundle`, replacing values of the same types.
    ///
    /// # Panics
    /// If `bundle` itself names a component twice.
    #[track_caller]
    pub fn insert<B: Components>(&mut self, bundle: B) {
        bundle.add_to(self);
    }

    #[track_caller]
    fn insert_typed<B: Bundle>(&mut self, bundle: B) {
        // Only a bundle that names no component twice has a layout.
        or_panic(BundleLayout::of::<B>());
        bundle.put(&mut DynamicBundleSink(self));
    }

    /// As [`insert`](Self::insert), for chaining.
    #[must_use]
    #[track_caller]
    pub fn with(mut self, bundle: impl Components) -> Self {
        self.insert(bundle);
        self
    }

    pub(crate) fn insert_boxed(&mut self, value: Boxed) {
        match self.position(value.id()) {
            Some(at) => {
                // The new value may be of another version, and a world that lacks the type takes on the layout's.
                self.layout.ids[at] = value.id();
                self.values[at] = value;
            }
            None => {
                self.layout.push(value.id());
                self.values.push(value);
            }
        }
    }

    fn position(&self, id: ComponentId) -> Option<usize> {
        self.layout.ids.iter().position(|&held| held == id)
    }

    /// The `T`, if there is one.
    pub fn get<T: Component>(&self) -> Option<&T> {
        let at = self.position(ComponentId::of::<T>())?;
        self.values[at].value().downcast_ref()
    }

    /// The `T`, to change.
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        let at = self.position(ComponentId::of::<T>())?;
        self.values[at].downcast_mut()
    }

    /// Takes the `T` out.
    pub fn remove<T: Component>(&mut self) -> Option<T> {
        let at = self.position(ComponentId::of::<T>())?;
        let value = self.values.remove(at);
        let waived = std::mem::take(&mut self.layout.waived);
        self.layout = self.values.iter().map(Boxed::id).collect();
        self.layout.waive(waived);
        value.downcast()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(ComponentId) -> bool) {
        let Self { layout, mut values } = std::mem::take(self);
        values.retain(|value| keep(value.id()));
        for value in values {
            self.insert_boxed(value);
        }
        self.layout.waive(layout.waived);
    }

    /// See [`BundleLayout::waive`].
    pub(super) fn waive(&mut self, ids: Vec<ComponentId>) {
        self.layout.waive(ids);
    }

    /// Whether a spawn has only to write the values to pages: their pools exist, in their versions, and are slotted, they
    /// require no other component, and no observer has to check them or be told.
    fn can_go_straight_to_pages(&self, world: &World) -> bool {
        let is_plain = |id: ComponentId| {
            let is_ready = |pool: &RawPool| !pool.is_observed && pool.id().is_same_version(id);
            world.store.pool(id).is_some_and(is_ready) && id.info().storage_type.is_slotted()
        };
        !world.observers.is_listening
            && self.layout.required.is_empty()
            && self.values.iter().map(Boxed::id).all(is_plain)
    }

    /// The types of the components, in the order that they were first added.
    pub fn components(&self) -> &[ComponentId] {
        &self.layout.ids
    }

    /// Returns a copy of the bundle.
    ///
    /// # Errors
    /// If a component cannot be copied.
    pub fn try_clone(&self) -> Result<Self, Error> {
        let mut copy = Self::copy_of(self.values.iter().map(|held| (held.id(), held.value())))?;
        copy.waive(self.layout.waived.clone());
        Ok(copy)
    }
}

/// A [`Bundle`] or a [`DynamicBundle`]: anything that can be spawned.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "add `#[derive(Component)]` to a single value, or `#[derive(Bundle)]` to a struct of \
            components",
    note = "a tuple holds up to 16 components or bundles, and tuples can be nested"
)]
pub trait Components: Send + Sized + 'static {
    #[doc(hidden)]
    fn layout(&self) -> Result<&BundleLayout, Error>;

    /// Asks whether the values may be stored. Their types must be registered.
    #[doc(hidden)]
    fn check(&self, world: &World, entity: Option<Entity>) -> Result<(), Error>;

    /// The part of `check` that asks whether values of run-time types fit the world's definitions.
    #[doc(hidden)]
    fn check_versions(&self, _: &World) -> Result<(), Error> {
        Ok(())
    }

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

    #[inline]
    fn insert_if_single(
        self,
        world: &mut World,
        entity: Entity,
    ) -> Result<Result<(), Error>, Self> {
        if const { B::LEN != 1 || B::REQUIRES } {
            return Err(self);
        }
        let mut single = SingleInsertion {
            world,
            entity,
            outcome: Ok(()),
        };
        self.put(&mut single);
        Ok(single.outcome)
    }

    #[inline]
    fn layout(&self) -> Result<&BundleLayout, Error> {
        BundleLayout::of::<B>()
    }

    #[inline]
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

    #[inline]
    fn insert_into(self, insertion: &mut Insertion<'_>) {
        self.put(insertion);
    }

    #[inline(always)]
    fn spawn_in(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity, Error> {
        world.spawn_bundle(self, reserved)
    }
}

/// Passes the only component of a bundle to [`World::insert`].
struct SingleInsertion<'w> {
    world: &'w mut World,
    entity: Entity,
    outcome: Result<(), Error>,
}

impl Sink for SingleInsertion<'_> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        self.outcome = self.world.insert(self.entity, value).map(drop);
    }
}

/// Boxes each component of a bundle, and adds it to a dynamic one.
struct DynamicBundleSink<'a>(&'a mut DynamicBundle);

impl Sink for DynamicBundleSink<'_> {
    fn put<T: Component>(&mut self, value: T) {
        self.0.insert_boxed(Boxed::new(value));
    }
}

impl Components for DynamicBundle {
    fn layout(&self) -> Result<&BundleLayout, Error> {
        Ok(&self.layout)
    }

    fn check(&self, world: &World, entity: Option<Entity>) -> Result<(), Error> {
        for held in &self.values {
            world.cell().check_value(entity, held.id(), held.value())?;
        }
        self.check_versions(world)
    }

    fn check_versions(&self, world: &World) -> Result<(), Error> {
        for held in &self.values {
            world.store.check_conforms(held.id(), held.value())?;
        }
        Ok(())
    }

    fn add_to(self, bundle: &mut Self) {
        let waived = bundle.layout.waivers_from(&self.layout);
        for value in self.values {
            bundle.insert_boxed(value);
        }
        bundle.waive(waived);
    }

    fn spawn_in(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity, Error> {
        if !self.can_go_straight_to_pages(world) {
            return world.spawn_and_insert(self, reserved);
        }
        world
            .store
            .spawn_boxed(self.layout.kind, self.values, reserved)
    }

    fn insert_into(self, insertion: &mut Insertion<'_>) {
        for value in self.values {
            insertion.put_boxed(value);
        }
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self
            .values
            .iter()
            .map(|held| Shown(held.id(), held.value()));
        f.debug_list().entries(shown).finish()
    }
}
