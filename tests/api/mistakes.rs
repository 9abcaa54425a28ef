//! Mistakes that a new user makes, and the errors that say what to do.

use ecs::WorldConfig;

use super::*;

#[derive(Component, Clone, Debug, PartialEq)]
enum Screen {
    Menu,
}

fn game_with_state<M>(system: impl ecs::IntoSystem<M>) -> Game {
    let builder = Pipeline::builder().add_system(system);
    Game::new(builder.add_state(Screen::Menu))
}

#[test]
fn a_state_that_is_taken_as_a_resource_is_pointed_out() {
    let advice = [
        "is a state",
        "`Res<State<Screen>>`",
        "`ResMut<State<Screen>>`",
    ];
    let mut game = game_with_state(|_: Res<Screen>| {});
    assert_mentions(game.run().unwrap_err(), &advice);
    let mut game = game_with_state(|_: ResMut<Screen>| {});
    assert_mentions(game.run().unwrap_err(), &advice);
    let mut game = game_with_state(says("a").run_if(|_: Res<Screen>| true));
    assert_mentions(game.run().unwrap_err(), &advice);

    let error = game.world.resource_scope::<Screen, _>(|_, _| {});
    assert_mentions(error.unwrap_err(), &["is a state", "`State<Screen>`"]);

    let mut world = World::new();
    let error = world.run_once(|_: Res<Screen>| {}).unwrap_err();
    assert_mentions(error, &["insert_resource"]);
    world.insert_resource(State::new(Screen::Menu));
    assert_mentions(world.run_once(|_: Res<Screen>| {}).unwrap_err(), &advice);
}

#[test]
fn the_type_of_a_state_may_be_a_resource_too() {
    let mut game = game_with_state(|last: Option<Res<Screen>>| assert!(last.is_none()));
    game.run().unwrap();
    let mut game = game_with_state(|_: Res<Screen>| {});
    game.world.insert_resource(Screen::Menu);
    game.run().unwrap();
}

#[test]
fn an_error_says_that_a_flush_despawns_empty_entities() {
    let advice = ["is not alive", "a flush", "keep_empty_entities"];
    let mut world = World::new();
    let emptied = world.spawn(Health(1));
    world.remove::<Health>(emptied);
    world.flush();
    assert_mentions(world.insert(emptied, Health(2)).unwrap_err(), &advice);
    let index = || _ = world.aspect::<Inc<&Health>>()[emptied];
    assert_mentions(panic_message(index), &advice);
}

#[test]
fn no_error_blames_a_flush_that_has_despawned_nothing() {
    let keeping = World::with_config(WorldConfig::new().keep_empty_entities(true));
    for (mut world, has_empty) in [(keeping, true), (World::new(), false)] {
        if has_empty {
            world.spawn(());
        }
        let gone = world.spawn(Health(1));
        world.despawn(gone);
        world.flush();
        let error = world.insert(gone, Health(2)).unwrap_err();
        assert!(!error.to_string().contains("flush"), "{error}");
    }
}

#[test]
fn the_bound_that_errors_ask_for_allows_every_way_to_write() {
    #[derive(Component, Default)]
    #[component(track)]
    struct Watched(i32);

    fn in_a_system<T: ecs::Writable + Default>(mut all: Inc<&mut T>, mut resource: ResMut<T>) {
        all.for_each(|mut value| *value = T::default());
        for entity in all.entities() {
            all[entity] = T::default();
        }
        *resource = T::default();
    }

    fn reset<T: ecs::Writable + Default>(world: &mut World, entity: Entity) {
        world.insert_resource(T::default());
        world.run_once(in_a_system::<T>).unwrap();
        *world.get_mut::<T>(entity).unwrap() = T::default();
        *world.resource_mut::<T>().unwrap() = T::default();
    }

    let mut world = World::new();
    let entity = world.spawn((Health(1), Watched(1)));
    reset::<Health>(&mut world, entity);
    reset::<Watched>(&mut world, entity);
    assert_eq!(world.get(entity), Some(&Health(0)));
    assert_eq!(world.get::<Watched>(entity).unwrap().0, 0);
}
