//! aspect-ecs against itself: what threads gain, and what size, age and unused features cost.

use ecs::prelude::{Aspect as _, *};

use super::Comparison;
use crate::data::*;
use crate::libraries::{Aspect, Library, Registered};
use crate::measure::{Case, back_to_back, case, contender, mean_of, timed};

use crate::workloads::{changes, frame, repeated, worlds};

type Make = fn() -> Box<dyn Case>;

fn pair(
    name: &str,
    what: &str,

    variant: Make,
    (baseline, make): (&'static str, Make),
) -> Comparison {
    Comparison::new(name, what, move || {
        [
            contender("aspect-ecs", variant()),
            contender(baseline, make()),
        ]
    })
}

pub fn all() -> Vec<Comparison> {
    let plain_churn: Make = || changes::churn::<Aspect>(|_| {});
    vec![
        pair(
            "parallel_systems",
            "two heavy systems on two threads",
            || heavy_systems(Pipeline::builder().parallel()),
            ("one thread", || heavy_systems(Pipeline::builder())),
        ),
        pair(
            "hooked_add_remove",
            "`add_remove` while another type has hooks",
            || changes::add_remove(hook_another_type),
            ("no hooks", || changes::add_remove::<Aspect>(|_| {})),
        ),
        pair(
            "hooked_churn",
            "`churn` while another type has hooks",
            || changes::churn(hook_another_type),
            ("no hooks", plain_churn),
        ),
        pair(
            "featured_churn",
            "`churn` while other entities are tracked, indexed and linked",
            || changes::churn(use_every_feature),
            ("none are", plain_churn),
        )
        .of_unlike_worlds(),
        pair(
            "idle_markers",
            "100 systems of 1,000 rows with a marker each, profiling off",
            small_systems::<true>,
            ("no markers", small_systems::<false>),
        ),
        pair(
            "idle_inspector",
            "an empty frame, and `Inspector::poll` with no client",
            || empty_frame(true),
            ("no poll", || empty_frame(false)),
        ),
        pair(
            "many_types",
            "`churn` with 1,000 other component types in use",
            || changes::churn(use_many_types),
            ("none", plain_churn),
        )
        .of_unlike_worlds(),
        pair(
            "aged_frame",
            "`frame` after 10,000 frames",
            || frame::frame::<Aspect>(10_000, false),
            ("fresh", || frame::frame::<Aspect>(0, false)),
        )
        .of_unlike_worlds(),
        pair(
            "survivors",
            "move the 100 bodies left of 1,000,000",
            || repeated(worlds::survivors(), 2_000, Aspect::move_all),
            ("100 fresh", || {
                repeated(worlds::bodies(100).0, 2_000, Aspect::move_all)
            }),
        )
        .of_unlike_worlds(),
        pair(
            "ten_million",
            "spawn, move and despawn 10,000,000, per million",
            || life_cycle(10),
            ("1,000,000", || life_cycle(1)),
        ),
    ]
}

fn empty_frame(polls: bool) -> Box<dyn Case> {
    let mut library = worlds::bodies::<Aspect>(1_000).0;
    let mut pipeline = Pipeline::builder().build_and_init(&mut library.0).unwrap();
    let mut inspector = polls.then(|| ecs::Inspector::start_on(([127, 0, 0, 1], 0)).unwrap());
    let mut frame = move |world: &mut World| {
        pipeline.run(world).unwrap();
        inspector
            .iter_mut()
            .for_each(|inspector| inspector.poll(&mut pipeline, world));
    };
    case(
        library,
        move |library| back_to_back(10_000, || frame(&mut library.0)),
        Aspect::checksum,
    )
}

fn use_every_feature(library: &mut Aspect) {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(unique)]
    struct Serial(u32);

    let all = library.0.spawn_batch((0..1_000).map(Serial));
    all.windows(2)
        .for_each(|pair| _ = library.0.link(pair[1], ChildOf, pair[0]).unwrap());
    assert_eq!(library.0.index::<Serial>().get(&Serial(1)), Some(all[1]));
}

fn use_many_types(library: &mut Aspect) {
    #[derive(Component)]
    struct Other<const HUNDREDS: u8, const TENS: u8, const ONES: u8>(
        #[allow(dead_code, reason = "only its size matters")] u32,
    );

    let mut bundles = Vec::new();
    macro_rules! spawn {
        ($a:tt $b:tt $c:tt) => { bundles.push(DynamicBundle::new().with(Other::<$a, $b, $c>(0))); };
        ($($digit:tt)*) => {
            spawn!($($digit)* 0); spawn!($($digit)* 1); spawn!($($digit)* 2); spawn!($($digit)* 3); spawn!($($digit)* 4);
            spawn!($($digit)* 5); spawn!($($digit)* 6); spawn!($($digit)* 7); spawn!($($digit)* 8); spawn!($($digit)* 9);
        };
    }
    spawn!();
    bundles
        .into_iter()
        .for_each(|bundle| _ = library.0.spawn(bundle));
}

fn life_cycle(millions: u32) -> Box<dyn Case> {
    let run = move |left: &mut u64| {
        let mut library = Aspect::new(Registered::All);
        timed(|| {
            let all = library
                .0
                .spawn_batch((0..millions * 1_000_000).map(|id| (position(id), velocity(id))));
            library.move_all();
            library.despawn(&all);
            *left += library.0.len() as u64;
        }) / millions
    };
    case(0, move |left| mean_of(1, || run(left)), |left| *left)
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
