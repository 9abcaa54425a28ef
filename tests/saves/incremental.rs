//! Snapshots and checksums that skip unwritten pages, against ones that are made from scratch.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs::{Collector, DynamicBundle, History, Prefab, Snapshot, Trigger};
use proptest::prelude::{ProptestConfig, any, prop, proptest};
use proptest::test_runner::RngSeed;

use super::*;

macro_rules! plain {
    ($($id:literal $name:ident($($setting:tt)*))*) => {$(
        #[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[component(save, $($setting)*)]
        #[meta(id = $id)]
        struct $name(u32);
    )*};
}

plain! {
    "paged" Paged()
    "tracked" Indexed(index)
    "packed" Rare(storage = Packed)
    "key" Key(unique)
    "hooked" Hooked(on_add = echo)
}

fn echo(entity: Entity, value: &Hooked, commands: &mut Commands) {
    commands.insert(entity, Paged(value.0));
}

saved! { "text" struct Text(String); }

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "flag")]
struct Flag;

#[derive(Relation, Clone, Copy, Serialize, Deserialize)]
#[relation(save, many_to_many)]
#[meta(id = "owes")]
struct Owes(u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(save)]
#[meta(id = "calls")]
struct Calls(String);

fn reader(changed: (Entities, Changed<&Indexed>), mut flags: Opt<&mut Flag>) {
    if let Some((first, ())) = changed.iter().next() {
        flags.insert(first, Flag).unwrap();
    }
}

fn new_game() -> (World, Pipeline) {
    let mut world = World::new();
    world
        .register::<(Paged, Indexed, Rare, Key, Hooked, Text, Flag)>()
        .unwrap();
    world.register_relation::<Owes>().unwrap();
    world.register_relation::<Calls>().unwrap();
    let pipeline = Pipeline::builder()
        .add_system(reader.every(2))
        .build_and_init(&mut world)
        .unwrap();
    (world, pipeline)
}

fn dump(world: &mut World) -> Vec<u8> {
    world.save(&SaveOptions::binary()).unwrap()
}

const ROUTES: u8 = 40;

