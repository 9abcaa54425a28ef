//! Reading and writing the fields of compiled types.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::sync::mpsc::channel;

use crate::*;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

/// The value after one field has been written.
#[track_caller]
fn written<T: Component + Clone>(value: T, path: &str, new: impl Into<Value>) -> T {
    let mut world = World::new();
    let entity = world.spawn(value);
    world.set_field(entity, id::<T>(), path, new).unwrap();
    world.get::<T>(entity).unwrap().clone()
}

/// The error of a write, which must change nothing.
#[track_caller]
fn refusal<T>(value: T, path: &str, new: impl Into<Value>) -> String
where
    T: Component + Clone + Debug + PartialEq,
{
    let mut world = World::new();
    let entity = world.spawn(value.clone());
    world.on_replace::<T>(|_, _, _, _| panic!("nothing may be replaced"));
    let error = world.set_field(entity, id::<T>(), path, new).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadValue, "{error}");
    assert_eq!(world.get(entity), Some(&value));
    error.to_string()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Wait,
    Chase(Entity),
    Patrol { from: i8, to: i8 },
}

components! {
    struct Everything {
        ratio: f32,
        seed: u128,
        letter: char,
        name: String,
        friend: Option<Entity>,
        pair: (i8, bool),
        orders: Vec<Order>,
        prices: BTreeMap<u8, f64>,
    }
    struct Wrapper(i32);
}

fn everything() -> Everything {
    let entity = World::new().spawn(());
    Everything {
        ratio: 0.1,
        seed: u128::MAX,
        letter: 'é',
        name: entity.to_string(),
        friend: Some(entity),
        pair: (-1, true),
        orders: vec![
            Order::Wait,
            Order::Chase(entity),
            Order::Patrol { from: 1, to: 2 },
        ],
        prices: BTreeMap::from([(7, 0.5)]),
    }
}

#[test]
fn each_kind_of_field_is_read_by_its_path() {
    let mut world = World::new();
    let e = world.spawn(everything());
    let field = |path| world.field(e, id::<Everything>(), path).unwrap();
    assert_eq!(field("ratio"), Value::from(0.1_f32));
    assert_eq!(field("seed").to::<u128>().unwrap(), u128::MAX);
    // A text that looks like a handle stays text.
    assert_eq!(field("name"), Value::from("0v0"));
    assert_eq!(field("friend"), Value::from(Some(e)));
    assert_eq!(field("pair.1"), Value::from(true));
    assert_eq!(field("orders.2.to"), Value::from(2));
    assert_eq!(field("prices.7"), Value::from(0.5));
    assert_eq!(
        field("orders").to_string(),
        "[Wait, Chase(0v0), Patrol(from: 1, to: 2)]"
    );

    let value = world.get_by_id(e, id::<Everything>()).unwrap();
    assert_eq!(value.variants("orders.0"), ["Wait", "Chase", "Patrol"]);
    assert!(value.variants("name").is_empty());
    let again = ComponentValue::new(value.id(), value.to_value().unwrap()).unwrap();
    assert_eq!(again.view().downcast(), Some(&everything()));
}

#[test]
fn each_kind_of_field_is_written_and_the_others_stay() {
    let old = everything;
    let entity = old().friend.unwrap();
    assert_eq!(
        written(old(), "ratio", 2),
        Everything {
            ratio: 2.0,
            ..old()
        }
    );
    assert_eq!(
        written(old(), "ratio", 0.3),
        Everything {
            ratio: 0.3,
            ..old()
        }
    );
    assert!(written(old(), "ratio", f32::NAN).ratio.is_nan());
    assert_eq!(
        written(old(), "letter", "x"),
        Everything {
            letter: 'x',
            ..old()
        }
    );
    assert_eq!(
        written(old(), "friend", ()),
        Everything {
            friend: None,
            ..old()
        }
    );
    assert_eq!(
        written(
            Everything {
                friend: None,
                ..old()
            },
            "friend",
            entity
        ),
        old()
    );
    assert_eq!(written(old(), "pair.0", 5).pair, (5, true));
    assert_eq!(written(old(), "orders.1", "Wait").orders[1], Order::Wait);
    let chase = Value::record([("Chase", entity)]);
    assert_eq!(
        written(old(), "orders.0", chase).orders[0],
        Order::Chase(entity)
    );
    assert_eq!(
        written(old(), "orders.2.from", 9).orders[2],
        Order::Patrol { from: 9, to: 2 }
    );
    assert_eq!(written(old(), "prices.7", 1).prices[&7], 1.0);
    for path in ["", "0"] {
        assert_eq!(written(Wrapper(1), path, 2), Wrapper(2));
    }
}

