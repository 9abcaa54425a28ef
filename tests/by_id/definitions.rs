//! What a definition may say, and the values of its type.

use ecs::{Color, FieldDefinition};

use crate::*;

/// The error of a definition, which must define nothing.
#[track_caller]
fn refusal(definition: Definition) -> ecs::Error {
    let mut world = World::new();
    world.register::<Health>().unwrap();
    let error = world.define_all([poison(), definition]).unwrap_err();
    assert_eq!(world.components(), [id::<Health>()]);
    error
}

fn record(name: &str, field_type: FieldType) -> FieldType {
    FieldType::Record(vec![FieldDefinition::new(name, field_type, ())])
}

fn nested(levels: usize) -> Definition {
    let deep = (0..levels).fold(FieldType::U8, |inner, _| record("inner", inner));
    let default = (0..levels).fold(Value::from(1), |inner, _| Value::record([("inner", inner)]));
    Definition::new("mod.deep").typed_field("inner", deep, default)
}

fn wide(fields: usize) -> Definition {
    let add = |definition: Definition, n| definition.field(&format!("f{n}"), n as f64);
    (0..fields).fold(Definition::new("mod.wide"), add)
}

#[test]
fn a_malformed_definition_is_refused_with_its_cause() {
    let bad = || Definition::new("mod.bad");
    for (definition, words) in [
        (Definition::new(""), ["an id", "empty"]),
        (Definition::new("two words"), ["two words", "whitespace"]),
        (
            Definition::new("ecs.child_of"),
            ["ecs.child_of", "library's own"],
        ),
        (Definition::new("health"), ["`health`", "by_id::Health"]),
        (poison().track(), ["mod.poison", "twice"]),
        (poison().transient(), ["mod.poison", "twice"]),
        (bad().field("a", 1).field("a", 2), ["`a`", "twice"]),
        (bad().field("", 1), ["mod.bad", "letters"]),
        (bad().field("a.b", 1), ["`a.b`", "letters"]),
        (bad().field("1st", 1), ["`1st`", "digit"]),
        (bad().field("x²", 1), ["`x²`", "letters"]),
        (
            bad().field("a", Value::from(None::<i32>)),
            ["`a`", "typed_field"],
        ),
        (
            bad().field("a", Value::List(vec![1.into(), "x".into()])),
            ["`a.1`", "whole number"],
        ),
        (
            bad().typed_field("a", FieldType::U8, 256),
            ["`a`", "0 to 255"],
        ),
        (
            bad().typed_field("a", FieldType::Record(Vec::new()), ()),
            ["`a`", "at least one"],
        ),
        (
            bad().typed_field("a", record("b c", FieldType::U8).list(), ()),
            ["`a.b c`", "letters"],
        ),
    ] {
        assert_mentions(refusal(definition), &words);
    }
}

#[test]
fn each_limit_can_be_reached_and_saved_but_not_passed() {
    for definition in [nested(8), wide(256), Definition::new(&"x".repeat(128))] {
        let (mut world, e, id) = world_with(definition);
        for form in forms() {
            let mut plain = World::new();
            plain
                .load(world.save(&form).unwrap(), &LoadOptions::replace())
                .unwrap();
            assert_eq!(text(&plain, e, id), text(&world, e, id));
        }
    }
    let long_text = Definition::new("mod.long").field("a", "x".repeat(70_000));
    for definition in [
        nested(9),
        wide(257),
        Definition::new(&"x".repeat(129)),
        long_text,
    ] {
        assert_eq!(refusal(definition).kind(), ErrorKind::Limit);
    }
    // Each level has a thousand of the level below, which is a short definition of a vast value.
    let many = |inner| FieldDefinition::new("many", FieldType::list(inner), vec![(); 1000]);
    let vast = (0..3).fold(record("a", FieldType::U8), |inner, _| {
        FieldType::Record(vec![many(inner)])
    });
    let vast = Definition::new("mod.vast").typed_field("a", vast, ());
    assert_mentions(refusal(vast), &["lists in defaults"]);
}

#[test]
fn a_compiled_type_that_comes_later_clashes_too() {
    let (mut world, ..) = world_with(Definition::new("health"));
    assert_mentions(
        world.register::<Health>().unwrap_err(),
        &["run-time type", "by_id::Health"],
    );
}

