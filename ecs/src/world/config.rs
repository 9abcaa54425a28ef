//! The settings of a world.

use super::game::WorldRules;

/// The settings of a [`World`](crate::World). Settings of your own go in resources.
///
/// Those that change how a game goes on, which is all but the capacities, are a part of snapshots and saves.
///
/// ```
/// # use ecs::{WorldConfig, prelude::*};
/// let config = WorldConfig::new().entity_capacity(10_000).keep_empty_entities(true);
/// let mut world = World::with_config(config);
/// let anchor = world.spawn(());
/// world.flush();
/// assert!(world.is_alive(anchor));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct WorldConfig {
    pub(super) entity_capacity: usize,
    pub(super) pool_capacity: usize,
    pub(super) rules: WorldRules,
    /// The hooks that types declare are left out, and masks match disabled entities. A migration needs both.
    pub(super) is_staging: bool,
}

impl WorldConfig {
    /// The defaults: nothing is allocated ahead, and a flush despawns empty entities.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes room for this many entities at the start. It is a hint, and counts up to 16,777,216.
    pub fn entity_capacity(mut self, entities: u32) -> Self {
        self.entity_capacity = entities as usize;
        self
    }

    /// Makes room for about this many values in each paged pool, when it is first used. It is a hint: a
    /// pool that puts its pages in order keeps room for at most twice those that it uses.
    pub fn pool_capacity(mut self, values: u32) -> Self {
        self.pool_capacity = values as usize;
        self
    }

    /// Whether an entity without components outlives a flush.
    pub fn keep_empty_entities(mut self, keep: bool) -> Self {
        self.rules.keeps_empty_entities = keep;
        self
    }

    /// Whether a flush moves a new entity next to those that have the same components, if it has gained or
    /// lost some since it was spawned. It does by default. [`World::regroup`](crate::World::regroup) works
    /// either way.
    pub fn regroup_on_flush(mut self, regroup: bool) -> Self {
        self.rules.keeps_spawns_in_place = !regroup;
        self
    }
}
