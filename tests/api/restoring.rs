//! A restore gives the world that was, also where transient components and copy functions are.

use ecs::{LoadOptions, SaveOptions, Trigger};

use crate::*;

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[test]
fn a_copy_function_is_not_for_snapshots() {
    #[derive(Component)]
    #[component(copy_with = next_id)]
    struct Id(u32);

    fn next_id(id: &Id) -> Id {
        Id(id.0 + 1)
    }

    #[derive(Component, Clone)]
    #[component(copy_with = next_serial)]
    struct Serial(u32);

    fn next_serial(serial: &Serial) -> Serial {
        Serial(serial.0 + 1)
    }

    let mut world = World::new();
    let entity = world.spawn((Id(1), Serial(1)));
    assert_mentions(
        world.snapshot().unwrap_err(),
        &["`Id`", "Clone", "copy_with"],
    );
    world.remove::<Id>(entity);
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get::<Serial>(entity).unwrap().0, 1);
}

#[test]
fn an_entity_that_comes_back_without_its_transient_components_is_spared() {
    let mut world = World::new();
    let spark = world.spawn(Sprite);
    let snapshot = world.snapshot().unwrap();
    world.flush();
    let straight = world.checksum().unwrap();
    world.despawn(spark);
    world.restore(&snapshot).unwrap();

    // Snapshots and saves of that world hold this too.
    let again = world.snapshot().unwrap();
    let mut restored = World::new();
    restored.restore(&again).unwrap();
    let mut worlds = vec![restored];
    for options in [SaveOptions::binary(), SaveOptions::text()] {
        let mut loaded = World::new();
        let save = world.save(&options).unwrap();
        loaded.load(save, &LoadOptions::replace()).unwrap();
        worlds.push(loaded);
    }
    for world in worlds.iter_mut().chain([&mut world]) {
        world.flush();
        assert_eq!(world.checksum().unwrap(), straight);
        world.insert(spark, Sprite).unwrap();
        world.remove::<Sprite>(spark);
        world.flush();
        assert!(world.is_empty());
    }
}

#[test]
fn collected_entities_still_match_after_a_restore() {
    let upload = |new: Collected, mut seen: ResMut<Seen>| seen.0.push(new.into_iter().collect());
    let upload = upload.reacts_to(&mask_of::<Sprite>(), [Trigger::Entered]);
    let mut game = Game::new(Pipeline::builder().add_system(upload));
    let [lost, kept] = [1, 2].map(|health| game.world.spawn((Health(health), Sprite)));
    let snapshot = game.world.snapshot().unwrap();
    game.world.despawn(lost);
    game.world.restore(&snapshot).unwrap();
    assert_eq!(game.seen(), [[kept]]);
}
