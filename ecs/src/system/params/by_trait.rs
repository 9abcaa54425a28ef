//! The parameters for all components that implement a trait.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::ops::Deref;

use super::SystemParam;
use crate::aspect::Usage;
use crate::component::{ComponentId, Disabled};
use crate::entity::{Entity, Slot};
use crate::meta::short_name;
use crate::storage::{Presence, RawPool};
use crate::system::{AccessTarget, Context, Setup, Unavailable};
use crate::util::bits::Fours;
use crate::world::{Cast, Implementors};

/// Reads every component that is [registered](crate::World::register_as) as implementing a trait.
///
/// An entity may have several. Types come in the order of their names. Each value costs a call through a pointer, so
/// an aspect is faster where the type is known. For a lent world, the types are those registered in the pipeline's own.
///
/// ```
/// use ecs::ByTrait;
/// use ecs::prelude::*;
///
/// trait Shape {
///     fn area(&self) -> f32;
/// }
///
/// #[derive(Component)]
/// struct Square(f32);
///
/// impl Shape for Square {
///     fn area(&self) -> f32 {
///         self.0 * self.0
///     }
/// }
///
/// fn measure(shapes: ByTrait<dyn Shape>) {
///     assert_eq!(shapes.iter().map(|(_, shape)| shape.area()).sum::<f32>(), 13.0);
/// }
///
/// let mut world = World::new();
/// world.register_as::<Square, dyn Shape>(|c| c, |c| c)?;
/// world.spawn_batch([Square(2.0), Square(3.0)]);
/// world.run_once(measure)?;
/// # Ok::<(), ecs::Error>(())
/// ```
// This must not be `Clone`: a `ByTraitMut` derefs to one, and a copy could read while that writes.
#[doc(alias = "Hybrid", alias = "trait_query")]
pub struct ByTrait<'w, D: ?Sized + 'static> {
    store: Presence<'w>,
    types: &'w [Box<dyn Cast<D>>],
}

/// As [`ByTrait`], to which it derefs, and also changes the values. A tracked value counts as changed once it is
/// given out.
///
/// ```
/// use ecs::ByTraitMut;
/// use ecs::prelude::*;
///
/// trait Timer {
///     fn tick(&mut self);
/// }
///
/// #[derive(Component)]
/// struct Fuse(u32);
///
/// impl Timer for Fuse {
///     fn tick(&mut self) {
///         self.0 -= 1;
///     }
/// }
///
/// fn tick_all(mut timers: ByTraitMut<dyn Timer>) {
///     timers.iter_mut().for_each(|(_, timer)| timer.tick());
/// }
///
/// let mut world = World::new();
/// world.register_as::<Fuse, dyn Timer>(|c| c, |c| c)?;
/// let bomb = world.spawn(Fuse(3));
/// world.run_once(tick_all)?;
/// assert_eq!(world.get::<Fuse>(bomb).unwrap().0, 2);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct ByTraitMut<'w, D: ?Sized + 'static>(ByTrait<'w, D>);

/// Where one value is, and how it becomes a `D`.
type TraitValueSlot<'a, D> = (&'a dyn Cast<D>, &'a RawPool, Slot);

impl<D: ?Sized> ByTrait<'_, D> {
    fn pools(&self) -> impl Iterator<Item = (&dyn Cast<D>, &RawPool)> {
        self.types
            .iter()
            .filter_map(|cast| Some((&**cast, self.store.pool(cast.id())?)))
    }

    /// The place of each value of an enabled entity. Each comes once, in the order of a walk.
    fn places(&self) -> impl Iterator<Item = TraitValueSlot<'_, D>> {
        let disabled = self.store.disabled();
        self.pools().flat_map(move |(cast, pool)| {
            let blocks = pool.table().occupied().flat_map(move |block| {
                let skipped = disabled.map_or(0, |table| table.bits(block));
                let slots = pool.table().bits(block) & !skipped;
                Fours::parts(slots).map(|part| (block, part))
            });
            Slot::all(blocks).map(move |slot| (cast, pool, slot))
        })
    }

    /// The place that each type has for the entity's value. Each comes once.
    fn places_of(&self, entity: Entity) -> impl Iterator<Item = TraitValueSlot<'_, D>> {
        let slot = self.store.entities().slot_of(entity);
        self.pools()
            .filter_map(move |(cast, pool)| Some((cast, pool, slot?)))
    }

    fn read<'a>(&'a self, (cast, pool, slot): TraitValueSlot<'a, D>) -> Option<(Entity, &'a D)> {
        // SAFETY: the system reads or writes the pool, and writing takes `&mut self`.
        let value = unsafe { pool.value(slot) }?;
        let entity = self.store.entities().entity_at(slot);
        Some((entity, cast.shared(value)))
    }

    /// Every value with its entity, one type after another. [`Disabled`] entities are skipped.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &D)> {
        self.places().filter_map(|place| self.read(place))
    }

    /// The values that one entity has, whether or not it is disabled.
    pub fn get(&self, entity: Entity) -> impl Iterator<Item = &D> {
        let found = self.places_of(entity).filter_map(|place| self.read(place));
        found.map(|(_, value)| value)
    }
}

