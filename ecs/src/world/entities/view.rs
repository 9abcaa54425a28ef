//! Views of one entity.

use super::dynamic::Components;
use crate::component::{Component, ComponentId, Mut};
use crate::entity::Entity;
use crate::error::Error;
use crate::world::World;

/// Reads one entity. See [`World::entity`].
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    pub(crate) world: &'w World,
    entity: Entity,
}

/// Reads and changes one entity, in a chain. See [`World::entity_mut`].
pub struct EntityMut<'w> {
    world: &'w mut World,
    entity: Entity,
}

impl World {
    /// A view of a living entity. Its `Debug` form shows the components.
    ///
    /// ```
    /// # use ecs::{ComponentId, prelude::*};
    /// # #[derive(Component, Debug)] struct Health(i32);
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(7));
    /// let view = world.entity(hero)?;
    /// assert_eq!(view.components(), [ComponentId::of::<Health>()]);
    /// assert_eq!(format!("{view:?}"), "0v0 [Health(7)]");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn entity(&self, entity: Entity) -> Result<EntityRef<'_>, Error> {
        self.store.entities.check_alive(entity)?;
        Ok(EntityRef {
            world: self,
            entity,
        })
    }

    /// A view of a living entity, through which it can be changed.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Poisoned;
    /// # #[derive(TagComponent)] struct Blessed;
    /// let mut world = World::new();
    /// let hero = world.spawn((Health(1), Poisoned));
    /// world
    ///     .entity_mut(hero)?
    ///     .remove::<Poisoned>()
    ///     .update::<Health>(|health| health.0 += 9)?
    ///     .insert(Blessed)?;
    /// assert_eq!(world.get::<Health>(hero).unwrap().0, 10);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn entity_mut(&mut self, entity: Entity) -> Result<EntityMut<'_>, Error> {
        self.store.entities.check_alive(entity)?;
        Ok(EntityMut {
            world: self,
            entity,
        })
    }
}

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    pub fn id(self) -> Entity {
        self.entity
    }

    /// Its `T`, if it has one.
    pub fn get<T: Component>(self) -> Option<&'w T> {
        self.world.get(self.entity)
    }

    /// Whether it has a `T`.
    pub fn has<T: Component>(self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// The types of its components, in the order of their ids.
    pub fn components(self) -> Vec<ComponentId> {
        self.world.store.components_of(self.entity).to_vec()
    }
}

// A hook can despawn the entity in the middle of a chain, so each step checks again.
impl EntityMut<'_> {
    /// The read-only view.
    pub fn view(&self) -> EntityRef<'_> {
        EntityRef {
            world: self.world,
            entity: self.entity,
        }
    }

    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// Its `T`, if it has one.
    pub fn get<T: Component>(&self) -> Option<&T> {
        self.view().get()
    }

    /// Its `T`, to change.
    pub fn get_mut<T: Component>(&mut self) -> Option<Mut<'_, T>> {
        self.world.get_mut::<T>(self.entity)
    }

    /// Whether it has a `T`.
    pub fn has<T: Component>(&self) -> bool {
        self.view().has::<T>()
    }

    /// Changes its `T`.
    ///
    /// # Errors
    /// If the entity has no `T`.
    pub fn update<T: Component>(
        &mut self,
        change: impl FnOnce(Mut<'_, T>),
    ) -> Result<&mut Self, Error> {
        let Some(value) = self.get_mut::<T>() else {
            let id = ComponentId::of::<T>();
            return Err(self.world.cell().lacking(self.entity, id));
        };
        change(value);
        Ok(self)
    }

    /// Gives it a component or a bundle, as [`World::insert_bundle`] does.
    ///
    /// # Errors
    /// As [`World::insert_bundle`].
    pub fn insert(&mut self, components: impl Components) -> Result<&mut Self, Error> {
        self.world.insert_bundle(self.entity, components)?;
        Ok(self)
    }

    /// Gives it a component or a bundle that it must lack, as [`World::add_bundle`] does.
    ///
    /// # Errors
    /// As [`World::add_bundle`].
    pub fn add(&mut self, components: impl Components) -> Result<&mut Self, Error> {
        self.world.add_bundle(self.entity, components)?;
        Ok(self)
    }

    /// Drops its `T`, if it has one.
    pub fn remove<T: Component>(&mut self) -> &mut Self {
        self.world.remove::<T>(self.entity);
        self
    }

    /// Ends the entity.
    pub fn despawn(self) {
        self.world.despawn(self.entity);
    }
}
