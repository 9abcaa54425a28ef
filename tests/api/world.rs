//! Handles, placement, bundles, copies and storages, through the methods of a world.

use ecs::{ComponentId, StaticMask, WorldConfig};

use crate::*;

#[derive(Component)]
struct Numbered<const N: usize>(usize);

#[test]
fn a_stale_handle_changes_nothing() {
    let mut world = World::new();
    let stale = world.spawn(Position(1));
    world.despawn(stale);
    let occupant = world.spawn(Position(2));
    assert_eq!(occupant.index(), stale.index());

    assert!(!world.despawn(stale) && !world.has::<Position>(stale));
    assert!(world.get::<Position>(stale).is_none() && world.get_mut::<Position>(stale).is_none());
    assert_eq!(world.remove::<Position>(stale), None);
    assert_mentions(
        world.insert(stale, Position(3)).unwrap_err(),
        &["0v0", "not alive", "Position"],
    );
    assert!(world.insert_bundle(stale, ()).is_err() && world.take_bundle::<()>(stale).is_none());
    assert!(world.take(stale).is_err() && world.entity_mut(stale).is_err());
    assert!(
        world.copy_entity(occupant, stale).is_err()
            && world.copy_component::<Position>(stale, occupant).is_err()
    );

    let mut pool: Inc<&mut Position> = world.aspect();
    assert_eq!(
        pool.add(stale, Position(3)).unwrap_err().kind(),
        ErrorKind::NotAlive
    );
    assert!(pool.get_or_insert_with(stale, || unreachable!()).is_err());
    assert!(pool.row_mut(stale).is_none() && !pool.contains(stale) && pool.remove(stale).is_none());
    assert_mentions(
        panic_message(|| pool[stale]),
        &["0v0", "not alive", "Position"],
    );
    assert_eq!(pool[occupant], Position(2));
}

#[test]
fn forged_and_foreign_handles_miss() {
    let mut world = World::new();
    let mut larger = World::new();
    world.spawn(Position(0));
    let foreign = *larger.spawn_batch((0..5000).map(Position)).last().unwrap();
    let forged = [3, 1 << 32 | 1, 63 << 32 | 1, 64 << 32 | 1, u64::MAX]
        .map(|bits| Entity::from_bits(bits).unwrap());
    for e in forged.into_iter().chain([foreign]) {
        assert!(!world.is_alive(e) && !world.despawn(e) && world.insert(e, Frozen).is_err());
        let mut pool: Opt<&mut Position> = world.aspect();
        assert!(pool.insert(e, Position(1)).is_err() && pool.row(e).is_none() && !pool.contains(e));
    }
    // A vacant slot's own stamp is even, and no handle can have it.
    assert_eq!(Entity::from_bits(1 << 32), None);
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
    assert_eq!(
        world.resolve(larger.long(foreign)).unwrap_err().kind(),
        ErrorKind::WrongWorld
    );
}

#[test]
fn a_bundle_that_names_a_component_twice_is_refused() {
    let twice = || (Position(1), (Velocity(1), Position(2)));
    let words = ["(Position, (Velocity, Position))", "`Position` twice"];
    let mut world = World::new();
    let e = world.spawn(Frozen);
    assert_mentions(world.try_spawn(twice()).unwrap_err(), &words);
    assert_mentions(world.insert_bundle(e, twice()).unwrap_err(), &words);
    assert_mentions(panic_message(|| world.spawn(twice())), &words);
    assert_mentions(panic_message(|| world.spawn_batch([twice()])), &words);
    assert_mentions(panic_message(|| DynamicBundle::new().with(twice())), &words);
    let spawn_twice = move |mut commands: Commands| {
        commands.spawn(twice());
    };
    assert_mentions(panic_message(|| world.run_once(spawn_twice)), &words);
    assert_eq!(
        (world.len(), world.entity(e).unwrap().components().len()),
        (1, 1)
    );
}

#[test]
fn kinds_fill_blocks_of_their_own() {
    let mut world = World::new();
    let pairs: Vec<_> = (0..64)
        .map(|i| {
            (
                world.spawn(Position(i)),
                world.spawn((Position(i), Velocity(i))),
            )
        })
        .collect();
    for (i, (still, moving)) in (0..).zip(&pairs) {
        assert_eq!((still.index(), moving.index()), (i, 64 + i));
    }
    // The lowest free slot of the kind, whatever the order of the components or the way of spawning.
    for i in [9, 3, 5] {
        let (_, moving) = pairs[i];
        assert!(world.despawn(moving));
    }
    assert_eq!(world.spawn((Velocity(0), Position(0))).index(), 67);
    let builder = world.build_entity().with(Velocity(0)).with(Position(0));
    assert_eq!(builder.spawn().index(), 69);
    let batch = world.spawn_batch([(Position(0), Velocity(0)); 2]);
    assert_eq!([batch[0].index(), batch[1].index()], [73, 128]);
    // A block that empties serves any kind.
    for (still, _) in pairs {
        assert!(world.despawn(still));
    }
    assert_eq!(world.spawn(Health(0)).index(), 0);
}

