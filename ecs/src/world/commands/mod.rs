//! Changes to a world that wait until it is free to change.

mod demand;
mod failures;
mod in_loop;
mod queue;
mod recording;
mod reservations;

use std::cell::RefCell;
use std::fmt;

use super::{Components, World};
use crate::component::{Bundle, BundleLayout, Component, ComponentId};
use crate::entity::{Entity, EntityTable, Kind};
use crate::error::{Error, or_panic};
use crate::util::panics::DeferredPanic;
use queue::Command;
use reservations::Reservations;

pub(crate) use failures::log_if_dead;
pub use in_loop::LoopCommands;
pub(crate) use queue::{CommandQueue, DetachedCommands, QueuePicker, warn_of_replaced_world};
pub(crate) use recording::CommandRecording;

/// Queues changes, which are applied in order when the system returns.
///
/// The world ends as if the same calls were made on it. If one of a system's commands sets off hooks,
/// the commands of those hooks are applied before the system's next command.
///
/// A command that names an entity which is dead by then is skipped. If one fails for any other reason, such as a unique
/// key that is taken, the rest are applied and then the system fails with that error. If the system itself fails or
/// panics, none is applied.
///
/// It is neither `Send` nor `Sync`, so threads cannot change the order of commands. To queue them in a parallel
/// loop, use [`Aspect::par_for_each_with`](crate::Aspect::par_for_each_with).
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Fuse(u32);
/// # #[derive(TagComponent)] struct Explosion;
/// fn burn(mut fuses: (Entities, Inc<&mut Fuse>), mut commands: Commands) {
///     fuses.for_each(|(bomb, fuse)| {
///         fuse.0 -= 1;
///         if fuse.0 == 0 {
///             commands.despawn(bomb);
///             commands.spawn(Explosion);
///         }
///     });
/// }
///
/// let mut world = World::new();
/// let bomb = world.spawn(Fuse(1));
/// world.run_once(burn)?;
/// assert!(!world.is_alive(bomb) && world.len() == 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "CommandBuffer")]
pub struct Commands<'w> {
    queue: &'w RefCell<CommandQueue>,
    entities: &'w EntityTable,
}

impl<'w> Commands<'w> {
    #[inline]
    pub(crate) fn new(queue: &'w RefCell<CommandQueue>, entities: &'w EntityTable) -> Self {
        Self { queue, entities }
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> Commands<'_> {
        Commands::new(self.queue, self.entities)
    }

