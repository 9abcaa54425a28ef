//! How much memory a world holds, and giving it back.

use std::fmt;

use super::World;
use crate::component::ComponentId;
use crate::selection::Span;

/// The bytes that a world holds, spare capacity included. It prints as a table.
///
/// What components own on the heap themselves, such as a `String`'s text, is not counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    entities: usize,
    pools: Vec<(ComponentId, usize)>,
}

impl Memory {
    /// The bytes for generations and placement.
    pub fn entities(&self) -> usize {
        self.entities
    }

    /// The bytes of each pool, in the order of their ids.
    pub fn pools(&self) -> &[(ComponentId, usize)] {
        &self.pools
    }

    /// The bytes for entities and all pools.
    pub fn total(&self) -> usize {
        self.entities + self.pools.iter().map(|(_, bytes)| bytes).sum::<usize>()
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, bytes) in &self.pools {
            writeln!(f, "{bytes:>12}  {id:?}")?;
        }
        writeln!(f, "{:>12}  (entities)", self.entities)?;
        write!(f, "{:>12}  bytes in all", self.total())
    }
}

impl World {
    /// Measures the memory held, pool by pool.
    pub fn memory(&self) -> Memory {
        let pools = self.components().into_iter();
        Memory {
            entities: self.store.entity_bytes(),
            pools: pools.map(|id| (id, self.store.pool_bytes(id))).collect(),
        }
    }

    /// Frees spare memory, along with this thread's spare [`Span`] buffers.
    ///
    /// Handles and iteration order stay as they would have been. For that, a little over 4 bytes
    /// stay for each slot that was ever used.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Mesh([f32; 64]);
    /// let mut world = World::new();
    /// world.spawn_batch((0..10_000).map(|_| Mesh([0.0; 64])));
    /// world.despawn_all();
    /// let before = world.memory().total();
    /// world.shrink_to_fit();
    /// assert!(world.memory().total() < before / 50);
    /// ```
    pub fn shrink_to_fit(&mut self) {
        Span::free_spare_buffers();
        self.store.shrink_to_fit();
    }
}
