//! Copies of a whole world in memory, for rollback, replay and undo.

mod history;

use std::fmt;

pub use history::History;

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::resource::{Events, Resources};
use crate::storage::StoreSnapshot;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// A world's state at one moment.
///
/// It holds entities, generations, placement, components, resources, links and unread events, and
/// what each system has yet to see: changes, collected entities and the counters of paced systems.
/// After a [`restore`](World::restore), the same operations give the same handles and order as the
/// first time.
///
/// It does not hold state inside systems (fields, [`Local`](crate::Local)s, switches), so keep what
/// must roll back in resources. Nor does it hold `#[component(transient)]` values: a transient
/// resource stays as it is, and a transient component stays on each entity that is alive both
/// before and after. An entity that comes back without its transient components is not despawned
/// for being empty, until it next loses one.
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
pub struct Snapshot {
    /// It has been taken, and no user code panicked meanwhile.
    is_whole: bool,
    store: StoreSnapshot,
    resources: Resources,
    internals: Resources,
    events: Events,
}

impl Snapshot {
    /// Empty buffers, for [`World::snapshot_into`] to fill. Until then it cannot be restored.
    pub fn new() -> Self {
        Self::default()
    }
}

impl World {
    /// Takes a [`Snapshot`].
    ///
    /// It is an error that names them if there are values that are neither `Clone` nor transient.
    /// Inside a command or a watcher, it is also an error while commands of hooks are waiting.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::new();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// As [`snapshot`](Self::snapshot), reusing an earlier one's buffers. For plain data, that
    /// allocates nothing once they are large enough. On an error, the earlier one is as it was.
    pub fn snapshot_into(&mut self, snapshot: &mut Snapshot) -> Result<(), Error> {
        self.before_capture()?;
        crate::relation::trim_stores(self);
        let unread = self.events.queues().filter(|queue| queue.len() > 0);
        let types = (self.store.components_in_use())
            .chain(self.resources.unordered_ids())
            .chain(self.internals.unordered_ids())
            .chain(unread.map(|queue| queue.id()));
        let remedy = "have snapshots leave a component out with `#[component(transient)]`; \
                      `copy_with` is only for copies between entities";
        ComponentId::refuse_copying(
            types.filter(|id| !id.is_transient() && !id.has_clone()),
            remedy,
        )?;

        let mut panics = DeferredPanic::default();
        snapshot.is_whole = false;
        self.store.capture(&mut snapshot.store, &mut panics);
        snapshot.resources.copy_from(&self.resources, &mut panics);
        snapshot.internals.copy_from(&self.internals, &mut panics);
        snapshot.events.copy_from(&self.events, &mut panics);
        panics.resume();
        snapshot.is_whole = true;
        Ok(())
    }

    /// Puts the world in the state of a [`Snapshot`], which may be of another world.
    ///
    /// No hook, listener or watcher is called, as their effects are part of that state. Handles that
    /// were issued since will be issued again. It is an error, and nothing changes, if the snapshot
    /// has a type whose `#[meta(id)]` another type has here.
    ///
    /// # Panics
    ///
    /// If a `Clone` or a `Drop` does, once all else has been restored.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if !snapshot.is_whole {
            let message = "this snapshot was never taken, or user code panicked while it was; fill it with `snapshot_into`";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        self.before_replacing()?;
        (snapshot.store.components())
            .chain(snapshot.resources.unordered_ids())
            .chain(snapshot.internals.unordered_ids())
            .chain(snapshot.events.queues().map(|queue| queue.id()))
            .try_for_each(|id| self.register_id(id))?;

        let mut panics = DeferredPanic::default();
        self.store.restore(&snapshot.store, &mut panics);
        self.resources.copy_from(&snapshot.resources, &mut panics);
        self.internals.copy_from(&snapshot.internals, &mut panics);
        self.events.copy_from(&snapshot.events, &mut panics);
        if panics.happened() {
            crate::relation::drop_stray_tags(self, &mut panics);
        }
        self.reset_observers(&mut panics);
        panics.resume();
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("entities", &self.store.len())
            .finish_non_exhaustive()
    }
}
