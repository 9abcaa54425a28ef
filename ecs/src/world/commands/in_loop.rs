//! The commands of a parallel loop.

use std::fmt;

use super::Commands;
use super::recording::CommandRecording;
use crate::component::{Bundle, BundleLayout, Component};
use crate::entity::Entity;
use crate::error::or_panic;
use crate::world::{Components, World};

/// Stands for [`Commands`] in the closure of [`par_for_each_with`](crate::Aspect::par_for_each_with).
///
/// It has the same methods, which panic in the same cases. But those that spawn return no handle, as that depends on
/// what the earlier rows spawn. To use the handle, spawn inside [`queue`](Self::queue).
#[doc(alias = "ParallelCommands")]
pub struct LoopCommands<'a> {
    /// The loop's output, while the loop is on one thread. Without it, calls are recorded.
    output: Option<Commands<'a>>,
    recording: CommandRecording,
}

impl<'a> LoopCommands<'a> {
    #[inline]
    pub(crate) fn new(output: Option<Commands<'a>>) -> Self {
        Self {
            output,
            recording: CommandRecording::default(),
        }
    }

    pub(crate) fn into_recording(self) -> CommandRecording {
        self.recording
    }

    /// Calls `calls` with the loop's real [`Commands`], whose spawns return handles.
    ///
    /// That happens on the thread that began the loop, in the order of the rows, and at the latest when the loop ends.
    /// So if `calls` panics, later rows may have run and sent their events.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Archer;
    /// # #[derive(Component)] struct Arrow;
    /// #[derive(Component)]
    /// struct LastShot(Entity);
    ///
    /// fn shoot(mut archers: (Entities, Inc<&Archer>), mut commands: Commands) {
    ///     archers.par_for_each_with(&mut commands, |(archer, _), commands| {
    ///         commands.queue(move |commands| {
    ///             let arrow = commands.spawn(Arrow);
    ///             commands.insert(archer, LastShot(arrow));
    ///         });
    ///     });
    /// }
    /// # let mut world = World::new();
    /// let archer = world.spawn(Archer);
    /// world.run_once(shoot)?;
    /// assert!(world.has::<Arrow>(world.get::<LastShot>(archer).unwrap().0));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    pub fn queue(&mut self, calls: impl FnOnce(&mut Commands<'_>) + Send + 'static) {
        match &mut self.output {
            Some(commands) => calls(commands),
            None => self.recording.push(calls),
        }
    }

    /// As [`Commands::spawn`], without the handle.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, components: impl Components) {
        or_panic(components.layout());
        self.queue(|commands| _ = commands.spawn(components));
    }

    /// As [`Commands::spawn_batch`].
    pub fn spawn_batch<B: Components>(
        &mut self,
        bundles: impl IntoIterator<Item = B> + Send + 'static,
    ) {
        self.queue(|commands| commands.spawn_batch(bundles));
    }

    /// As [`Commands::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.queue(move |commands| commands.despawn(entity));
    }

    /// As [`Commands::insert`].
    #[inline]
    #[track_caller]
    pub fn insert<C: Components>(&mut self, entity: Entity, components: C) {
        if C::MAY_REPEAT {
            or_panic(components.layout());
        }
        self.queue(move |commands| commands.insert(entity, components));
    }

    /// As [`Commands::add`].
    #[track_caller]
    pub fn add(&mut self, entity: Entity, components: impl Components) {
        or_panic(components.layout());
        self.queue(move |commands| commands.add(entity, components));
    }

    /// As [`Commands::insert_if_absent`].
    #[track_caller]
    pub fn insert_if_absent(&mut self, entity: Entity, components: impl Components) {
        or_panic(components.layout());
        self.queue(move |commands| commands.insert_if_absent(entity, components));
    }

    /// As [`Commands::remove`].
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.queue(move |commands| commands.remove::<T>(entity));
    }

    /// As [`Commands::remove_bundle`].
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
        or_panic(BundleLayout::of::<B>());
        self.queue(move |commands| commands.remove_bundle::<B>(entity));
    }

    /// As [`Commands::insert_resource`].
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.queue(|commands| commands.insert_resource(value));
    }

    /// As [`Commands::run`].
    #[inline]
    pub fn run(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(|commands| commands.run(command));
    }
}

impl fmt::Debug for LoopCommands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoopCommands").finish_non_exhaustive()
    }
}
