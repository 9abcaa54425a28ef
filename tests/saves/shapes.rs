//! Whatever serde's attributes do to a value, a save either gives it back or is refused.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;

use proptest::prelude::*;

use crate::*;

fn round_trip<T: Component + Clone>(value: &T, options: &SaveOptions) -> Result<T, ecs::Error> {
    let mut world = World::new();
    let entity = world.spawn(value.clone());
    let save = world.save(options)?;
    world.load(save, &LoadOptions::replace()).unwrap();
    Ok(world.get::<T>(entity).unwrap().clone())
}

#[track_caller]
fn assert_survives<T: Component + Clone + Debug + PartialEq>(value: T, options: &SaveOptions) {
    assert_eq!(round_trip(&value, options).unwrap(), value);
}

type Inner = Box<Node>;

saved! {
    "node" enum Node {
        Fire,
        Ice,
        Number(i64),
        Letter(char),
        Text(String),
        Maybe(Option<Option<Inner>>),
        List(Vec<Node>),
        Pair(Inner, Inner),
        ByLetter(BTreeMap<char, Node>),
        ByPair(BTreeMap<(i8, Option<bool>), Node>),
        ByText(BTreeMap<String, Node>),
        Internal(Internal),
        Adjacent(Adjacent),
        Untagged(Untagged),
        Flattened(Flattened),
        Gait(Gait),
        Skipping(Skipping),
        Optional(Optional),
        Unwritten(Unwritten),
        Unread(Unread),
    }
    "internal" #[serde(tag = "type")] enum Internal { Bolt { inner: Inner }, Rest }
    "adjacent" #[serde(tag = "t", content = "c")] enum Adjacent { One(Inner), Two(u8, Inner), Rest }
    "untagged" #[serde(untagged)] enum Untagged { Small(u8), Large(u16), Of(Inner), Neutral }
    "flattened" struct Flattened { level: u8, #[serde(flatten)] rest: Skipping }
    "gait" enum Gait { Idle, #[serde(skip)] Busy, Walking, Dead }
    "skipping" struct Skipping { #[serde(skip)] cache: u8, inner: Inner }
    "optional" struct Optional { #[serde(default, skip_serializing_if = "Option::is_none")] first: Option<u8>, last: u8 }
    "unwritten" struct Unwritten { #[serde(default, skip_serializing)] first: u8, last: u8 }
    "unread" struct Unread { #[serde(skip_deserializing)] first: u8, last: u8 }
}

fn nodes() -> impl Strategy<Value = Node> {
    use prop::collection::{btree_map, vec};
    let letters = || {
        prop_oneof![
            any::<char>(),
            prop::sample::select(&['\r', '\n', '\'', '"', '\\', '\u{feff}'][..])
        ]
    };
    let texts = move || vec(letters(), 0..4).prop_map(String::from_iter);
    let leaves = prop_oneof![
        prop::sample::select(vec![
            Node::Fire,
            Node::Ice,
            Node::Internal(Internal::Rest),
            Node::Adjacent(Adjacent::Rest),
            Node::Untagged(Untagged::Neutral)
        ]),
        any::<i64>().prop_map(Node::Number),
        letters().prop_map(Node::Letter),
        texts().prop_map(Node::Text),
        any::<u8>().prop_map(|number| Node::Untagged(Untagged::Small(number))),
        (0..600_u16).prop_map(|number| Node::Untagged(Untagged::Large(number))),
        prop::sample::select(vec![Gait::Idle, Gait::Busy, Gait::Walking, Gait::Dead])
            .prop_map(Node::Gait),
        any::<(Option<u8>, u8)>()
            .prop_map(|(first, last)| Node::Optional(Optional { first, last })),
        (0..3_u8).prop_map(|last| Node::Unwritten(Unwritten { first: 0, last })),
        (0..3_u8).prop_map(|last| Node::Unread(Unread { first: 0, last })),
    ];
    leaves.prop_recursive(3, 12, 4, move |node| {
        let inner = || node.clone().prop_map(Box::new);
        prop_oneof![
            prop::option::of(prop::option::of(inner())).prop_map(Node::Maybe),
            vec(node.clone(), 0..5).prop_map(Node::List),
            (inner(), inner()).prop_map(|(a, b)| Node::Pair(a, b)),
            btree_map(letters(), node.clone(), 0..3).prop_map(Node::ByLetter),
            btree_map(any::<(i8, Option<bool>)>(), node.clone(), 0..3).prop_map(Node::ByPair),
            btree_map(texts(), node.clone(), 0..3).prop_map(Node::ByText),
            inner().prop_map(|inner| Node::Internal(Internal::Bolt { inner })),
            inner().prop_map(|inner| Node::Adjacent(Adjacent::One(inner))),
            inner().prop_map(|inner| Node::Adjacent(Adjacent::Two(1, inner))),
            inner().prop_map(|inner| Node::Untagged(Untagged::Of(inner))),
            inner().prop_map(|inner| Node::Skipping(Skipping { cache: 0, inner })),
            inner().prop_map(|inner| Node::Flattened(Flattened {
                level: 1,
                rest: Skipping { cache: 0, inner }
            })),
        ]
    })
}

proptest! {
    #![proptest_config(common::seeded(1500))]

    #[test]
    fn a_value_comes_back_or_is_refused_when_it_is_saved(node in nodes()) {
        let plain = ron::to_string(&node).ok().and_then(|text| ron::from_str::<Node>(&text).ok());
        for options in forms() {
            match round_trip(&node, &options) {
                Ok(loaded) => prop_assert_eq!(&loaded, &node),
                Err(error) => {
                    prop_assert!(error.to_string().to_lowercase().contains("node"), "{error}");
                    prop_assert!(plain.as_ref() != Some(&node), "{error}");
                }
            }
        }
    }
}

#[test]
fn both_forms_hold_what_plain_ron_holds() {
    for form in forms() {
        let inner = || Box::new(Node::Ice);
        assert_survives(Untagged::Of(inner()), &form);
        assert_survives(Internal::Bolt { inner: inner() }, &form);
        assert_survives(Adjacent::Two(1, inner()), &form);
        assert_survives(
            Flattened {
                level: 1,
                rest: Skipping {
                    cache: 0,
                    inner: inner(),
                },
            },
            &form,
        );
        assert_survives(
            Optional {
                first: None,
                last: 1,
            },
            &form,
        );
        assert_survives(Gait::Walking, &form);
        for letter in ['\r', '\n', '\0', '\u{85}', '\u{feff}'] {
            assert_survives(Node::Letter(letter), &form);
        }
    }
}

#[test]
fn a_refusal_names_the_type_and_the_likely_attribute() {
    // The list has both shapes before and after, but not as often.
    let mixed = [Untagged::Small(1), Untagged::Large(2), Untagged::Large(300)];
    let list = Node::List(mixed.map(Node::Untagged).into());
    for form in forms() {
        assert_mentions(
            round_trip(&list, &form).unwrap_err(),
            &["`Node`", "`untagged`"],
        );
    }
}

#[test]
fn a_size_hint_is_exact_or_absent() {
    use serde::de::{Deserializer, SeqAccess, Visitor};
    const LEN: usize = 2048;
    struct Exactly;
    impl<'de> Visitor<'de> for Exactly {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{LEN} bytes")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Vec<u8>, A::Error> {
            assert!(matches!(seq.size_hint(), None | Some(LEN)));
            std::iter::from_fn(|| seq.next_element().transpose()).collect()
        }
    }
    fn exactly<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        from.deserialize_seq(Exactly)
    }
    saved! { "tiles" struct Tiles(#[serde(deserialize_with = "exactly")] Vec<u8>); }
    for form in forms() {
        assert_survives(Tiles(vec![0; LEN]), &form);
    }
}

#[test]
fn a_value_that_its_own_code_alters_or_reorders_still_saves() {
    fn clamped<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
        u32::deserialize(from).map(|number| number.min(100))
    }
    saved! {
        "percent" struct Percent { #[serde(deserialize_with = "clamped")] value: u32 }
        "set" struct Set(HashSet<Option<u16>>);
    }
    for options in forms() {
        assert_eq!(
            round_trip(&Percent { value: 5000 }, &options)
                .unwrap()
                .value,
            100
        );
        assert_survives(Set((0..300).map(Some).chain([None]).collect()), &options);
    }
}

#[test]
fn text_may_be_written_in_any_way_that_ron_reads() {
    saved! {
        "collar" struct Collar { size: u8 }
        "pet" struct Pet { age: Option<u8>, collar: Option<Collar> }
    }
    let header = "#![enable(implicit_some, unwrap_variant_newtypes)]";
    let values = r#"{ "pet": Pet(age: 3, collar: Some(size: 2)), "mark": Mark }"#;
    let mut world = empty_world();
    world.register::<Pet>().unwrap();
    let level = format!(r#"{header} (format: 3, entities: {{ "rex": {values} }})"#);
    let loaded = world
        .load(&level, &LoadOptions::additive())
        .unwrap()
        .entities()[0];
    let file = format!(r#"{header} (prefabs: {{ "rex": (components: {values}) }})"#);
    let prefabs = Prefabs::parse(&mut world, file).unwrap();
    for rex in [loaded, world.instantiate(&prefabs["rex"], ()).unwrap()] {
        assert_eq!(
            world.get(rex),
            Some(&Pet {
                age: Some(3),
                collar: Some(Collar { size: 2 })
            })
        );
        assert!(world.has::<Mark>(rex));
    }
    let misnamed = world.load(level.replace("Mark", "Shout"), &LoadOptions::additive());
    assert_mentions(misnamed.unwrap_err(), &["`Mark`", "`Shout`"]);
}

#[test]
fn untagged_variants_that_are_written_alike_are_refused() {
    saved! {
        "loot" #[serde(untagged)] enum Loot { Gold(u32), Gems(u32) }
        "goal" #[serde(untagged)] enum Goal { Named(String), At(Entity) }
        "goals" struct Goals(Vec<Goal>);
    }
    let goals = Goals(vec![Goal::At(World::new().spawn(()))]);
    for form in forms() {
        assert_survives(Loot::Gold(3), &form);
        assert_mentions(
            round_trip(&Loot::Gems(3), &form).unwrap_err(),
            &["`Loot`", "`untagged`"],
        );
        assert_mentions(
            round_trip(&goals, &form).unwrap_err(),
            &["`Goals`", "`untagged`"],
        );
    }
}