/// Changes the world by one route. `a` and `b` pick entities, and `n` is a value that no earlier call had.
fn write(world: &mut World, pipeline: &mut Pipeline, route: u8, [a, b]: [u16; 2], n: u32) {
    let all = world.aspect::<Entities>().entities();
    let Some([a, b]) = (!all.is_empty()).then(|| [a, b].map(|at| all[usize::from(at) % all.len()]))
    else {
        world.spawn(Paged(n));
        return;
    };
    match route {
        0 => world
            .aspect::<Inc<&mut Paged>>()
            .for_each(|value| value.0 ^= n),
        1 => {
            for mut value in &mut world.aspect::<Inc<&mut Indexed>>() {
                value.0 = n % 7
            }
        }
        2 => world
            .aspect::<Inc<&mut Rare>>()
            .for_each_chunk(|values| values[0].0 = n),
        3 => world
            .aspect::<(Inc<&mut Paged>, Exc<&Flag>)>()
            .par_for_each(|(value, ())| value.0 = n),
        4 => world
            .aspect::<(Inc<&Flag>, Opt<&mut Paged>)>()
            .for_each(|(_, value)| _ = value.map(|value| value.0 = n)),
        5 => {
            _ = world
                .aspect::<Inc<&mut Paged>>()
                .row_mut(a)
                .map(|value| value.0 = n)
        }
        6 => {
            _ = world
                .aspect::<Opt<&mut Paged>>()
                .get_mut(a)
                .map(|value| value.0 = n)
        }
        7 if world.has::<Paged>(a) => world.aspect::<Opt<&mut Paged>>()[a].0 = n,
        8 => _ = world.get_mut::<Rare>(a).map(|value| value.0 = n),
        9 => _ = world.aspect::<Opt<&mut Paged>>().insert(a, Paged(n)),
        10 => _ = world.insert(a, Rare(n)),
        11 => _ = world.insert_bundle(a, DynamicBundle::new().with((Paged(n), Indexed(n % 7)))),
        12 => _ = world.remove_bundle::<(Paged, Rare, Flag, Indexed)>(a),
        13 => _ = world.insert(a, Hooked(n)),
        14 => world
            .run_once(move |mut commands: Commands| {
                let child = commands.spawn_child(a, Text(n.to_string()));
                commands.insert(child, Rare(n));
            })
            .unwrap(),
        // These leave the presence bits as they were.
        15 => {
            world.despawn(a);
            world.spawn(Paged(n));
        }
        16 => {
            world.despawn(a);
            world.spawn_batch([Paged(n)]);
        }
        17 => {
            world.despawn(a);
            world.spawn(DynamicBundle::new().with(Paged(n)));
        }
        18 => _ = world.spawn_batch((0..n % 90).map(|at| (Paged(n + at), Indexed(at % 7)))),
        19 => _ = world.despawn(a),
        20 => _ = world.regroup(),
        21 => _ = world.regroup_at_most(n as usize % 9),
        22 => world.flush(),
        23 => world.shrink_to_fit(),
        24 => _ = world.link(a, ChildOf, b),
        25 => (0..n % 100).for_each(|at| _ = world.link(all[at as usize % all.len()], Owes(n), b)),
        26 => _ = world.unlink_all::<Owes>(a),
        27 | 28 => {
            if let Some((source, target)) = world
                .links::<Owes>()
                .iter()
                .map(|(source, _, target)| (source, target))
                .last()
            {
                match route {
                    27 => world.links_mut::<Owes>().get_mut(source, target).unwrap().0 = n,
                    _ => _ = world.link(source, Owes(n), target),
                }
            }
        }
        29 => _ = world.link(a, Calls(n.to_string()), b),
        30 => world
            .links_mut::<ChildOf>()
            .sort_sources_by_key(b, |child| child.index() ^ n),
        31 => _ = world.tag_matching::<Flag>(&Mask::builder().inc::<Rare>().build().unwrap()),
        32 => _ = world.insert(a, Key(n % 5)),
        33 => pipeline.run(world).unwrap(),
        34 => {
            let prefab = Prefab::capture(world, a).unwrap();
            world.despawn(b);
            _ = world.instantiate(&prefab, ());
        }
        35 => {
            let save = dump(world);
            world
                .aspect::<Inc<&mut Paged>>()
                .for_each(|value| value.0 = n);
            world.checksum().unwrap();
            world.load(save, &LoadOptions::replace()).unwrap();
        }
        36 => {
            // The two change kinds, so a regroup has them trade slots.
            for entity in [a, b] {
                if world.remove::<Flag>(entity).is_none() {
                    world.insert(entity, Flag).unwrap();
                }
            }
            world.regroup();
        }
        37 => {
            world
                .register_as::<Paged, u32>(|paged| &paged.0, |paged| &mut paged.0)
                .unwrap();
            world
                .run_once(move |mut all: ecs::ByTraitMut<u32>| {
                    all.get_mut(a).for_each(|value| *value = n)
                })
                .unwrap();
        }
        38 => world.aspect::<Inc<&mut Paged>>().par_for_each_in(
            &Span::from_iter([a, b]),
            1,
            |value| value.0 = n,
        ),
        _ => _ = world.insert(a, Text(n.to_string())),
    }
}

/// What follows from the state and is not in a save.
fn derived(world: &mut World) -> impl PartialEq + std::fmt::Debug + use<> {
    let indexed = Vec::from_iter(
        (0..7).map(|key| Vec::from_iter(world.index::<Indexed>().all(&Indexed(key)))),
    );
    let owes = world.links::<Owes>();
    let found = Vec::from_iter(
        owes.iter()
            .map(|(source, _, target)| owes.get(source, target).map(|owed| owed.0)),
    );
    let order = Vec::from_iter(world.links::<ChildOf>().parents_first());
    (indexed, found, order, owes.len())
}

