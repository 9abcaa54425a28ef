//! Putting an entity together in a chain of calls.

use std::fmt;

use super::dynamic::{Components, DynamicBundle};
use crate::entity::Entity;
use crate::world::World;

/// Gathers an entity's components, and then spawns it. See [`World::build_entity`].
#[must_use = "nothing is spawned until `spawn` is called"]
pub struct EntityBuilder<'w> {
    world: &'w mut World,
    bundle: DynamicBundle,
}

impl World {
    /// Starts an entity to be put together in a chain.
    ///
    /// It is stored with the others that have its final set of components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Flying;
    /// # let has_wings = true;
    /// let mut world = World::new();
    /// let mut bat = world.build_entity().with(Health(2));
    /// if has_wings {
    ///     bat = bat.with(Flying);
    /// }
    /// let bat = bat.spawn();
    /// assert!(world.has::<Flying>(bat));
    /// ```
    pub fn build_entity(&mut self) -> EntityBuilder<'_> {
        EntityBuilder {
            world: self,
            bundle: DynamicBundle::new(),
        }
    }
}

impl EntityBuilder<'_> {
    /// Adds a component or a bundle, replacing earlier values of the same types.
    #[track_caller]
    pub fn with(mut self, bundle: impl Components) -> Self {
        self.bundle.insert(bundle);
        self
    }

    /// Spawns the entity, as [`World::spawn`] does.
    #[track_caller]
    pub fn spawn(self) -> Entity {
        self.world.spawn(self.bundle)
    }
}

impl fmt::Debug for EntityBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityBuilder").field(&self.bundle).finish()
    }
}
