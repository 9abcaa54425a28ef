//! Reading and changing the components of one entity.

use super::dynamic::{Components, DynamicBundle};
use super::insertion::Insertion;
use crate::component::access::Access;
use crate::component::{AnyValue, Bundle, BundleLayout, Component, ComponentId, Key, Mut, Source};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, or_panic};
use crate::util::panics::DeferredPanic;
use crate::world::World;
use crate::world::cell::WorldCell;

impl World {
    /// The entity's `T`, if it is alive and has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// assert_eq!(world.get::<Health>(orc), Some(&Health(3)));
    /// ```
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.store.get(entity)
    }

    /// The entity's `T`, to change.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.get_mut::<Health>(orc).unwrap().0 -= 1;
    /// assert_eq!(world.get(orc), Some(&Health(2)));
    /// ```
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        self.store.get_mut::<T>(entity)
    }

    /// Whether the entity is alive and has a `T`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// assert!(world.has::<Health>(orc) && !world.has::<Frozen>(orc));
    /// ```
    #[doc(alias = "satisfies")]
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.has_id(entity, ComponentId::of::<T>())
    }

    /// As [`has`](Self::has), by id.
    #[inline]
    pub fn has_id(&self, entity: Entity, id: ComponentId) -> bool {
        self.cell().has_id(entity, id)
    }

    /// Gives the entity a `T`, and returns the one that it had.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] struct Health(i32);
    /// let mut world = World::new();
    /// let hero = world.spawn(());
    /// assert_eq!(world.insert(hero, Health(5))?, None);
    /// assert_eq!(world.insert(hero, Health(9))?, Some(Health(5)));
    /// assert!(world.add(hero, Health(1)).is_err());
    /// assert_eq!(world.remove::<Health>(hero), Some(Health(9)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, or the value would take a unique key that another entity has.
    #[doc(alias = "insert_one")]
    #[inline]
    pub fn insert<T: Component>(&mut self, entity: Entity, value: T) -> Result<Option<T>, Error> {
        let key = Key::<T>::new();
        if const { T::HAS_REQUIREMENTS } && !self.has_id(entity, key.id()) {
            return self.insert_bundle(entity, value).map(|()| None);
        }
        self.cell().check_can_receive(entity, key.id())?;
        self.register_id(key.id())?;
        if const { T::Access::IS_REPLACE_ONLY } {
            self.cell().check_value(Some(entity), key.id(), &value)?;
        }
        let (old, is_observed) = self.store.insert(&key, entity, value);
        if is_observed {
            self.react_to_insert(key.id(), entity, old.as_ref().map(|old| old as &AnyValue));
        }
        Ok(old)
    }

    #[cold]
    fn react_to_insert(&mut self, id: ComponentId, entity: Entity, old: Option<&AnyValue>) {
        let mut panics = DeferredPanic::default();
        self.notify_inserted(id, entity, old, &mut panics);
        self.end_change(panics);
    }

    /// Gives the entity a `T` that it does not have yet.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.add(orc, Shield(1))?;
    /// assert!(world.add(orc, Health(9)).is_err());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity has a `T` or is not alive, or the value would take a unique key that another entity has.
    /// Nothing changes then.
    #[inline]
    pub fn add<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Error> {
        self.cell().check_lacks(entity, ComponentId::of::<T>())?;
        self.insert(entity, value).map(drop)
    }

    /// Takes the entity's `T`, if it is alive and has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// assert_eq!(world.remove::<Health>(orc), Some(Health(3)));
    /// ```
    #[doc(alias = "remove_one")]
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let key = Key::<T>::new();
        let (value, is_observed) = self.store.remove(&key, entity)?;
        if is_observed {
            self.react_to_remove(key.id(), entity, &value);
        }
        Some(value)
    }

    #[cold]
    pub(super) fn react_to_remove(&mut self, id: ComponentId, entity: Entity, value: &AnyValue) {
        let mut panics = DeferredPanic::default();
        self.cell()
            .notify_value(id, entity, [Some(value), None], &mut panics);
        self.end_change(panics);
    }

    /// Gives the entity all of a bundle's components, replacing those that it has.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Burning(u32);
    /// # #[derive(Component)] struct Light(f32);
    /// let mut world = World::new();
    /// let torch = world.spawn(Light(0.0));
    /// assert!(world.add_bundle(torch, (Burning(5), Light(1.0))).is_err());
    /// assert!(!world.has::<Burning>(torch));
    ///
    /// world.insert_bundle(torch, (Burning(5), Light(1.0)))?;
    /// let (burning, light) = world.take_bundle::<(Burning, Light)>(torch).unwrap();
    /// assert_eq!((burning.0, light.0), (5, 1.0));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, the bundle names a component twice, or a unique key is taken. Nothing
    /// changes then.
    #[inline]
    pub fn insert_bundle(
        &mut self,
        entity: Entity,
        components: impl Components,
    ) -> Result<(), Error> {
        match components.insert_if_single(self, entity) {
            Ok(outcome) => outcome,
            Err(several) => self.insert_several(entity, several),
        }
    }

    #[inline]
    fn insert_several<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
    ) -> Result<(), Error> {
        let layout = components.layout()?;
        match layout.ids.first() {
            Some(&id) => self.cell().check_can_receive(entity, id)?,
            None => {
                self.store.entities.check_alive(entity)?;
            }
        }
        self.register_layout(layout)?;
        components.check(self, Some(entity))?;
        if const { C::MAY_REQUIRE } && layout.has_requirements {
            let gains = self.gains_of_insertion(entity, layout)?;
            let mut insertion = Insertion::new(self, entity);
            insertion.defer_additions();
            components.insert_into(&mut insertion);
            insertion.put_gains(gains);
            insertion.finish();
            return Ok(());
        }
        let mut insertion = Insertion::new(self, entity);
        components.insert_into(&mut insertion);
        insertion.finish();
        Ok(())
    }

    /// As [`insert_bundle`](Self::insert_bundle), for components that the entity does not have yet.
    ///
    /// # Errors
    /// If the entity has any of the components, and wherever `insert_bundle` fails. Nothing changes then.
    pub fn add_bundle(&mut self, entity: Entity, components: impl Components) -> Result<(), Error> {
        for &id in &components.layout()?.ids {
            self.cell().check_lacks(entity, id)?;
        }
        self.insert_bundle(entity, components)
    }

    /// Gives the entity those of a bundle's components that it lacks. It keeps the values that it has.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Health(i32);
    ///
    /// #[derive(Component)]
    /// struct Mana(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(3));
    /// world.insert_if_absent(hero, (Health(10), Mana(5)))?;
    /// assert_eq!(world.get::<Health>(hero).unwrap().0, 3);
    /// assert_eq!(world.get::<Mana>(hero).unwrap().0, 5);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, the bundle names a component twice, or a unique key is taken. Nothing
    /// changes then.
    pub fn insert_if_absent(
        &mut self,
        entity: Entity,
        components: impl Components,
    ) -> Result<(), Error> {
        let ids = &components.layout()?.ids;
        if ids.iter().all(|&id| !self.has_id(entity, id)) {
            return self.insert_bundle(entity, components);
        }
        let mut absent = DynamicBundle::new().with(components);
        absent.retain(|id| !self.has_id(entity, id));
        self.insert_bundle(entity, absent)
    }

    /// Takes all of a bundle's components. If the entity lacks any, nothing changes.
    /// See [`insert_bundle`](Self::insert_bundle) for an example.
    ///
    /// # Panics
    /// If the bundle names a component twice.
    #[track_caller]
    pub fn take_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let ids = &or_panic(BundleLayout::of::<B>()).ids;
        if !self.is_alive(entity) || !ids.iter().all(|&id| self.has_id(entity, id)) {
            return None;
        }
        let mut removal = BundleRemoval {
            world: self,
            entity,
            panics: DeferredPanic::default(),
        };
        // A custom storage may panic. The observers must still hear of the values that were taken before that.
        let mut storage_panic = DeferredPanic::default();
        let bundle = storage_panic.catch_value(|| B::take(&mut removal));
        removal.world.end_change(removal.panics);
        storage_panic.resume();
        bundle
    }

    /// Drops whichever of a bundle's components the entity has, and says how many those were.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Wet;
    /// # #[derive(TagComponent)] struct Burning;
    /// # let mut world = World::new();
    /// let log = world.spawn(Wet);
    /// assert_eq!(world.remove_bundle::<(Wet, Burning)>(log), 1);
    /// assert!(!world.has::<Wet>(log));
    /// ```
    ///
    /// # Panics
    ///
    /// If the bundle names a component twice.
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> usize {
        self.remove_ids(entity, &or_panic(BundleLayout::of::<B>()).ids)
    }

    fn remove_ids(&mut self, entity: Entity, ids: &[ComponentId]) -> usize {
        let Some(slot) = self.store.entities.slot_of(entity) else {
            return 0;
        };
        let (block, bit) = slot.locate();
        let mut panics = DeferredPanic::default();
        let mut removed = 0;
        for &id in ids {
            if self.discard_slots(id, block, bit, &mut panics) != 0 {
                removed += 1;
            }
        }
        self.end_change(panics);
        removed
    }

    /// Drops one of the entity's components, by id. False if it is not alive or lacks it.
    pub fn remove_id(&mut self, entity: Entity, id: ComponentId) -> bool {
        self.remove_ids(entity, &[id]) == 1
    }
}

