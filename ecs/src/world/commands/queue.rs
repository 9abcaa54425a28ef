//! A queue of closures that allocates nothing once it is warm.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use super::demand::QueueDemand;
use super::reservations::Reservations;
use crate::entity::Entity;
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// A change that waits in a queue.
pub(crate) trait Command: FnOnce(&mut World, &mut Reservations) + Send + 'static {}

impl<C: FnOnce(&mut World, &mut Reservations) + Send + 'static> Command for C {}

/// Finds one of the queues that a world owns.
pub(crate) type QueuePicker = fn(&mut World) -> &mut CommandQueue;

/// The queued commands of one closure type, unboxed.
trait Lane: Any + Send {
    /// Takes commands out, oldest first, until `left` is zero or one panics. They are applied if `target` is
    /// the world that they are meant for, and dropped otherwise.
    fn pop(&mut self, left: &mut u32, target: Option<(&mut World, &mut Reservations)>);

    /// A function that applies the oldest command of this lane, given the lane's position. A method could not do
    /// that, as the lane is inside the world that the command borrows.
    fn applier(&self) -> fn(&mut World, QueuePicker, usize);

    fn len(&self) -> usize;

    fn bytes(&self) -> usize;
}

impl<C: Command> Lane for VecDeque<C> {
    fn pop(&mut self, left: &mut u32, mut target: Option<(&mut World, &mut Reservations)>) {
        while *left > 0 {
            *left -= 1;
            if let Some(command) = self.pop_front()
                && let Some((world, reserved)) = &mut target
                && reserved.are_of(world)
            {
                command(world, reserved);
            }
        }
    }

    fn applier(&self) -> fn(&mut World, QueuePicker, usize) {
        |world, pick, position| {
            let (_, lane) = &mut pick(world).lanes[position];
            if let Some(command) = typed::<C>(&mut **lane).pop_front() {
                command(world, &mut Reservations::new(world, Vec::new()));
            }
        }
    }

    fn len(&self) -> usize {
        VecDeque::len(self)
    }

    fn bytes(&self) -> usize {
        self.capacity() * size_of::<C>()
    }
}

#[inline]
fn typed<C: Command>(lane: &mut dyn Any) -> &mut VecDeque<C> {
    lane.downcast_mut().expect("a lane is filed under its type")
}

/// Commands in a row that share a lane.
struct CommandRun {
    lane: u32,
    len: u32,
}

/// Commands in the order in which they were queued. The closures are in the lanes, and the runs keep their order.
#[derive(Default)]
pub(crate) struct CommandQueue {
    lanes: Vec<(TypeId, Box<dyn Lane>)>,
    /// The oldest run is at the front.
    runs: VecDeque<CommandRun>,
    /// The handles that the queued spawns have reserved.
    reserved: Vec<Entity>,
    demand: QueueDemand,
}

