//! Selecting a world's entities by a mask that is made at run time, rather than by an aspect's type.

use super::context::QueryContext;
use super::{Aspect, Entities};
use crate::mask::Mask;
use crate::selection::Group;
use crate::world::{World, WorldCell};

impl World {
    /// The entities that a mask matches, as an aspect: to count, list, explain, or filter a span or
    /// a group by. See [`Mask`] for an example.
    #[inline]
    pub fn matching<'w>(&'w self, mask: &'w Mask) -> Entities<'w> {
        Entities::of(self.cell(), mask)
    }
}

impl<'w> Entities<'w> {
    #[inline]
    pub(crate) fn of(world: WorldCell<'w>, mask: &'w Mask) -> Self {
        Self(QueryContext { world, mask })
    }
}

impl Group {
    /// The world's living entities that are not members.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let [a, b] = [(); 2].map(|()| world.spawn(()));
    /// let mut group = Group::from_iter([a]);
    /// assert_eq!(group.inverse(&world), Group::from_iter([b]));
    /// group.invert(&world);
    /// assert!(group.contains(b) && !group.contains(a));
    /// ```
    #[must_use]
    pub fn inverse(&self, world: &World) -> Self {
        let all = world.matching(&Mask::everything()).entities();
        all.into_iter()
            .filter(|&entity| !self.contains(entity))
            .collect()
    }

    /// As [`inverse`](Self::inverse), in place.
    pub fn invert(&mut self, world: &World) {
        *self = self.inverse(world);
    }
}
