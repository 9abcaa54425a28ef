//! The same operations, made on a world directly and through `Commands`, give the same world.
//!
//! Handles differ, as commands reserve theirs early. So entities are compared by a name of their own.

use ecs::ErrorKind;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions, Snapshot};
use proptest::collection::vec;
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
    world.on_remove::<Health>(|_, health, commands| {
        commands.spawn(Loot(health.0));
    });
    world.on_add::<Loot>(|entity, loot, commands| commands.insert(entity, Scar(loot.0)));
    world.on_add::<Scar>(|entity, scar, commands| {
        if scar.0 == 3 {
            commands.despawn(entity);
        }
    });
    world
}

/// Entities are named by the position of the operation that spawns them.
#[derive(Clone, Copy, Debug)]
enum Op {
    /// Spawns an entity, with `Armour` if this is true.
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

/// Holds the latest snapshot or save.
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
        Kept::Save(save) => {
            world.load(save, &LoadOptions::replace()).unwrap();
        }
    }
}

type Action = Box<dyn FnOnce(&mut World) + Send>;

/// Gives a `World` the one method of `Commands` that it lacks.
trait RunAtOnce {
    fn run(&mut self, action: Action);
}

impl RunAtOnce for World {
    fn run(&mut self, action: Action) {
        action(self);
    }
}

/// Defines a function that applies numbered operations to the `known` entities. The body serves both a `World` and
/// a `Commands`, whose methods are spelt alike. Some operations are meant to fail, so results are ignored.
macro_rules! define_apply {
    ($apply:ident, $Target:ty) => {
        #[allow(unused_must_use)]
        fn $apply(target: &mut $Target, ops: &[(u32, Op)], mut known: Vec<Entity>, shelf: &Shelf) {
            for &(name, op) in ops {
                let pick = |number: u32| known[number as usize % known.len()];
                let shelf = shelf.clone();
                match op {
                    Op::Spawn(false) => known.push(target.spawn(Name(name))),
                    Op::Spawn(true) => known.push(target.spawn((Name(name), Armour(1)))),
                    Op::Keep(medium) => {
                        target.run(Box::new(move |world: &mut World| {
                            keep(world, medium, &shelf);
                        }));
                    }
                    Op::Regroup(limit) => {
                        target.run(Box::new(move |world: &mut World| {
                            world.regroup_at_most(limit as usize);
                        }));
                    }
                    Op::GoBack => {
                        target.run(Box::new(move |world: &mut World| go_back(world, &shelf)));
                        // A handle from before may now be that of any entity, in either world.
                        known.clear();
                    }
                    // The other operations need an entity.
                    _ if known.is_empty() => {}
                    Op::Despawn(a) => {
                        target.despawn(pick(a));
                    }
                    Op::Armour(a) => {
                        target.insert(pick(a), Armour(name));
                    }
                    Op::Health(a, value) => {
                        target.insert(pick(a), Health(value));
                    }
                    Op::Badge(a, value) => {
                        target.insert(pick(a), Badge(value));
                    }
                    Op::Strip(a) => {
                        target.remove::<Armour>(pick(a));
                    }
                    Op::Link(a, b) => {
                        target.link(pick(a), ChildOf, pick(b));
                    }
                }
            }
        }
    };
}

define_apply!(apply_directly, World);
define_apply!(apply_by_commands, Commands);

/// The entities that have a name, in the order of their names.
fn named(world: &World) -> Vec<Entity> {
    let all = world.aspect_ref::<(Entities, Inc<&Name>)>();
    let by_name: BTreeMap<_, _> = all.iter().map(|(e, name)| (name.0, e)).collect();
    by_name.into_values().collect()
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

/// A world with hooks, and a shelf that holds a snapshot of it.
fn start() -> (World, Shelf) {
    let mut world = world_with_hooks();
    let shelf = Shelf::default();
    keep(&mut world, Medium::Snapshot, &shelf);
    (world, shelf)
}

/// Each list of operations is what one system does.
fn compare(systems: Vec<Vec<Op>>) -> Result<(), TestCaseError> {
    let (mut direct, direct_shelf) = start();
    let (mut deferred, deferred_shelf) = start();
    for (first_name, ops) in (0..).step_by(100).zip(systems) {
        let ops: Vec<_> = (first_name..).zip(ops).collect();

        let known = named(&direct);
        apply_directly(&mut direct, &ops, known, &direct_shelf);
        direct.flush();

        let known = named(&deferred);
        let shelf = deferred_shelf.clone();
        let system = move |mut commands: Commands| {
            apply_by_commands(&mut commands, &ops, known.clone(), &shelf);
        };
        // The direct calls have had the same errors, of taken keys and of cycles.
        if let Err(error) = deferred.run_once(system) {
            prop_assert!(
                matches!(error.kind(), ErrorKind::Duplicate | ErrorKind::Conflict),
                "{error}"
            );
        }
        deferred.flush();

        prop_assert_eq!(describe(&direct), describe(&deferred));
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn commands_end_as_the_same_calls_on_the_world_would(
        systems in vec(vec(ops(), 0..20), 1..6)
    ) {
        compare(systems)?;
    }
}
