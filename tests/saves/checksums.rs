use std::collections::HashMap;

use ecs::ComponentId;

use crate::*;

fn checksum_of(bundle: impl Bundle) -> u64 {
    let mut world = World::new();
    world.spawn(bundle);
    world.checksum().unwrap()
}

#[test]
fn threads_and_unused_types_change_nothing() {
    let on = |threads| common::on_threads(threads, || Game::new(5).play(20));
    assert_eq!([on(2), on(8)], [on(1), on(1)]);
    let mut registered = empty_world();
    registered.spawn((Mark, Team(1)));
    assert_eq!(registered.checksum().unwrap(), checksum_of((Team(1), Mark)));
}

#[test]
fn nans_are_alike_and_maps_have_no_order() {
    let at = |x| checksum_of(Position { x, y: 0.0 });
    assert_eq!(at(f32::NAN), at(f32::from_bits(0xffc0_1234)));
    assert_ne!(at(0.0), at(-0.0));

    let with_grudges = |count: u64| {
        let grudges: HashMap<_, _> = (0..count)
            .map(|n| (Entity::from_bits(n * 2 + 1).unwrap(), None))
            .collect();
        checksum_of(Plan::Choose {
            options: vec![],
            grudges,
        })
    };
    assert_eq!(with_grudges(50), with_grudges(50));
    assert_ne!(with_grudges(50), with_grudges(51));
}

#[test]
fn a_diff_names_the_first_difference() {
    let build = || {
        let mut world = empty_world();
        let all = world.spawn_batch((0..3).map(Team));
        world.link(all[0], Likes(1), all[1]).unwrap();
        (world, all)
    };
    let (ours, all) = build();
    type Change = fn(&mut World, &[Entity]);
    let changes: [(Change, &str); 6] = [
        (
            |world, all| all[1..].iter().for_each(|&e| _ = world.insert(e, Team(9))),
            "`Team` of entity 1v0: Team(1) here, and Team(9) in the other world",
        ),
        (
            |world, all| _ = world.insert(all[2], Mark),
            "`Mark` of entity 2v0: none here, and () in the other world",
        ),
        (
            |world, all| _ = world.despawn(all[2]),
            "entity 2v0: alive here, and none in the other world",
        ),
        (
            |world, all| _ = world.link(all[0], Likes(1), all[2]),
            "`Likes` of entity 0v0: links to [1v0] here, and links to [1v0, 2v0] in the other world",
        ),
        (
            |world, _| _ = world.insert_resource(Fate(1)),
            "resource `Fate`: none here, and Fate(1) in the other world",
        ),
        (
            |world, _| _ = (world.spawn(Mark), world.clear_pool::<Mark>(), world.flush()),
            "the worlds will give out different handles, as their spawns or despawns have differed",
        ),
    ];
    for (change, description) in changes {
        let mut theirs = build().0;
        assert_eq!(ours.diff(&theirs).unwrap(), None);
        change(&mut theirs, &all);
        assert_ne!(ours.checksum().unwrap(), theirs.checksum().unwrap());
        let difference = ours.diff(&theirs).unwrap().unwrap();
        assert_eq!(difference.to_string(), description);
        if description.starts_with("`Team`") {
            assert_eq!(
                (difference.entity(), difference.component()),
                (Some(all[1]), Some(ComponentId::of::<Team>()))
            );
        }
    }
}
