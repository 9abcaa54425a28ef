//! The parameter for the one entity that matches.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::aspect::{Aspect, Row};
use crate::entity::Entity;

/// The row of the one entity that an aspect matches. It derefs to the row.
///
/// The system is skipped if there is none, and it is an error if there are several.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Camera { zoom: f32 }
/// fn zoom(mut camera: Single<Inc<&mut Camera>>) {
///     camera.zoom *= 2.0;
/// }
/// let mut world = World::new();
/// world.run_once(zoom)?; // Skipped.
/// let camera = world.spawn(Camera { zoom: 1.0 });
/// world.run_once(zoom)?;
/// assert_eq!(world.get::<Camera>(camera).unwrap().zoom, 2.0);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct Single<'w, A: Aspect> {
    // Named so that they cannot be taken for fields of the row.
    pub(super) single_entity: Entity,
    pub(super) single_row: Row<'w, A>,
}

impl<'w, A: Aspect> Single<'w, A> {
    /// The entity that matched.
    pub fn entity(&self) -> Entity {
        self.single_entity
    }

    /// The row itself.
    pub fn into_row(self) -> Row<'w, A> {
        self.single_row
    }
}

impl<'w, A: Aspect> Deref for Single<'w, A> {
    type Target = Row<'w, A>;

    fn deref(&self) -> &Self::Target {
        &self.single_row
    }
}

impl<A: Aspect> DerefMut for Single<'_, A> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.single_row
    }
}

impl<A: Aspect> fmt::Debug for Single<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Single").field(&self.single_entity).finish()
    }
}
