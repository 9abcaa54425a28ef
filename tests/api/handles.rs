use ecs::{LoadOptions, SaveOptions};
use serde::{Deserialize, Serialize};

use crate::*;

#[test]
fn a_system_that_writes_makes_and_resolves_long_handles() {
    let (mut world, mut other) = (World::new(), World::new());
    let (hero, stranger) = (world.spawn(Health(1)), other.spawn(()));
    let foreign = other.long(stranger);
    let system = move |entities: Entities, mut health: Inc<&mut Health>| {
        let long = entities.long(hero);
        health[entities.resolve(long).unwrap()].0 += 1;
        assert_eq!(
            (long.entity(), entities.resolve(foreign).unwrap_err().kind()),
            (hero, ErrorKind::WrongWorld)
        );
    };
    world.run_once(system).unwrap();
    assert_eq!(world.get(hero), Some(&Health(2)));
}

#[test]
fn groups_and_spans_are_saved_and_follow_their_entities() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "squad")]
    struct Squad(Span, Group);

    for options in [SaveOptions::binary(), SaveOptions::text()] {
        let mut world = World::new();
        let leader = world.spawn(());
        let [a, b] = [(); 2].map(|()| world.spawn_child(leader, ()).unwrap());
        world
            .insert(
                leader,
                Squad(Span::from_iter([b, a]), Group::from_iter([a, b])),
            )
            .unwrap();
        let save = world.save(&options).unwrap();
        world.load(&save, &LoadOptions::additive()).unwrap();
        world.clone_tree(leader).unwrap();
        let squads: (Entities, Inc<&Squad>) = world.aspect_ref();
        assert_eq!(squads.count(), 3);
        for (leader, Squad(span, group)) in squads.iter() {
            let members = Vec::from_iter(world.links::<ChildOf>().children(leader));
            assert_eq!(
                (&span[..], group),
                (&[members[1], members[0]][..], &Group::from_iter(members))
            );
        }
    }
    assert_eq!(
        ron::from_str::<Span>(r#"["1v0", "0v0", "1v0"]"#)
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn dynamic_bundles_merge_and_spawn_in_a_batch() {
    let mut world = World::new();
    let bundle = |at| {
        DynamicBundle::new()
            .with((Health(1), Position(0)))
            .with(DynamicBundle::new().with((Position(at), Frozen)))
    };
    let spawned = world.spawn_batch((0..3).map(bundle));
    world
        .run_once(move |mut commands: Commands| commands.spawn_batch([bundle(3)]))
        .unwrap();
    world.build_entity().with(bundle(4)).spawn();
    assert_eq!(world.get(spawned[2]), Some(&Position(2)));
    let all: (Inc<&Position>, Inc<&Health>, Inc<&Frozen>) = world.aspect();
    assert_eq!(all.iter().map(|(position, ..)| position.0).sum::<i32>(), 10);
}
