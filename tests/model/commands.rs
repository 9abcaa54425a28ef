//! The same operations, made on a world directly and through `Commands`, give the same world.
//!
//! Handles differ, as commands reserve theirs early. So entities are compared by a name of their own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions, Snapshot};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! saved {
    ($($id:literal $Name:ident($($key:tt)*))*) => {$(
        #[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[component(save, $($key)*)]
        #[meta(id = $id)]
        struct $Name(u32);
    )*};
}

saved! {
    "name" Name()
    "armour" Armour()
    "health" Health()
    "scar" Scar()
    "loot" Loot()
    "badge" Badge(unique)
}

fn world_with_hooks() -> World {
    let mut world = World::new();
    world.on_add::<Armour>(|entity, _, commands| commands.insert(entity, Health(0)));
    world.on_remove::<Armour>(|entity, _, commands| commands.remove::<Badge>(entity));
    world.on_replace::<Health>(|entity, _, new, commands| commands.insert(entity, Scar(new.0)));
    world.on_remove::<Health>(|_, health, commands| _ = commands.spawn(Loot(health.0)));
    world.on_add::<Loot>(|entity, loot, commands| commands.insert(entity, Scar(loot.0)));
    world.on_add::<Scar>(|entity, scar, commands| {
        _ = (scar.0 == 3).then(|| commands.despawn(entity))
    });
    world
}

/// Entities are named by the position of the operation that spawns them.
#[derive(Clone, Copy, Debug)]
enum Op {
    Spawn(bool),
    Despawn(u32),
    Armour(u32),
    Health(u32, u32),
    Badge(u32, u32),
    Strip(u32),
    Link(u32, u32),
    Keep(Medium),
    GoBack,
    Regroup(u32),
}

#[derive(Clone, Copy, Debug)]
enum Medium {
    Snapshot,
    Binary,
    Text,
}

enum Kept {
    Snapshot(Box<Snapshot>),
    Save(Vec<u8>),
}

type Shelf = Arc<Mutex<Option<Kept>>>;

fn keep(world: &mut World, medium: Medium, shelf: &Shelf) {
    *shelf.lock().unwrap() = Some(match medium {
        Medium::Snapshot => Kept::Snapshot(world.snapshot().unwrap().into()),
        Medium::Binary => Kept::Save(world.save(&SaveOptions::binary()).unwrap()),
        Medium::Text => Kept::Save(world.save(&SaveOptions::text()).unwrap()),
    });
}

fn go_back(world: &mut World, shelf: &Shelf) {
    match shelf.lock().unwrap().as_ref().unwrap() {
        Kept::Snapshot(snapshot) => world.restore(snapshot).unwrap(),
        Kept::Save(save) => _ = world.load(save, &LoadOptions::replace()).unwrap(),
    }
}

/// Written once for both a `World` and a `Commands`, whose methods are spelt alike.
macro_rules! apply {
    ($target:ident, $ops:expr, $named:ident, $shelf:expr, $run:expr) => {
        for (name, op) in $ops {
            let pick = |number: u32| {
                $named
                    .get(number as usize % $named.len().max(1))
                    .map(|&(_, e)| e)
            };
            let shelf = $shelf.clone();
            match op {
                Op::Spawn(false) => $named.push((name, $target.spawn(Name(name)))),
                Op::Spawn(true) => $named.push((name, $target.spawn((Name(name), Armour(1))))),
                Op::Despawn(a) => _ = pick(a).map(|a| $target.despawn(a)),
                Op::Armour(a) => _ = pick(a).map(|a| $target.insert(a, Armour(name))),
                Op::Health(a, value) => _ = pick(a).map(|a| $target.insert(a, Health(value))),
                Op::Badge(a, value) => _ = pick(a).map(|a| $target.insert(a, Badge(value))),
                Op::Strip(a) => _ = pick(a).map(|a| $target.remove::<Armour>(a)),
                Op::Link(a, b) => {
                    _ = pick(a)
                        .zip(pick(b))
                        .map(|(a, b)| $target.link(a, ChildOf, b))
                }
                Op::Keep(medium) => $run(
                    $target,
                    Box::new(move |world: &mut World| keep(world, medium, &shelf)),
                ),
                Op::Regroup(limit) => $run(
                    $target,
                    Box::new(move |world: &mut World| _ = world.regroup_at_most(limit as usize)),
                ),
                Op::GoBack => {
                    $run(
                        $target,
                        Box::new(move |world: &mut World| go_back(world, &shelf)),
                    );
                    // A handle from before may now be that of any entity, in either world.
                    $named.clear();
                }
            }
        }
    };
}

type Action = Box<dyn FnOnce(&mut World) + Send>;

fn named(world: &World) -> Vec<(u32, Entity)> {
    let all = world.aspect_ref::<(Entities, Inc<&Name>)>();
    Vec::from_iter(BTreeMap::from_iter(all.iter().map(|(e, name)| (name.0, e))))
}

fn describe(world: &World) -> Vec<String> {
    let describe = |e| {
        let parent = world
            .links::<ChildOf>()
            .target(e)
            .map(|parent| world.get::<Name>(parent));
        let own = (
            world.get::<Name>(e),
            world.get::<Armour>(e),
            world.get::<Health>(e),
        );
        let rest = (
            world.get::<Scar>(e),
            world.get::<Loot>(e),
            world.get::<Badge>(e),
        );
        format!("{own:?} {rest:?} {parent:?}")
    };
    let mut all = Vec::from_iter(world.aspect_ref::<Entities>().iter().map(describe));
    all.sort();
    all
}

fn ops() -> impl Strategy<Value = Op> {
    (0..18, 0..50_u32, 0..5_u32).prop_map(|(code, a, b)| match code {
        0..4 => Op::Spawn(b < 2),
        4 => Op::Despawn(a),
        5..7 => Op::Armour(a),
        7..10 => Op::Health(a, b),
        10 => Op::Badge(a, b),
        11 => Op::Strip(a),
        12..14 => Op::Link(a, b),
        14..16 => Op::Keep([Medium::Snapshot, Medium::Binary, Medium::Text][a as usize % 3]),
        16 => Op::Regroup(a),
        _ => Op::GoBack,
    })
}

proptest! {
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn commands_end_as_the_same_calls_on_the_world_would(systems in prop::collection::vec(prop::collection::vec(ops(), 0..20), 1..6)) {
        let [(mut direct, shelf), (mut deferred, other_shelf)] = [(); 2].map(|()| {
            let (mut world, shelf) = (world_with_hooks(), Shelf::default());
            keep(&mut world, Medium::Snapshot, &shelf);
            (world, shelf)
        });
        for (first, ops) in (0..).step_by(100).zip(systems) {
            let (world, mut known) = (&mut direct, Vec::new());
            known.extend(named(world));
            apply!(world, (first..).zip(ops.clone()), known, shelf, |world: &mut World, action: Action| action(world));
            direct.flush();

            let (mut known, shelf) = (named(&deferred), other_shelf.clone());
            let system = move |mut commands: Commands| {
                let commands = &mut commands;
                apply!(commands, (first..).zip(ops.clone()), known, shelf, |commands: &mut Commands, action: Action| commands.run(action));
            };
            deferred.run_once(system).unwrap();
            deferred.flush();
            prop_assert_eq!(describe(&direct), describe(&deferred));
        }
    }
}
