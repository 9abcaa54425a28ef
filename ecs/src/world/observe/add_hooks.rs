//! Adding the user's hooks and listeners to a world.

use super::follower::{ChangeEvent, Follower, Rank};
use super::hooks::{ListenerId, WorldEvent};
use crate::component::{AnyValue, Component, ComponentId};
use crate::entity::Entity;
use crate::error::{Error, or_panic};
use crate::world::{Commands, World};

type ChangeCallback = Box<dyn FnMut(ChangeEvent<'_>, &mut Commands<'_>) + Send>;

/// A hook or a listener.
struct UserFollower {
    /// The component that a hook follows. A listener has none.
    component: Option<ComponentId>,
    callback: ChangeCallback,
}

impl Follower for UserFollower {
    fn components(&self) -> Vec<ComponentId> {
        Vec::from_iter(self.component)
    }

    fn on_change(&mut self, change: ChangeEvent<'_>, commands: &mut Commands<'_>) {
        (self.callback)(change, commands);
    }
}

type DespawnCallback = Box<dyn FnMut(Entity, &World, &mut Commands<'_>) + Send>;

struct DespawnHook {
    component: ComponentId,
    callback: DespawnCallback,
}

impl Follower for DespawnHook {
    fn components(&self) -> Vec<ComponentId> {
        vec![self.component]
    }

    fn before_despawn(&mut self, entity: Entity, world: &World, commands: &mut Commands<'_>) {
        (self.callback)(entity, world, commands);
    }
}

impl World {
    /// Calls `hook` whenever an entity gains a `T`, by any route.
    ///
    /// A hook runs at once. Its commands are applied when the system or the world's method returns;
    /// after a change through [`World::aspect`], at the next [`flush`](Self::flush) at the latest.
    /// `#[component(on_add = path)]` declares the same for every world.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(Component)] struct MaxHealth(i32);
    /// let mut world = World::new();
    /// world.on_add::<Health>(|e, health, commands| commands.insert(e, MaxHealth(health.0)));
    /// let hero = world.spawn(Health(30));
    /// assert_eq!(world.get::<MaxHealth>(hero).unwrap().0, 30);
    /// ```
    ///
    /// # Panics
    /// If another type in this world has the `#[meta(id)]` of `T`, as do the other hook methods.
    #[track_caller]
    pub fn on_add<T: Component>(
        &mut self,
        mut hook: impl FnMut(Entity, &T, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        self.add_hook::<T>(Box::new(move |change, commands| {
            if let WorldEvent::Added(entity, _) = change.event
                && let Some(new) = typed(change.new)
            {
                hook(entity, new, commands);
            }
        }))
    }

    /// Calls `hook` with the old and the new value whenever a `T` is inserted over another.
    /// A change in place is no replacement.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Level(u32);
    /// # #[derive(TagComponent)] struct Celebrating;
    /// let mut world = World::new();
    /// world.on_replace::<Level>(|e, old, new, commands| {
    ///     if new.0 > old.0 {
    ///         commands.insert(e, Celebrating);
    ///     }
    /// });
    /// let hero = world.spawn(Level(1));
    /// world.insert(hero, Level(2))?;
    /// assert!(world.has::<Celebrating>(hero));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn on_replace<T: Component>(
        &mut self,
        mut hook: impl FnMut(Entity, &T, &T, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        self.add_hook::<T>(Box::new(move |change, commands| {
            if let WorldEvent::Replaced(entity, _) = change.event
                && let Some(old) = typed(change.old)
                && let Some(new) = typed(change.new)
            {
                hook(entity, old, new, commands);
            }
        }))
    }

    /// Calls `hook` whenever an entity loses a `T`, also by being despawned, but not when the
    /// world is dropped.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Pet(Entity);
    /// let mut world = World::new();
    /// world.on_remove::<Pet>(|_, pet, commands| commands.despawn(pet.0));
    /// let cat = world.spawn(());
    /// let witch = world.spawn(Pet(cat));
    /// world.despawn(witch);
    /// assert!(!world.is_alive(cat));
    /// ```
    #[track_caller]
    pub fn on_remove<T: Component>(
        &mut self,
        mut hook: impl FnMut(Entity, &T, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        self.add_hook::<T>(Box::new(move |change, commands| {
            if let WorldEvent::Removed(entity, _) = change.event
                && let Some(old) = typed(change.old)
            {
                hook(entity, old, commands);
            }
        }))
    }

    /// Calls `hook` before an entity that has a `T` is despawned. A move to another world is no despawn.
    ///
    /// The entity is still whole, so the hook can read its other components and its links from the world. It comes
    /// before every [`on_remove`](Self::on_remove) of that entity. When a parent takes its children with it, the
    /// parent's hook comes first, and a child's hook still finds its link to the parent, which is dead by then.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Body(u32);
    /// # #[derive(Component, Clone, Copy)] struct Position(f32);
    /// # #[derive(TagComponent)] struct Wreck;
    /// let mut world = World::new();
    /// world.on_despawn::<Body>(|entity, _body, world, commands| {
    ///     if let Some(&position) = world.get::<Position>(entity) {
    ///         commands.spawn((Wreck, position));
    ///     }
    /// });
    /// let car = world.spawn((Body(7), Position(40.0)));
    /// world.despawn(car);
    /// assert_eq!(world.aspect::<(Inc<&Wreck>, Inc<&Position>)>().count(), 1);
    /// ```
    #[track_caller]
    pub fn on_despawn<T: Component>(
        &mut self,
        mut hook: impl FnMut(Entity, &T, &World, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        let callback: DespawnCallback = Box::new(move |entity, world, commands| {
            if let Some(value) = world.get(entity) {
                hook(entity, value, world, commands);
            }
        });
        or_panic(self.add_despawn_hook_for(ComponentId::of::<T>(), callback))
    }

    pub(crate) fn add_despawn_hook_for(
        &mut self,
        id: ComponentId,
        callback: DespawnCallback,
    ) -> Result<ListenerId, Error> {
        self.register_id(id)?;
        self.observers.has_despawn_hooks = true;
        let hook = DespawnHook {
            component: id,
            callback,
        };
        Ok(self.add_follower(Rank::Hook, Box::new(hook)))
    }

    #[track_caller]
    fn add_hook<T: Component>(&mut self, callback: ChangeCallback) -> ListenerId {
        or_panic(self.add_hook_for(ComponentId::of::<T>(), callback))
    }

    pub(crate) fn add_hook_for(
        &mut self,
        id: ComponentId,
        callback: ChangeCallback,
    ) -> Result<ListenerId, Error> {
        self.register_id(id)?;
        let hook = UserFollower {
            component: Some(id),
            callback,
        };
        Ok(self.add_follower(Rank::Hook, Box::new(hook)))
    }

    /// Calls `listener` for every [`WorldEvent`], after any hooks, and as hooks are called.
    ///
    /// While there is a listener, every component type costs what one with hooks does.
    ///
    /// ```
    /// # use ecs::{WorldEvent, prelude::*};
    /// let (sender, events) = std::sync::mpsc::channel();
    /// let mut world = World::new();
    /// let listener = world.listen(move |event, _| sender.send(event).unwrap());
    /// let first = world.spawn(());
    /// world.remove_listener(listener);
    /// world.spawn(());
    /// assert_eq!(events.iter().collect::<Vec<_>>(), [WorldEvent::Spawned(first)]);
    /// ```
    pub fn listen(
        &mut self,
        mut listener: impl FnMut(WorldEvent, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        let follower = UserFollower {
            component: None,
            callback: Box::new(move |change, commands| listener(change.event, commands)),
        };
        self.add_follower(Rank::Listener, Box::new(follower))
    }
}

fn typed<T: Component>(value: Option<&AnyValue>) -> Option<&T> {
    value?.downcast_ref()
}
