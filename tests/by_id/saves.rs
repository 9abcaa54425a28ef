//! Saves whose mods are missing or have changed.

use ecs::Migration;

use crate::*;

/// A hero who was poisoned by a snake, in a world with a resource and a tag of the mod.
fn poisoned(definition: Definition) -> (World, [Entity; 2], ComponentId) {
    let mut world = World::new();
    let [poison, cursed] =
        [definition, Definition::new("mod.cursed")].map(|d| world.define(d).unwrap());
    let [snake, hero] = [(); 2].map(|()| world.spawn(FULL));
    let value = || Value::record([("turns", Value::from(7)), ("source", snake.into())]);
    world.insert_by_id(hero, poison, value()).unwrap();
    world.insert_by_id(Holder::World, poison, value()).unwrap();
    world.insert_by_id(snake, cursed, ()).unwrap();
    (world, [snake, hero], poison)
}

fn plain_world() -> World {
    let mut world = World::new();
    world.register::<Health>().unwrap();
    world
}

fn names(ids: &[ComponentId]) -> Vec<String> {
    ids.iter().map(ToString::to_string).collect()
}

#[test]
fn a_game_without_the_mod_says_so_and_loses_nothing() {
    let rich = poison()
        .field("odd", f64::NAN)
        .description("a \"quote\"\n")
        .track();
    let (mut world, ..) = poisoned(rich);
    for form in forms() {
        let save = world.save(&form).unwrap();
        let mut plain = plain_world();
        for options in [
            LoadOptions::replace(),
            LoadOptions::replace().skip_unknown(),
        ] {
            let loaded = plain.load(&save, &options).unwrap();
            assert_eq!(names(loaded.undefined()), ["mod.cursed", "mod.poison"]);
            assert!(plain.save(&form).unwrap() == save);
        }
        plain.define(Definition::new("mod.cursed")).unwrap();
        let loaded = plain.load(&save, &LoadOptions::replace()).unwrap();
        assert_eq!(names(loaded.undefined()), ["mod.poison"]);
    }
}

#[test]
fn a_game_without_the_mod_keeps_each_version_of_it_whole() {
    let save = |definition| poisoned(definition).0.save(&SaveOptions::binary()).unwrap();
    let saves = [
        save(poison().field("kind", 5)),
        save(poison().field("kind", "asp").field("b", 1)),
    ];
    let mut plain = plain_world();
    for save in [&saves[0], &saves[1], &saves[0]] {
        plain.load(save, &LoadOptions::replace()).unwrap();
        assert!(plain.save(&SaveOptions::binary()).unwrap() == *save);
    }
    // One world cannot hold both.
    let error = plain.load(&saves[1], &LoadOptions::additive()).unwrap_err();
    assert_mentions(error, &["mod.poison", "define the type"]);
    assert!(plain.save(&SaveOptions::binary()).unwrap() == saves[0]);
}

#[test]
fn handles_in_a_missing_type_follow_an_additive_load() {
    let (mut world, [snake, hero], poison) = poisoned(poison());
    let part = world
        .save(&SaveOptions::text().only([snake, hero]))
        .unwrap();
    let mut plain = plain_world();
    plain.spawn_batch([FULL; 3]);
    let loaded = plain.load(part, &LoadOptions::additive()).unwrap();
    let [snake, hero] = [snake, hero].map(|e| loaded.entity(&e.to_string()).unwrap());
    assert_eq!(
        plain.field(hero, poison, "source").unwrap(),
        Some(snake).into()
    );
}

