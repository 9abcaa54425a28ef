//! The worlds that workloads start from.

use crate::data::Kind;
use crate::libraries::{Library, Registered};
use crate::random::Random;

pub fn bodies<L: Library>(count: u32) -> (L, Vec<L::Entity>) {
    let (mut world, mut handles) = (L::new(Registered::All), Vec::new());
    world.spawn_batch(0..count, Some(&mut handles));
    (world, handles)
}

/// `count` entities of one kind, with `change` applied to a pick of them in a later frame.
fn with_pick<L: Library>(
    kind: Kind,
    count: u32,
    picked: usize,
    change: fn(&mut L, L::Entity, u32),
) -> L {
    let mut world = L::new(Registered::All);
    let mut all: Vec<_> = (0..count)
        .map(|id| (world.spawn_kind(kind, id), id))
        .collect();
    world.end_run();
    for &mut (entity, id) in Random::new().pick(&mut all, picked) {
        change(&mut world, entity, id);
    }
    world.end_run();
    world
}

pub fn scattered<L: Library>() -> L {
    with_pick(Kind::P, 100_000, 25_000, L::give_velocity)
}

pub fn rare<L: Library>() -> L {
    with_pick(Kind::P, 1_000_000, 1_000, L::give_velocity)
}

pub fn excluding<L: Library>() -> L {
    with_pick(Kind::PV, 100_000, 10_000, |world: &mut L, entity, _| {
        world.freeze(entity)
    })
}

pub fn aged<L: Library>() -> L {
    let (mut world, mut handles) = bodies::<L>(100_000);
    world.despawn(Random::new().pick(&mut handles, 20_000));
    world
}

pub fn interleaved<L: Library>() -> L {
    use Kind::*;
    let mut world = L::new(Registered::All);
    for (id, kind) in (0..100_000).zip([P, PV, PR, PH, PT, PVR, PRH, PTR].into_iter().cycle()) {
        world.spawn_kind(kind, id);
    }
    world
}

pub fn fragmented<L: Library>() -> L {
    let mut world = L::new(Registered::All);
    world.spawn_fragments();
    world
}

/// The 100 bodies that are left of 1,000,000.
pub fn survivors<L: Library>() -> L {
    let (mut world, mut handles) = bodies::<L>(1_000_000);
    Random::new().pick(&mut handles, 100);
    world.despawn(&handles[100..]);
    world
}
