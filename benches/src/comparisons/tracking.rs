//! Change tracking, beside bevy_ecs.

use super::Comparison;
use crate::data::{Position, Velocity, position, step, total, velocity};
use crate::measure::{Contender, back_to_back, case, contender, mean_of, timed};
use crate::random::Random;

#[derive(ecs::Component)]
#[component(track)]
struct Tracked(Position);

/// What a reader of changes has added up.
#[derive(Default, ecs::Component, bevy_ecs::resource::Resource)]
struct Sum(u64);

fn bits(position: &Position) -> u64 {
    position.0[0].to_bits().into()
}

pub fn all() -> Vec<Comparison> {
    vec![
        Comparison::new(
            "read_changed",
            "read the 100 changed among 1,000,000",
            || {
                [
                    ours::read_changed(),
                    bevy::read_changed("bevy_ecs", bevy::filtering),
                    bevy::read_changed("bevy_ecs slices", bevy::scanning),
                ]
            },
        ),
        Comparison::new("tracked_write", "move 100,000 with tracking on", || {
            [ours::tracked_write(), bevy::tracked_write()]
        }),
    ]
}

mod ours {
    use ecs::prelude::*;

    use super::*;

    const NAME: &str = "aspect-ecs";

    pub fn read_changed() -> Contender {
        let mut world = World::new();
        let (mut all, mut random) = (
            world
                .spawn_batch((0..1_000_000).map(|id| Tracked(position(id))))
                .to_vec(),
            Random::new(),
        );
        world.insert_resource(Sum(0));
        let read = |mut changed: (Inc<&Tracked>, Changed<&Tracked>), mut sum: ResMut<Sum>| {
            changed.for_each(|(tracked, ())| sum.0 += bits(&tracked.0))
        };
        let mut pipeline = Pipeline::builder()
            .add_system(read)
            .build_and_init(&mut world)
            .unwrap();
        let mut run = move |world: &mut World| {
            random
                .pick(&mut all, 100)
                .iter()
                .for_each(|&entity| world.get_mut::<Tracked>(entity).unwrap().0.0[0] += 1.0);
            timed(|| pipeline.run(world).unwrap())
        };
        contender(
            NAME,
            case(
                world,
                move |world| mean_of(20, || run(world)),
                |world| world.resource::<Sum>().unwrap().0,
            ),
        )
    }

    /// A reader of the marks runs too, and so their delivery is paid for.
    pub fn tracked_write() -> Contender {
        let mut world = World::new();
        world.spawn_batch((0..100_000).map(|id| (Tracked(position(id)), velocity(id))));
        let write = |mut movers: (Inc<&mut Tracked>, Inc<&Velocity>)| {
            movers.for_each(|(mut tracked, velocity)| step(&mut tracked.0, velocity))
        };
        let mut pipeline = Pipeline::builder()
            .add_system(write)
            .add_system(|_: Changed<&Tracked>| {})
            .build_and_init(&mut world)
            .unwrap();
        let sum = |world: &mut World| {
            total(
                world
                    .aspect::<Inc<&Tracked>>()
                    .iter()
                    .map(|tracked| bits(&tracked.0)),
            )
        };
        contender(
            NAME,
            case(
                world,
                move |world| back_to_back(30, || pipeline.run(world).unwrap()),
                sum,
            ),
        )
    }
}

mod bevy {
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::BoxedSystem;

    use super::*;

    const NAME: &str = "bevy_ecs";

    fn boxed<M>(system: impl IntoSystem<(), (), M>) -> BoxedSystem {
        Box::new(IntoSystem::into_system(system))
    }

    fn runner(mut system: BoxedSystem, world: &mut World) -> impl FnMut(&mut World) + use<> {
        system.initialize(world);
        move |world| system.run((), world).unwrap()
    }

    pub fn filtering() -> BoxedSystem {
        boxed(
            |changed: Query<&Position, Changed<Position>>, mut sum: ResMut<Sum>| {
                changed.iter().for_each(|position| sum.0 += bits(position))
            },
        )
    }

    /// Tests 64 ticks at a time, which vectorises.
    pub fn scanning() -> BoxedSystem {
        boxed(|all: Query<Ref<Position>>, mut sum: ResMut<Sum>| {
            for positions in all.contiguous_iter().unwrap() {
                let (last_run, this_run) = (positions.last_run_tick(), positions.this_run_tick());
                for (ticks, positions) in positions
                    .changed_ticks_slice()
                    .chunks(64)
                    .zip(positions.chunks(64))
                {
                    if ticks.iter().fold(false, |any, tick| {
                        any | tick.is_newer_than(last_run, this_run)
                    }) {
                        let changed = ticks
                            .iter()
                            .zip(positions)
                            .filter(|(tick, _)| tick.is_newer_than(last_run, this_run));
                        changed.for_each(|(_, position)| sum.0 += bits(position));
                    }
                }
            }
        })
    }

    pub fn read_changed(name: &'static str, system: fn() -> BoxedSystem) -> Contender {
        let mut world = World::new();
        let (mut all, mut random) = (
            world
                .spawn_batch((0..1_000_000).map(position))
                .collect::<Vec<_>>(),
            Random::new(),
        );
        world.insert_resource(Sum(0));
        let mut read = runner(system(), &mut world);
        let mut run = move |world: &mut World| {
            random
                .pick(&mut all, 100)
                .iter()
                .for_each(|&entity| world.get_mut::<Position>(entity).unwrap().0[0] += 1.0);
            timed(|| read(world))
        };
        contender(
            name,
            case(
                world,
                move |world| mean_of(20, || run(world)),
                |world| world.resource::<Sum>().0,
            ),
        )
    }

    pub fn tracked_write() -> Contender {
        let mut world = World::new();
        world.spawn_batch((0..100_000).map(|id| (position(id), velocity(id))));
        let write = |mut movers: Query<(&mut Position, &Velocity)>| {
            movers
                .iter_mut()
                .for_each(|(mut position, velocity)| step(&mut position, velocity))
        };
        let mut run = runner(boxed(write), &mut world);
        let sum = |world: &mut World| total(world.query::<&Position>().iter(world).map(bits));
        contender(
            NAME,
            case(world, move |world| back_to_back(30, || run(world)), sum),
        )
    }
}
