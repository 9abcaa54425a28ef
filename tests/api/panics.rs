//! User code that panics in the middle of an operation.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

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

#[derive(Component, Clone)]
struct InPage(Fragile);

#[derive(Component, Clone)]
#[component(storage = Packed)]
struct InPack(Fragile);

#[derive(Component, Clone)]
#[component(storage = Tree<Self>)]
struct InTree(Fragile);

fn all_three() -> (InPage, InPack, InTree) {
    (InPage(fragile()), InPack(fragile()), InTree(fragile()))
}

const OPERATIONS: [fn(&mut World, &[Entity]); 15] = [
    |world, e| _ = world.despawn(e[1]),
    |world, _| _ = world.despawn_all(),
    |world, e| _ = world.insert(e[1], InPack(fragile())),
    |world, e| _ = world.insert_bundle(e[1], all_three()),
    |world, e| _ = world.remove_bundle::<(InPage, InTree)>(e[0]),
    |world, e| _ = world.copy_entity(e[0], e[2]),
    |world, e| _ = world.clone_entity(e[0]),
    |world, e| _ = world.take(e[1]),
    |world, _| _ = world.clear_pool::<InPack>() + world.clear_pool::<InTree>(),
    |world, _| world.aspect::<Opt<&mut InPage>>().clear(),
    |world, _| world.clear_resources(),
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
        all.0.len() + all.1.len() + all.2.len() + resources.iter().flatten().count()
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
