//! The main workloads, written in other ways.

use std::hint::black_box;

use ecs::prelude::{Aspect as _, Inc};

use super::Comparison;
use crate::data::{Position, Velocity, step};
use crate::libraries::{Aspect, Bevy, Hecs, Library, Sparsey};
use crate::measure::{Contender, back_to_back, case, contender};
use crate::random::Random;
use crate::workloads::frame::frame_as_systems;
use crate::workloads::repeated;
use crate::workloads::worlds::bodies;

/// `$make` for aspect-ecs, and for each peer with each of its storages.
macro_rules! all_but_specs {
    ($make:ident) => {
        || {
            [
                $make::<Aspect>(),
                $make::<Bevy<false>>(),
                $make::<Bevy<true>>(),
                $make::<Hecs>(),
                $make::<Sparsey<false>>(),
                $make::<Sparsey<true>>(),
            ]
        }
    };
}

pub fn all() -> Vec<Comparison> {
    vec![
        Comparison::new(
            "systems_frame",
            "`frame` as five systems with commands",
            || {
                [
                    systems::<Aspect>(),
                    systems::<Bevy<false>>(),
                    systems::<Bevy<true>>(),
                ]
            },
        ),
        Comparison::new("for_loop", "`iter_10k` as a `for` loop", || {
            [moving(for_loop), moving(hecs_for_loop)]
        }),
        Comparison::new(
            "pool_style",
            "`iter_10k` by `position[e]`, against row loops",
            || {
                [
                    moving(pool_style),
                    moving(Hecs::move_all),
                    moving(Bevy::<false>::move_all),
                    moving(Sparsey::<true>::move_all),
                ]
            },
        ),
        Comparison::new(
            "world_add_remove",
            "`add_remove` with no pool in hand",
            all_but_specs!(toggling),
        ),
        Comparison::new(
            "world_random_get",
            "`random_get` with no pool in hand",
            all_but_specs!(reading),
        ),
    ]
}

fn systems<L: Library>() -> Contender {
    contender(L::NAME, frame_as_systems::<L>())
}

fn moving<L: Library>(run: fn(&mut L)) -> Contender {
    contender(L::NAME, repeated(bodies(10_000).0, 200, run))
}

fn for_loop(library: &mut Aspect) {
    for (position, velocity) in library
        .0
        .aspect::<(Inc<&mut Position>, Inc<&Velocity>)>()
        .iter_mut()
    {
        step(position, velocity);
    }
}

fn hecs_for_loop(library: &mut Hecs) {
    for (position, velocity) in library.world.query_mut::<(&mut Position, &Velocity)>() {
        step(position, velocity);
    }
}

fn pool_style(library: &mut Aspect) {
    let mut movers: (Inc<&mut Position>, Inc<&Velocity>) = library.0.aspect();
    for entity in movers.entities() {
        step(&mut movers.0[entity], &movers.1[entity]);
    }
}

fn toggling<L: Library>() -> Contender {
    let run = |(world, handles): &mut (L, Vec<_>)| {
        back_to_back(10, || {
            world.toggle_health_through_world(handles);
            world.end_run();
        })
    };
    contender(
        L::NAME,
        case(bodies(10_000), run, |(world, _)| world.checksum()),
    )
}

fn reading<L: Library>() -> Contender {
    let (world, mut handles) = bodies::<L>(100_000);
    Random::new().pick(&mut handles, 100_000);
    let read = |(world, handles): &mut (L, Vec<_>)| world.read_positions_through_world(handles);
    contender(
        L::NAME,
        case(
            (world, handles),
            move |state| back_to_back(5, || _ = black_box(read(state))),
            read,
        ),
    )
}
