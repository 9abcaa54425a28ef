//! A loop over many light rows, of which one in a hundred queues a command.
//!
//! The command replaces a component. No entity changes its archetype in bevy_ecs, so this measures the queueing.

use crate::data::{self, Digest, Health, Lifetime, Position, Velocity};
use crate::measure::{Contender, back_to_back, case, contender};
use crate::random::mix;
use crate::style::walk_with;

const ROWS: u32 = 400_000;
const PERIOD: u32 = 100;
const FRAMES: u32 = 10;

fn bundle(id: u32) -> (Position, Velocity, Lifetime, Health) {
    let lifetime = Lifetime(1 + mix(id.into()) as u32 % PERIOD);
    (data::position(id), data::velocity(id), lifetime, Health(0))
}

/// Moves the entity, and gives the component to insert when its turn has come.
#[inline(always)]
fn step(position: &mut Position, lifetime: &mut Lifetime, velocity: &Velocity) -> Option<Health> {
    data::step(position, velocity);
    if !data::age(lifetime) {
        return None;
    }
    lifetime.0 = PERIOD;
    Some(Health(position.0[0] as i32))
}

fn sum<'a>(rows: impl Iterator<Item = (&'a Position, &'a Health)>) -> u64 {
    let digests = rows.map(|(position, health)| mix(position.digest() ^ health.digest()));
    digests.fold(0, u64::wrapping_add)
}

pub fn ours<const STYLE: u8>() -> Contender {
    use ecs::prelude::*;

    fn system<const STYLE: u8>(
        mut all: (
            Inc<&mut Position>,
            Inc<&mut Lifetime>,
            Inc<&Velocity>,
            Entities,
        ),
        mut commands: Commands,
    ) {
        walk_with!(
            STYLE,
            all,
            [position, lifetime],
            [velocity],
            entity,
            commands,
            {
                if let Some(health) = step(position, lifetime, velocity) {
                    commands.insert(entity, health);
                }
            }
        );
    }

    let mut world = World::new();
    world.spawn_batch((0..ROWS).map(bundle));
    let builder = Pipeline::builder().add_system(system::<STYLE>);
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let sample = move |world: &mut World| back_to_back(FRAMES, || pipeline.run(world).unwrap());
    let checksum = |world: &mut World| {
        let all: (Inc<&Position>, Inc<&Health>) = world.aspect_ref();
        sum(all.iter())
    };
    contender("aspect-ecs", case(world, sample, checksum))
}

pub fn bevy() -> Contender {
    use bevy_ecs::prelude::*;
    use bevy_ecs::schedule::SingleThreadedExecutor;

    fn system(
        mut all: Query<(Entity, &mut Position, &mut Lifetime, &Velocity)>,
        commands: ParallelCommands,
    ) {
        let rows = all.par_iter_mut();
        rows.for_each(|(entity, mut position, mut lifetime, velocity)| {
            let position = position.bypass_change_detection();
            let lifetime = lifetime.bypass_change_detection();
            if let Some(health) = step(position, lifetime, velocity) {
                commands.command_scope(|mut commands| {
                    commands.entity(entity).insert(health);
                });
            }
        });
    }

    let mut world = World::new();
    world.spawn_batch((0..ROWS).map(bundle));
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(system);
    let sample = move |world: &mut World| back_to_back(FRAMES, || schedule.run(world));
    let checksum = |world: &mut World| sum(world.query::<(&Position, &Health)>().iter(world));
    contender("bevy_ecs", case(world, sample, checksum))
}
