//! User code that panics in the middle of an operation.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs::{LoadOptions, SaveOptions};
use serde::{Deserialize, Serialize};

use crate::common::Tree;
use crate::*;

thread_local! {
    /// How many more calls of user code succeed before one panics.
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
    /// For each value made, whether it has been dropped.
    static DROPPED: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
}

fn user_code() {
    let left = FUSE.get();
    FUSE.set(left.and_then(|left| left.checked_sub(1)));
    if left == Some(0) {
        // Not `panic!`, which would print each time.
        resume_unwind(Box::new("the fuse"));
    }
}

struct Fragile(usize);

fn fragile() -> Fragile {
    DROPPED.with_borrow_mut(|dropped| {
        dropped.push(false);
        Fragile(dropped.len() - 1)
    })
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        user_code();
        fragile()
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        if DROPPED.with_borrow_mut(|dropped| std::mem::replace(&mut dropped[self.0], true)) {
            // A panic would be taken for the fuse's.
            eprintln!("a value was dropped twice");
            std::process::abort();
        }
        user_code();
    }
}

impl Default for Fragile {
    fn default() -> Self {
        user_code();
        fragile()
    }
}

impl Serialize for Fragile {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        user_code();
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Fragile {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self::default())
    }
}

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(save, on_target_despawn = despawn)]
#[meta(id = "holds")]
struct Holds(Fragile);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "page")]
struct InPage(Fragile);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save, track, storage = Packed)]
#[meta(id = "pack")]
struct InPack(Fragile);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save, storage = Tree<Self>)]
#[meta(id = "tree")]
struct InTree(Fragile);

fn all_three() -> (InPage, InPack, InTree) {
    (InPage(fragile()), InPack(fragile()), InTree(fragile()))
}

const OPERATIONS: [fn(&mut World, &[Entity]); 25] = [
    |world, e| _ = world.remove_bundle::<(InPage, InTree, Frozen)>(e[0]),
    |world, e| _ = world.despawn(e[1]),
    |world, _| _ = world.despawn_all(),
    |world, e| _ = world.insert(e[1], InPack(fragile())),
    |world, e| _ = world.insert_bundle(e[1], all_three()),
    |world, e| _ = world.take_bundle::<(InPage, InTree)>(e[0]),
    |world, e| _ = world.copy_entity(e[0], e[2]),
    |world, e| _ = world.clone_entity(e[0]),
    |world, e| _ = world.take(e[1]),
    |world, _| _ = world.clear_pool::<InPack>() + world.clear_pool::<InTree>(),
    |world, _| world.aspect::<Opt<&mut InPage>>().clear(),
    |world, _| world.clear_resources(),
    |world, _| _ = world.snapshot(),
    |world, e| {
        let mut snapshot = world.snapshot().unwrap();
        world.despawn(e[0]);
        world.snapshot_into(&mut snapshot).unwrap();
    },
    |world, e| {
        let snapshot = world.snapshot().unwrap();
        world.despawn(e[0]);
        world.spawn((InPage(fragile()), InTree(fragile())));
        world.remove_resource::<InPack>();
        world.restore(&snapshot).unwrap();
    },
    |world, _| {
        _ = world
            .save(&SaveOptions::binary())
            .and_then(|save| world.load(save, &LoadOptions::replace()))
    },
    |world, _| {
        _ = world
            .save(&SaveOptions::text())
            .and_then(|save| world.load(save, &LoadOptions::additive()))
    },
    |world, e| _ = world.link(e[1], Holds(fragile()), e[2]),
    |world, _| {
        world.set_event_capacity::<InPage>(0);
        world.send(InPage(fragile()));
    },
    |world, _| {
        world.remove_resource::<InPage>();
        world.resource_or_default::<InPage>();
        _ = world.run_once(|_: Local<Fragile>| user_code());
    },
    |world, _| {
        let mut all = world.aspect::<Entities>().entities();
        all.sort_by(|a, b| {
            user_code();
            b.cmp(&a)
        });
        world
            .aspect::<Inc<&mut InPack>>()
            .iter_mut_in(&all)
            .for_each(|mut value| *value = InPack(fragile()));
    },
    |world, _| _ = world.spawn_batch((0..70).map(|_| InPage(fragile())).inspect(|_| user_code())),
    |world, _| *world = World::new(),
    |world, e| {
        let e = e.to_vec();
        _ = world.run_once(move |mut commands: Commands| {
            commands.spawn(all_three());
            commands.insert(e[0], all_three());
            user_code();
            commands.despawn(e[1]);
        });
    },
    |world, _| {
        _ = world.run_once(|mut commands: Commands| {
            commands.spawn(InPage(fragile()));
            commands.spawn(InPack(fragile()));
            Err("discarded")
        });
    },
];

