//! Adding and removing hooks and listeners.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::observer::{ChangeEvent, Observer, Rank};
use crate::component::{Component, ComponentId, Descriptor, Value};
use crate::entity::Entity;
use crate::error::or_panic;
use crate::util::panics::DeferredPanic;
use crate::world::World;
use crate::world::commands::Commands;

/// What a listener hears. See [`World::listen`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WorldEvent {
    /// The entity came to life. `Added` follows for each of its components.
    Spawned(Entity),
    /// The entity gained a component.
    Added(Entity, ComponentId),
    /// A new value took the place of the entity's component.
    Replaced(Entity, ComponentId),
    /// The entity lost a component.
    Removed(Entity, ComponentId),
    /// The entity ended. `Removed` came first for each of its components.
    Despawned(Entity),
    /// The world is being dropped. It is still whole, and commands are still applied.
    Dropped,
}

impl WorldEvent {
    /// The entity, and the component if the event concerns one.
    pub(crate) fn parts(self) -> Option<(Entity, Option<ComponentId>)> {
        match self {
            Self::Spawned(entity) | Self::Despawned(entity) => Some((entity, None)),
            Self::Added(e, id) | Self::Replaced(e, id) | Self::Removed(e, id) => {
                Some((e, Some(id)))
            }
            Self::Dropped => None,
        }
    }

    pub(super) fn component(self) -> Option<ComponentId> {
        self.parts()?.1
    }
}

type Callback = Box<dyn FnMut(ChangeEvent<'_>, &mut Commands<'_>) + Send>;

/// A hook with its component, or a listener.
struct UserObserver(Option<ComponentId>, Callback);

impl Observer for UserObserver {
    fn components(&self) -> Vec<ComponentId> {
        Vec::from_iter(self.0)
    }

    fn on_change(&mut self, change: ChangeEvent<'_>, commands: &mut Commands<'_>) {
        (self.1)(change, commands);
    }
}

type DespawnCallback = Box<dyn FnMut(Entity, &World, &mut Commands<'_>) + Send>;

struct DespawnHook(ComponentId, DespawnCallback);

impl Observer for DespawnHook {
    fn components(&self) -> Vec<ComponentId> {
        vec![self.0]
    }

    fn before_despawn(&mut self, entity: Entity, world: &World, commands: &mut Commands<'_>) {
        (self.1)(entity, world, commands);
    }
}

/// Stands for a hook or a listener, for [`World::remove_listener`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListenerId(u64);

impl ListenerId {
    pub(crate) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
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
            if let (WorldEvent::Added(entity, _), Some(new)) = (change.event, typed(change.new)) {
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
            if let (WorldEvent::Replaced(entity, _), Some(old), Some(new)) =
                (change.event, typed(change.old), typed(change.new))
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
            if let (WorldEvent::Removed(entity, _), Some(old)) = (change.event, typed(change.old)) {
                hook(entity, old, commands);
            }
        }))
    }

    /// Calls `hook` before an entity that has a `T` is despawned, or moved to another world.
    ///
    /// The entity is still whole, so the hook can read its other components and its links from the world. It comes before
    /// every [`on_remove`](Self::on_remove) of that entity. When a parent takes its children with it, the parent's hook comes
    /// first, and a child's hook still finds its link to the parent, which is dead by then.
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
        let id = ComponentId::of::<T>();
        or_panic(self.register_id(id));
        self.observers.has_despawn_hooks = true;
        let hook: DespawnCallback = Box::new(move |entity, world, commands| {
            if let Some(value) = world.get(entity) {
                hook(entity, value, world, commands);
            }
        });
        self.add_observer(Rank::Hook, Box::new(DespawnHook(id, hook)))
    }

    #[track_caller]
    fn add_hook<T: Component>(&mut self, hook: Callback) -> ListenerId {
        let id = ComponentId::of::<T>();
        or_panic(self.register_id(id));
        self.add_observer(Rank::Hook, Box::new(UserObserver(Some(id), hook)))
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
        let listener: Callback = Box::new(move |change, commands| listener(change.event, commands));
        self.add_observer(Rank::Listener, Box::new(UserObserver(None, listener)))
    }

    pub(crate) fn install_declared_hooks(&mut self, id: ComponentId) {
        for Installer { install, is_hook } in id.info().vtable.attachments() {
            if !(*is_hook && self.config.skips_hooks) {
                install(self);
            }
        }
    }

    pub(crate) fn announce_drop(&mut self, panics: &mut DeferredPanic) {
        self.notify_dropping(panics);
        self.apply_deferred(panics);
        if self.config.skips_hooks {
            return;
        }
        for id in self.resources.ids() {
            for DropHook(hook) in id.info().vtable.attachments() {
                panics.catch(|| hook(self));
            }
        }
    }
}

fn typed<T: Component>(value: Option<&Value>) -> Option<&T> {
    value?.downcast_ref()
}

/// Adds a declared hook to a world that has just met its type.
struct Installer {
    install: Box<dyn Fn(&mut World) + Send + Sync>,
    /// It is the user's, and not a feature's.
    is_hook: bool,
}

impl Installer {
    fn of_hook(install: Box<dyn Fn(&mut World) + Send + Sync>) -> Self {
        Self {
            install,
            is_hook: true,
        }
    }
}

/// Hands a resource to its `on_world_drop` function.
struct DropHook(Box<dyn Fn(&mut World) + Send + Sync>);

/// The hooks that `#[component(...)]` declares.
impl<T: Component> Descriptor<T> {
    /// Has `install` called when a world first meets the type.
    pub(crate) fn on_first_use(&mut self, install: fn(&mut World)) {
        self.attach(Installer {
            install: Box::new(install),
            is_hook: false,
        });
    }

    /// See [`World::on_add`].
    pub fn on_add(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach(Installer::of_hook(Box::new(move |world| {
            _ = world.on_add(hook)
        })));
    }

    /// See [`World::on_replace`].
    pub fn on_replace(&mut self, hook: fn(Entity, &T, &T, &mut Commands<'_>)) {
        self.attach(Installer::of_hook(Box::new(move |world| {
            _ = world.on_replace(hook)
        })));
    }

    /// See [`World::on_remove`].
    pub fn on_remove(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach(Installer::of_hook(Box::new(move |world| {
            _ = world.on_remove(hook)
        })));
    }

    /// See [`World::on_despawn`].
    pub fn on_despawn(&mut self, hook: fn(Entity, &T, &World, &mut Commands<'_>)) {
        self.attach(Installer::of_hook(Box::new(move |world| {
            _ = world.on_despawn(hook)
        })));
    }

    /// Called with the resource, if the world has it when it is dropped.
    pub fn on_world_drop(&mut self, hook: fn(T, &mut World)) {
        self.attach(DropHook(Box::new(move |world| {
            if let Some(resource) = world.remove_resource() {
                hook(resource, world);
            }
        })));
    }
}