fn play(steps: Vec<(u8, [u16; 2], u8)>) {
    let [(mut world, mut pipeline), (mut other, _other_pipeline)] = [(); 2].map(|()| new_game());
    world.spawn_batch((0..100).map(Paged));
    world.spawn_batch((0..70).map(|at| (Paged(at), Flag)));
    world.spawn_batch((0..40).map(|at| (Indexed(at % 7), Rare(at))));
    let (mut history, mut reused, mut dumps, mut frame) =
        (History::new(4), Snapshot::new(), BTreeMap::new(), 0);
    for (n, (route, picks, next)) in (1000..).zip(steps) {
        write(&mut world, &mut pipeline, route, picks, n);
        if next % 4 == 0 {
            continue;
        }
        if next % 8 == 1 && history.frames().len() > 0 {
            frame = history
                .frames()
                .nth(usize::from(picks[0]) % history.frames().len())
                .unwrap();
            history.restore(frame, &mut world).unwrap();
            assert!(
                dump(&mut world) == dumps[&frame],
                "restoring after route {route}"
            );
        }
        let (now, (mut fresh, _pipeline)) = (dump(&mut world), new_game());
        fresh.load(&now, &LoadOptions::replace()).unwrap();
        assert_eq!(
            world.checksum().unwrap(),
            fresh.checksum().unwrap(),
            "after route {route}"
        );
        assert_eq!(derived(&mut world), derived(&mut fresh));
        let keys = (0..5)
            .map(|key| [&mut world, &mut fresh].map(|world| world.index::<Key>().get(&Key(key))));
        for (key, [ours, theirs]) in (0..).zip(Vec::from_iter(keys)) {
            assert!(ours == theirs && (ours.is_none() || world.try_spawn(Key(key)).is_err()));
        }

        world.snapshot_into(&mut reused).unwrap();
        other.restore(&reused).unwrap();
        assert!(
            dump(&mut other) == now,
            "in another world after route {route}"
        );
        if next % 16 == 2 {
            write(&mut other, &mut pipeline, route % 33, picks, n + 5000);
            other.snapshot_into(&mut reused).unwrap();
        }
        frame += u64::from(next % 3 > 0);
        history.record(frame, &mut world).unwrap();
        dumps.insert(frame, now);
    }
    for frame in Vec::from_iter(history.frames()) {
        history.restore(frame, &mut other).unwrap();
        assert!(dump(&mut other) == dumps[&frame]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_route_of_writing_is_seen(steps in prop::collection::vec((0..ROUTES, any::<[u16; 2]>(), any::<u8>()), 60)) {
        play(steps);
    }
}

static SERIALISED: AtomicU32 = AtomicU32::new(0);

#[derive(Component, Clone, Copy, Deserialize)]
#[component(save)]
#[meta(id = "counted")]
struct Counted(u32);

impl Serialize for Counted {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SERIALISED.fetch_add(1, Relaxed);
        self.0.serialize(serializer)
    }
}

#[test]
fn a_checksum_hashes_only_the_pages_that_were_borrowed_mutably() {
    let mut world = World::new();
    world.spawn_batch((0..640).map(|at| (Counted(at), Flag)));
    let last = world.spawn(Counted(0));
    let hashed = |world: &World| {
        world.checksum().unwrap();
        SERIALISED.swap(0, Relaxed)
    };
    assert_eq!([hashed(&world), hashed(&world)], [641, 0]);
    assert_eq!(world.aspect::<Inc<&mut Counted>>().iter().count(), 641);
    assert_eq!(hashed(&world), 0);
    world
        .aspect::<(Inc<&mut Counted>, Exc<&Flag>)>()
        .for_each(|(value, ())| value.0 += 1);
    assert_eq!(hashed(&world), 1);
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Counted>(last).unwrap().0 += 1;
    world.restore(&snapshot).unwrap();
    assert_eq!(hashed(&world), 0);
}

#[test]
fn a_value_that_changes_behind_a_shared_reference_is_still_seen() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "shared")]
    struct Shared(AtomicU32);

    impl Clone for Shared {
        fn clone(&self) -> Self {
            Self(self.0.load(Relaxed).into())
        }
    }

    let mut world = World::new();
    let entity = world.spawn(Shared(1.into()));
    let (snapshot, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());
    world.get::<Shared>(entity).unwrap().0.store(2, Relaxed);
    assert_ne!(world.checksum().unwrap(), checksum);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
}

#[test]
fn frames_share_values_handles_links_and_progress() {
    let (mut world, mut pipeline) = new_game();
    let mut collector = Collector::new(&world);
    collector
        .watch(
            &Mask::builder().inc::<Paged>().build().unwrap(),
            [Trigger::Entered],
            &mut world,
        )
        .unwrap();
    let all = world.spawn_batch((0..30_000).map(|at| (Paged(at), Rare(at))));
    all.windows(2)
        .for_each(|pair| _ = world.link(pair[1], ChildOf, pair[0]));
    let mut history = History::new(200);
    history.record(0, &mut world).unwrap();
    let one = history.bytes();
    assert!(one > 30_000 * 80);
    for frame in 1..200 {
        pipeline.run(&mut world).unwrap();
        world.get_mut::<Paged>(all[frame as usize]).unwrap().0 += 1;
        history.record(frame, &mut world).unwrap();
    }
    assert!(
        history.bytes() < one + one / 3,
        "{} for {one}",
        history.bytes()
    );
}
