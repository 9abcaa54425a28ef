//! The `on_despawn` hook, and the order of all that a despawn sets off.

use std::sync::mpsc;

use ecs::WorldEvent;

use crate::*;

#[test]
fn hooks_listeners_and_a_cascade_come_in_the_documented_order() {
    let mut world = World::new();
    let (say, heard) = mpsc::channel();
    let parent = world.spawn((Health(1), Position(10)));
    world
        .spawn_child(parent, (Health(2), Position(20)))
        .unwrap();

    let on_remove = say.clone();
    world.on_remove::<Health>(move |_, health, commands| {
        on_remove.send(format!("remove {}", health.0)).unwrap();
        let say = on_remove.clone();
        commands.run(move |world| {
            say.send(format!("command with {} left", world.len()))
                .unwrap()
        });
    });

    let on_despawn = say.clone();
    world.on_despawn::<Health>(move |e, health, world, _| {
        let tree = world.links::<ChildOf>();
        let position = world.get::<Position>(e).unwrap().0;
        let parent = tree.target(e).map(|parent| world.is_alive(parent));
        assert!(world.memory().total() > 0);
        let health = health.0;
        let below = tree.source_count(e);
        let line = format!("despawn {health} at {position}, {below} below, parent {parent:?}");
        on_despawn.send(line).unwrap();
    });

    world.listen(move |event, _| {
        if let WorldEvent::Despawned(_) = event {
            say.send("gone".to_owned()).unwrap();
        }
    });

    world.despawn(parent);
    assert_eq!(
        Vec::from_iter(heard.try_iter()),
        [
            "despawn 1 at 10, 1 below, parent None",
            "remove 1",
            "gone",
            "despawn 2 at 20, 0 below, parent Some(false)",
            "remove 2",
            "gone",
            "command with 0 left",
            "command with 0 left"
        ]
    );
}

#[derive(Component)]
#[component(on_despawn = leave_wreck)]
struct Body;

fn leave_wreck(e: Entity, _: &Body, world: &World, commands: &mut Commands) {
    commands.spawn(Velocity(world.get::<Position>(e).unwrap().0));
}

#[test]
fn every_route_of_despawning_calls_the_hook_and_a_move_or_a_removal_does_not() {
    let routes: [fn(&mut World, Entity); 7] = [
        |world, e| assert!(world.despawn(e)),
        |world, _| {
            world.despawn_all();
        },
        |world, _| {
            world.despawn_matching(&mask_of::<Body>());
        },
        |world, e| assert!(world.take(e).is_ok()),
        |world, e| assert!(world.move_entity_to(e, &mut World::new()).is_ok()),
        |world, e| {
            let despawn = move |mut commands: Commands| commands.despawn(e);
            world.run_once(despawn).unwrap();
        },
        |world, e| assert!(world.remove::<Body>(e).is_some()),
    ];
    let wrecks = routes.map(|route| {
        let mut world = World::new();
        let car = world.spawn((Body, Position(7)));
        route(&mut world, car);
        world
            .aspect::<Inc<&Velocity>>()
            .iter()
            .map(|wreck| wreck.0)
            .sum::<i32>()
    });
    assert_eq!(wrecks, [7, 7, 7, 7, 0, 7, 0]);
}

#[test]
fn a_hook_that_panics_leaves_the_despawn_whole_and_the_other_hooks_in_place() {
    let mut world = World::new();
    let hook = world.on_despawn::<Position>(|_, _, _, _| panic!("boom"));
    let [first, second] = [1, 2].map(|at| world.spawn((Body, Position(at))));
    assert_eq!(panic_message(|| world.despawn(first)), "boom");
    assert!(!world.is_alive(first));
    assert!(world.remove_listener(hook));
    assert!(world.despawn(second));
    assert_eq!(world.aspect::<Inc<&Velocity>>().count(), 2);
}