#[test]
fn a_block_goes_on_filling_after_its_tables_and_pages_move() {
    let moves: [fn(&mut World); 4] = [
        |world| {
            world.spawn_batch((0..5000).map(Position));
        },
        World::shrink_to_fit,
        |world| {
            world.clear_pool::<Velocity>();
        },
        |world| {
            let snapshot = world.snapshot().unwrap();
            world.despawn_all();
            world.shrink_to_fit();
            world.restore(&snapshot).unwrap();
        },
    ];
    let mut world = World::new();
    let first = world.spawn((Position(0), Velocity(0)));
    for (i, disturb) in (1..).zip(moves) {
        disturb(&mut world);
        let next = world.spawn((Position(i), Velocity(-i)));
        assert_eq!(next.index(), first.index() + i as u32);
        assert_eq!(
            (world.get(next), world.get(next)),
            (Some(&Position(i)), Some(&Velocity(-i)))
        );
    }
}

#[test]
fn values_gained_at_random_end_up_in_order_and_with_their_owners() {
    #[derive(Component)]
    struct Owner(Box<Entity>);

    let mut world = World::new();
    let all = world.spawn_batch((0..1009 * 64).map(Position));
    world.flush();
    let owners: Vec<_> = (0..1009)
        .map(|i| all[i * 280 % 1009 * 64 + i % 64])
        .collect();
    for &owner in &owners {
        world.add(owner, Owner(Box::new(owner))).unwrap();
    }
    world.flush();
    for &owner in &owners {
        assert_eq!(*world.get::<Owner>(owner).unwrap().0, owner);
    }
    // Single pages lie wherever the allocator puts them.
    if !cfg!(ecs_single_pages) {
        let owners = world.aspect::<Inc<&Owner>>();
        assert!(owners.iter().map(std::ptr::from_ref).is_sorted());
    }
}

