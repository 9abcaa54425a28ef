//! Copying and moving entities. Copies are all made before anything changes.

use smallvec::SmallVec;

use super::dynamic::DynamicBundle;
use crate::component::{BundleLayout, Component, ComponentId, Value};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// What an error suggests for a component that cannot be copied.
pub(crate) const COPY_REMEDY: &str = "give `#[component(copy_with = ...)]`, or have copies leave \
                                      it out with `#[component(skip_copy)]`";

impl DynamicBundle {
    pub(crate) fn copy_of<'a>(
        values: impl Iterator<Item = (ComponentId, &'a Value)> + Clone,
    ) -> Result<Self, Error> {
        let ids = values.clone().map(|(id, _)| id);
        ComponentId::refuse_copying(ids.filter(|id| !id.is_cloneable()), COPY_REMEDY)?;
        let mut bundle = Self::new();
        for copy in values.filter_map(|(id, value)| Boxed::copy_of(id, value)) {
            bundle.insert_boxed(copy);
        }
        Ok(bundle)
    }
}

impl World {
    /// Copies of all the entity's components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(i32);
    /// let mut world = World::new();
    /// let rat = world.spawn(Health(3));
    /// let prefab = world.to_bundle(rat)?;
    /// assert_eq!(prefab.get::<Health>().unwrap().0, 3);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, or has components that cannot be copied. The message names them.
    pub fn to_bundle(&self, entity: Entity) -> Result<DynamicBundle, Error> {
        self.store.entities.check_alive(entity)?;
        let ids = self.copied_components(entity);
        let with_value = |&id| Some((id, self.store.value(id, entity)?));
        DynamicBundle::copy_of(ids.iter().filter_map(with_value))
    }

    /// Copies the `T` of `from` onto `to`, replacing the one that it has.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Team(u8);
    /// # let mut world = World::new();
    /// let (tower, arrow) = (world.spawn(Team(2)), world.spawn(()));
    /// world.copy_component::<Team>(tower, arrow)?;
    /// assert_eq!(world.get::<Team>(arrow).unwrap().0, 2);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If either entity is not alive, `from` has no `T`, `T` cannot be copied, or a unique key is taken.
    pub fn copy_component<T: Component>(&mut self, from: Entity, to: Entity) -> Result<(), Error> {
        let id = ComponentId::of::<T>();
        let Some(value) = self.store.value(id, from) else {
            return Err(self.cell().lacking(from, id));
        };
        self.cell().check_can_receive(to, id)?;
        let copy = DynamicBundle::copy_of([(id, value)].into_iter())?;
        self.insert_bundle(to, copy)
    }

    /// Copies every component of `from` onto `to`, which keeps its others.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Player;
    /// # let mut world = World::new();
    /// let (bear, druid) = (world.spawn(Health(300)), world.spawn((Health(40), Player)));
    /// world.copy_entity(bear, druid)?;
    /// assert!(world.get::<Health>(druid).unwrap().0 == 300 && world.has::<Player>(druid));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If either entity is not alive, a component cannot be copied, or a unique key is taken. Nothing changes
    /// then.
    pub fn copy_entity(&mut self, from: Entity, to: Entity) -> Result<(), Error> {
        self.store.entities.check_alive(to)?;
        self.insert_bundle(to, self.to_bundle(from)?)
    }

    /// Spawns a copy of the entity.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(i32);
    /// let (mut world, mut preview) = (World::new(), World::new());
    /// let sheep = world.spawn(Health(8));
    /// let twin = world.clone_entity(sheep)?;
    /// let shown = world.clone_entity_to(twin, &mut preview)?;
    /// assert_eq!((world.len(), preview.get::<Health>(shown).unwrap().0), (2, 8));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, a component cannot be copied, or a unique key is taken.
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, Error> {
        self.try_spawn(self.to_bundle(entity)?)
    }

    /// As [`clone_entity`](Self::clone_entity), into another world. Handles inside the components
    /// are copied as they are.
    ///
    /// # Errors
    /// If the entity is not alive, a component cannot be copied, or a unique key is taken.
    pub fn clone_entity_to(&self, entity: Entity, other: &mut World) -> Result<Entity, Error> {
        other.try_spawn(self.to_bundle(entity)?)
    }

    /// Moves the entity to another world, and returns its handle there. It needs no `Clone`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// let (mut town, mut dungeon) = (World::new(), World::new());
    /// let hero = town.spawn(Health(8));
    /// let hero = town.move_entity_to(hero, &mut dungeon)?;
    /// assert!(town.is_empty() && dungeon.has::<Health>(hero));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, or the other world cannot [spawn](Self::try_spawn) it.
    pub fn move_entity_to(&mut self, entity: Entity, other: &mut World) -> Result<Entity, Error> {
        self.store.entities.check_alive(entity)?;
        // Whatever can fail in the other world comes first, so that the entity is never lost.
        let layout: BundleLayout = self.own_components(entity).into_iter().collect();
        other.register_layout(&layout)?;
        for &id in &layout.ids {
            if let Some(value) = self.store.value(id, entity) {
                other.cell().check_value(None, id, value)?;
            }
        }
        let required = other.make_required(None, &layout.required)?;
        let moved = other.store.entities.reserve(layout.kind)?;
        let mut panics = DeferredPanic::default();
        let mut bundle = self.dismantle(entity, &mut panics);
        for value in required {
            bundle.insert_boxed(value);
        }
        let mut arrival = Ok(());
        panics.catch(|| arrival = other.spawn_reserved(moved, bundle));
        self.end_change(panics);
        arrival.map(|()| moved)
    }

    /// Despawns the entity, and returns its components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// let mut world = World::new();
    /// let purse = world.spawn(Gold(12));
    /// let pocketed = world.take(purse)?;
    /// assert!(world.is_empty() && pocketed.get::<Gold>().is_some());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn take(&mut self, entity: Entity) -> Result<DynamicBundle, Error> {
        self.store.entities.check_alive(entity)?;
        let mut panics = DeferredPanic::default();
        let bundle = self.dismantle(entity, &mut panics);
        self.end_change(panics);
        Ok(bundle)
    }

    /// The components that a copy of the entity gets.
    pub(crate) fn copied_components(&self, entity: Entity) -> SmallVec<[ComponentId; 16]> {
        let mut ids = self.own_components(entity);
        ids.retain(|id| !id.info().vtable.skips_copy);
        ids
    }

    /// The entity's components, without the tags that stand for its links, as those stay behind.
    fn own_components(&self, entity: Entity) -> SmallVec<[ComponentId; 16]> {
        let mut ids = self.store.components_of(entity);
        ids.retain(|id| !id.is_internal());
        ids
    }

    /// Despawns a living entity, and returns its own components instead of dropping them.
    fn dismantle(&mut self, entity: Entity, panics: &mut DeferredPanic) -> DynamicBundle {
        let slot = self.store.entities.last_slot_of(entity);
        if self.observers.exist {
            self.notify_despawning(slot.locate(), panics);
        }
        let mut bundle = DynamicBundle::new();
        for id in self.own_components(entity) {
            panics.catch(|| {
                let value = self.store.prepare_write(id).take_boxed(slot);
                bundle.insert_boxed(value);
            });
        }
        let (block, bit) = slot.locate();
        self.store.despawn(block, bit, panics);
        bundle
    }
}