impl<D: ?Sized> ByTraitMut<'_, D> {
    /// # Safety
    /// The parameter is borrowed exclusively for `'a`, and no other reference to this place is made meanwhile.
    unsafe fn write<'a>(
        &'a self,
        (cast, pool, slot): TraitValueSlot<'a, D>,
    ) -> Option<(Entity, &'a mut D)> {
        // SAFETY: the system writes the pool, and the caller has the only use of the value.
        let value = unsafe { pool.value_mut(slot) }?;
        let entity = self.0.store.entities().entity_at(slot);
        Some((entity, cast.exclusive(value)))
    }

    /// As [`iter`](ByTrait::iter), to change the values.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Entity, &mut D)> {
        let this = &*self;
        let places = this.0.places();
        // SAFETY: `self` stays borrowed exclusively, and each place comes once.
        places.filter_map(move |place| unsafe { this.write(place) })
    }

    /// As [`get`](ByTrait::get), to change the values.
    pub fn get_mut(&mut self, entity: Entity) -> impl Iterator<Item = &mut D> {
        let this = &*self;
        let places = this.0.places_of(entity);
        // SAFETY: `self` stays borrowed exclusively, and each place comes once.
        let found = places.filter_map(move |place| unsafe { this.write(place) });
        found.map(|(_, value)| value)
    }
}

/// The types that a system has claimed. While this exists, no other type can be registered for `D`.
pub struct ClaimedImplementors<D: ?Sized>(Implementors<D>);

impl<D: ?Sized + 'static> ClaimedImplementors<D> {
    fn new(setup: &mut Setup<'_>, usage: Usage) -> Self {
        let types = setup.world.implementors::<D>().clone();
        setup.claim(AccessTarget::Entities, Usage::Presence);
        let disabled = ComponentId::of::<Disabled>();
        setup.claim(AccessTarget::Component(disabled), Usage::Presence);
        for cast in types.iter() {
            let id = cast.id();
            setup.claim(AccessTarget::Component(id), usage);
            if usage == Usage::Write && cast.is_replace_only() {
                let name = short_name(type_name::<D>());
                setup.report(format!(
                    "`{id}` is `replace_only`, so `ByTraitMut<{name}>` cannot change it; take \
                     `ByTrait`, or don't register it"
                ));
            }
        }
        Self(types)
    }
}

// SAFETY: it claims to read each type that it is given.
#[diagnostic::do_not_recommend]
unsafe impl<D: ?Sized + 'static> SystemParam for ByTrait<'_, D> {
    type Param<'w> = ByTrait<'w, D>;
    type State = ClaimedImplementors<D>;

    fn init_state(setup: &mut Setup<'_>) -> ClaimedImplementors<D> {
        ClaimedImplementors::new(setup, Usage::Read)
    }

    unsafe fn fetch<'w>(
        claimed: &'w mut ClaimedImplementors<D>,
        context: Context<'w>,
    ) -> Result<ByTrait<'w, D>, Unavailable> {
        // SAFETY: the claims rule out a `&mut World`.
        let store = unsafe { context.world() }.presence();
        Ok(ByTrait {
            store,
            types: &claimed.0,
        })
    }
}

// SAFETY: it claims to write each type that it is given. It adds no value, so the pools need no `prepare_write`.
#[diagnostic::do_not_recommend]
unsafe impl<D: ?Sized + 'static> SystemParam for ByTraitMut<'_, D> {
    type Param<'w> = ByTraitMut<'w, D>;
    type State = ClaimedImplementors<D>;

    fn init_state(setup: &mut Setup<'_>) -> ClaimedImplementors<D> {
        ClaimedImplementors::new(setup, Usage::Write)
    }

    unsafe fn fetch<'w>(
        claimed: &'w mut ClaimedImplementors<D>,
        context: Context<'w>,
    ) -> Result<ByTraitMut<'w, D>, Unavailable> {
        // SAFETY: a claim to write includes reading.
        unsafe { ByTrait::fetch(claimed, context) }.map(ByTraitMut)
    }
}

impl<'w, D: ?Sized> Deref for ByTraitMut<'w, D> {
    type Target = ByTrait<'w, D>;

    fn deref(&self) -> &ByTrait<'w, D> {
        &self.0
    }
}

/// Shows the types.
impl<D: ?Sized> fmt::Debug for ByTrait<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.types.iter().map(|cast| cast.id()))
            .finish()
    }
}

impl<D: ?Sized> fmt::Debug for ByTraitMut<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
