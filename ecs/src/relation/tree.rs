//! What is done to an entity together with its place in the built-in hierarchy.

use super::ChildOf;
use super::sleep::TreeSleep;
use crate::component::{ComponentId, Disabled};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, or_panic};
use crate::world::{Commands, Components, LoopCommands, World};

impl World {
    /// The entity and all below it, parents first.
    pub(crate) fn tree_of(&self, root: Entity) -> Vec<Entity> {
        let mut tree = vec![root];
        tree.extend(self.links::<ChildOf>().descendants(root));
        tree
    }

    /// Spawns an entity and makes it the last child of `parent`. The commands of its hooks see the link.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(TagComponent)]
    /// struct Wheel;
    ///
    /// let mut world = World::new();
    /// let cart = world.spawn(());
    /// let wheel = world.spawn_child(cart, Wheel)?;
    /// assert_eq!(world.links::<ChildOf>().target(wheel), Some(cart));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `parent` is not alive, or [`try_spawn`](Self::try_spawn) would fail. Nothing is spawned then.
    pub fn spawn_child(
        &mut self,
        parent: Entity,
        components: impl Components,
    ) -> Result<Entity, Error> {
        self.spawn_below(parent, components, None)
    }

    /// Spawns a child, under the handle that a command has `reserved` if there is one.
    fn spawn_below(
        &mut self,
        parent: Entity,
        components: impl Components,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        if !self.is_alive(parent) {
            let consequence = "it cannot be given a child";
            return Err(self.store.entities.not_alive(parent, consequence));
        }
        self.register_relation::<ChildOf>()?;
        let child = match reserved {
            Some(child) => child,
            None => self.store.entities.reserve(components.layout()?.kind)?,
        };
        let mut outcome = Ok(());
        self.as_one_change(|world, panics| {
            panics.catch(|| outcome = world.spawn_reserved(child, components));
            // A hook may have panicked, and the child is there even so.
            if world.is_alive(child) {
                panics.catch(|| outcome = world.link(child, ChildOf, parent).map(drop));
            } else if reserved.is_none() {
                world.store.entities.unreserve(child);
            }
        });
        outcome.map(|()| child)
    }

    /// Switches an entity and its descendants off, which gives them all [`Disabled`], or on again.
    ///
    /// A descendant that was disabled on its own, or whose own tree was switched off, stays so when this tree is
    /// switched on. What joins a sleeping tree sleeps, and what leaves it wakes.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, Position(1))?;
    /// world.set_tree_enabled(ship, false)?;
    /// assert!(world.has::<ecs::Disabled>(turret) && world.aspect::<Inc<&Position>>().is_empty());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn set_tree_enabled(&mut self, root: Entity, is_enabled: bool) -> Result<(), Error> {
        self.store.entities.check_alive(root)?;
        self.register_id(ComponentId::of::<Disabled>())?;
        if !is_enabled {
            self.register_id(ComponentId::of::<TreeSleep>())?;
        }
        self.settle_repairs();
        self.as_one_change(|world, panics| {
            if is_enabled {
                world.set_sleep(root, None, false, panics);
                world.wake(root, panics);
            } else {
                world.set_sleep(root, Some(TreeSleep::Root), true, panics);
                world.put_to_sleep(root, panics);
            }
        });
        Ok(())
    }
}

impl Commands<'_> {
    /// Queues [`World::spawn_child`], and returns the handle as [`spawn`](Self::spawn) does. If the
    /// parent is gone by then, nothing is spawned.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.spawn_child(orc, Position(1));
    /// })?;
    /// assert_eq!(world.links::<ChildOf>().children(orc).count(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// As [`spawn`](Self::spawn).
    #[doc(alias = "with_children", alias = "with_child")]
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, components: impl Components) -> Entity {
        let kind = or_panic(components.layout()).kind;
        self.push_spawn(kind, move |world, reserved, child| {
            let Some(parent) = reserved.resolve(parent, world) else {
                return Err(Error::new(ErrorKind::NotAlive, "the parent is gone"));
            };
            world.spawn_below(parent, components, child)
        })
    }

    /// Queues [`World::set_tree_enabled`].
    pub fn set_tree_enabled(&mut self, root: Entity, is_enabled: bool) {
        self.push_for(root, move |world, root| {
            let outcome = world.set_tree_enabled(root, is_enabled);
            world.report_command("set_tree_enabled", outcome);
        });
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::spawn_child`], without the handle.
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, components: impl Components) {
        or_panic(components.layout());
        self.queue(move |commands| _ = commands.spawn_child(parent, components));
    }

    /// As [`Commands::set_tree_enabled`].
    pub fn set_tree_enabled(&mut self, root: Entity, is_enabled: bool) {
        self.queue(move |commands| commands.set_tree_enabled(root, is_enabled));
    }
}