#[test]
fn a_tuple_holds_sixteen() {
    let mut world = World::new();
    macro_rules! sixteen {
        ($($n:literal)*) => {{
            let e = world.spawn(($(Numbered::<$n>($n),)*));
            let all: ($(Inc<&mut Numbered<$n>>,)*) = world.aspect();
            assert_eq!((all.count(), all.row(e).unwrap().15.0), (1, 15));
        }};
    }
    sixteen!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

#[test]
fn over_a_thousand_types_stay_apart() {
    #[derive(Component)]
    struct Cell<const ROW: usize, const COLUMN: usize>;

    let mut ids = Vec::new();
    macro_rules! grid {
        ($($n:literal)*) => { grid!(@rows [$($n)*] $($n)*) };
        (@rows $columns:tt $($row:literal)*) => { $(grid!(@row $row $columns);)* };
        (@row $row:literal [$($column:literal)*]) => {
            $(ids.push(ComponentId::of::<Cell<$row, $column>>());)*
        };
    }
    grid!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    let mut world = World::new();
    let e = world.spawn((Cell::<0, 0>, Cell::<1, 31>, Cell::<32, 32>));
    let held: Vec<_> = (0..)
        .zip(&ids)
        .filter(|(_, id)| world.has_id(e, **id))
        .map(|(at, _)| at)
        .collect();
    assert_eq!(held, [0, 64, 1088]);

    let mut builder = Mask::builder();
    for &id in &ids {
        builder = builder.inc_id(id);
    }
    let all_types = builder.build().unwrap();
    assert_eq!(world.matching(&all_types).explain(e).len(), 1086);
    assert_eq!(world.matching(&all_types).count(), 0);
}

#[test]
fn a_batch_does_not_trust_size_hints() {
    struct Liar(std::ops::Range<i32>, usize);
    impl Iterator for Liar {
        type Item = Position;
        fn next(&mut self) -> Option<Position> {
            self.0.next().map(Position)
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    for claimed in [0, 5, usize::MAX] {
        for is_listening in [false, true] {
            let mut world = World::new();
            if is_listening {
                world.listen(|_, _| {});
            }
            let spawned = world.spawn_batch(Liar(0..130, claimed));
            assert_eq!(
                (world.len(), world.get(spawned[129])),
                (130, Some(&Position(129)))
            );
        }
    }
}

#[test]
fn empty_entities_die_at_a_flush_unless_kept() {
    for keep in [false, true] {
        let mut world = World::with_config(
            WorldConfig::new()
                .keep_empty_entities(keep)
                .pool_capacity(500),
        );
        let bare = world.spawn(());
        let stripped = world.spawn(Position(0));
        let refilled = world.spawn(Position(0));
        world.aspect::<Opt<&mut Position>>().clear();
        world.insert(refilled, Frozen).unwrap();
        world.flush();
        assert_eq!(
            [bare, stripped, refilled].map(|e| world.is_alive(e)),
            [keep, keep, true]
        );
        // Pages that are allocated singly are never allocated ahead.
        assert!(
            cfg!(ecs_single_pages) || world.memory().pools()[1].1 >= 500 * size_of::<Position>()
        );
    }
}

#[test]
fn copying_names_what_cannot_be_cloned_and_changes_nothing() {
    #[derive(Component)]
    struct Socket;
    let mut world = World::new();
    let mut other = World::new();
    let from = world.spawn((Health(1), Socket, Numbered::<1>(0)));
    let to = world.spawn(Health(2));
    let errors = [
        world.copy_entity(from, to).unwrap_err(),
        world.clone_entity(from).unwrap_err(),
        world.clone_entity_to(from, &mut other).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::NotCloneable);
        assert_mentions(error, &["`Numbered<1>`, `Socket`", "Clone"]);
    }
    assert_eq!(
        (world.len(), other.len(), world.get(to)),
        (2, 0, Some(&Health(2)))
    );
    let moved = world.move_entity_to(from, &mut other).unwrap();
    assert!(other.has::<Socket>(moved));
}

#[test]
fn a_copy_function_beats_clone_and_generics_state_their_traits() {
    #[derive(Component, Clone)]
    #[component(copy_with = Self::next)]
    struct Serial(u32);
    impl Serial {
        fn next(&self) -> Self {
            Self(self.0 + 1)
        }
    }
    #[derive(Component, Clone, Copy, Debug)]
    #[component(copy, debug)]
    struct Stated<T>(T);
    #[derive(Component, Clone)]
    struct Unstated<T>(T);

    let mut world = World::new();
    let e = world.spawn((Serial(1), Stated(7_u8)));
    let twin = world.clone_entity(e).unwrap();
    assert_eq!(world.get::<Serial>(twin).unwrap().0, 2);
    assert_eq!(
        format!("{:?}", world.entity(twin).unwrap()),
        "1v0 [Serial, Stated<u8>: Stated(7)]"
    );
    assert!(ComponentId::of::<Stated<u8>>().is_copy() && ComponentId::of::<Position>().is_copy());
    assert!(!ComponentId::of::<Unstated<u8>>().is_cloneable());
}

#[test]
fn masks_compare_by_their_conditions() {
    static FIXED: StaticMask = StaticMask::new(|mask| {
        mask.any::<Health>()
            .exc::<Frozen>()
            .inc::<Velocity>()
            .inc::<Position>()
    });
    let same = Mask::builder()
        .combine(Movers::mask().unwrap(), 0)
        .inc::<Position>()
        .any::<Health>()
        .build()
        .unwrap();
    assert_eq!(
        std::collections::HashSet::from([&*FIXED, &same, &Mask::default()]).len(),
        2
    );
    assert_eq!(
        format!("{same:?} {}", Mask::default()),
        "Mask(inc(Position, Velocity) exc(Frozen) any(Health)) all"
    );
    for contradiction in [
        Mask::builder().inc::<Frozen>(),
        Mask::builder().any::<Frozen>(),
    ] {
        assert_mentions(
            contradiction.exc::<Frozen>().build().unwrap_err(),
            &["`Frozen`", "included and excluded"],
        );
    }
}

#[test]
fn a_storage_that_mixes_values_up_is_caught() {
    #[derive(Component)]
    #[component(storage = OnlyOne)]
    struct Shared(i32);
    #[derive(Default)]
    struct OnlyOne(Option<ecs::Stored<Shared>>);
    impl ecs::Storage for OnlyOne {
        type Component = Shared;
        fn insert(&mut self, _: u32, value: ecs::Stored<Shared>) {
            self.0 = Some(value);
        }
        fn get(&self, _: u32) -> Option<&ecs::Stored<Shared>> {
            self.0.as_ref()
        }
        fn remove(&mut self, _: u32) -> Option<ecs::Stored<Shared>> {
            self.0.take()
        }
    }
    let mut world = World::new();
    let [first, second] = [1, 2].map(|value| world.spawn(Shared(value)));
    assert_eq!(world.get::<Shared>(second).unwrap().0, 2);
    let both = || {
        world
            .aspect::<Inc<&mut Shared>>()
            .get_disjoint_mut([first, second])
            .is_ok()
    };
    assert_mentions(panic_message(both), &["OnlyOne", "index 0"]);
    assert_mentions(panic_message(|| drop(world)), &["OnlyOne"]);
}

#[test]
fn packed_storage_is_smaller_for_rare_values() {
    #[derive(Component)]
    #[component(storage = Packed)]
    struct Rare(#[allow(dead_code)] [u8; 256]);
    #[derive(Component)]
    struct Spread(#[allow(dead_code)] [u8; 256]);
    let mut world = World::new();
    let all = world.spawn_batch((0..6400).map(Position));
    for e in all.into_iter().step_by(64) {
        world
            .insert_bundle(e, (Rare([0; 256]), Spread([0; 256])))
            .unwrap();
    }
    let memory = world.memory();
    let [_, (_, packed), (_, paged)] = memory.pools() else {
        panic!("{memory}")
    };
    assert!(
        (100 * 256..2 * 100 * 256).contains(packed) && *paged >= 6400 * 256,
        "{memory}"
    );
}
