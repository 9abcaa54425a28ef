//! The next version of a game, or a person's edits, meet a save.

use ecs::ComponentId;

use crate::*;

/// Saves `old` in binary, and loads it in a game that has `New` under the same id.
fn upgraded<New: Component + Clone>(old: impl Component) -> Result<New, ecs::Error> {
    let (mut before, mut after) = (World::new(), World::new());
    let entity = before.spawn(old);
    after.register::<New>().unwrap();
    after.load(
        before.save(&SaveOptions::binary()).unwrap(),
        &LoadOptions::replace(),
    )?;
    Ok(after.get::<New>(entity).unwrap().clone())
}

#[test]
fn a_variant_that_has_moved_asks_for_a_new_version() {
    saved! {
        "job" enum Old { Idle, Haul }
        "job" enum Inserted { Idle, Fight, Haul }
        "job" enum Removed { Haul, Fight }
        "job" enum Appended { Idle, Haul, Fight }
        "job" enum Renamed { Idle, Carry }
        "job" enum Aliased { Idle, #[serde(alias = "Haul")] Carry }
    }
    assert_mentions(
        upgraded::<Inserted>(Old::Haul).unwrap_err(),
        &["`Haul`", "`version`"],
    );
    assert_mentions(
        upgraded::<Removed>(Old::Haul).unwrap_err(),
        &["`Haul`", "`version`"],
    );
    assert_mentions(
        upgraded::<Removed>(Old::Idle).unwrap_err(),
        &["`Haul`", "`version`"],
    );
    assert_eq!(upgraded::<Inserted>(Old::Idle).unwrap(), Inserted::Idle);
    assert_eq!(upgraded::<Appended>(Old::Haul).unwrap(), Appended::Haul);
    assert_eq!(upgraded::<Renamed>(Old::Haul).unwrap(), Renamed::Carry);
    assert_eq!(upgraded::<Aliased>(Old::Haul).unwrap(), Aliased::Carry);
}

#[test]
fn a_field_that_has_moved_asks_for_a_new_version() {
    saved! {
        "bar" struct Old { now: u8, most: u8 }
        "bar" struct Swapped { most: u8, now: u8 }
        "bar" struct Renamed { current: u8, most: u8 }
        "bars" struct OldList(Vec<Option<Old>>);
        "bars" struct SwappedList(Vec<Option<Swapped>>);
    }
    let old = Old { now: 1, most: 9 };
    assert_mentions(
        upgraded::<Swapped>(old.clone()).unwrap_err(),
        &["`now`", "`version`"],
    );
    assert_mentions(
        upgraded::<SwappedList>(OldList(vec![None, Some(old.clone())])).unwrap_err(),
        &["`now`"],
    );
    assert_eq!(
        upgraded::<Renamed>(old).unwrap(),
        Renamed {
            current: 1,
            most: 9
        }
    );
}

#[test]
fn a_resource_that_the_save_lacks_is_listed_or_stays() {
    saved! { "weather" struct Weather(u8); }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save, keep_if_missing)]
    #[meta(id = "season")]
    struct Season(u8);

    let mut world = World::new();
    let old = world.save(&SaveOptions::binary()).unwrap();
    world.insert_resource(Weather(1));
    world.insert_resource(Season(1));
    let new = world.save(&SaveOptions::binary()).unwrap();
    world.insert_resource(Season(2));
    let loaded = world.load(old, &LoadOptions::replace()).unwrap();
    assert_eq!(loaded.removed_resources(), [ComponentId::of::<Weather>()]);
    assert!(world.resource::<Weather>().is_none() && world.resource::<Season>().unwrap().0 == 2);
    assert_eq!(
        world
            .load(new, &LoadOptions::replace())
            .unwrap()
            .removed_resources(),
        []
    );
    assert_eq!(world.resource::<Season>().unwrap().0, 1);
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
fn a_misspelt_field_is_listed_and_logged() {
    saved! { "stats" struct Stats { #[serde(default)] health: u8 } }
    let mut world = World::new();
    world.register::<Stats>().unwrap();
    let text = "(format: 2,\nentities: { \"a\": { \"stats\": (helth: 5) } })";
    let warnings = logged(|| {
        let loaded = world.load(text, &LoadOptions::additive()).unwrap();
        assert_eq!(loaded.ignored_fields(), ["line 2: `helth` in \"stats\""]);
    });
    assert_mentions(warnings.concat(), &["helth"]);
}

#[test]
fn what_was_left_out_is_told_on_both_sides() {
    #[derive(Component)]
    struct Mana;
    let mut world = empty_world();
    world.spawn((Mana, Mark));
    for options in forms() {
        assert_eq!(world.left_out(&options), [ComponentId::of::<Mana>()]);
        let loaded = empty_world().load(world.save(&options).unwrap(), &LoadOptions::replace());
        assert_eq!(loaded.unwrap().left_out(), ["Mana"]);
    }
}
