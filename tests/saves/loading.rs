use std::collections::HashMap;

use crate::*;

#[test]
fn a_prefab_loads_any_number_of_times_with_its_handles_changed() {
    for form in forms() {
        let mut world = empty_world();
        let [dead, unsaved, leader] = [(); 3].map(|()| world.spawn(Team(1)));
        world.despawn(dead);
        world.insert(leader, Mark).unwrap();
        let grudges = HashMap::from([
            (leader, Some(Box::new(Plan::Follow(leader)))),
            (dead, None),
            (unsaved, None),
        ]);
        let follower = world.spawn((
            Mark,
            Plan::Choose {
                options: vec![],
                grudges,
            },
        ));
        world.link(follower, ChildOf, leader).unwrap();
        world.link(unsaved, ChildOf, leader).unwrap();
        let save = world
            .save(&form.matching(&Mask::builder().inc::<Mark>().build().unwrap()))
            .unwrap();

        for _ in 0..70 {
            let loaded = world.load(&save, &LoadOptions::additive()).unwrap();
            let [leader, follower] =
                [leader, follower].map(|old| loaded.entity(&old.to_string()).unwrap());
            assert_eq!(loaded.entities()[..], [leader, follower]);
            let Some(Plan::Choose { grudges, .. }) = world.get(follower) else {
                panic!()
            };
            assert_eq!(
                (grudges.len(), &grudges[&leader]),
                (3, &Some(Box::new(Plan::Follow(leader))))
            );
            assert_eq!(grudges.keys().filter(|&&e| world.is_alive(e)).count(), 1);
            assert!(world.links::<ChildOf>().children(leader).eq([follower]));
        }
        assert_eq!(
            (world.len(), world.index::<Team>().count(&Team(1))),
            (143, 72)
        );
    }
}

#[test]
fn hooks_hear_of_new_entities_but_not_of_a_world_that_comes_back() {
    let mut world = empty_world();
    world.spawn(Team(1));
    let [whole, part] = [
        SaveOptions::binary(),
        SaveOptions::binary().matching(&Mask::default()),
    ]
    .map(|options| world.save(&options).unwrap());
    world.on_add::<Team>(|e, _, commands| commands.insert(e, Mark));
    let mut marks_after = |save: &[u8], options| {
        world
            .load(save, &options)
            .map(|_| (world.aspect::<Inc<&Mark>>().count(), world.len()))
            .unwrap()
    };
    assert_eq!(marks_after(&whole, LoadOptions::additive()), (1, 2));
    assert_eq!(marks_after(&part, LoadOptions::replace()), (1, 1));
    assert_eq!(marks_after(&whole, LoadOptions::replace()), (0, 1));
}

#[test]
fn resources_are_replaced_or_only_added() {
    #[derive(Component)]
    struct Settings;

    let level = r#"(format: 1, resources: {"fate": (5)})"#;
    let mut world = empty_world();
    let bare = world.save(&SaveOptions::text()).unwrap();
    world.insert_resource(Settings);
    let mut fate_after = |save: &[u8], options| {
        world
            .load(save, &options)
            .map(|_| world.resource::<Fate>().copied())
            .unwrap()
    };
    assert_eq!(
        fate_after(level.as_bytes(), LoadOptions::additive()),
        Some(Fate(5))
    );
    assert_eq!(
        fate_after(level.replace('5', "6").as_bytes(), LoadOptions::additive()),
        Some(Fate(5))
    );
    assert_eq!(
        fate_after(level.replace('5', "7").as_bytes(), LoadOptions::replace()),
        Some(Fate(7))
    );
    assert_eq!(fate_after(&bare, LoadOptions::replace()), None);
    assert!(world.resource::<Settings>().is_some());
}

