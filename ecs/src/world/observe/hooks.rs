//! Adding and removing hooks and listeners.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::observers::{Change, Hook};
use crate::component::{Component, ComponentId, Descriptor};
use crate::entity::Entity;
use crate::error::or_panic;
use crate::util::bits::grow;
use crate::util::panics::{DeferredPanic, unlocked};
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
        let hook: Hook = Box::new(move |entity, change, commands| {
            if let Change::Added(value) = change
                && let Some(value) = value.downcast_ref()
            {
                hook(entity, value, commands);
            }
        });
        self.add_hook(ComponentId::of::<T>(), hook)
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
        let hook: Hook = Box::new(move |entity, change, commands| {
            if let Change::Replaced { old, new } = change
                && let (Some(old), Some(new)) = (old.downcast_ref(), new.downcast_ref())
            {
                hook(entity, old, new, commands);
            }
        });
        self.add_hook(ComponentId::of::<T>(), hook)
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
        let hook: Hook = Box::new(move |entity, change, commands| {
            if let Change::Removed(value) = change
                && let Some(value) = value.downcast_ref()
            {
                hook(entity, value, commands);
            }
        });
        self.add_hook(ComponentId::of::<T>(), hook)
    }

    #[track_caller]
    fn add_hook(&mut self, component: ComponentId, hook: Hook) -> ListenerId {
        or_panic(self.register_id(component));
        let id = ListenerId::next();
        let hooks = &mut unlocked(&mut self.observers.registry).hooks;
        grow(hooks, component.index() + 1, Vec::new);
        hooks[component.index()].push((id, hook));
        self.mark_observed_pools();
        id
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
        listener: impl FnMut(WorldEvent, &mut Commands<'_>) + Send + 'static,
    ) -> ListenerId {
        let id = ListenerId::next();
        let registry = unlocked(&mut self.observers.registry);
        registry.listeners.push((id, Box::new(listener)));
        self.mark_observed_pools();
        id
    }

    /// Removes a hook, a listener or a watcher. False if this world doesn't have it.
    pub fn remove_listener(&mut self, id: ListenerId) -> bool {
        fn take<T>(list: &mut Vec<(ListenerId, T)>, id: ListenerId) -> Option<T> {
            let at = list.iter().position(|(held, _)| *held == id)?;
            Some(list.remove(at).1)
        }
        let registry = unlocked(&mut self.observers.registry);
        let listener = take(&mut registry.listeners, id);
        let hook = registry.hooks.iter_mut().find_map(|hooks| take(hooks, id));
        let reactor = take(&mut registry.reactors.all, id);
        self.mark_observed_pools();
        listener.is_some() || hook.is_some() || reactor.is_some()
    }

    pub(crate) fn mark_observed_pools(&mut self) {
        let registry = unlocked(&mut self.observers.registry);
        registry.reactors.reindex();
        let is_listening = !registry.listeners.is_empty() || registry.reactors.follow(None);
        self.observers.is_listening = is_listening;
        self.observers.exist = true;
        let has_hooks = |id: ComponentId| {
            registry
                .hooks
                .get(id.index())
                .is_some_and(|hooks| !hooks.is_empty())
        };
        self.store
            .observe(|id| is_listening || has_hooks(id) || registry.reactors.follow(Some(id)));
    }

    pub(crate) fn install_declared_hooks(&mut self, id: ComponentId) {
        for Installer(install) in id.info().vtable.attachments() {
            install(self);
        }
    }

    pub(crate) fn announce_drop(&mut self, panics: &mut DeferredPanic) {
        if self.observers.is_listening {
            self.announce(WorldEvent::Dropped, panics);
        }
        self.apply_hook_commands(panics);
        for id in self.resources.ids() {
            for DropHook(hook) in id.info().vtable.attachments() {
                panics.catch(|| hook(self));
            }
        }
    }
}

/// Adds a declared hook to a world that has just met its type.
struct Installer(Box<dyn Fn(&mut World) + Send + Sync>);

/// Hands a resource to its `on_world_drop` function.
struct DropHook(Box<dyn Fn(&mut World) + Send + Sync>);

/// The hooks that `#[component(...)]` declares.
impl<T: Component> Descriptor<T> {
    /// Has `install` called when a world first meets the type.
    pub(crate) fn on_first_use(&mut self, install: fn(&mut World)) {
        self.attach(Installer(Box::new(install)));
    }

    /// See [`World::on_add`].
    pub fn on_add(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach(Installer(Box::new(move |world| _ = world.on_add(hook))));
    }

    /// See [`World::on_replace`].
    pub fn on_replace(&mut self, hook: fn(Entity, &T, &T, &mut Commands<'_>)) {
        self.attach(Installer(Box::new(move |world| _ = world.on_replace(hook))));
    }

    /// See [`World::on_remove`].
    pub fn on_remove(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach(Installer(Box::new(move |world| _ = world.on_remove(hook))));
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