impl CommandQueue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// How many commands are waiting.
    pub fn len(&self) -> usize {
        self.lanes.iter().map(|(_, lane)| lane.len()).sum()
    }

    // If this were inlined into the closure of a user's loop, that closure would be too large to inline.
    #[inline(never)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        let make = || Box::new(VecDeque::<C>::new()) as _;
        let lane = self.next_in(TypeId::of::<C>(), make);
        typed::<C>(lane).push_back(command);
    }

    /// Counts one more command of the type `key`, and returns the lane in which the caller must put it.
    #[inline]
    fn next_in(&mut self, key: TypeId, make: fn() -> Box<dyn Lane>) -> &mut dyn Lane {
        let lane = match self.runs.back_mut() {
            Some(run) if self.lanes[run.lane as usize].0 == key && run.len < u32::MAX => {
                run.len += 1;
                run.lane as usize
            }
            _ => self.begin_run(key, make),
        };
        &mut *self.lanes[lane].1
    }

    /// Begins a run of one command, and returns the position of its lane. `make` makes the lane if there is none.
    fn begin_run(&mut self, key: TypeId, make: fn() -> Box<dyn Lane>) -> usize {
        let found = self.lanes.iter().position(|(held, _)| *held == key);
        let lane = found.unwrap_or_else(|| {
            self.lanes.push((key, make()));
            self.lanes.len() - 1
        });
        self.runs.push_back(CommandRun {
            lane: lane as u32,
            len: 1,
        });
        lane
    }

    /// Called after the command that spawns the entity has been pushed.
    #[inline]
    pub(super) fn note_reserved(&mut self, entity: Entity) {
        self.reserved.push(entity);
    }

    /// Applies every command of a system, even after one has panicked.
    pub fn apply(&mut self, world: &mut World, panics: &mut DeferredPanic) {
        let reserved = Reservations::new(world, std::mem::take(&mut self.reserved));
        self.apply_reserved(reserved, world, panics);
    }

    #[inline]
    fn apply_reserved(
        &mut self,
        mut reserved: Reservations,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) {
        // What the system did through its pools came before its commands.
        world.apply_deferred(panics);
        for mut run in self.runs.drain(..) {
            self.demand.count(run.len as usize);
            // A panic ends `pop` early, and the rest of the run is then still to be applied.
            while run.len > 0 {
                let lane = &mut self.lanes[run.lane as usize].1;
                panics.catch(|| lane.pop(&mut run.len, Some((world, &mut reserved))));
            }
        }
        if !reserved.are_of(world) {
            warn_of_replaced_world();
        }
        self.reserved = reserved.cancel_unclaimed(world);
    }

    /// Applies the oldest command of one of the world's own queues, which stays in the world
    /// meanwhile. So a command can see that others wait behind it. False if there is none.
    pub fn apply_oldest(world: &mut World, pick: QueuePicker, panics: &mut DeferredPanic) -> bool {
        let queue = pick(world);
        let Some(run) = queue.runs.front_mut() else {
            // Handles that are still reserved belong to spawns that failed.
            let reserved = std::mem::take(&mut queue.reserved);
            let emptied = Reservations::new(world, reserved).cancel_unclaimed(world);
            pick(world).reserved = emptied;
            return false;
        };
        let lane = run.lane as usize;
        run.len -= 1;
        if run.len == 0 {
            queue.runs.pop_front();
        }
        queue.demand.count(1);
        let apply = queue.lanes[lane].1.applier();
        panics.catch(|| apply(world, pick, lane));
        true
    }

    /// Drops every command, and frees the handles that they reserved.
    pub fn discard(&mut self, world: &mut World, panics: &mut DeferredPanic) {
        for mut run in self.runs.drain(..) {
            self.demand.count(run.len as usize);
            while run.len > 0 {
                let lane = &mut self.lanes[run.lane as usize].1;
                panics.catch(|| lane.pop(&mut run.len, None));
            }
        }
        let reserved = Reservations::new(world, std::mem::take(&mut self.reserved));
        self.reserved = reserved.cancel_unclaimed(world);
    }

    /// Frees large buffers that are no longer in demand. The owner calls this between uses of the queue, with the
    /// result of [`World::flush_count`].
    #[inline]
    pub fn trim(&mut self, flushes: u64) {
        if self.is_unused() && self.demand.review(flushes) {
            self.free_buffers();
        }
    }

    /// Whether neither a command nor a reserved handle is waiting.
    #[inline]
    fn is_unused(&self) -> bool {
        self.is_empty() && self.reserved.is_empty()
    }

    #[cold]
    fn free_buffers(&mut self) {
        self.lanes = Vec::new();
        self.runs = VecDeque::new();
        self.reserved = Vec::new();
    }
}

/// The commands of a function that has returned, which wait while others are applied. They follow a restore that
/// happens meanwhile, as the later commands of one queue do.
pub(crate) struct DetachedCommands {
    queue: CommandQueue,
    reserved: Reservations,
}

impl DetachedCommands {
    /// Leaves an empty queue behind.
    pub fn take(queue: &mut CommandQueue, world: &World) -> Self {
        let mut queue = std::mem::take(queue);
        let reserved = Reservations::new(world, std::mem::take(&mut queue.reserved));
        Self { queue, reserved }
    }

    /// Returns the emptied queue, which still has its buffers.
    pub fn apply(mut self, world: &mut World, panics: &mut DeferredPanic) -> CommandQueue {
        self.queue.apply_reserved(self.reserved, world, panics);
        self.queue
    }
}

impl Buffers for CommandQueue {
    fn bytes(&self) -> usize {
        let lanes: usize = self.lanes.iter().map(|(_, lane)| lane.bytes()).sum();
        lanes + self.runs.bytes() + self.reserved.bytes()
    }

    /// Frees the buffers, unless commands are waiting in them.
    fn shrink_to_fit(&mut self) {
        if self.is_unused() {
            self.free_buffers();
        }
    }
}

#[cold]
pub(crate) fn warn_of_replaced_world() {
    log::warn!(
        target: "ecs::commands",
        "a command replaced the world, so any after it were skipped"
    );
}