impl WorldCell<'_> {
    #[inline]
    fn has_id(self, entity: Entity, id: ComponentId) -> bool {
        let slot = self.entities().slot_of(entity);
        slot.is_some_and(|slot| self.presence().table(id).contains(slot))
    }

    #[inline]
    pub fn check_can_receive(self, entity: Entity, id: ComponentId) -> Result<(), Error> {
        if !self.entities().is_alive(entity) {
            return Err(self.cannot_receive(entity, id));
        }
        Ok(())
    }

    #[cold]
    pub fn cannot_receive(self, entity: Entity, id: ComponentId) -> Error {
        let consequence = format!("it cannot be given `{id}`");
        self.entities().not_alive(entity, &consequence)
    }

    #[inline]
    pub fn check_lacks(self, entity: Entity, id: ComponentId) -> Result<(), Error> {
        #[cold]
        fn refusal(entity: Entity, id: ComponentId) -> Error {
            let message = format!("entity {entity} already has `{id}`; use `insert` to replace it");
            Error::new(ErrorKind::Duplicate, message)
        }
        if self.has_id(entity, id) {
            return Err(refusal(entity, id));
        }
        Ok(())
    }

    /// Says why the entity has no value to give.
    #[cold]
    pub fn lacking(self, entity: Entity, id: ComponentId) -> Error {
        if !self.entities().is_alive(entity) {
            let consequence = format!("it has no `{id}`");
            return self.entities().not_alive(entity, &consequence);
        }
        let message = format!("entity {entity} has no `{id}`; use `get` or `has` where it may not");
        Error::new(ErrorKind::Missing, message)
    }
}

/// Takes components that the entity is known to have.
struct BundleRemoval<'w> {
    world: &'w mut World,
    entity: Entity,
    panics: DeferredPanic,
}

impl Source for BundleRemoval<'_> {
    fn take<T: Component>(&mut self) -> T {
        let key = Key::<T>::new();
        let removed = self.world.store.remove(&key, self.entity);
        let (value, is_observed) = removed.expect("`take_bundle` saw every component");
        if is_observed {
            let cell = self.world.cell();
            let old_and_new: [Option<&AnyValue>; 2] = [Some(&value), None];
            cell.notify_value(key.id(), self.entity, old_and_new, &mut self.panics);
        }
        value
    }
}
