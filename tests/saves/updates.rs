//! The next version of a game, or a person's edits, meet a save.

use ecs::ComponentId;

use crate::*;

#[test]
fn a_resource_that_the_save_lacks_stays_only_if_it_is_new_and_from_the_set_up() {
    saved! {
        "boss" struct Boss(u8);
        "weather" struct Weather(u8);
        "season" struct Season(u8);
        "quest" struct Quest(u8);
    }
    for form in forms() {
        let mut old = World::new();
        old.register::<Boss>().unwrap();
        let save = old.save(&form).unwrap();

        let mut world = World::new();
        world.insert_resource(Boss(1));
        world.insert_resource(Weather(1));
        let mut pipeline = Pipeline::builder()
            .init_resource(Season(1))
            .build_and_init(&mut world)
            .unwrap();
        pipeline.run(&mut world).unwrap();
        world.insert_resource(Quest(1));
        let loaded = world.load(save, &LoadOptions::replace()).unwrap();
        assert_eq!(
            loaded.removed_resources(),
            [ComponentId::of::<Boss>(), ComponentId::of::<Quest>()]
        );
        assert_eq!(
            (world.resource(), world.resource()),
            (Some(&Weather(1)), Some(&Season(1)))
        );
    }
}

#[test]
fn a_quick_load_removes_a_resource_that_came_after_the_save() {
    saved! { "boss" struct Boss(u8); }
    let mut world = World::new();
    let save = world.save(&SaveOptions::binary()).unwrap();
    world.insert_resource(Boss(1));
    world.load(save, &LoadOptions::replace()).unwrap();
    assert_eq!(world.resource::<Boss>(), None);
}

#[test]
fn keep_if_missing_decides_for_formats_1_and_2() {
    saved! { "weather" struct Weather(u8); }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "season", keep_if_missing)]
    struct Season(u8);

    let mut world = World::new();
    world.insert_resource(Weather(1));
    world.insert_resource(Season(2));
    let warnings = logged(|| {
        let loaded = world
            .load("(format: 2, layout: [])", &LoadOptions::replace())
            .unwrap();
        assert_eq!(loaded.removed_resources(), [ComponentId::of::<Weather>()]);
    });
    assert_mentions(warnings.concat(), &["`Weather`", "`keep_if_missing`"]);
    assert_eq!(world.resource::<Season>().unwrap().0, 2);
}

#[test]
fn an_added_entity_gets_what_it_requires_and_a_removed_component_stays_removed() {
    #[derive(TagComponent)]
    #[component(save = "sheep", requires(Team = Team(5)))]
    struct Sheep;
    #[derive(TagComponent)]
    #[component(save = "herder", requires(Team = Team(6)))]
    struct Herder;

    let mut world = World::new();
    let stray = world.spawn((Sheep, Herder));
    world.remove::<Team>(stray);
    for options in [SaveOptions::text(), SaveOptions::text().only([stray])] {
        let level = String::from_utf8(world.save(&options).unwrap()).unwrap();
        let edited = level.replacen("entities: {", r#"entities: { "dolly": { "sheep": () },"#, 1);
        for options in [LoadOptions::replace(), LoadOptions::additive()] {
            let mut world = World::new();
            world.register::<(Sheep, Herder)>().unwrap();
            let loaded = world.load(&edited, &options).unwrap();
            let teams = ["dolly", "0v0"].map(|label| world.get(loaded.entity(label).unwrap()));
            assert_eq!(teams, [Some(&Team(5)), None]);
        }
    }
}

#[test]
fn a_generic_type_is_found_where_its_argument_has_another_path() {
    mod sse2 {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Quat(pub u8);
    }
    mod scalar {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Quat(pub u8);
    }
    mod neon {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Quat(pub u8);
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "previous")]
    struct Previous<T>(T);

    let mut desktop = World::new();
    let entity = desktop.spawn(Previous(sse2::Quat(7)));
    for options in forms() {
        let (save, mut web) = (desktop.save(&options).unwrap(), World::new());
        web.register::<Previous<scalar::Quat>>().unwrap();
        web.load(&save, &LoadOptions::replace()).unwrap();
        assert_eq!(web.get::<Previous<scalar::Quat>>(entity).unwrap().0.0, 7);
        assert_eq!(web.checksum().unwrap(), desktop.checksum().unwrap());
        web.register::<Previous<neon::Quat>>().unwrap();
        assert_eq!(
            web.load(&save, &LoadOptions::replace()).unwrap_err().kind(),
            ErrorKind::Missing
        );
    }
}

#[test]
fn mistakes_under_versions_are_errors() {
    let unknown = r#"(format: 1, versions: { "taem": 2 }, entities: { "a": { "team": (5) } })"#;
    assert_mentions(refusal(unknown), &["column 25", "\"taem\""]);
    let loaded = empty_world().load(unknown, &LoadOptions::additive().skip_unknown());
    assert_eq!(loaded.unwrap().skipped(), ["taem"]);
    assert_mentions(
        refusal(r#"(format: 1, versions: { "team": 1, "team": 2 })"#),
        &["twice"],
    );
}

#[test]
fn a_resource_that_stays_names_none_of_the_loaded_entities() {
    saved! { "pet" struct Pet(Entity, u8); }
    let mut old = empty_world();
    let stranger = old.spawn(Mark);
    let mut world = empty_world();
    let dog = world.spawn(Team(1));
    world.insert_resource(Pet(dog, 7));
    world
        .load(
            old.save(&SaveOptions::binary()).unwrap(),
            &LoadOptions::replace(),
        )
        .unwrap();
    let &Pet(pet, age) = world.resource().unwrap();
    assert!(dog == stranger && !world.is_alive(pet) && age == 7);
}

#[test]
fn a_state_that_the_world_does_not_know_yet_is_explained() {
    saved! { "screen" struct Screen(u8); }
    let mut old = World::new();
    Pipeline::builder()
        .add_state(Screen(0))
        .build(&mut old)
        .unwrap();
    let error = refusal(old.save(&SaveOptions::binary()).unwrap());
    assert_mentions(error, &["`add_state`", "State<S>"]);
}
