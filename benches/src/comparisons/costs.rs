//! aspect-ecs against itself: what threads gain, and what a feature costs those who don't use it.

use ecs::prelude::{Aspect as _, *};

use crate::data::*;
use crate::libraries::{Aspect, Library};
use crate::measure::{Case, back_to_back, case};
use crate::workloads::{changes, worlds};

pub struct Pair {
    pub name: &'static str,
    pub what: &'static str,
    /// The baseline, and the variant.
    pub cases: fn() -> [Box<dyn Case>; 2],
}

pub fn all() -> Vec<Pair> {
    vec![
        Pair {
            name: "parallel_systems",
            what: "two heavy systems on two threads, over one thread",
            cases: || {
                [
                    heavy_systems(Pipeline::builder()),
                    heavy_systems(Pipeline::builder().parallel()),
                ]
            },
        },
        Pair {
            name: "hooked_add_remove",
            what: "`add_remove` while another type has hooks, over none",
            cases: || {
                [
                    changes::add_remove::<Aspect>(|_| {}),
                    changes::add_remove(hook_another_type),
                ]
            },
        },
        Pair {
            name: "hooked_churn",
            what: "`churn` while another type has hooks, over none",
            cases: || {
                [
                    changes::churn::<Aspect>(|_| {}),
                    changes::churn(hook_another_type),
                ]
            },
        },
        Pair {
            name: "idle_markers",
            what: "100 systems of 1,000 rows with a marker each and profiling off, over no markers",
            cases: || [small_systems::<false>(), small_systems::<true>()],
        },
    ]
}

fn hook_another_type(library: &mut Aspect) {
    library
        .0
        .on_add::<Data>(|entity, _, commands| commands.insert(entity, Tag));
    library
        .0
        .on_remove::<Data>(|entity, _, commands| commands.remove::<Tag>(entity));
}

fn running(builder: PipelineBuilder, entities: u32, runs: u32) -> Box<dyn Case> {
    let (mut library, _) = worlds::bodies::<Aspect>(entities);
    let mut pipeline = builder.build_and_init(&mut library.0).unwrap();
    case(
        library,
        move |library| back_to_back(runs, || pipeline.run(&mut library.0).unwrap()),
        Aspect::checksum,
    )
}

fn heavy_systems(builder: PipelineBuilder) -> Box<dyn Case> {
    fn grind_positions(mut bodies: (Inc<&mut Position>, Inc<&Velocity>)) {
        bodies.for_each(|(position, velocity)| heavy(position, velocity));
    }
    fn grind_rotations(mut bodies: (Inc<&mut Rotation>, Inc<&Velocity>)) {
        bodies.for_each(|(rotation, velocity)| rotation.0[0] = grind(rotation.0[0], velocity.0[1]));
    }
    running(
        builder
            .add_system(grind_positions)
            .add_system(grind_rotations),
        100_000,
        3,
    )
}

fn small_systems<const IS_MARKED: bool>() -> Box<dyn Case> {
    fn movement<const IS_MARKED: bool>(mut bodies: (Inc<&mut Position>, Inc<&Velocity>)) {
        let _scope = IS_MARKED.then(|| ecs::marker("movement"));
        bodies.for_each(|(position, velocity)| step(position, velocity));
    }
    running(
        (0..100).fold(Pipeline::builder(), |builder, _| {
            builder.add_system(movement::<IS_MARKED>)
        }),
        1_000,
        50,
    )
}
