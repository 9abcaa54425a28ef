//! A queue of closures that allocates nothing once it is warm.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use crate::entity::Entity;
use crate::panics::Panics;
use crate::world::World;

/// The queued commands of one closure type, unboxed.
trait Lane: Any + Send {
    /// Applies the oldest command, or drops it if there is no world.
    fn pop(&mut self, world: Option<&mut World>);
}

impl<C: FnOnce(&mut World) + Send + 'static> Lane for VecDeque<C> {
    fn pop(&mut self, world: Option<&mut World>) {
        if let (Some(command), Some(world)) = (self.pop_front(), world) {
            command(world);
        }
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    lanes: Vec<(TypeId, Box<dyn Lane>)>,
    /// The lane of each command, oldest first.
    order: Vec<u32>,
    reserved: Vec<Entity>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    #[inline]
    pub(super) fn push<C: FnOnce(&mut World) + Send + 'static>(&mut self, command: C) {
        let at = self.lane(TypeId::of::<C>(), || Box::new(VecDeque::<C>::new()));
        let lane: &mut dyn Any = &mut *self.lanes[at].1;
        let lane = lane.downcast_mut::<VecDeque<C>>();
        lane.expect("a lane is filed under its type")
            .push_back(command);
        self.order.push(at as u32);
    }

    #[inline]
    fn lane(&mut self, key: TypeId, make: fn() -> Box<dyn Lane>) -> usize {
        let found = self.lanes.iter().position(|(held, _)| *held == key);
        found.unwrap_or_else(|| {
            self.lanes.push((key, make()));
            self.lanes.len() - 1
        })
    }

    #[inline]
    pub(super) fn note_reserved(&mut self, entity: Entity) {
        self.reserved.push(entity);
    }

    /// Applies every command, even after one has panicked.
    pub fn apply(&mut self, world: &mut World, panics: &mut Panics) {
        let intended = world.id();
        for at in self.order.drain(..) {
            // A command may replace the world, and the rest mean nothing in the new one.
            let world = Some(&mut *world).filter(|world| world.id() == intended);
            if world.is_none() {
                log::warn!(target: "ecs::commands", "skipped a command: its world was replaced");
            }
            panics.catch(|| self.lanes[at as usize].1.pop(world));
        }
        if world.id() != intended {
            self.reserved.clear();
        }
        self.cancel_unclaimed(world);
    }

    /// Drops every command, and frees the handles that they reserved.
    pub fn discard(&mut self, world: &mut World, panics: &mut Panics) {
        for at in self.order.drain(..) {
            panics.catch(|| self.lanes[at as usize].1.pop(None));
        }
        self.cancel_unclaimed(world);
    }

    fn cancel_unclaimed(&mut self, world: &mut World) {
        for entity in self.reserved.drain(..) {
            world.store.entities.cancel(entity);
        }
    }
}
