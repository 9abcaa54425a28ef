use ecs::Collector;
use ecs::Trigger::{Entered, Left, Updated};

use crate::*;

fn note(collected: Collected, mut seen: ResMut<Seen>) {
    seen.0.push(collected.to_vec());
}

const IDLE: [[Entity; 0]; 0] = [];

#[test]
fn a_reactive_system_gets_each_living_member_once_and_else_sleeps() {
    let system = note
        .reacts_to(&mask_of::<Health>(), [Entered, Updated])
        .reacts_to(&mask_of::<Frozen>(), [Entered]);
    let mut game = Game::new(Pipeline::builder().add_system(system));
    assert_eq!(game.seen(), IDLE);

    let [twice, dead, healed] = [(); 3].map(|()| game.world.spawn((Health(1), Position(0))));
    game.world
        .insert_bundle(twice, (Health(2), Frozen))
        .unwrap();
    game.world.despawn(dead);
    game.world.remove::<Health>(healed);
    assert_eq!(game.seen(), [[twice]]);
    assert_eq!(game.seen(), IDLE);
}

#[test]
fn a_struct_can_ask_for_those_that_left() {
    #[derive(System)]
    #[system(run, left(Movers))]
    struct Mourner;

    impl Mourner {
        fn run(&mut self, collected: Collected, seen: ResMut<Seen>) {
            note(collected, seen);
        }
    }

    let mut game = Game::new(Pipeline::builder().add_system(Mourner));
    let [dead, frozen, _] = [(); 3].map(|()| game.world.spawn((Position(0), Velocity(0))));
    assert_eq!(game.seen(), IDLE);
    game.world.despawn(dead);
    game.world.insert(frozen, Frozen).unwrap();
    assert_eq!(game.seen(), [[dead, frozen]]);
}

#[test]
fn all_reactive_systems_can_be_stopped_and_cleared() {
    let mut game =
        Game::new(Pipeline::builder().add_system(note.reacts_to(&mask_of::<Health>(), [Entered])));
    game.world.spawn(Health(0));
    game.pipeline.clear_reactive(&mut game.world).unwrap();
    assert_eq!(game.seen(), IDLE);

    game.pipeline
        .set_reactive_active(false, &mut game.world)
        .unwrap();
    game.world.spawn(Health(0));
    game.pipeline
        .set_reactive_active(true, &mut game.world)
        .unwrap();
    let last = game.world.spawn(Health(0));
    assert_eq!(game.seen(), [[last]]);
}

#[test]
fn a_watcher_is_called_in_order_when_the_system_returns() {
    let system = |mut health: Opt<&mut Health>, all: Entities, mut said: ResMut<Said>| {
        let e = all.single().unwrap();
        health.insert(e, Health(1)).unwrap();
        health.insert(e, Health(2)).unwrap();
        health.remove(e);
        said.0.push("returns");
    };
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(system)
            .add_system(says("next")),
    );
    game.world.spawn(Frozen);
    let id = game.world.watch(&mask_of::<Health>(), |world, _, trigger| {
        let word = [(Entered, "entered"), (Updated, "updated"), (Left, "left")]
            .into_iter()
            .find(|pair| pair.0 == trigger);
        world
            .resource_mut::<Said>()
            .unwrap()
            .0
            .push(word.unwrap().1);
    });
    assert_eq!(game.frame(), "returns entered updated left next");
    assert!(game.world.remove_listener(id));
    assert_eq!(game.frame(), "returns next");
}

#[test]
fn a_bundle_is_one_change() {
    let mut world = World::new();
    let mut collector = Collector::new(&world);
    collector
        .watch(Movers::mask().unwrap(), [Entered, Left], &mut world)
        .unwrap();
    world.spawn((Position(0), Velocity(0), Frozen));
    let e = world.spawn(Health(0));
    world
        .insert_bundle(e, (Position(0), Velocity(0), Frozen))
        .unwrap();
    world.despawn(e);
    assert!(collector.entities(&mut world).unwrap().is_empty());
}

#[test]
fn the_commands_of_hooks_wait_for_the_whole_batch() {
    let hurt = |mut health: Opt<&mut Health>, all: Entities| {
        _ = health.insert(all.single().unwrap(), Health(0))
    };
    let look = |positions: Inc<&mut Position>, mut seen: ResMut<Seen>| {
        seen.0.push(positions.entities().to_vec())
    };
    for builder in [Pipeline::builder(), Pipeline::builder().parallel()] {
        let mut game = Game::new(builder.add_system(look).add_system(hurt));
        game.world
            .on_add::<Health>(|e, _, commands| commands.despawn(e));
        let e = game.world.spawn(Position(0));
        assert_eq!((game.seen(), game.world.len()), (vec![vec![e]], 0));
    }
}

#[test]
fn misuse_is_explained() {
    assert_mentions(
        build_error(Pipeline::builder().add_system(note)),
        &["note", "reacts_to"],
    );
    assert_mentions(
        build_error(Pipeline::builder().add_system(note.reacts_to(&mask_of::<Health>(), []))),
        &["no trigger"],
    );
    let collector = Collector::new(&World::new());
    assert_eq!(
        collector.entities(&mut World::new()).unwrap_err().kind(),
        ErrorKind::WrongWorld
    );
}
