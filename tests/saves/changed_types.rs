//! A type has changed between a save and its load. Both forms give the right value, or the same kind of error.

use std::collections::BTreeMap;
use std::fmt::Debug;

use crate::*;

/// Saves `old`, and loads it in a game that has `New` under the same id. The error is that of the binary form.
#[track_caller]
fn load_as<New>(old: impl Component, options: &LoadOptions) -> Result<New, ecs::Error>
where
    New: Component + Debug + PartialEq,
{
    let mut before = World::new();
    let entity = before.spawn(old);
    let [binary, text] = forms().map(|form| {
        let mut after = World::new();
        after.register::<New>().unwrap();
        after.load(before.save(&form).unwrap(), options)?;
        Ok(after.remove::<New>(entity).unwrap())
    });
    let outcome = |loaded: &Result<_, ecs::Error>| loaded.as_ref().map_err(ecs::Error::kind).err();
    assert_eq!(outcome(&binary), outcome(&text));
    assert_eq!(binary.as_ref().ok(), text.as_ref().ok());
    binary
}

#[track_caller]
fn upgraded<New: Component + Debug + PartialEq>(old: impl Component) -> Result<New, ecs::Error> {
    load_as(old, &LoadOptions::replace())
}

#[test]
fn a_variant_is_known_by_its_name() {
    saved! {
        "job" enum Old { Idle, Haul }
        "job" enum Inserted { Idle, Fight, Haul }
        "job" enum Renamed { Idle, Carry }
        "job" enum Aliased { Idle, #[serde(alias = "Haul")] Carry }
    }
    assert_eq!(upgraded::<Inserted>(Old::Haul).unwrap(), Inserted::Haul);
    assert_eq!(upgraded::<Aliased>(Old::Haul).unwrap(), Aliased::Carry);
    assert_eq!(upgraded::<Renamed>(Old::Idle).unwrap(), Renamed::Idle);
    assert_mentions(
        upgraded::<Renamed>(Old::Haul).unwrap_err(),
        &["`Renamed`", "`Haul`"],
    );
}

#[test]
fn a_field_is_known_by_its_name() {
    saved! {
        "bar" struct Old { now: u8, most: u8 }
        "bar" struct Swapped { most: u8, now: u8 }
        "bar" struct Renamed { #[serde(default)] current: u8, most: u8 }
        "bar" struct Aliased { #[serde(alias = "now")] current: u8, most: u8 }
        "bar" struct Optional { now: u8, #[serde(default)] least: u8, most: u8, label: Option<char> }
        "bar" struct Needy { now: u8, most: u8, least: u8 }
    }
    let old = || Old { now: 1, most: 9 };
    assert_eq!(
        upgraded::<Swapped>(old()).unwrap(),
        Swapped { most: 9, now: 1 }
    );
    assert_eq!(upgraded::<Aliased>(old()).unwrap().current, 1);
    assert_eq!(
        upgraded::<Optional>(old()).unwrap(),
        Optional {
            now: 1,
            least: 0,
            most: 9,
            label: None
        }
    );
    assert_mentions(
        upgraded::<Renamed>(old()).unwrap_err(),
        &["`Renamed`", "`now`", "alias"],
    );
    assert_mentions(
        upgraded::<Needy>(old()).unwrap_err(),
        &["`Needy`", "`least`"],
    );
}

#[test]
fn a_removed_field_is_an_error_unless_the_caller_skips_it() {
    saved! {
        "bar" struct Old { now: u8, most: Vec<u8> }
        "bar" struct New { now: u8 }
    }
    let old = || Old {
        now: 1,
        most: vec![9],
    };
    assert_mentions(
        upgraded::<New>(old()).unwrap_err(),
        &["`most`", "`skip_unknown`"],
    );
    let skipping = LoadOptions::replace().skip_unknown();
    assert_eq!(load_as::<New>(old(), &skipping).unwrap(), New { now: 1 });
}

#[test]
fn a_number_keeps_its_value_in_another_type_or_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Bag<T> {
        coins: T,
    }
    macro_rules! purses {
        ($($Name:ident: $Type:ty),*) => { saved! { $("purse" struct $Name { bag: Bag<$Type> })* } };
    }
    purses!(Unsigned: u32, Signed: i32, Small: u8, Single: f32, Double: f64);

    let unsigned = |coins| Unsigned { bag: Bag { coins } };
    let double = |coins| Double { bag: Bag { coins } };
    assert_eq!(upgraded::<Signed>(unsigned(101)).unwrap().bag.coins, 101);
    assert_eq!(upgraded::<Single>(unsigned(101)).unwrap().bag.coins, 101.0);
    assert_eq!(upgraded::<Single>(double(0.1)).unwrap().bag.coins, 0.1);
    for error in [
        upgraded::<Signed>(unsigned(u32::MAX)).unwrap_err(),
        upgraded::<Small>(unsigned(256)).unwrap_err(),
        upgraded::<Unsigned>(Signed {
            bag: Bag { coins: -1 },
        })
        .unwrap_err(),
        upgraded::<Unsigned>(double(1.5)).unwrap_err(),
        upgraded::<Single>(double(1e300)).unwrap_err(),
        upgraded::<Single>(unsigned(16_777_217)).unwrap_err(),
    ] {
        assert_mentions(error, &["\"purse\"", "coins"]);
    }
}

#[test]
fn an_unknown_field_is_found_beside_flatten_and_inside_a_tagged_enum() {
    saved! {
        "lock" struct Lock { key: Option<u32> }
        "door" #[serde(tag = "kind")] struct Door { key: Option<u32> }
        "gate" struct Gate { width: u8, #[serde(flatten)] lock: Lock }
        "trap" #[serde(tag = "kind")] enum Trap { Pit { key: Option<u32> } }
        "chest" #[serde(untagged)] enum Chest { Locked { key: Option<u32> } }
        "notes" struct Notes { #[serde(flatten)] all: BTreeMap<String, Option<u32>> }
    }
    fn misspelt(value: impl Component) -> Result<ecs::Loaded, ecs::Error> {
        let mut world = World::new();
        world.spawn(value);
        let text = text_of(&mut world);
        world.load(&text, &LoadOptions::replace()).unwrap();
        world.load(text.replace("key", "kye"), &LoadOptions::replace())
    }
    let key = Some(7);
    for outcome in [
        misspelt(Lock { key }),
        misspelt(Door { key }),
        misspelt(Gate {
            width: 1,
            lock: Lock { key },
        }),
        misspelt(Trap::Pit { key }),
        misspelt(Chest::Locked { key }),
    ] {
        assert_mentions(outcome.unwrap_err(), &["kye"]);
    }
    assert!(
        misspelt(Notes {
            all: [("key".into(), key)].into()
        })
        .is_ok()
    );
}

#[test]
fn a_misspelt_field_of_an_older_format_is_only_listed() {
    saved! { "stats" struct Stats { #[serde(default)] health: u8 } }
    let mut world = World::new();
    world.register::<Stats>().unwrap();
    let text =
        |format| format!("(format: {format},\nentities: {{ \"a\": {{ \"stats\": (helth: 5) }} }})");
    let additive = LoadOptions::additive();
    assert_mentions(
        world.load(text(3), &additive).unwrap_err(),
        &["line 2", "`helth`", "`health`"],
    );
    for (format, options) in [(2, additive.clone()), (3, additive.skip_unknown())] {
        let loaded = world.load(text(format), &options).unwrap();
        assert_eq!(loaded.ignored_fields(), ["line 2: `helth` in \"stats\""]);
    }
}

#[test]
fn a_moved_field_or_variant_in_format_2_is_refused() {
    saved! {
        "position" struct Swapped { y: f32, x: f32 }
        "plan" enum Reordered { Follow(Entity), Rest }
    }
    fn refusal<T: Component>() -> ecs::Error {
        let mut world = World::new();
        world.register::<T>().unwrap();
        let save = include_bytes!("fixtures/v2-world.bin");
        world
            .load(save, &LoadOptions::replace().skip_unknown())
            .unwrap_err()
    }
    assert_mentions(refusal::<Swapped>(), &["`x`", "`version`"]);
    assert_mentions(refusal::<Reordered>(), &["\"plan\"", "`version`"]);
}
