//! A loop over a few rows, each of which is a lot of work.

use ecs::prelude::*;

use crate::data::{self, Digest, Position, Velocity};
use crate::measure::{Contender, back_to_back, case, contender};
use crate::style::walk;

const ROWS: u32 = 200;
/// So many calls of `heavy` take about 50 µs.
const STEPS: u32 = 400;

fn system<const STYLE: u8>(mut all: (Inc<&mut Position>, Inc<&Velocity>)) {
    walk!(STYLE, all, [position], [velocity], {
        for _ in 0..STEPS {
            data::heavy(position, velocity);
        }
    });
}

pub fn ours<const STYLE: u8>() -> Contender {
    let mut world = World::new();
    world.spawn_batch((0..ROWS).map(|id| (data::position(id), data::velocity(id))));
    let builder = Pipeline::builder().add_system(system::<STYLE>);
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let sample = move |world: &mut World| back_to_back(3, || pipeline.run(world).unwrap());
    let checksum = |world: &mut World| {
        let positions: Inc<&Position> = world.aspect_ref();
        positions
            .iter()
            .map(Digest::digest)
            .fold(0, u64::wrapping_add)
    };
    contender("aspect-ecs", case(world, sample, checksum))
}