#[test]
fn a_changed_mod_reads_by_name_and_reports_each_lost_field_once() {
    let spot = |name| Value::record([(name, 1)]);
    let (mut world, [snake, hero], id) = poisoned(poison().field("gone", 1).field("at", spot("x")));
    for form in forms() {
        let mut later = plain_world();
        let changed = Definition::new("mod.poison")
            .field("source", None::<Entity>)
            .field("at", spot("y"))
            .field("turns", 0.0);
        later
            .define_all([changed, Definition::new("mod.cursed").field("depth", 2)])
            .unwrap();
        let loaded = later
            .load(world.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap();
        assert!(loaded.undefined().is_empty());
        assert_eq!(
            loaded.ignored_fields(),
            ["`gone` in \"mod.poison\"", "`at.x` in \"mod.poison\""]
        );
        let expected = format!("(source: Some(\"{snake}\"), at: (y: 1), turns: 7.0)");
        assert_eq!(text(&later, hero, id), expected);
        assert_eq!(text(&later, Holder::World, id), expected);
        assert_eq!(
            text(
                &later,
                snake,
                later.component_with_id("mod.cursed").unwrap()
            ),
            "(depth: 2)"
        );
    }
}

#[test]
fn one_type_is_never_read_as_another() {
    let (mut world, ..) = poisoned(poison());
    for form in forms() {
        // A save spells a handle as text, but its definition tells the two apart.
        let mut later = plain_world();
        later
            .define(Definition::new("mod.poison").field("source", None::<String>))
            .unwrap();
        let error = later
            .load(world.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap_err();
        assert_mentions(error, &["mod.poison", "`source`", "takes text"]);
        assert!(later.is_empty() && later.component_with_id("mod.cursed").is_none());
    }
}

#[test]
fn a_damaged_definition_is_an_error_that_defines_nothing() {
    let save = poisoned(poison()).0.save(&SaveOptions::text()).unwrap();
    let save = String::from_utf8(save).unwrap();
    let deep = format!("{}I32{}", "List(".repeat(100_000), ")".repeat(100_000));
    for (old, new, word) in [
        ("type: I32", "type: I33", "I33"),
        ("type: I32", "type: Text", "`turns`"),
        ("type: I32", deep.as_str(), "line 16"),
        ("(id: \"mod.cursed\")", "(id: \"mod.poison\")", "twice"),
        (
            "(id: \"mod.cursed\")",
            "(id: \"mod.cursed\", transient: true)",
            "transient",
        ),
        (
            "(id: \"mod.cursed\")",
            "(id: \"mod.other\")",
            "no type has the id \"mod.cursed\"",
        ),
        ("(turns: 7,", "(trns: 7,", "the nearest is `turns`"),
    ] {
        assert!(save.contains(old), "{old} is missing from {save}");
        let mut plain = plain_world();
        let error = plain
            .load(save.replace(old, new), &LoadOptions::replace())
            .unwrap_err();
        assert_mentions(error, &[word]);
        assert_eq!(plain.components(), [id::<Health>()]);
    }
}

#[test]
fn a_migration_keeps_the_types_of_a_missing_mod_and_can_use_them() {
    let (mut world, [_, hero], poison) = poisoned(poison());
    let save = world.save(&SaveOptions::binary()).unwrap();
    let migration = Migration::new(2, |world, _| world.set_field(hero, poison, "turns", 1));
    let mut plain = plain_world();
    let loaded = plain
        .load_migrated(save, &LoadOptions::replace(), migration)
        .unwrap();
    assert_eq!(names(loaded.undefined()), ["mod.cursed", "mod.poison"]);
    assert_eq!(plain.field(hero, poison, "turns").unwrap(), Value::from(1));
}

#[test]
fn the_order_of_defining_shows_nowhere() {
    let play = |order: [&str; 3]| {
        let mut world = World::new();
        for name in order {
            world.define(Definition::new(name).field("n", 1)).unwrap();
        }
        let (sender, events) = std::sync::mpsc::channel();
        world.listen(move |event, _| _ = sender.send(format!("{event:?}")));
        let e = world.spawn(());
        for id in world.components() {
            world.insert_by_id(e, id, ()).unwrap();
        }
        let copy = world.clone_entity(e).unwrap();
        world.despawn(e);
        let save = world.save(&SaveOptions::binary()).unwrap();
        (
            copy,
            save,
            Vec::from_iter(events.try_iter()),
            names(&world.components()),
        )
    };
    let first = play(["order.c", "order.a", "order.b"]);
    assert_eq!(first.3, ["order.a", "order.b", "order.c"]);
    assert!(first == play(["order.b", "order.c", "order.a"]));
}

#[test]
fn a_transient_type_is_neither_saved_nor_rolled_back() {
    let (mut world, e, glow) =
        world_with(Definition::new("mod.glow").field("level", 1).transient());
    world.insert(e, FULL).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.set_field(e, glow, "level", 2).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(text(&world, e, glow), "(level: 2)");
    let save = world.save(&SaveOptions::text()).unwrap();
    assert!(!String::from_utf8(save).unwrap().contains("mod.glow"));
}
