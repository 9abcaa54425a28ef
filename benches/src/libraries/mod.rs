//! Each library's fastest safe way to do each operation.

mod aspect;
mod bevy;
mod hecs;
mod sparsey;
mod specs;

use std::ops::Range;

pub use self::aspect::Aspect;
pub use self::bevy::Bevy;
pub use self::hecs::Hecs;
pub use self::sparsey::Sparsey;
pub use self::specs::Specs;

use crate::data::Kind;

/// Which components a library that needs registration must be told about.
#[derive(Clone, Copy, PartialEq)]
pub enum Registered {
    Body,
    All,
}

/// Runs 100 systems that each add 1 to one resource, and gives the resource's value if asked.
pub type Schedule = Box<dyn FnMut(bool) -> u64>;

/// Runs a frame as five systems with commands, setting these units alight.
pub type FrameSystems<L> = Box<dyn FnMut(&mut L, &[<L as Library>::Entity])>;

pub trait Library: 'static {
    const NAME: &'static str;
    type Entity: Copy + 'static;

    fn new(registered: Registered) -> Self;

    /// Spawns bodies by the batch API, and lists their handles if there is a list.
    fn spawn_batch(&mut self, ids: Range<u32>, handles: Option<&mut Vec<Self::Entity>>);
    fn spawn_body(&mut self, id: u32) -> Self::Entity;
    /// Spawns bodies with a call for each.
    #[inline]
    fn spawn_each(&mut self, ids: Range<u32>, mut spawned: impl FnMut(Self::Entity)) {
        ids.for_each(|id| spawned(self.spawn_body(id)));
    }
    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Self::Entity;
    /// Spawns 20 entities with `Data` for each marker.
    fn spawn_fragments(&mut self);
    fn despawn(&mut self, entities: &[Self::Entity]);

    fn give_velocity(&mut self, entity: Self::Entity, id: u32);
    fn freeze(&mut self, entity: Self::Entity);
    fn aim(&mut self, turret: Self::Entity, target: Self::Entity);

    fn move_all(&mut self);
    fn move_unfrozen(&mut self);
    fn move_heavily(&mut self);
    fn bump_data(&mut self);
    fn add_health(&mut self, entities: &[Self::Entity]);
    fn remove_health(&mut self, entities: &[Self::Entity]);
    fn add_tag(&mut self, entities: &[Self::Entity]);
    fn remove_tag(&mut self, entities: &[Self::Entity]);
    fn read_positions(&mut self, entities: &[Self::Entity]) -> u64;

    /// Steps 2 to 5 of a frame. `scratch` is an empty list to reuse.
    fn renew_bullets(&mut self, next_id: &mut u32, scratch: &mut Vec<Self::Entity>);
    fn burn(&mut self, scratch: &mut Vec<Self::Entity>);
    fn ignite(&mut self, units: &[Self::Entity]);
    fn shoot(&mut self);

    /// Whatever bookkeeping the library has put off, which belongs to the timed run.
    fn end_run(&mut self) {}

    /// Packs the entities, where a library leaves that to its user.
    fn regroup(&mut self) {}

    fn frame_systems(&mut self, _next_id: u32) -> Option<FrameSystems<Self>> {
        None
    }

    /// `add_health` and `remove_health` with nothing in hand but the world, as most libraries do them.
    fn toggle_health_through_world(&mut self, entities: &[Self::Entity]) {
        self.add_health(entities);
        self.remove_health(entities);
    }

    /// `read_positions` with nothing in hand but the world.
    fn read_positions_through_world(&mut self, entities: &[Self::Entity]) -> u64;

    fn schedule() -> Option<Schedule> {
        None
    }

    /// The same for the same entities and values, in any order.
    fn checksum(&mut self) -> u64;
}

pub fn start_threads(threads: usize) -> Result<(), String> {
    let pool = || {
        bevy_tasks::TaskPoolBuilder::new()
            .num_threads(threads)
            .build()
    };
    bevy_tasks::ComputeTaskPool::get_or_init(pool);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_global().map_err(|error| error.to_string())
}