#[test]
fn a_wrong_value_is_an_error_that_names_the_field() {
    let entity = everything().friend.unwrap();
    for (path, new, words) in [
        ("pair.0", Value::from(300), ["`pair.0`", "-128 to 127"]),
        ("pair.0", 1.5.into(), ["`pair.0`", "a whole number"]),
        ("pair", [1, 2, 3].into(), ["`pair`", "a list of 2"]),
        ("ratio", 1e300.into(), ["`ratio`", "cannot hold"]),
        ("ratio", 16_777_217.into(), ["`ratio`", "cannot hold"]),
        ("ratio", "much".into(), ["`ratio`", "a number"]),
        ("letter", "ab".into(), ["`letter`", "one character"]),
        ("name", entity.into(), ["`name`", "takes text"]),
        ("friend", "0v0".into(), ["`friend`", "a handle"]),
        (
            "orders.0",
            "Sleep".into(),
            ["`orders.0`", "Wait, Chase, Patrol"],
        ),
        ("orders.3", "Wait".into(), ["`orders`", "a list of 3"]),
        (
            "orders.2.form",
            1.into(),
            ["`orders.2`", "the nearest is `from`"],
        ),
        ("prices.8", 1.into(), ["`prices`", "no key `8`"]),
        (
            "ration",
            1.into(),
            ["no field `ration`", "the nearest is `ratio`"],
        ),
        ("ratio.x", 1.into(), ["`ratio`", "no field `x`"]),
    ] {
        assert_mentions(refusal(everything(), path, new), &words);
    }
    let missing = ComponentValue::new(id::<Health>(), Value::record([("now", 1)]));
    assert_mentions(
        missing.unwrap_err(),
        &["`Health`", "`most`", "must be given"],
    );
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cached {
    size: u32,
    #[serde(skip)]
    cache: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f32,
    y: f32,
}

#[test]
fn a_write_that_would_reset_a_skipped_field_is_refused() {
    components! {
        struct Own { size: u32, #[serde(skip)] cache: u32 }
        struct Nested { level: u8, inner: Cached }
    }
    assert_mentions(
        refusal(Own { size: 1, cache: 5 }, "size", 2),
        &["serde skips"],
    );
    let nested = |cache| Nested {
        level: 1,
        inner: Cached { size: 1, cache },
    };
    assert_mentions(refusal(nested(5), "level", 2), &["serde skips"]);
    assert_eq!(written(nested(0), "level", 2).level, 2);

    // Without `Debug`, the loss could not be seen.
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Opaque {
        level: u8,
        inner: Cached,
    }
    let mut world = World::new();
    let e = world.spawn(Opaque {
        level: 1,
        inner: nested(5).inner,
    });
    let error = world.set_field(e, id::<Opaque>(), "level", 2).unwrap_err();
    assert_mentions(error, &["derive `Debug`"]);
    assert!(!world.get_by_id(e, id::<Opaque>()).unwrap().is_lossless());

    // Here the fields account for every byte.
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Place(Point);
    assert_eq!(
        written(Place(Point { x: 1.0, y: 2.0 }), "x", 5).0,
        Point { x: 5.0, y: 2.0 }
    );
}

#[test]
fn a_type_that_alters_what_it_reads_cannot_change_a_field_in_silence() {
    #[derive(Deserialize)]
    struct Raw {
        now: u8,
        most: u8,
    }
    impl From<Raw> for Clamped {
        fn from(Raw { now, most }: Raw) -> Self {
            Self {
                now: now.min(most),
                most,
            }
        }
    }
    components! {
        #[serde(from = "Raw")]
        struct Clamped { now: u8, most: u8 }
        struct Derived { base: u8, #[serde(skip_deserializing)] doubled: u8 }
    }
    let clamped = || Clamped { now: 5, most: 10 };
    assert_eq!(written(clamped(), "most", 7), Clamped { now: 5, most: 7 });
    assert_mentions(
        refusal(clamped(), "most", 3),
        &["`most`", "would change `now`"],
    );
    assert_mentions(refusal(clamped(), "now", 11), &["`now`", "makes 10 of it"]);
    assert_mentions(
        refusal(
            Derived {
                base: 1,
                doubled: 2,
            },
            "base",
            3,
        ),
        &["serde skips"],
    );
}

#[test]
fn the_attributes_of_serde_hide_no_field_and_no_mistake() {
    components! {
        struct Flat { level: u8, #[serde(flatten)] at: Point }
        #[serde(tag = "kind")]
        enum Tagged { Beam { power: f32, order: Order } }
        #[serde(untagged)]
        enum Untagged { Count(u8), Name(String) }
        struct Sparse {
            #[serde(default, skip_serializing_if = "Option::is_none")]
            nick: Option<String>,
            #[serde(rename = "hp")]
            health: u8,
        }
    }
    let flat = || Flat {
        level: 1,
        at: Point { x: 1.0, y: 2.0 },
    };
    assert_eq!(written(flat(), "y", 5).at, Point { x: 1.0, y: 5.0 });
    assert_mentions(refusal(flat(), "z", 5), &["no field `z`"]);
    assert_mentions(refusal(flat(), "x", 1e300), &["`x`", "cannot hold"]);

    let order = Order::Patrol { from: 1, to: 2 };
    let beam = |power| Tagged::Beam {
        power,
        order: order.clone(),
    };
    assert_eq!(written(beam(1.0), "power", 2), beam(2.0));
    assert_mentions(refusal(beam(1.0), "powr", 2), &["the nearest is `power`"]);
    assert_eq!(
        written(Untagged::Count(1), "", "Bo"),
        Untagged::Name("Bo".into())
    );

    let sparse = |nick: Option<&str>| Sparse {
        nick: nick.map(String::from),
        health: 1,
    };
    assert_eq!(written(sparse(None), "nick", "Bo"), sparse(Some("Bo")));
    assert_eq!(written(sparse(Some("Bo")), "nick", ()), sparse(None));
    assert_eq!(written(sparse(None), "nick", ()), sparse(None));
    assert_eq!(written(sparse(None), "hp", 4).health, 4);
}

#[test]
fn an_element_of_a_hash_table_is_written_without_touching_the_others() {
    components! {
        struct Tables { set: HashSet<u32>, map: HashMap<String, u32>, level: u8 }
    }
    let set = HashSet::from_iter(0..50);
    let map = HashMap::from_iter((0..50).map(|n| (format!("a.{n}"), n)));
    let tables = Tables { set, map, level: 0 };
    let mut world = World::new();
    let e = world.spawn(tables.clone());
    let tables_id = id::<Tables>();

    let aimed_at: u32 = world.field(e, tables_id, "set.9").unwrap().to().unwrap();
    world.set_field(e, tables_id, "set.9", 100).unwrap();
    world
        .set_field(e, tables_id, &["map", "a.3"][..], 100)
        .unwrap();
    world.set_field(e, tables_id, "level", 1).unwrap();
    let mut expected = Tables { level: 1, ..tables };
    expected.set.remove(&aimed_at);
    expected.set.insert(100);
    expected.map.insert("a.3".into(), 100);
    assert_eq!(world.get(e), Some(&expected));

    // Two elements would become one.
    let other = world.field(e, tables_id, "set.1").unwrap();
    assert!(world.set_field(e, tables_id, "set.0", other).is_err());
    assert_eq!(world.get(e), Some(&expected));
}

#[test]
fn hooks_tracking_and_unique_keys_see_a_write() {
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[component(unique)]
    struct Seat(u8);

    let mut world = World::new();
    let (sender, replacements) = channel();
    world.on_replace::<Health>(move |_, old, new, _| sender.send((old.now, new.now)).unwrap());
    let [ann, bob] = [1, 2].map(|seat| world.spawn((FULL, Seat(seat))));
    let changed =
        |all: Changed<&Health>, mut seen: Lent<Vec<Entity>>| *seen = all.entities().to_vec();
    let mut pipeline = Pipeline::builder()
        .add_system(changed)
        .build_and_init(&mut world)
        .unwrap();
    let mut seen = Vec::<Entity>::new();
    pipeline.lend(&mut seen).run(&mut world).unwrap();

    world.set_field(bob, id::<Health>(), "now", 5).unwrap();
    assert!(world.set_field(ann, id::<Health>(), "now", -5).is_err());
    pipeline.lend(&mut seen).run(&mut world).unwrap();
    assert_eq!(seen, [bob]);
    assert_eq!(Vec::from_iter(replacements.try_iter()), [(20, 5)]);

    let taken = world.set_field(ann, id::<Seat>(), "", 2).unwrap_err();
    assert_eq!(taken.kind(), ErrorKind::Duplicate);
    world.set_field(ann, id::<Seat>(), "", 3).unwrap();
    assert_eq!(world.index::<Seat>().get(&Seat(3)), Some(ann));
}

#[test]
fn a_recursive_type_cannot_overflow_the_stack() {
    components! {
        struct Chain(Option<Box<Chain>>);
    }
    // A bare value is the content of an option, and so of every further one.
    assert_mentions(refusal(Chain(None), "", 1), &["nested more than"]);
}

#[test]
fn a_type_without_serde_says_what_it_needs_and_can_still_be_moved() {
    #[derive(Component, Debug, PartialEq)]
    struct Socket(u8);
    let mut world = World::new();
    let [a, b] = [1, 2].map(|n| world.spawn(Socket(n)));
    assert!(!id::<Socket>().has_fields());
    let error = world.field(a, id::<Socket>(), "0").unwrap_err();
    assert_mentions(error, &["`Socket`", "derive `Serialize` and `Deserialize`"]);

    let taken = world.remove_by_id(a, id::<Socket>()).unwrap();
    let replaced = world.insert_value(b, taken).unwrap().unwrap();
    assert_eq!(format!("{replaced:?}"), "Socket(2)");
    assert_eq!(
        (world.get::<Socket>(a), world.get(b)),
        (None, Some(&Socket(1)))
    );
}
