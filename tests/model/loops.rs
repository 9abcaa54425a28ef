//! A parallel loop with commands and events gives the world of the plain loop, handles included.

use std::sync::LazyLock;

use ecs::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::common::{Company, on_threads};

#[derive(Component, Clone, Copy, Debug)]
#[component(track)]
struct Seed(u32);

#[derive(Component, Clone, Copy, Debug)]
struct Mark(u32);

#[derive(Component, Clone, Copy, Debug)]
struct Loot(#[allow(dead_code, reason = "it is compared as text")] u32);

#[derive(TagComponent)]
struct Idle;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Note(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Alarm(Entity);

static CHEST: LazyLock<Prefab> = LazyLock::new(|| {
    let mut world = World::new();
    let chest = world.spawn(Loot(1));
    world.spawn_child(chest, Seed(2)).unwrap();
    Prefab::capture(&world, chest).unwrap()
});

/// What one row does. The body serves both loops, as their outputs' methods are spelt alike.
macro_rules! act {
    ($entity:ident, $seed:ident, $other:ident, $commands:ident, $notes:ident, $alarms:ident) => {
        let number = $seed.0;
        if number % 3 != 0 {
            $seed.0 = number.wrapping_mul(0x9e37_79b1).rotate_left(13);
        }
        match number % 37 {
            0 | 1 => _ = $commands.spawn(Seed(number / 37)),
            2 => _ = $commands.spawn((Seed(number / 37), Mark(number))),
            3 => $commands.spawn_batch([Loot(number), Loot(0)]),
            4 => _ = $commands.spawn_child($entity, Loot(number)),
            5 => _ = $commands.instantiate(&CHEST, Mark(number)),
            6 => $commands.instantiate_batch(&CHEST, [Mark(number)]),
            7 => _ = $commands.clone_tree($entity),
            8 | 9 => $commands.despawn($entity),
            10 => $commands.insert($entity, Mark(number)),
            11 => $commands.insert($other, Mark(number)),
            12 => $commands.add($entity, Loot(number)),
            13 => $commands.insert_if_absent($entity, Mark(number)),
            14 => $commands.remove::<Mark>($entity),
            15 => $commands.remove_bundle::<(Mark, Loot)>($entity),
            16 => $commands.link($entity, ChildOf, $other),
            17 => $commands.unlink::<ChildOf>($entity, $other),
            18 => $commands.unlink_all::<ChildOf>($entity),
            19 => $commands.set_tree_enabled($entity, false),
            20 => $commands.insert_resource(Mark(number)),
            21 => $commands.run(move |world| _ = world.spawn(Loot(number))),
            22 => $commands.send(Note(number)),
            23..27 => $notes.send(Note(number)),
            27 | 28 => $alarms.send(Alarm($entity)),
            _ => {}
        }
    };
}

fn spawn_pair(commands: &mut Commands, number: u32) {
    let first = commands.spawn(Loot(number));
    let second = commands.spawn(Mark(first.index()));
    commands.link(second, ChildOf, first);
}

/// Without company, the loop is the plain one.
fn play(world: &mut World, company: Option<Company>) -> Result<(), ecs::Error> {
    let system = move |mut rows: (Entities, Inc<&mut Seed>, Exc<&Idle>),
                       mut commands: Commands,
                       mut notes: EventWriter<Note>,
                       mut alarms: EventWriter<Alarm>| {
        let other = commands.spawn(Mark(0));
        notes.send(Note(0));
        if let Some(company) = &company {
            let has_several = rows.count() > 1;
            let outputs = (&mut commands, (&mut notes, &mut alarms));
            rows.par_for_each_with(outputs, |(entity, mut seed, ()), sinks| {
                let (commands, (notes, alarms)) = sinks;
                if has_several {
                    company.wait();
                }
                act!(entity, seed, other, commands, notes, alarms);
                if let number @ ..50_000_000 = seed.0 {
                    commands.queue(move |commands| spawn_pair(commands, number));
                }
            });
        } else {
            rows.for_each(|(entity, mut seed, ())| {
                act!(entity, seed, other, commands, notes, alarms);
                if let number @ ..50_000_000 = seed.0 {
                    spawn_pair(&mut commands, number);
                }
            });
        }
        commands.spawn(Mark(1));
        notes.send(Note(1));
    };
    world.run_once(system)
}

/// Each round's outcome and changes, and then the whole world in the order of a walk.
fn history(seeds: &[u32], threads: Option<usize>) -> Vec<String> {
    let mut world = World::new();
    world.set_event_capacity::<Alarm>(5);
    world.on_add::<Mark>(|entity, mark, commands| commands.insert(entity, Loot(mark.0)));
    world.on_remove::<Seed>(|_, seed, commands| _ = commands.spawn(Loot(seed.0)));
    let all = world.spawn_batch(seeds.iter().copied().map(Seed));
    for (entity, seed) in all.into_iter().zip(seeds) {
        if seed % 11 == 0 {
            world.insert(entity, Idle).unwrap();
        }
    }
    let (tell, told) = std::sync::mpsc::channel();
    let watch = move |changed: Changed<&Seed>| tell.send(changed.entities().to_vec()).unwrap();
    let builder = Pipeline::builder().add_system(watch);
    let mut watcher = builder.build_and_init(&mut world).unwrap();

    let mut lines = Vec::new();
    for _ in 0..2 {
        watcher.run(&mut world).unwrap();
        // A loop has never been timed on the threads of a new pool, so it is shared.
        let outcome = match threads {
            Some(threads) => on_threads(threads, || play(&mut world, Some(Company::of(threads)))),
            None => play(&mut world, None),
        };
        let events = (world.events::<Note>(), world.events::<Alarm>());
        let mark = world.resource::<Mark>();
        let error = outcome.err().map(|error| error.kind());
        lines.push(format!("{error:?} {events:?} {mark:?}"));
    }
    watcher.run(&mut world).unwrap();
    lines.extend(told.try_iter().map(|changed| format!("{changed:?}")));

    let all: (Entities, Opt<&Seed>, Opt<&Mark>, Opt<&Loot>, Opt<&Disabled>) = world.aspect_ref();
    for row in all.iter() {
        let parent = world.links::<ChildOf>().target(row.0);
        lines.push(format!("{row:?} {parent:?}"));
    }
    lines.push(world.spawn(Loot(0)).to_string());
    lines
}

proptest! {
    #![proptest_config(crate::common::seeded(24))]

    #[test]
    fn a_parallel_loop_queues_as_the_plain_one(
        seeds in vec(any::<u32>(), 0..crate::common::sized(600))
    ) {
        let plain = history(&seeds, None);
        for threads in [1, 2, 8] {
            prop_assert!(history(&seeds, Some(threads)) == plain, "{threads} threads differ");
        }
    }
}
