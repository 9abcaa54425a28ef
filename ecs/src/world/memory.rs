//! How much memory a world holds, and giving it back.

use std::fmt;

use super::World;
use crate::component::{ComponentId, StorageType};
use crate::selection::free_spare_buffers;
use crate::util::bits::BLOCK;
use crate::util::buffers::Buffers;

/// The bytes that a world holds, spare capacity included. It prints as a table.
///
/// What components own on the heap themselves, such as a `String`'s text, is not counted. Nor are the
/// command queues of systems, which belong to the pipeline and free large buffers by themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    entities: usize,
    pools: Vec<(ComponentId, usize)>,
    other: usize,
    /// An entry for each type that has pages, in the order of their ids.
    pages: Vec<PageUsage>,
}

/// How many values one component type has, and how many its pages have room for.
#[derive(Clone, Debug, PartialEq, Eq)]
struct PageUsage {
    id: ComponentId,
    values: usize,
    slots: usize,
}

/// How a value that a feature keeps in the world is measured and shrunk.
pub(crate) struct Footprint {
    pub bytes: fn(&World) -> usize,
    pub shrink: fn(&mut World),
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

    /// The bytes for links, indexes, unique keys, watchers, events, the command queues of hooks, and what
    /// systems have yet to see.
    pub fn other(&self) -> usize {
        self.other
    }

    /// How full the pages of 64 slots are that hold component values, from 0 to 1.
    ///
    /// Walks slow down as this falls, and [`World::regroup`] raises it again. Only types with the
    /// default storage count, and tags don't. With none of those, it is 1.
    pub fn occupancy(&self) -> f64 {
        if self.pages.is_empty() {
            return 1.0;
        }
        let values: f64 = self.pages.iter().map(|usage| usage.values as f64).sum();
        let slots: f64 = self.pages.iter().map(|usage| usage.slots as f64).sum();
        values / slots
    }

    /// As [`occupancy`](Self::occupancy), for one component type. `None` if it has no pages.
    pub fn occupancy_of(&self, id: ComponentId) -> Option<f64> {
        let at = self
            .pages
            .binary_search_by_key(&id, |usage| usage.id)
            .ok()?;
        let usage = &self.pages[at];
        Some(usage.values as f64 / usage.slots as f64)
    }

    /// The bytes for entities, all pools and [the rest](Self::other).
    pub fn total(&self) -> usize {
        let pools: usize = self.pools.iter().map(|(_, bytes)| bytes).sum();
        self.entities + pools + self.other
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, bytes) in &self.pools {
            write!(f, "{bytes:>12}  {id:?}")?;
            if let Some(share) = self.occupancy_of(*id) {
                write!(f, " (pages {:.0}% full)", share * 100.0)?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{:>12}  (entities)", self.entities)?;
        writeln!(f, "{:>12}  (links, indexes, events and queues)", self.other)?;
        write!(f, "{:>12}  bytes in all", self.total())
    }
}

impl World {
    /// Measures the memory held, pool by pool.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..64).map(Health));
    /// assert_eq!(world.memory().occupancy(), 1.0);
    /// ```
    pub fn memory(&self) -> Memory {
        let ids = self.components();
        Memory {
            entities: self.store.entity_bytes(),
            pools: ids
                .iter()
                .map(|&id| (id, self.store.pool_bytes(id)))
                .collect(),
            other: self.other_bytes(),
            pages: ids.iter().filter_map(|&id| self.page_usage(id)).collect(),
        }
    }

    /// `None` if the type has no pages.
    fn page_usage(&self, id: ComponentId) -> Option<PageUsage> {
        if !matches!(id.info().storage_type, StorageType::Paged) {
            return None;
        }
        let table = self.store.table(id);
        let values = table.len();
        let slots = table.occupied().count() * BLOCK;
        (slots > 0).then_some(PageUsage { id, values, slots })
    }

    /// See [`Memory::other`].
    fn other_bytes(&self) -> usize {
        let mut other = self.observers.bytes() + self.store.progress.bytes();
        other += self.store.differences.bytes();
        for pool in self.store.pools() {
            if pool.id().is_internal() {
                other += self.store.pool_bytes(pool.id());
            }
        }
        for footprint in self.footprints() {
            other += (footprint.bytes)(self);
        }
        for queue in self.events.queues() {
            other += queue.bytes();
        }
        #[cfg(feature = "serde")]
        {
            other += self.page_hashes.bytes();
        }
        other
    }

    /// The footprint of each value that a feature keeps in this world.
    fn footprints(&self) -> impl Iterator<Item = &'static Footprint> + use<> {
        let ids = self.store.internals.ids().into_iter();
        ids.flat_map(|id| id.info().vtable.attachments())
    }

    /// Frees spare memory, along with this thread's spare [`Span`](crate::Span) buffers.
    ///
    /// Handles and iteration order stay as they would have been. For that, a little over 4 bytes
    /// stay for each slot that was ever used, or up to 20 once an entity has moved.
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
        free_spare_buffers();
        self.store.shrink_to_fit();
        #[cfg(feature = "serde")]
        drop(std::mem::take(&mut self.page_hashes));
        for footprint in self.footprints() {
            (footprint.shrink)(self);
        }
        self.observers.shrink_to_fit();
        self.forget_read_events();
        for (_, queue) in self.events.iter_mut() {
            queue.shrink_to_fit();
        }
    }
}
