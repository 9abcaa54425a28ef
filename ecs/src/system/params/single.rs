//! The parameter for the one entity that matches.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::aspect::{Aspect, Row};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::mask::Mask;
use crate::system::{Setup, SystemInfo};
use crate::world::WorldCell;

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
    // The fields have a prefix, so that they cannot be taken for fields of the row.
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

/// Warns, once, of a `Single` that finds nothing because it was taken for a `Res`.
pub struct SkipWarning {
    /// Whether the warning is still to be given. An optional `Single` gives none.
    is_due: bool,
}

impl SkipWarning {
    pub(super) fn new(setup: &Setup<'_>) -> Self {
        Self {
            is_due: !setup.is_optional,
        }
    }

    #[cold]
    pub(super) fn check(&mut self, mask: &Mask, world: WorldCell<'_>, system: &SystemInfo) {
        let is_only_a_resource = |&&id: &&ComponentId| {
            world.resource(id.index()).is_some()
                && world.presence().table(id).occupied().next().is_none()
        };
        if self.is_due
            && let Some(id) = mask.inc().iter().find(is_only_a_resource)
        {
            self.is_due = false;
            log::warn!(
                target: "ecs::pipeline",
                "system `{}` is skipped, as no entity has a `{id}` for its `Single`; the world \
                 has one as a resource, which `Res<{id}>` or `ResMut<{id}>` gives",
                system.name()
            );
        }
    }
}
