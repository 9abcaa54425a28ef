//! One value as text or as bytes, and the handles in it.

use std::collections::HashMap;

use ecs::EntityMap;

use crate::*;

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Grudges {
    #[serde(flatten)]
    health: Health,
    against: HashMap<Entity, u8>,
}

#[test]
fn handles_are_mapped_both_ways_and_a_stranger_names_nobody() {
    let mut world = World::new();
    let [a, b, c, there] = [(); 4].map(|()| world.spawn(()));
    let against = HashMap::from([(a, 1), (b, 2), (c, 3)]);
    world
        .insert(
            a,
            Grudges {
                health: FULL,
                against,
            },
        )
        .unwrap();
    let value = world.get_by_id(a, id::<Grudges>()).unwrap();
    let mut map = EntityMap::new();
    map.insert(b, there);
    map.insert(a, there);
    assert_eq!((map.remote(b), map.local(there)), (None, Some(a)));

    let (bytes, unmapped) = map.encoding(|| value.to_bytes().unwrap());
    assert_eq!(unmapped, [b, c]);
    let sent = ComponentValue::from_bytes(value.id(), &bytes).unwrap();
    let sent = &sent.view().downcast::<Grudges>().unwrap().against;
    assert_eq!((sent.len(), sent[&there]), (3, 1));
    assert_eq!(sent.keys().filter(|&&e| world.is_alive(e)).count(), 1);

    let (text, _) = map.encoding(|| value.to_text().unwrap());
    let (back, unmapped) = map.decoding(|| ComponentValue::from_text(value.id(), &text).unwrap());
    let back = &back.view().downcast::<Grudges>().unwrap().against;
    assert_eq!((back.len(), back[&a], unmapped.len()), (3, 1, 2));
    // The map applies only inside its calls.
    assert!(value.to_text().unwrap().contains(&format!("\"{b}\"")));
}

#[test]
fn a_value_goes_through_any_format() {
    let (mut world, hero, poison) = world_with(poison());
    world.set_field(hero, poison, "source", hero).unwrap();
    let json = serde_json::to_string(&world.get_by_id(hero, poison).unwrap()).unwrap();
    assert_eq!(json, r#"{"turns":3,"source":"0v0"}"#);
}

#[test]
fn damaged_bytes_and_wrong_text_are_errors() {
    let (mut world, hero, poison) = world_with(poison().field("name", "asp"));
    world.insert(hero, FULL).unwrap();
    for id in [poison, id::<Health>()] {
        let bytes = world.get_by_id(hero, id).unwrap().to_bytes().unwrap();
        let again = ComponentValue::from_bytes(id, &bytes).unwrap();
        assert_eq!(again.view().to_text().unwrap(), text(&world, hero, id));
        for len in 0..bytes.len() {
            assert!(ComponentValue::from_bytes(id, &bytes[..len]).is_err());
        }
        assert!(ComponentValue::from_bytes(id, &[&bytes[..], &[0]].concat()).is_err());
    }
    for (text, word) in [
        ("(turns: 1.5)", "turns"),
        ("(trns: 1)", "the nearest is `turns`"),
        ("(turns: 1, turns: 2)", "turns"),
        ("(source: Some(\"hero\"))", "source"),
    ] {
        assert_mentions(
            ComponentValue::from_text(poison, text).unwrap_err(),
            &["mod.poison", word],
        );
    }
}

#[test]
fn a_blank_handle_names_no_entity() {
    #[derive(Component, Serialize, Deserialize)]
    struct Follows(Entity);
    let follows = Definition::new("mod.follows").typed_field("whom", FieldType::Entity, ());
    let (world, _, follows) = world_with(follows);
    for (id, path) in [(id::<Follows>(), ""), (follows, "whom")] {
        let blank = ComponentValue::blank(id).unwrap();
        assert!(!world.is_alive(blank.view().field(path).unwrap().to().unwrap()));
    }
}
