//! When entities move, and what stays the same when they do.

use ecs::{LoadOptions, SaveOptions, WorldConfig};
use proptest::prelude::*;

use crate::*;

#[derive(Component, Debug, PartialEq)]
#[component(transient, track)]
struct Sprite(i32);

fn occupancy(world: &World) -> f64 {
    world.memory().occupancy()
}

fn order(world: &World) -> Span {
    world.aspect_ref::<Entities>().entities()
}

/// Spawns 256 entities empty, and gives every other one a `Position`, and the rest a `Health`.
fn spawn_piecemeal(world: &mut World) -> Vec<Entity> {
    let spawn = |number: i32| {
        let entity = world.spawn(());
        match number % 2 {
            0 => world.add(entity, Position(number)).unwrap(),
            _ => world.add(entity, Health(number)).unwrap(),
        }
        entity
    };
    (0..256).map(spawn).collect()
}

#[test]
fn a_flush_stores_new_entities_with_their_like_unless_that_is_off() {
    for (regroups, expected) in [(true, 1.0), (false, 0.5)] {
        let mut world = World::with_config(WorldConfig::new().regroup_on_flush(regroups));
        let all = spawn_piecemeal(&mut world);
        world.flush();
        assert_eq!(occupancy(&world), expected);
        assert_eq!(
            (world.get(all[254]), world.get(all[1])),
            (Some(&Position(254)), Some(&Health(1)))
        );
    }
}

/// Whether a walk finds the positions of the entities that have a `T` in one piece of memory.
#[cfg(not(ecs_single_pages))]
fn are_side_by_side<T: Component>(world: &World) -> bool {
    let positions = world.aspect_ref::<(Inc<&Position>, Matching<Inc<&T>>)>();
    let addresses = positions.iter().map(|row| std::ptr::from_ref(row.0));
    Vec::from_iter(addresses).is_sorted_by(|a, b| a.wrapping_add(1) == *b)
}

#[test]
#[cfg(not(ecs_single_pages))]
fn a_level_that_is_spawned_piecemeal_ends_up_in_one_piece_of_memory() {
    let mut world = World::new();
    (0..8).for_each(|_| _ = spawn_piecemeal(&mut world));
    world.flush();
    assert!(are_side_by_side::<Position>(&world));
}

#[test]
#[cfg(not(ecs_single_pages))]
fn regrouping_gives_a_scattered_kind_neighbouring_blocks() {
    let mut world = World::new();
    let all = world.spawn_batch((0..16 * 64).map(Position));
    world.flush();
    // Every other block has more of them, but none has many.
    for (block, entities) in all.chunks(64).enumerate() {
        for &entity in &entities[..8 + block % 2 * 16] {
            world.add(entity, Frozen).unwrap();
        }
    }
    world.regroup();
    assert!(are_side_by_side::<Frozen>(&world));
}

/// Where each `Position` is in memory. A value stays there unless its entity moves.
#[cfg(not(ecs_single_pages))]
fn addresses(world: &World, entities: &[Entity]) -> Vec<*const Position> {
    let address = |&entity| std::ptr::from_ref(world.get::<Position>(entity).unwrap());
    entities.iter().map(address).collect()
}

#[test]
fn a_game_that_always_inserts_the_same_moves_nothing() {
    let mut world = World::new();
    let mut living = Vec::new();
    for frame in 0..100 {
        for number in 0..if frame == 0 { 300 } else { 7 } {
            let entity = world.spawn(Position(number));
            world.insert(entity, Velocity(1)).unwrap();
            // A few get a tag as well.
            if frame == 0 && number % 16 == 0 {
                world.insert(entity, Frozen).unwrap();
            }
            living.push(entity);
        }
        let before = order(&world);
        world.flush();
        assert_eq!(order(&world), before, "frame {frame}");
        for number in 0..6 {
            world.despawn(living.swap_remove((frame * 31 + number * 17) % living.len()));
        }
    }
}

#[test]
#[cfg(not(ecs_single_pages))]
fn a_few_with_other_values_leave_a_block_and_the_rest_stay() {
    let mut world = World::new();
    let all = world.spawn_batch((0..128).map(Position));
    for (number, &entity) in all.iter().enumerate() {
        world.insert(entity, Velocity(1)).unwrap();
        if number % 16 == 0 {
            world.insert(entity, Health(1)).unwrap();
        }
    }
    let before = addresses(&world, &all);
    world.flush();
    let pairs = before.into_iter().zip(addresses(&world, &all));
    let moved = Vec::from_iter(
        (0..)
            .zip(pairs)
            .filter(|(_, (a, b))| a != b)
            .map(|pair| pair.0),
    );
    assert_eq!(moved, [0, 16, 32, 48, 64, 80, 96, 112]);
}

