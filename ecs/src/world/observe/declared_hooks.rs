//! The hooks that `#[component(...)]` declares for every world.

use crate::component::{Component, ComponentId, Descriptor};
use crate::entity::Entity;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, World};

type WorldCallback = Box<dyn Fn(&mut World) + Send + Sync>;

/// Adds a follower to a world that has just met the type that declares it.
struct FollowerInstaller {
    install: WorldCallback,
    /// Whether the follower is a hook of the user's, rather than a feature's.
    is_hook: bool,
}

/// Hands a resource to its `on_world_drop` function.
struct DropHook(WorldCallback);

impl World {
    pub(crate) fn install_declared_hooks(&mut self, id: ComponentId) {
        for FollowerInstaller { install, is_hook } in id.info().vtable.attachments() {
            let is_skipped = *is_hook && self.config.is_staging;
            if !is_skipped {
                install(self);
            }
        }
    }

    /// Tells the listeners, and then the resources' `on_world_drop` hooks, that the world is being dropped.
    pub(crate) fn announce_drop(&mut self, panics: &mut DeferredPanic) {
        self.notify_dropping(panics);
        self.apply_deferred(panics);
        if self.config.is_staging {
            return;
        }
        for id in self.resources.ids() {
            for DropHook(hook) in id.info().vtable.attachments() {
                panics.catch(|| hook(self));
            }
        }
    }
}

/// The hooks that `#[component(...)]` declares.
impl<T: Component> Descriptor<T> {
    /// Has `install` called when a world first meets the type.
    pub(crate) fn on_first_use(&mut self, install: fn(&mut World)) {
        self.attach(FollowerInstaller {
            install: Box::new(install),
            is_hook: false,
        });
    }

    fn attach_hook(&mut self, install: WorldCallback) {
        self.attach(FollowerInstaller {
            install,
            is_hook: true,
        });
    }

    /// See [`World::on_add`].
    pub fn on_add(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach_hook(Box::new(move |world| {
            world.on_add(hook);
        }));
    }

    /// See [`World::on_replace`].
    pub fn on_replace(&mut self, hook: fn(Entity, &T, &T, &mut Commands<'_>)) {
        self.attach_hook(Box::new(move |world| {
            world.on_replace(hook);
        }));
    }

    /// See [`World::on_remove`].
    pub fn on_remove(&mut self, hook: fn(Entity, &T, &mut Commands<'_>)) {
        self.attach_hook(Box::new(move |world| {
            world.on_remove(hook);
        }));
    }

    /// See [`World::on_despawn`].
    pub fn on_despawn(&mut self, hook: fn(Entity, &T, &World, &mut Commands<'_>)) {
        self.attach_hook(Box::new(move |world| {
            world.on_despawn(hook);
        }));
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
