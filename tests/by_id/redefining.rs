//! Defining an id again, as when a script is reloaded.

use std::sync::mpsc::channel;

use ecs::{History, Prefab};

use crate::*;

fn aura(default: impl ecs::FieldDefault) -> Definition {
    Definition::new("mod.aura").field("power", default)
}

#[test]
fn values_keep_their_fields_by_name_and_no_hook_is_called() {
    let pose = |y: Value| Value::record([("x", Value::from(1)), ("y", y)]);
    let first = aura(1_u8)
        .field("gone", "soon")
        .field("path", vec![pose(2.into())])
        .field("luck", Some(4));
    let (mut world, e, id) = world_with(first);
    world
        .insert_by_id(Holder::World, id, Value::record([("power", 9)]))
        .unwrap();
    let (sender, heard) = channel();
    let hook = world.on_change_by_id(id, move |_, _, new, _| {
        sender.send(format!("{new:?}")).unwrap()
    });
    hook.unwrap();

    let later_pose = Value::record([("y", 0.0), ("z", 0.5)]);
    let second = Definition::new("mod.aura")
        .field("luck", 0)
        .field("path", vec![later_pose])
        .field("power", None::<f32>)
        .field("fresh", true);
    assert_eq!(world.define(second.clone()).unwrap(), id);
    let expected = "(luck: 4, path: [(y: 2.0, z: 0.5)], power: Some(1.0), fresh: true)";
    assert_eq!(text(&world, e, id), expected);
    assert_eq!(
        world.field(Holder::World, id, "power").unwrap(),
        Some(9.0).into()
    );
    assert_eq!(
        world.component_with_id("mod.aura").unwrap().definition(),
        Some(&second)
    );
    assert_eq!(heard.try_iter().count(), 0);

    // The id of the first version reaches the new fields, and the hook still hears.
    world
        .insert_by_id(e, id, Value::record([("fresh", false)]))
        .unwrap();
    assert_mentions(heard.try_recv().unwrap(), &["fresh: false"]);
}

#[test]
fn a_definition_that_does_not_fit_changes_nothing() {
    let (mut world, e, id) = world_with(aura(300));
    let poison_id = world.define(poison()).unwrap();
    world.insert_by_id(e, poison_id, ()).unwrap();
    let before = world.save(&SaveOptions::text()).unwrap();
    for (definition, words) in [
        (aura(0_u8), ["entity 0v0", "`power`", "300 is out of range"]),
        (aura("strong"), ["entity 0v0", "`power`", "takes text"]),
        (
            aura(300).transient(),
            ["mod.aura", "transient", "another id"],
        ),
    ] {
        let error = world
            .define_all([poison().field("extra", 1), definition])
            .unwrap_err();
        assert_mentions(error, &words);
        assert!(world.save(&SaveOptions::text()).unwrap() == before);
    }
    world.insert_by_id(Holder::World, id, ()).unwrap();
    world.remove_by_id(e, id);
    assert_mentions(world.define(aura(0_u8)).unwrap_err(), &["in the resource"]);
}

#[test]
fn a_history_restores_the_frames_of_every_version() {
    let versions = [
        aura(0),
        aura(0_i64).field("note", "heap"),
        aura(0_i16),
        aura(0),
    ];
    let (mut world, e, id) = world_with(aura(0));
    let mut history = History::new(4);
    let mut bytes = Vec::new();
    for (frame, definition) in (0..40).zip(versions.iter().cycle()) {
        world.define(definition.clone()).unwrap();
        world.set_field(e, id, "power", frame).unwrap();
        world
            .insert_by_id(Holder::World, id, Value::record([("power", frame)]))
            .unwrap();
        history.record(frame, &mut world).unwrap();
        for earlier in history.frames() {
            history.restore(earlier, &mut world).unwrap();
            assert_eq!(
                world.component_with_id("mod.aura").unwrap().definition(),
                Some(definition)
            );
            for holder in [e.into(), Holder::World] {
                assert_eq!(world.field(holder, id, "power").unwrap(), earlier.into());
            }
        }
        bytes.push(history.bytes());
    }
    assert!(bytes[39] <= bytes[19], "{bytes:?}");
}

#[test]
fn what_no_longer_fits_says_why_and_changes_nothing() {
    let (mut world, e, id) = world_with(aura(300));
    let snapshot = world.snapshot().unwrap();
    let prefab = Prefab::capture(&world, e).unwrap();
    let bundles = [(); 3].map(|()| world.to_bundle(e).unwrap());
    let value = ComponentValue::blank(id).unwrap();
    world.set_field(e, id, "power", 1).unwrap();
    world.define(aura(0_u8)).unwrap();
    let empty = Prefab::capture(&world, e).unwrap();
    let before = world.checksum().unwrap();

    let [spawned, inserted, overriding] = bundles;
    let errors = [
        world.restore(&snapshot).unwrap_err(),
        world.instantiate(&prefab, ()).unwrap_err(),
        world.instantiate(&empty, overriding).unwrap_err(),
        world.try_spawn(spawned).unwrap_err(),
        world.insert_bundle(e, inserted).unwrap_err(),
        world.insert_value(Holder::World, value).unwrap_err(),
    ];
    for error in errors {
        assert_mentions(error, &["mod.aura", "`power`", "300 is out of range"]);
    }
    assert_eq!(world.checksum().unwrap(), before);

    world.define(aura(0.0)).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(text(&world, e, id), "(power: 300.0)");
}

#[test]
fn a_snapshot_brings_its_types_to_a_world_that_lacks_them() {
    let (mut world, e, id) = world_with(poison());
    let mut other = World::new();
    other.restore(&world.snapshot().unwrap()).unwrap();
    assert_eq!(text(&other, e, id), text(&world, e, id));
}

#[test]
fn a_hook_may_define_its_own_type_again() {
    let (mut world, e, id) = world_with(aura(1));
    let hook = world.on_change_by_id(id, |_, _, _, commands| {
        commands.run(|world| _ = world.define(aura(0.0).field("note", "heap")).unwrap());
    });
    hook.unwrap();
    let old = world
        .insert_by_id(e, id, Value::record([("power", 2)]))
        .unwrap()
        .unwrap();
    assert_eq!(old.view().to_text().unwrap(), "(power: 1)");
    assert_eq!(text(&world, e, id), r#"(power: 2.0, note: "heap")"#);
}