#[test]
fn whole_blocks_of_new_entities_fill_the_gaps_of_older_ones() {
    let mut world = World::new();
    let mut living = Vec::new();
    for frame in 0..60 {
        for _ in 0..if frame == 0 { 2_560 } else { 128 } {
            let entity = world.spawn(());
            world.insert(entity, Position(0)).unwrap();
            living.push(entity);
        }
        world.flush();
        assert_eq!(occupancy(&world), 1.0, "frame {frame}");
        for number in 0..128 {
            world.despawn(living.swap_remove((frame * 977 + number * 7_919) % living.len()));
        }
    }
}

#[test]
#[cfg(not(ecs_single_pages))]
fn the_rare_kinds_of_a_level_share_blocks() {
    #[derive(Component)]
    struct Trait<const N: usize>(#[expect(dead_code)] u8);

    let mut world = World::new();
    let crowd = world.spawn_batch((0..256).map(Position));
    let mut rare = Vec::new();
    for set in 1..=32 {
        let mut bundle = DynamicBundle::new();
        bundle.insert(Position(set));
        macro_rules! add {
            ($($n:literal)*) => { $(if set >> $n & 1 == 1 { bundle.insert(Trait::<$n>(0)); })* };
        }
        add!(0 1 2 3 4 5);
        rare.push(world.spawn(bundle));
    }
    let before = addresses(&world, &crowd);
    world.flush();
    let positions = world
        .memory()
        .occupancy_of(ecs::ComponentId::of::<Position>());
    assert_eq!(positions, Some(288.0 / 320.0));
    assert_eq!(addresses(&world, &crowd), before);
    assert!(
        (1..)
            .zip(rare)
            .all(|(set, entity)| world.get(entity) == Some(&Position(set)))
    );
}

#[test]
fn commands_that_spawn_and_insert_are_the_same_case() {
    let spawn = |mut commands: Commands| {
        for number in 0..64 {
            let [a, b] = [(); 2].map(|()| commands.spawn(Frozen));
            commands.insert(a, Position(number));
            commands.insert(b, Health(number));
        }
    };
    let mut game = Game::new(Pipeline::builder().add_system(spawn));
    for _ in 0..3 {
        game.run().unwrap();
        assert_eq!(occupancy(&game.world), 1.0);
    }
}

#[test]
fn drawing_moves_nothing_and_older_entities_stay() {
    let drawing = SystemGroup::new("drawing").add_system(says("group"));
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(says("draw").on::<Draw>())
            .add_system(drawing),
    );
    let all = spawn_piecemeal(&mut game.world);
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    game.pipeline.run_group("drawing", &mut game.world).unwrap();
    assert_eq!(*order(&game.world), all);
    game.run().unwrap();
    assert_eq!(occupancy(&game.world), 1.0);

    let settled = order(&game.world);
    game.world.insert(all[0], Velocity(1)).unwrap();
    game.run().unwrap();
    assert_eq!(order(&game.world), settled);
}

#[test]
fn transient_components_and_links_neither_cause_nor_steer_a_move() {
    let [plain, decorated] = [false, true].map(|decorates| {
        let mut world = World::new();
        let mut all = spawn_piecemeal(&mut world);
        all.extend(world.spawn_batch((0..100).map(Velocity)));
        for &entity in all.iter().skip(1).step_by(3).filter(|_| decorates) {
            world.insert(entity, Sprite(0)).unwrap();
            world.link(entity, ChildOf, all[0]).unwrap();
        }
        world.flush();
        let flushed = order(&world);
        all.iter()
            .skip(1)
            .step_by(2)
            .for_each(|&entity| _ = world.despawn(entity));
        world.regroup();
        (flushed, order(&world), world.spawn(Velocity(0)))
    });
    assert_eq!(plain, decorated);
}

#[test]
fn a_move_calls_no_hook_and_is_no_change() {
    let read = |changed: Changed<&Sprite>, mut seen: ResMut<Seen>| {
        seen.0.push(changed.entities().to_vec())
    };
    let mut game = Game::new(Pipeline::builder().add_system(read));
    let all = game
        .world
        .spawn_batch((0..200).map(|number| (Sprite(number), Health(number))));
    game.seen();
    all[..150]
        .iter()
        .for_each(|&entity| _ = game.world.despawn(entity));
    game.world.get_mut::<Sprite>(all[199]).unwrap().0 = -1;
    let (sender, heard) = std::sync::mpsc::channel();
    game.world.listen(move |event, _| _ = sender.send(event));
    assert_eq!(game.world.regroup(), 50);
    assert_eq!(heard.try_iter().count(), 0);
    assert_eq!(game.seen(), [[all[199]]]);
}