#[test]
fn fields_of_every_type_and_size_keep_their_values() {
    let definition = Definition::new("mod.all")
        .field("wide", u64::MAX)
        .field("narrow", -1_i8)
        .field("single", 0.1_f32)
        .field("flag", true)
        .field("größe", Some(Some(2_u16)))
        .field("type", "a \"text\"\n")
        .field("grid", vec![vec![1, 2], vec![]])
        .field("pose", Value::record([("x", 1.0), ("y", 2.0)]));
    let (mut world, e, all) = world_with(definition);
    let neighbour = world.clone_entity(e).unwrap();
    let before = text(&world, neighbour, all);
    world.set_field(e, all, "narrow", 127).unwrap();
    world.set_field(e, all, "größe", Some(None::<u16>)).unwrap();
    world.set_field(e, all, "grid.1", [7]).unwrap();
    world.set_field(e, all, "grid.0.1", 9).unwrap();
    world.set_field(e, all, "pose.y", 5).unwrap();
    let expected = r#"(wide: 18446744073709551615, narrow: 127, single: 0.1, flag: true, größe: Some(None), type: "a \"text\"\n", grid: [[1, 9], [7]], pose: (x: 1.0, y: 5.0))"#;
    assert_eq!(text(&world, e, all), expected);
    assert_eq!(text(&world, neighbour, all), before);

    for (path, new, words) in [
        ("narrow", Value::from(128), ["`narrow`", "-128 to 127"]),
        ("wide", (-1).into(), ["`wide`", "out of range"]),
        ("single", 1e39.into(), ["`single`", "cannot hold"]),
        ("flag", 1.into(), ["`flag`", "true or false"]),
        ("type", e.into(), ["`type`", "takes text"]),
        (
            "grid",
            [Value::from([1]), ["x"].into()].into(),
            ["`grid.1.0`", "whole number"],
        ),
        ("grid.2", [1].into(), ["`grid`", "a list of 2"]),
        (
            "pose",
            Value::record([("x", 0), ("z", 0)]),
            ["`pose`", "no field `z`"],
        ),
        (
            "pose",
            Value::record([("x", 0), ("x", 0)]),
            ["`pose.x`", "twice"],
        ),
    ] {
        assert_mentions(world.set_field(e, all, path, new).unwrap_err(), &words);
        assert_eq!(text(&world, e, all), expected);
    }
}

#[test]
fn values_of_any_length_lie_side_by_side_without_overlap() {
    for bytes in [1, 5, 9, 13, 33, 255, 256] {
        let add = |definition: Definition, n| definition.field(&format!("f{n}"), 0_u8);
        let definition = (1..bytes).fold(Definition::new("mod.sized").field("last", 0_u8), add);
        let (mut world, first, id) = world_with(definition);
        let all = Vec::from_iter((0..130).map(|_| world.clone_entity(first).unwrap()));
        let last = id
            .definition()
            .unwrap()
            .fields()
            .last()
            .unwrap()
            .name
            .as_str();
        for (n, &e) in (0..).zip(&all) {
            world.set_field(e, id, last, n).unwrap();
        }
        let snapshot = world.snapshot().unwrap();
        world.despawn_all();
        world.restore(&snapshot).unwrap();
        for (n, &e) in (0..).zip(&all) {
            assert_eq!(world.field(e, id, last).unwrap(), Value::from(n));
        }
    }
}

#[test]
fn metadata_is_as_for_a_compiled_type() {
    let definition = Definition::new("mod.aura")
        .name("Aura")
        .description("Glows.")
        .group("Magic/Light")
        .color(Color::rgb(1, 2, 3))
        .tag("tunable");
    let (world, e, aura) = world_with(definition.clone());
    let meta = aura.meta();
    assert_eq!(
        (meta.name(), meta.description(), meta.id()),
        ("Aura", "Glows.", Some("mod.aura"))
    );
    assert_eq!(meta.color(), Color::rgb(1, 2, 3));
    assert_eq!(world.components_in_group("Magic"), [aura]);
    assert_eq!(world.components_with_tag("tunable"), [aura]);
    assert_eq!(aura.definition(), Some(&definition));
    assert_eq!(format!("{:?}", world.entity(e).unwrap()), "0v0 [Aura]");
    assert!(
        world
            .get_by_id(e, aura)
            .unwrap()
            .downcast::<[u8; 0]>()
            .is_none()
    );
}

#[test]
fn two_worlds_may_define_one_id_differently() {
    let (numbers, e, id) = world_with(Definition::new("mod.same").field("a", 1_u64));
    let (mut texts, ..) = world_with(Definition::new("mod.same").field("a", "one"));
    assert_eq!(
        [text(&numbers, e, id), text(&texts, e, id)],
        ["(a: 1)", "(a: \"one\")"]
    );
    let difference = numbers.diff(&texts).unwrap().unwrap();
    assert_mentions(
        difference,
        &["mod.same(a: 1) here", "mod.same(a: \"one\") in the other"],
    );

    let mut numbers = numbers;
    assert!(numbers.clone_entity_to(e, &mut texts).is_err());
    assert_mentions(
        numbers.move_entity_to(e, &mut texts).unwrap_err(),
        &["`a`", "takes text"],
    );
    assert_eq!((text(&numbers, e, id).as_str(), texts.len()), ("(a: 1)", 1));
}
