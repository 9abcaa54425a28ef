//! A command that fails makes its system fail, unless its entity has merely died.

use ecs::{ErrorKind, OnFailure};

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(unique)]
struct NetId(u32);

#[derive(TagComponent)]
#[component(requires(NetId = NetId(7)))]
struct Host;

type Command = fn(&mut Commands, [Entity; 2]);

/// Runs a command on a parent and its child, and then another that gives the world a `Score`.
fn run(command: Command, are_alive: bool) -> (World, Outcome) {
    let mut world = World::new();
    world.spawn(NetId(7));
    let parent = world.spawn(Health(1));
    let child = world.spawn_child(parent, Health(1)).unwrap();
    if !are_alive {
        world.despawn(parent);
    }
    let system = move |mut commands: Commands| {
        command(&mut commands, [parent, child]);
        commands.insert_resource(Score(1));
    };
    let outcome = world.run_once(system.named("sloppy"));
    assert!(world.resource::<Score>().is_some());
    (world, outcome)
}

const NAMING_AN_ENTITY: [(Command, &str); 6] = [
    (|commands, [a, _]| commands.insert(a, NetId(7)), "`NetId`"),
    (
        |commands, [a, _]| commands.insert_if_absent(a, NetId(7)),
        "`NetId`",
    ),
    (|commands, [a, _]| commands.insert(a, Host), "`NetId`"),
    (|commands, [a, _]| commands.add(a, Health(2)), "`Health`"),
    (
        |commands, [a, b]| commands.link(a, ChildOf, b),
        "its own ancestor",
    ),
    (
        |commands, [a, _]| _ = commands.spawn_child(a, NetId(7)),
        "`NetId`",
    ),
];

#[test]
fn a_failed_command_fails_its_system_once_the_others_are_applied() {
    let spawning: [(Command, &str); 2] = [
        (
            |commands, _| _ = commands.spawn((NetId(7), Health(1))),
            "`spawn`",
        ),
        (
            |commands, _| commands.spawn_batch([7, 8].map(NetId)),
            "`spawn_batch`",
        ),
    ];
    for (command, cause) in NAMING_AN_ENTITY.into_iter().chain(spawning) {
        let error = run(command, true).1.unwrap_err();
        assert_eq!(error.system(), Some("sloppy"));
        assert_mentions(error, &[cause]);
    }
    assert_eq!(run(spawning[1].0, true).0.len(), 4);
}

#[test]
fn a_command_on_an_entity_that_has_died_is_skipped() {
    for (command, _) in NAMING_AN_ENTITY {
        let (world, outcome) = run(command, false);
        assert!(outcome.is_ok() && world.len() == 1, "{outcome:?}");
    }
}

#[test]
fn a_requirement_that_a_pool_cannot_add_fails_the_system() {
    let mut world = World::new();
    let [_, guest] = [world.spawn(NetId(7)), world.spawn(Health(1))];
    let promote = move |mut hosts: Opt<&mut Host>| _ = hosts.insert(guest, Host);
    assert_eq!(
        world.run_once(promote).unwrap_err().kind(),
        ErrorKind::Duplicate
    );
}

#[test]
fn the_failed_command_of_a_hook_fails_the_system_or_else_the_next_run() {
    let mut world = World::new();
    world.spawn(NetId(7));
    world.on_add::<Health>(|entity, _, commands| commands.insert(entity, NetId(7)));
    let spawn = |world: &mut World| _ = world.spawn(Health(1));
    assert_eq!(
        world.run_once(spawn.named("spawn")).unwrap_err().system(),
        Some("spawn")
    );

    let mut pipeline = Pipeline::builder().build_and_init(&mut world).unwrap();
    spawn(&mut world);
    assert_mentions(
        pipeline.run(&mut world).unwrap_err(),
        &["`insert`", "`NetId`"],
    );
    pipeline.run(&mut world).unwrap();
}

#[test]
fn many_failures_make_a_short_error_and_the_policy_applies() {
    let flood = |mut commands: Commands| (0..1000).for_each(|_| _ = commands.spawn(NetId(7)));
    let mut world = World::new();
    assert_eq!(world.run_once(flood).unwrap_err().problems().len(), 8);
    let builder = Pipeline::builder()
        .on_failure(OnFailure::Log)
        .add_system(flood);
    builder
        .build_and_init(&mut world)
        .unwrap()
        .run(&mut world)
        .unwrap();
}