#[test]
fn a_restore_carries_transient_values_back_with_their_entities() {
    let mut world = World::new();
    let all = spawn_piecemeal(&mut world);
    (0..)
        .zip(&all)
        .for_each(|(number, &entity)| world.add(entity, Sprite(number)).unwrap());
    let before = world.snapshot().unwrap();
    world.flush();
    let (after, moved) = (world.snapshot().unwrap(), order(&world));
    for (snapshot, expected) in [(&before, &all[..]), (&after, &moved), (&before, &all)] {
        world.restore(snapshot).unwrap();
        assert_eq!(*order(&world), *expected);
        assert!(
            (0..)
                .zip(&all)
                .all(|(number, &entity)| world.get(entity) == Some(&Sprite(number)))
        );
    }
    // The spawns that waited for a flush are in the snapshot too.
    world.flush();
    assert_eq!(order(&world), moved);
}

#[test]
fn rare_kinds_share_a_block_and_later_spawns_land_beside_their_like() {
    let mut world = World::new();
    world.spawn_batch((0..40).map(Velocity));
    for _ in 0..8 {
        world.spawn((Health(0), Frozen));
        world.spawn((Health(0), Position(0)));
    }
    world.regroup();
    let share = |world: &World, id| world.memory().occupancy_of(id).unwrap() * 64.0;
    assert_eq!(share(&world, ecs::ComponentId::of::<Health>()), 16.0);
    world.spawn(Velocity(0));
    assert_eq!(share(&world, ecs::ComponentId::of::<Velocity>()), 41.0);
    world.flush();
    assert_eq!(world.regroup(), 0);
}

#[test]
fn moves_that_are_no_exchange_are_refused_in_a_save() {
    let layout = format!("layout: [(kind: 0, generations: {:?})]", [0; 64]);
    for moved in ["[(0, 1)]", "[(0, 64), (64, 0)]", "[(0, 1), (1, 0), (2, 0)]"] {
        let save = format!("(format: 2, {layout}, moved: {moved})");
        assert_mentions(
            World::new()
                .load(save, &LoadOptions::replace())
                .unwrap_err(),
            &["`moved`"],
        );
    }
    let mut world = World::new();
    world
        .load(
            format!("(format: 2, {layout}, moved: [(0, 1), (1, 0)])"),
            &LoadOptions::replace(),
        )
        .unwrap();
    assert_eq!(world.spawn(ecs::Disabled).index(), 1);
    assert_mentions(
        String::from_utf8(world.save(&SaveOptions::text()).unwrap()).unwrap(),
        &["moved: [(0, 1), (1, 0)]"],
    );
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn small_steps_reach_a_packed_world(sets in prop::collection::vec(0..24_u8, 0..common::sized(500)), dead in 0..12_u8, limit in 1..40_usize) {
        let [mut stepped, mut packed] = [(); 2].map(|()| {
            let mut world = World::new();
            let all = world.spawn_batch(sets.iter().map(|_| Health(0)));
            world.flush();
            for (entity, &set) in all.into_iter().zip(&sets) {
                match set {
                    _ if set < dead => _ = world.despawn(entity),
                    ..12 => world.add(entity, Position(0)).unwrap(),
                    12 => world.add(entity, Velocity(0)).unwrap(),
                    13 => world.add(entity, Frozen).unwrap(),
                    _ => {}
                }
            }
            world
        });
        let at_once = packed.regroup();
        prop_assert_eq!(packed.regroup(), 0);
        let steps = std::iter::repeat_with(|| stepped.regroup_at_most(limit));
        let steps = Vec::from_iter(steps.take_while(|&moved| moved > 0).take(2 * at_once + 1));
        prop_assert!(steps.iter().all(|&moved| moved <= limit) && steps.iter().sum::<usize>() <= 2 * at_once);
        prop_assert_eq!(occupancy(&stepped), occupancy(&packed));
    }
}

#[test]
fn a_game_that_is_loaded_and_then_initialised_goes_on_as_the_saved_one() {
    struct Side;
    let start = |[main, side]: &mut [World; 2]| {
        let spawn = |mut main: Commands, mut side: In<Side, Commands>| {
            _ = [main.spawn(Frozen), side.spawn(Frozen)]
        };
        let mut pipeline = Pipeline::builder().add_system(spawn).build(main).unwrap();
        pipeline.lend_world::<Side>(side).init(main).unwrap();
        pipeline
    };
    for changed in 0..2 {
        let mut straight = [World::new(), World::new()];
        let pipeline = start(&mut straight);
        let entity = straight[changed].spawn(Frozen);
        straight[changed].insert(entity, Health(0)).unwrap();
        let mut copies = [World::new(), World::new()];
        for (copy, world) in copies.iter_mut().zip(&mut straight) {
            copy.restore(&world.snapshot().unwrap()).unwrap();
        }
        let [expected, found] = [(pipeline, straight), (start(&mut copies), copies)].map(
            |(mut pipeline, [mut main, mut side])| {
                pipeline
                    .lend_world::<Side>(&mut side)
                    .run(&mut main)
                    .unwrap();
                [order(&main), order(&side)]
            },
        );
        assert_eq!(found, expected);
    }
}
