//! A bundle that is put together at run time.

use std::fmt;

use super::insertion::{Components, Insertion};
use crate::component::{Bundle, BundleLayout, Component, ComponentId, Sink};
use crate::entity::Entity;
use crate::error::{Error, or_panic};
use crate::storage::Boxed;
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
    /// Names the values, in their order.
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
    pub(super) fn insert_typed<B: Bundle>(&mut self, bundle: B) {
        or_panic(BundleLayout::of::<B>());
        bundle.put(&mut Collect(self));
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
            Some(at) => self.values[at] = value,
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
        self.values[self.position(ComponentId::of::<T>())?]
            .value()
            .downcast_ref()
    }

    /// The `T`, to change.
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        let at = self.position(ComponentId::of::<T>())?;
        self.values[at].downcast_mut()
    }

    /// Takes the `T` out.
    pub fn remove<T: Component>(&mut self) -> Option<T> {
        let value = self.values.remove(self.position(ComponentId::of::<T>())?);
        self.layout = self.values.iter().map(Boxed::id).collect();
        value.downcast()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(ComponentId) -> bool) {
        let mut values = std::mem::take(self).values;
        values.retain(|value| keep(value.id()));
        values
            .into_iter()
            .for_each(|value| self.insert_boxed(value));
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
        Self::copy_of(self.values.iter().map(|held| (held.id(), held.value())))
    }
}

struct Collect<'a>(&'a mut DynamicBundle);

impl Sink for Collect<'_> {
    fn put<T: Component>(&mut self, value: T) {
        self.0.insert_boxed(Boxed::new(value));
    }
}

impl Components for DynamicBundle {
    fn layout(&self) -> Result<&BundleLayout, Error> {
        Ok(&self.layout)
    }

    fn check(&self, world: &World, entity: Option<Entity>) -> Result<(), Error> {
        self.values
            .iter()
            .try_for_each(|held| world.cell().check_value(entity, held.id(), held.value()))
    }

    fn add_to(self, bundle: &mut Self) {
        self.values
            .into_iter()
            .for_each(|value| bundle.insert_boxed(value));
    }

    fn spawn_in(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity, Error> {
        world.spawn_erased(self, reserved)
    }

    fn insert_into(self, insertion: &mut Insertion<'_>) {
        self.values
            .into_iter()
            .for_each(|value| insertion.put_boxed(value));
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
