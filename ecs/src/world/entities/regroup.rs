//! Storing entities with their like again.

use crate::world::World;

impl World {
    /// Packs the entities by the components that they have now, so that walks are at their fastest.
    /// Returns how many it has moved.
    ///
    /// Call it on a loading screen, or when [`Memory::occupancy`](crate::Memory::occupancy) has
    /// fallen. Handles and values stay as they are, no hook is called, and nothing counts as changed.
    /// The order of walks and the handles of later spawns do change, so peers must all call it in the
    /// same frame. [`shrink_to_fit`](Self::shrink_to_fit) frees all the pages that it has emptied.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Tree(u32);
    /// let mut world = World::new();
    /// let forest = world.spawn_batch((0..6400).map(Tree));
    /// for (number, &tree) in forest.iter().enumerate() {
    ///     if number % 10 != 0 {
    ///         world.despawn(tree);
    ///     }
    /// }
    /// assert_eq!(world.memory().occupancy(), 0.1);
    ///
    /// world.regroup();
    /// assert_eq!(world.memory().occupancy(), 1.0);
    /// assert_eq!(world.get::<Tree>(forest[6390]).unwrap().0, 6390);
    /// ```
    #[doc(alias = "defragment", alias = "compact")]
    pub fn regroup(&mut self) -> usize {
        self.regroup_at_most(usize::MAX)
    }

    /// As [`regroup`](Self::regroup), but it moves at most `limit` entities, so that it can be called
    /// in each frame. It returns zero once the world is packed.
    ///
    /// Each call also looks at every block of 64 entities, however few it moves.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Tree(u32);
    /// fn tidy(world: &mut World) {
    ///     world.regroup_at_most(100);
    /// }
    /// # World::new().run_once(tidy).unwrap();
    /// ```
    pub fn regroup_at_most(&mut self, limit: usize) -> usize {
        self.store.regroup(limit)
    }
}
