//! Copies of a whole world in memory, for rollback, replay and undo.

mod frames;
mod history;

use std::fmt;

pub use history::History;

use crate::error::Error;
use crate::world::World;

/// A world's state at one moment.
///
/// It holds entities, generations, placement, components, resources, links and unread events, and
/// what each system has yet to see: changes, collected entities and the counters of paced systems.
/// After a [`restore`](World::restore), the same operations give the same handles and order as the
/// first time.
///
/// It does not hold the fields and [`Local`](crate::Local)s of systems, so keep what must roll back in resources. Nor
/// does it hold `transient` values: such a resource stays as it is, and such a component or link stays for as long as
/// its entities do.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Clone, Copy, Debug, PartialEq)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(100));
/// let snapshot = world.snapshot()?;
///
/// world.despawn(hero);
/// let next = world.spawn(Health(5));
///
/// world.restore(&snapshot)?;
/// assert_eq!(world.get(hero), Some(&Health(100)));
/// assert!(!world.is_alive(next));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Default)]
pub struct Snapshot(frames::FrameStore);

impl Snapshot {
    /// Empty buffers, for [`World::snapshot_into`] to fill. Until then it cannot be restored.
    pub fn new() -> Self {
        Self::default()
    }
}

impl World {
    /// Takes a [`Snapshot`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// let before = world.snapshot()?;
    /// world.despawn(orc);
    /// world.restore(&before)?;
    /// assert_eq!(world.get(orc), Some(&Health(3)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are values that are neither `Clone` nor transient. The message names their types. Inside a
    /// command or a watcher, it also fails while commands of hooks are waiting.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::new();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// As [`snapshot`](Self::snapshot), reusing an earlier one. Of `Copy` types, it copies only the pages in which the
    /// two differ, and allocates nothing once its buffers are large enough.
    ///
    /// # Errors
    /// As [`snapshot`](Self::snapshot). The earlier one is then as it was.
    pub fn snapshot_into(&mut self, snapshot: &mut Snapshot) -> Result<(), Error> {
        snapshot.0.record(0, 0, self)
    }

    /// Puts the world in the state of a [`Snapshot`], which may be of another world.
    ///
    /// Handles that were issued since will be issued again. No listener or watcher is called, as their effects are part
    /// of that state. Hooks are called only for transient components: `on_remove` for those whose entity is gone, and
    /// `on_add` for those that are supplied because they are required.
    ///
    /// # Errors
    /// If the snapshot was never filled, or has a type whose `#[meta(id)]` another type has here, or has a value
    /// that no longer fits the definition of its run-time type. Nothing changes then.
    ///
    /// # Panics
    /// If a `Clone` or a `Drop` does, once all else has been restored.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        snapshot.0.restore(0, self)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("entities", &self.0.entities(0))
            .finish_non_exhaustive()
    }
}
