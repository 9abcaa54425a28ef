//! Copying single entities, and taking them out. Copies are all made before anything changes.

use super::dynamic::DynamicBundle;
use crate::component::{AnyValue, BundleLayout, Component, ComponentId, ComponentIds, Requirement};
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
        values: impl Iterator<Item = (ComponentId, &'a AnyValue)> + Clone,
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
    /// Copies of all the entity's components. A required one that it has had removed stays away from the bundle's
    /// entity too.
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
        let mut bundle = DynamicBundle::copy_of(ids.iter().filter_map(with_value))?;
        bundle.waive(self.lacked_requirements(entity, &ids));
        Ok(bundle)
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
        let lacked = self.lacked_requirements(entity, &self.own_components(entity));
        if self.observers.exist {
            let slot = self.store.entities.last_slot_of(entity);
            self.notify_despawning(slot.locate(), &mut panics);
        }
        let mut bundle = DynamicBundle::new();
        for value in self.dismantle(entity, &mut panics) {
            bundle.insert_boxed(value);
        }
        bundle.waive(lacked);
        self.end_change(panics);
        Ok(bundle)
    }

    /// The layout for an entity that gets these components of `original`, and no required one that it lacks.
    pub(crate) fn layout_like(&self, original: Entity, ids: &[ComponentId]) -> BundleLayout {
        let mut layout: BundleLayout = ids.iter().copied().collect();
        if !layout.required.is_empty() {
            layout.waive(self.lacked_requirements(original, ids));
        }
        layout
    }

    /// The components that `ids` require at any distance, and that the entity lacks.
    fn lacked_requirements(&self, entity: Entity, ids: &[ComponentId]) -> Vec<ComponentId> {
        let mut direct = ids.iter().flat_map(|id| id.requirements());
        let required = Requirement::missing(&mut direct, &|id| ids.contains(&id));
        let required = required.into_iter().map(Requirement::id);
        required.filter(|&id| !self.has_id(entity, id)).collect()
    }

    /// The components that a copy of the entity gets.
    pub(crate) fn copied_components(&self, entity: Entity) -> ComponentIds {
        let mut ids = self.own_components(entity);
        ids.retain(|id| !id.info().vtable.skips_copy);
        ids
    }

    /// The entity's components, without the tags that stand for its links.
    pub(crate) fn own_components(&self, entity: Entity) -> ComponentIds {
        let mut ids = self.store.components_of(entity);
        ids.retain(|id| !id.is_internal());
        ids
    }

    /// Ends a living entity, and returns its own components instead of dropping them. The caller has told the
    /// observers.
    pub(crate) fn dismantle(&mut self, entity: Entity, panics: &mut DeferredPanic) -> Vec<Boxed> {
        let slot = self.store.entities.last_slot_of(entity);
        let mut values = Vec::new();
        for id in self.own_components(entity) {
            panics.catch(|| values.push(self.store.prepare_write(id).take_boxed(slot)));
        }
        let (block, bit) = slot.locate();
        self.store.despawn(block, bit, panics);
        values
    }
}