    /// Queues a spawn, and returns the handle that the entity will have.
    ///
    /// Until then the handle is only reserved: it can be stored and given to other commands, but
    /// pools refuse it.
    ///
    /// If an earlier command of the system restores or loads a whole world, the entity gets another
    /// handle. Later commands that name it follow it, but a copy in a component or a closure cannot.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, Clone)] struct Shield(i32);
    /// # let mut world = World::new();
    /// world.run_once(move |mut commands: Commands| {
    ///     let orc = commands.spawn(Health(3));
    ///     commands.insert(orc, Shield(1));
    /// })?;
    /// assert_eq!(world.aspect::<(Inc<&Health>, Inc<&Shield>)>().count(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If a component is named twice, or the world is full.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, components: impl Components) -> Entity {
        let kind = or_panic(components.layout()).kind;
        self.push_spawn(kind, |world, _, entity| components.spawn_in(world, entity))
    }

    /// Reserves a handle, and queues `spawn`, which gets that handle unless a restore has ended it.
    #[inline]
    #[track_caller]
    pub(crate) fn push_spawn(
        &mut self,
        kind: Kind,
        spawn: impl FnOnce(&mut World, &mut Reservations, Option<Entity>) -> Result<Entity, Error>
        + Send
        + 'static,
    ) -> Entity {
        let entity = or_panic(self.entities.reserve(kind));
        self.push(move |world, reserved| {
            let is_still_reserved = reserved.hold(world);
            match spawn(world, reserved, is_still_reserved.then_some(entity)) {
                Ok(spawned) if !is_still_reserved => reserved.rename(entity, spawned),
                outcome => world.report_command("spawn", outcome.map(drop)),
            }
        });
        self.queue.borrow_mut().note_reserved(entity);
        entity
    }

    /// Queues [`World::spawn_batch`], which is faster than single spawns but gives no handles yet.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.spawn_batch((0..100).map(Position));
    /// })?;
    /// assert_eq!(world.len(), 100);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn spawn_batch<B: Components>(
        &mut self,
        bundles: impl IntoIterator<Item = B> + Send + 'static,
    ) {
        self.push(|world, _| {
            let mut bundles = bundles.into_iter().peekable();
            let layout = bundles.peek().and_then(|first| first.layout().ok());
            let may_clash = |id: &ComponentId| {
                id.info().vtable.first_repeat.is_some() || !id.requirements().is_empty()
            };
            if !layout.is_some_and(|layout| layout.ids.iter().any(may_clash)) {
                world.spawn_batch(bundles);
                return;
            }
            for bundle in bundles {
                let outcome = world.try_spawn(bundle).map(drop);
                world.report_command("spawn_batch", outcome);
            }
        });
    }

    /// Queues [`World::despawn`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.despawn(orc);
    /// })?;
    /// assert!(!world.is_alive(orc));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.push_for(entity, |world, entity| {
            if !world.despawn(entity) {
                log_if_dead("despawn", entity, world)
            }
        });
    }

    /// Queues giving the entity a component or a bundle, replacing what it has of those.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.insert(orc, (Health(9), Frozen));
    /// })?;
    /// assert_eq!(world.get(orc), Some(&Health(9)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If a component is named twice.
    #[inline]
    #[track_caller]
    pub fn insert<C: Components>(&mut self, entity: Entity, components: C) {
        if C::MAY_REPEAT {
            or_panic(components.layout());
        }
        self.push_for(entity, |world, entity| {
            let outcome = world.insert_bundle(entity, components);
            world.report_command("insert", outcome);
        });
    }

    /// Queues [`World::add_bundle`]. It fails if the entity has one of the components.
    ///
    /// # Panics
    /// If a component is named twice.
    #[track_caller]
    pub fn add(&mut self, entity: Entity, components: impl Components) {
        or_panic(components.layout());
        self.push_for(entity, |world, entity| {
            let outcome = world.add_bundle(entity, components);
            world.report_command("add", outcome);
        });
    }

    /// Queues [`World::insert_if_absent`].
    ///
    /// # Panics
    /// If a component is named twice.
    #[track_caller]
    pub fn insert_if_absent(&mut self, entity: Entity, components: impl Components) {
        or_panic(components.layout());
        self.push_for(entity, |world, entity| {
            let outcome = world.insert_if_absent(entity, components);
            world.report_command("insert_if_absent", outcome);
        });
    }

    /// Queues dropping the entity's `T`, if it has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Frozen;
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(3), Frozen));
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.remove::<Frozen>(orc);
    /// })?;
    /// assert!(!world.has::<Frozen>(orc));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.push_for(entity, |world, entity| {
            if world.remove::<T>(entity).is_none() {
                log_if_dead("remove", entity, world)
            }
        });
    }

    /// Queues [`World::remove_bundle`].
    ///
    /// # Panics
    /// If a component is named twice.
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
        or_panic(BundleLayout::of::<B>());
        self.push_for(entity, |world, entity| {
            if world.remove_bundle::<B>(entity) == 0 {
                log_if_dead("remove_bundle", entity, world)
            }
        });
    }

    /// Queues [`World::insert_resource`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.insert_resource(Score(7));
    /// })?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 7);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.push(|world, _| {
            world.insert_resource(value);
        });
    }

    /// Queues any change.
    ///
    /// When a system queues the closure, the world works in it as it does anywhere: the commands of hooks are
    /// applied when the world's method returns.
    ///
    /// When a hook queues it, the commands of further hooks go to the back of the same queue. While any
    /// commands wait there, a save or a snapshot is an error, as it would lack their effects.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// world.spawn(Health(3));
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.run(|world| {
    ///         world.despawn_all();
    ///     });
    /// })?;
    /// assert!(world.is_empty());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "queue")]
    #[inline]
    pub fn run(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.push(move |world, _| {
            command(world);
            // A change through `World::aspect` leaves its repairs and its hooks' commands waiting.
            world.end_change(DeferredPanic::default());
        });
    }

    /// Queues a command of the library's own.
    #[inline]
    pub(crate) fn push(&mut self, command: impl Command) {
        self.queue.borrow_mut().push(command);
    }

    /// Queues a command that names an entity.
    #[inline]
    pub(crate) fn push_for(
        &mut self,
        entity: Entity,
        command: impl FnOnce(&mut World, Entity) + Send + 'static,
    ) {
        self.push(move |world, reserved| {
            if let Some(entity) = reserved.resolve(entity, world) {
                command(world, entity);
            }
        });
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}
