//! A queue of closures that allocates nothing once it is warm.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use crate::entity::Entity;
use crate::util::panics::DeferredPanic;
use crate::world::{World, WorldId};

/// The queued commands of one closure type, unboxed.
trait Lane: Any + Send {
    /// Takes commands, oldest first, until `left` is zero or one panics. It applies them if it has
    /// the world that they are meant for, and else drops them.
    fn pop(&mut self, left: &mut u32, world: Option<(&mut World, WorldId)>);
}

impl<C: FnOnce(&mut World) + Send + 'static> Lane for VecDeque<C> {
    fn pop(&mut self, left: &mut u32, mut world: Option<(&mut World, WorldId)>) {
        while *left > 0 {
            *left -= 1;
            match (self.pop_front(), &mut world) {
                (Some(command), Some((world, intended))) if world.id() == *intended => {
                    command(world)
                }
                _ => {}
            }
        }
    }
}

/// Commands in a row that share a lane.
struct Run {
    lane: u32,
    len: u32,
}

#[derive(Default)]
pub(crate) struct Queue {
    lanes: Vec<(TypeId, Box<dyn Lane>)>,
    /// Oldest first.
    runs: Vec<Run>,
    reserved: Vec<Entity>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    // Inlined, it would keep a loop's closure from being inlined itself.
    #[inline(never)]
    pub(super) fn push<C: FnOnce(&mut World) + Send + 'static>(&mut self, command: C) {
        let lane: &mut dyn Any = self.next_in(TypeId::of::<C>(), || Box::new(VecDeque::<C>::new()));
        let lane = lane.downcast_mut::<VecDeque<C>>();
        lane.expect("a lane is filed under its type")
            .push_back(command);
    }

    /// Counts a command that the caller puts in the lane.
    #[inline]
    fn next_in(&mut self, key: TypeId, make: fn() -> Box<dyn Lane>) -> &mut dyn Lane {
        let lane = match self.runs.last_mut() {
            Some(run) if self.lanes[run.lane as usize].0 == key && run.len < u32::MAX => {
                run.len += 1;
                run.lane as usize
            }
            _ => self.begin_run(key, make),
        };
        &mut *self.lanes[lane].1
    }

    fn begin_run(&mut self, key: TypeId, make: fn() -> Box<dyn Lane>) -> usize {
        let found = self.lanes.iter().position(|(held, _)| *held == key);
        let lane = found.unwrap_or_else(|| {
            self.lanes.push((key, make()));
            self.lanes.len() - 1
        });
        self.runs.push(Run {
            lane: lane as u32,
            len: 1,
        });
        lane
    }

    #[inline]
    pub(super) fn note_reserved(&mut self, entity: Entity) {
        self.reserved.push(entity);
    }

    /// Applies every command, even after one has panicked.
    pub fn apply(&mut self, world: &mut World, panics: &mut DeferredPanic) {
        let intended = world.id();
        self.drain(Some((world, intended)), panics);
        // A command may replace the world, and the rest mean nothing in the new one.
        if world.id() != intended {
            log::warn!(target: "ecs::commands", "a command replaced the world, so any after it were skipped");
            self.reserved.clear();
        }
        self.cancel_unclaimed(world);
    }

    /// Drops every command, and frees the handles that they reserved.
    pub fn discard(&mut self, world: &mut World, panics: &mut DeferredPanic) {
        self.drain(None, panics);
        self.cancel_unclaimed(world);
    }

    fn drain(&mut self, mut world: Option<(&mut World, WorldId)>, panics: &mut DeferredPanic) {
        for Run {
            lane,
            len: mut left,
        } in self.runs.drain(..)
        {
            while left > 0 {
                let world = world
                    .as_mut()
                    .map(|(world, intended)| (&mut **world, *intended));
                panics.catch(|| self.lanes[lane as usize].1.pop(&mut left, world));
            }
        }
    }

    fn cancel_unclaimed(&mut self, world: &mut World) {
        for entity in self.reserved.drain(..) {
            world.store.entities.cancel(entity);
        }
    }
}
