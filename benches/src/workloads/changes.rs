//! The workloads that spawn, despawn, add, remove and look up.

use std::hint::black_box;

use super::worlds::bodies;
use crate::data::total;
use crate::libraries::{Library, Registered};
use crate::measure::{Case, back_to_back, case, mean_of, timed};
use crate::random::Random;

pub fn spawn<L: Library>(fill: fn(&mut L)) -> Box<dyn Case> {
    let run = move |last: &mut Option<L>| {
        *last = None;
        timed(|| {
            let world = last.insert(L::new(Registered::Body));
            fill(world);
            world.end_run();
        })
    };
    case(
        None,
        move |last| mean_of(10, || run(last)),
        |last| last.as_mut().map_or(0, L::checksum),
    )
}

/// `prepare` is done to the world first.
pub fn add_remove<L: Library>(prepare: fn(&mut L)) -> Box<dyn Case> {
    let (mut world, handles) = bodies::<L>(10_000);
    prepare(&mut world);
    case(
        (world, handles),
        |(world, handles)| {
            back_to_back(10, || {
                world.add_health(handles);
                world.remove_health(handles);
                world.end_run();
            })
        },
        // A run leaves no trace, so half of one is checked too.
        |(world, handles)| {
            let after_removal = world.checksum();
            world.add_health(handles);
            total([after_removal.rotate_left(1), world.checksum()])
        },
    )
}

pub fn tag_toggle<L: Library>() -> Box<dyn Case> {
    case(
        (bodies::<L>(100_000), Random::new()),
        |((world, handles), random)| {
            mean_of(10, || {
                let picked = random.pick(handles, 10_000);
                timed(|| {
                    world.add_tag(picked);
                    world.remove_tag(picked);
                    world.end_run();
                })
            })
        },
        |((world, handles), random)| {
            world.add_tag(random.pick(handles, 10_000));
            world.checksum()
        },
    )
}

pub fn random_get<L: Library>() -> Box<dyn Case> {
    let (world, mut handles) = bodies::<L>(100_000);
    Random::new().pick(&mut handles, 100_000);
    case(
        (world, handles),
        |(world, handles)| back_to_back(10, || _ = black_box(world.read_positions(handles))),
        // The stale handles must miss, although their slots are in use again.
        |(world, handles)| {
            world.despawn(&handles[..1_000]);
            world.spawn_batch(100_000..101_000, None);
            world.read_positions(handles)
        },
    )
}

/// `prepare` is done to the world first.
pub fn churn<L: Library>(prepare: fn(&mut L)) -> Box<dyn Case> {
    let (mut world, mut handles) = bodies::<L>(100_000);
    prepare(&mut world);
    let (mut random, mut next_id, mut spawned) = (Random::new(), 100_000, Vec::new());
    let mut run = move |world: &mut L| {
        let picked = random.pick(&mut handles, 10_000);
        let time = timed(|| {
            world.despawn(picked);
            world.spawn_batch(next_id..next_id + 10_000, Some(&mut spawned));
            world.end_run();
        });
        next_id += 10_000;
        picked.copy_from_slice(&spawned);
        spawned.clear();
        time
    };
    (0..40).for_each(|_| _ = run(&mut world));
    case(world, move |world| mean_of(3, || run(world)), L::checksum)
}