#[test]
fn a_person_can_add_and_delete_entities_in_a_whole_world() {
    let mut world = empty_world();
    let doomed = world.spawn(Mark);
    let fan = world.spawn(Plan::Follow(doomed));
    let text = String::from_utf8(world.save(&SaveOptions::text()).unwrap()).unwrap();
    let mut world = loaded(text.replace("\"0v0\": {", "\"newcomer\": {"));
    assert_eq!(world.get(fan), Some(&Plan::Follow(doomed)));
    assert!(!world.is_alive(doomed) && world.aspect::<Inc<&Mark>>().count() == 1);
}

#[test]
fn unknown_ids_fail_or_are_listed() {
    for form in forms() {
        let (save, mut world) = (Game::after(14).world.save(&form).unwrap(), World::new());
        world
            .register::<(Position, Name, Team, Mark, Shout)>()
            .unwrap();
        let error = world.load(&save, &LoadOptions::replace()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Missing);
        assert_mentions(
            error,
            &[
                "\"plan\"",
                "register",
                "skip_unknown",
                "knows \"ecs.child_of\", \"mark\"",
            ],
        );

        let loaded = world
            .load(&save, &LoadOptions::replace().skip_unknown())
            .unwrap();
        assert_eq!(loaded.skipped(), ["fate", "likes", "plan"]);
        assert_eq!(world.len(), Game::after(14).world.len());
    }
}

#[test]
fn a_taken_key_refuses_the_whole_load() {
    let prefab = include_str!("fixtures/v1-prefab.ron");
    let (mut world, mut untried) = (loaded(prefab), loaded(prefab));
    assert_mentions(
        world.load(prefab, &LoadOptions::additive()).unwrap_err(),
        &["line 6, column 21", "unique"],
    );
    assert_eq!(world.diff(&untried).unwrap(), None);
    assert_eq!(world.spawn(Team(0)), untried.spawn(Team(0)));
    world.load(prefab, &LoadOptions::replace()).unwrap();
    assert_eq!(world.len(), 2);
}

#[test]
fn a_tree_is_copied_by_saving_only_its_entities() {
    let mut world = empty_world();
    let [root, leaf, stranger] = [(); 3].map(|()| world.spawn(Mark));
    world.link(leaf, ChildOf, root).unwrap();
    world.insert(leaf, Plan::Follow(stranger)).unwrap();
    let tree = SaveOptions::binary().only(world.links::<ChildOf>().descendants(root).chain([root]));
    let save = world.save(&tree).unwrap();
    let copy = world.load(save, &LoadOptions::additive()).unwrap();
    assert!(
        world
            .links::<ChildOf>()
            .children(copy.entities()[0])
            .eq([copy.entities()[1]])
    );
    assert_eq!((world.len(), copy.dangling()), (5, &[stranger][..]));

    world.insert(root, Plan::Follow(leaf)).unwrap();
    world.despawn(stranger);
    let whole = world.save(&SaveOptions::text()).unwrap();
    let dangling = world
        .load(whole, &LoadOptions::replace())
        .unwrap()
        .dangling()
        .to_vec();
    assert!(dangling.contains(&stranger) && !dangling.contains(&leaf));
}

#[test]
fn a_new_level_hears_no_event_of_the_old_one() {
    let mut world = empty_world();
    let listen = |shouts: EventReader<Shout>, mut heard: Lent<Vec<Entity>>| {
        assert_eq!(shouts.missed(), 0);
        for shout in &shouts {
            heard.push(shout.0);
        }
    };
    let (mut pipeline, mut heard) = (
        Pipeline::builder()
            .add_system(listen)
            .build_and_init(&mut world)
            .unwrap(),
        Vec::<Entity>::new(),
    );
    let old = world.spawn(Mark);
    world.send(Shout(old));
    world.load("(format: 1)", &LoadOptions::replace()).unwrap();
    let new = world.spawn(Mark);
    world.send(Shout(new));
    pipeline.lend(&mut heard).run(&mut world).unwrap();
    assert_eq!(heard, [new]);
}
