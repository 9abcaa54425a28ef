//! The worlds that walk slowly as they are, once `World::regroup` has packed them.

use std::hint::black_box;

use super::Comparison;
use crate::libraries::{Aspect, Bevy, Hecs, Library, Registered, Sparsey};
use crate::measure::{Contender, back_to_back, case, contender, mean_of, timed};
use crate::random::Random;
use crate::workloads::{repeated, worlds};

fn regrouped<L: Library>(mut world: L, runs: u32, run: fn(&mut L)) -> Contender {
    world.regroup();
    contender(L::NAME, repeated(world, runs, run))
}

macro_rules! walk {
    ($world:ident, $runs:literal, $run:ident) => {
        Comparison::new(
            concat!("regrouped_", stringify!($world)),
            concat!("`iter_", stringify!($world), "` after `regroup`"),
            || {
                [
                    regrouped(worlds::$world(), $runs, Aspect::$run),
                    regrouped(worlds::$world(), $runs, Bevy::<false>::$run),
                    regrouped(worlds::$world(), $runs, Hecs::$run),
                    regrouped(worlds::$world(), $runs, Sparsey::<true>::$run),
                ]
            },
        )
    };
}

pub fn all() -> Vec<Comparison> {
    vec![
        walk!(scattered, 60, move_all),
        walk!(rare, 300, move_all),
        walk!(aged, 30, move_all),
        walk!(fragmented, 5_000, bump_data),
        Comparison::new("regrouped_survivors", "`survivors` after `regroup`", || {
            let fresh = repeated(worlds::bodies(100).0, 2_000, Aspect::move_all);
            [
                regrouped(worlds::survivors(), 2_000, Aspect::move_all),
                contender("100 fresh", fresh),
            ]
        })
        .of_unlike_worlds(),
        Comparison::new(
            "regrouped_random_get",
            "`random_get` when every entity has moved",
            || [reading::<Aspect>(), reading::<Hecs>()],
        ),
        Comparison::new(
            "regroup_call",
            "the call itself, moving 100,000 bodies",
            || {
                let regroup = |moved: &mut u64| {
                    let mut world = to_be_moved::<Aspect>().0;
                    timed(|| *moved = world.0.regroup() as u64)
                };
                let spawn = |spawned: &mut u64| {
                    let mut world = Aspect::new(Registered::All);
                    let time = timed(|| world.spawn_each(0..100_000, |_| {}));
                    *spawned = world.0.len() as u64;
                    time
                };
                [
                    contender(
                        "aspect-ecs",
                        case(
                            0,
                            move |count| mean_of(1, || regroup(count)),
                            |count| *count,
                        ),
                    ),
                    contender(
                        "spawning them",
                        case(0, move |count| mean_of(1, || spawn(count)), |count| *count),
                    ),
                ]
            },
        ),
    ]
}

/// 100,000 bodies behind as many free slots, so that packing moves every one of them.
fn to_be_moved<L: Library>() -> (L, Vec<L::Entity>) {
    const GAP: usize = 100_032;
    let (mut world, mut handles) = worlds::bodies::<L>(GAP as u32 + 100_000);
    world.despawn(&handles[..GAP]);
    world.end_run();
    (world, handles.split_off(GAP))
}

fn reading<L: Library>() -> Contender {
    let (mut world, mut handles) = to_be_moved::<L>();
    world.regroup();
    Random::new().pick(&mut handles, 100_000);
    let read = |(world, handles): &mut (L, Vec<_>)| world.read_positions(handles);
    let sample = move |state: &mut _| back_to_back(5, || _ = black_box(read(state)));
    contender(L::NAME, case((world, handles), sample, read))
}
