//! The handles that `Commands::spawn` gave out ahead of time.
//!
//! A restore or an exact load in the middle of a queue brings back other entities, which may have
//! those very handles. The spawns that are left then get new ones, and later commands follow them.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

use crate::entity::Entity;
use crate::world::{World, WorldId};

/// The reserved handles of the queue that is being applied.
pub(crate) struct Reservations {
    world: WorldId,
    /// The world's count of restores when this was last brought up to date.
    restores: u64,
    handles: Vec<Entity>,
    /// This map is empty until there is a restore. Then it has each of `handles`, with its new entity once that
    /// has been spawned.
    renamed: HashMap<Entity, Option<Entity>, BuildHasherDefault<DefaultHasher>>,
}

impl Reservations {
    #[inline]
    pub fn new(world: &World, handles: Vec<Entity>) -> Self {
        Self {
            world: world.id(),
            restores: world.store.entities.restores(),
            handles,
            renamed: HashMap::default(),
        }
    }

    /// False if a command has put another world in the place of the one that these are from.
    #[inline]
    pub fn are_of(&self, world: &World) -> bool {
        self.world == world.id()
    }

    /// Whether no restore has ended the reservations.
    #[inline]
    pub(super) fn hold(&mut self, world: &World) -> bool {
        #[cold]
        fn end(this: &mut Reservations, restores: u64) {
            this.restores = restores;
            this.renamed = this.handles.iter().map(|&handle| (handle, None)).collect();
        }
        let restores = world.store.entities.restores();
        if self.restores != restores {
            end(self, restores);
        }
        self.renamed.is_empty()
    }

    /// Has later commands that name `reserved` go to `spawned`.
    #[cold]
    pub(super) fn rename(&mut self, reserved: Entity, spawned: Entity) {
        self.renamed.insert(reserved, Some(spawned));
        if reserved != spawned {
            log::warn!(
                target: "ecs::commands",
                "entity {reserved} was reserved before a load or restore, and is now {spawned}; a \
                 copy of the old handle in a component or a closure may name another entity"
            );
        }
    }

    /// The entity that a command means by this handle. `None`, and a warning, if that is gone.
    #[inline]
    pub fn resolve(&mut self, handle: Entity, world: &World) -> Option<Entity> {
        #[cold]
        fn renamed(this: &Reservations, handle: Entity) -> Option<Entity> {
            let entity = this.renamed.get(&handle).copied().unwrap_or(Some(handle));
            if entity.is_none() {
                log::warn!(
                    target: "ecs::commands",
                    "skipped a command: entity {handle} did not outlast a load or restore"
                );
            }
            entity
        }
        if self.hold(world) {
            return Some(handle);
        }
        renamed(self, handle)
    }

    /// Frees the handles whose spawns have failed or were dropped, and returns the emptied list.
    pub(super) fn cancel_unclaimed(mut self, world: &mut World) -> Vec<Entity> {
        if self.are_of(world) && self.hold(world) {
            for &handle in &self.handles {
                world.store.entities.cancel(handle);
            }
        }
        self.handles.clear();
        self.handles
    }
}