/// Every value that exists is in the world, once.
fn check_consistent(world: &World) {
    let all: (Opt<&InPage>, Opt<&InPack>, Opt<&InTree>) = world.aspect_ref();
    let in_row = |(a, b, c): (Option<&InPage>, Option<&InPack>, Option<&InTree>)| {
        [a.map(|v| v.0.0), b.map(|v| v.0.0), c.map(|v| v.0.0)]
    };
    let resources = in_row((world.resource(), world.resource(), None));
    let mut held: Vec<_> = all
        .iter()
        .flat_map(in_row)
        .chain(resources)
        .flatten()
        .collect();
    assert_eq!(
        held.len(),
        all.0.stored() + all.1.stored() + all.2.stored() + resources.iter().flatten().count()
    );
    let links = world.links::<Holds>();
    for (source, holds, target) in links.iter() {
        assert!(world.has::<Outgoing<Holds>>(source) && world.has::<Incoming<Holds>>(target));
        held.push(holds.0.0);
    }
    assert_eq!(
        world.aspect_ref::<Inc<&Outgoing<Holds>>>().count(),
        links.len()
    );
    held.sort();
    DROPPED.with_borrow(|dropped| {
        assert_eq!(
            held,
            Vec::from_iter((0..dropped.len()).filter(|&at| !dropped[at]))
        )
    });
}

#[test]
fn a_panic_at_any_point_drops_each_value_once_and_leaves_a_working_world() {
    for (operation, is_hooked) in OPERATIONS
        .into_iter()
        .flat_map(|operation| [(operation, false), (operation, true)])
    {
        for successes in 0.. {
            DROPPED.take();
            let mut world = World::new();
            let entities: Vec<_> = (0..3).map(|_| world.spawn(all_three())).collect();
            world.insert_resource(InPage(fragile()));
            world.insert_resource(InPack(fragile()));
            world
                .link(entities[1], Holds(fragile()), entities[0])
                .unwrap();
            _ = is_hooked.then(|| world.listen(|_, _| user_code()));

            FUSE.set(Some(successes));
            let outcome = catch_unwind(AssertUnwindSafe(|| operation(&mut world, &entities)));
            let has_blown = FUSE.take().is_none();
            assert_eq!(
                outcome
                    .err()
                    .map(|payload| *payload.downcast::<&str>().unwrap()),
                has_blown.then_some("the fuse")
            );

            check_consistent(&world);
            world.spawn_batch((0..5).map(|_| all_three()));
            world.flush();
            check_consistent(&world);
            drop(world);
            DROPPED.with_borrow(|dropped| assert!(dropped.iter().all(|&is_dropped| is_dropped)));
            if !has_blown {
                assert!(successes > 0, "the operation ran no user code");
                break;
            }
        }
    }
}

#[test]
fn a_storage_that_panics_holds_up_no_other_component_or_hook() {
    #[derive(Component)]
    #[component(storage = Full)]
    struct Refused;

    #[derive(Default)]
    struct Full;

    impl ecs::Storage for Full {
        type Component = Refused;

        fn insert(&mut self, _: u32, _: ecs::Stored<Refused>) {
            panic!("the storage is full");
        }
        fn get(&self, _: u32) -> Option<&ecs::Stored<Refused>> {
            None
        }
        fn remove(&mut self, _: u32) -> Option<ecs::Stored<Refused>> {
            None
        }
    }

    let ways: [fn(&mut World); 3] = [
        |world| _ = world.spawn((Position(1), Refused, Velocity(2))),
        |world| {
            _ = world.spawn(
                DynamicBundle::new()
                    .with(Position(1))
                    .with(Refused)
                    .with(Velocity(2)),
            )
        },
        |world| {
            let entity = world.spawn(());
            _ = world.insert_bundle(entity, (Position(1), Refused, Velocity(2)));
        },
    ];
    for way in ways {
        let mut world = World::new();
        world.on_add::<Position>(|entity, _, commands| commands.insert(entity, Frozen));
        assert_eq!(
            crate::common::panic_message(|| way(&mut world)),
            "the storage is full"
        );
        let rest: (Inc<&Position>, Inc<&Velocity>, Inc<&Frozen>, Exc<&Refused>) = world.aspect();
        assert_eq!(rest.count(), 1);
    }
}
