//! What an heir in a prefab file keeps, changes and removes, and finding the parts of an instance.

use std::collections::BTreeMap;
use std::fmt::Debug;

use ecs::prelude::*;
use ecs::{ErrorKind, LoadOptions, PartName, SaveOptions};
use serde::{Deserialize, Serialize};

use crate::{Health, Outcome, assert_mentions};

saved! {
    "foe" struct Foe { #[serde(alias = "pace")] speed: u32, drops: Option<String> }
    "aim" struct Aim { at: Entity, or: Option<Entity>, #[serde(default)] note: String }
}

#[derive(TagComponent)]
#[component(save = "melee")]
struct Melee;

#[derive(TagComponent)]
#[component(save = "beast", requires(Health))]
struct Beast;

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(save, many_to_many)]
#[meta(id = "holds")]
struct Holds {
    #[serde(default)]
    grip: u8,
    #[serde(default)]
    hands: u8,
}

#[derive(Deserialize)]
struct Seconds(u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "fuse", version = 2, migrate(1 = Seconds))]
struct Fuse(u32);

impl From<Seconds> for Fuse {
    fn from(old: Seconds) -> Self {
        Self(old.0 * 1000)
    }
}

fn world() -> World {
    let mut world = World::new();
    world.register::<(Foe, Aim, Melee, Beast, Fuse)>().unwrap();
    world.register_relation::<Holds>().unwrap();
    world
}

/// The prefabs begin on the second line.
fn file(prefabs: &str) -> String {
    format!("(prefabs: {{\n{prefabs}\n}})")
}

/// An instance of the prefab "heir".
#[track_caller]
fn heir_in(prefabs: &str) -> (World, Entity) {
    let mut world = world();
    let prefabs = Prefabs::parse(&mut world, file(prefabs)).unwrap();
    let heir = world.instantiate(&prefabs["heir"], ()).unwrap();
    (world, heir)
}

#[track_caller]
fn refused(prefabs: &str, words: &[&str]) {
    let error = Prefabs::parse(&mut world(), file(prefabs)).unwrap_err();
    assert_mentions(error, words);
}

/// What an heir gets by giving `own` on the third line, if it inherits `inherited` from the second.
fn merged<T: Component + Clone>(header: &str, inherited: &str, own: &str) -> Result<T, ecs::Error> {
    let mut world = World::new();
    world.register::<T>()?;
    let id = T::meta().id().unwrap();
    let prefabs = file(&format!(
        "\"base\": (components: {{ {id:?}: {inherited} }}),\n\
         \"heir\": (is_a: \"base\", components: {{ {id:?}: {own} }})"
    ));
    let prefabs = Prefabs::parse(&mut world, format!("{header}{prefabs}"))?;
    let heir = world.instantiate(&prefabs["heir"], ())?;
    Ok(world.get::<T>(heir).unwrap().clone())
}

/// Each case has the inherited text, the heir's, and the text of the whole value that results.
#[track_caller]
fn assert_merges<T>(header: &str, cases: &[[&str; 3]])
where
    T: Component + Clone + Debug + PartialEq + serde::de::DeserializeOwned,
{
    for [inherited, own, whole] in cases {
        let whole: T = ron::from_str(&format!("{header}{whole}")).unwrap();
        let merged = merged(header, inherited, own).map_err(|error| error.to_string());
        assert_eq!(merged, Ok(whole), "{own} over {inherited}");
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stats {
    a: u8,
    b: u8,
}

#[test]
fn a_partial_override_keeps_inherited_fields() {
    let wolf = r#"(speed: 3, drops: Some("pelt"))"#;
    let fast_wolf = r#"(speed: 9, drops: Some("pelt"))"#;
    assert_merges::<Foe>(
        "",
        &[
            [wolf, "(speed: 9)", fast_wolf],
            [wolf, "Foe(r#speed: 9,)", fast_wolf],
            [wolf, "(pace: 9)", fast_wolf],
            [r#"(drops: Some("pelt"), pace: 3)"#, "(speed: 9)", fast_wolf],
            [wolf, "()", wolf],
            [wolf, "(drops: None)", "(speed: 3)"],
            ["(speed: 9)", r#"(drops: Some("pelt"))"#, fast_wolf],
            [
                "/* ( */ Foe /* \" */ ( // ),\n drops : Some(r#\"a\",)\"#) /* /* , */ ) */, speed: 3 ) // '\n",
                "( // speed: 1,\n speed /* : */ : 9 // )\n )",
                r#"(speed: 9, drops: Some("a\",)"))"#,
            ],
        ],
    );
}

#[test]
fn fields_are_kept_at_any_depth_and_collections_are_replaced() {
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    enum Gait {
        #[default]
        Still,
        Walk(Stats),
        Run {
            a: Option<u8>,
            b: Option<u8>,
        },
        Fly {
            a: Option<u8>,
            b: Option<u8>,
        },
    }
    saved! {
        "body" #[derive(Default)] #[serde(default)] struct Body {
            #[serde(alias = "old")] stats: Stats,
            maybe: Option<Stats>,
            pair: (char, char),
            gait: Gait,
            list: Vec<Stats>,
            map: BTreeMap<String, Stats>,
            #[serde(skip_serializing)] secret: u8,
        }
    }
    #[rustfmt::skip]
    assert_merges::<Body>("", &[
        ["(stats: (a: 1, b: 2), secret: 7)", "(stats: (b: 3))", "(stats: (a: 1, b: 3), secret: 7)"],
        ["(secret: 7, stats: (a: 1, b: 2))", "(old: (b: 3))", "(stats: (a: 1, b: 3), secret: 7)"],
        ["(maybe: Some((a: 1)))", "(maybe: Some((b: 3)))", "(maybe: Some((a: 1, b: 3)))"],
        [r"(pair: (',', '\''))", "(pair: (')'))", r"(pair: (')', '\''))"],
        ["(gait: Walk((a: 1)))", "(gait: Walk((b: 3)))", "(gait: Walk((a: 1, b: 3)))"],
        ["(gait: Run(a: Some(1)))", "(gait: Run(b: Some(3)))", "(gait: Run(a: Some(1), b: Some(3)))"],
        ["(gait: Run(a: Some(1)))", "(gait: Fly(b: Some(3)))", "(gait: Fly(b: Some(3)))"],
        ["(gait: Run(a: Some(1)))", "(gait: Still)", "()"],
        ["(list: [(a: 1), ()])", "(list: [(b: 3)])", "(list: [(b: 3)])"],
        [r#"(map: {"x": (a: 1), "y": ()})"#, r#"(map: {"x": (b: 3)})"#, r#"(map: {"x": (b: 3)})"#],
        [r#"(map: {"x": (a: 1)})"#, "(map: {})", "()"],
    ]);
    #[rustfmt::skip]
    assert_merges::<Body>("#![enable(implicit_some)]", &[
        ["(maybe: Some((a: 1)))", "(maybe: (b: 3))", "(maybe: (a: 1, b: 3))"],
        ["(maybe: (a: 1))", "(maybe: Some((b: 3)))", "(maybe: (a: 1, b: 3))"],
        ["(maybe: (a: 1))", "(maybe: None)", "()"],
    ]);
    #[rustfmt::skip]
    assert_merges::<Body>("#![enable(implicit_some, unwrap_variant_newtypes)]", &[
        ["(maybe: Some(a: 1))", "(maybe: (b: 3))", "(maybe: (a: 1, b: 3))"],
        ["(gait: Walk(a: 1))", "(gait: Walk(b: 3))", "(gait: Walk(a: 1, b: 3))"],
    ]);
}

#[test]
fn fields_are_kept_with_flatten_tag_and_untagged() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Shape {
        Circle { radius: u8 },
        Box { width: u8, height: u8 },
    }
    saved! {
        "flat" struct Flat { level: Option<u8>, #[serde(flatten)] stats: Stats }
        "attack" #[serde(tag = "kind")] enum Attack {
            Bite { depth: u8, #[serde(default)] delay: u8 },
            Spit { range: u8, #[serde(default)] delay: u8 },
        }
        "spell" #[serde(tag = "kind", content = "with")] enum Spell { Buff(Stats), Heal { amount: u8 }, Rest }
        "hull" struct Hull { shape: Shape, mass: Option<u8> }
    }
    #[rustfmt::skip]
    assert_merges::<Flat>("", &[
        [r#"{"level": Some(5), "a": 1}"#, r#"{"b": 3}"#, r#"{"level": Some(5), "a": 1, "b": 3}"#],
        [r#"{"a": 1, "b": 2}"#, r#"{"b": 3}"#, r#"{"a": 1, "b": 3}"#],
    ]);
    let bite = r#"(kind: "Bite", depth: 1, delay: 2)"#;
    #[rustfmt::skip]
    assert_merges::<Attack>("", &[
        [bite, "(depth: 3)", r#"(kind: "Bite", depth: 3, delay: 2)"#],
        [bite, r#"{"depth": 3}"#, r#"(kind: "Bite", depth: 3, delay: 2)"#],
        [bite, r#"(kind: "Spit", range: 3)"#, r#"(kind: "Spit", range: 3, delay: 2)"#],
    ]);
    let buff = "(kind: Buff, with: (a: 1))";
    #[rustfmt::skip]
    assert_merges::<Spell>("", &[
        [buff, "(with: (b: 3))", "(kind: Buff, with: (a: 1, b: 3))"],
        [buff, "(kind: Heal, with: (amount: 3))", "(kind: Heal, with: (amount: 3))"],
        [buff, "(kind: Rest)", "(kind: Rest)"],
    ]);
    let circle = "(shape: (radius: 1), mass: Some(5))";
    let square = "(shape: (width: 2, height: 2), mass: Some(5))";
    #[rustfmt::skip]
    assert_merges::<Hull>("", &[
        [circle, "(shape: (width: 2, height: 2))", square],
        [square, "(shape: (radius: 1))", circle],
        [square, "(shape: (height: 3))", "(shape: (width: 2, height: 3), mass: Some(5))"],
    ]);
}

#[test]
fn a_mistake_in_an_override_has_its_place() {
    let wolf = r#"(drops: Some("pelt"), speed: 3)"#;
    for (own, words) in [
        ("(sped: 9)", ["line 3, column 46", "nearest is `speed`"]),
        ("(speed: 1.5)", ["line 3, column 5", "speed"]),
        (
            "(drops: None,\n speed: true)",
            ["line 4, column 9", "speed"],
        ),
        ("(speed: 1,\n speed: 2)", ["line ", "duplicate"]),
        ("Fo(speed: 1)", ["line 3, column 45", "`Foe`"]),
    ] {
        assert_mentions(merged::<Foe>("", wolf, own).unwrap_err(), &words);
    }
}

#[test]
fn a_types_own_check_sees_the_inherited_fields() {
    saved! { "range" #[serde(try_from = "Stats")] struct Range { a: u8, b: u8 } }
    impl TryFrom<Stats> for Range {
        type Error = &'static str;
        fn try_from(Stats { a, b }: Stats) -> Result<Self, Self::Error> {
            (a <= b).then_some(Self { a, b }).ok_or("it is backwards")
        }
    }
    let error = merged::<Range>("", "(a: 5, b: 9)", "(b: 3)").unwrap_err();
    let places = ["line 3, column 47", "inherits from line 2, column "];
    assert_mentions(error, &[places[0], places[1], "backwards"]);
}

#[test]
fn an_inherited_label_keeps_its_meaning_beside_the_heirs() {
    let (world, heir) = heir_in(
        r#""turret": (components: { "aim": (at: "gun", note: "gun") }, children: { "gun": () }),
        "fort": (children: {
            "gun": (),
            "tower": (is_a: "turret", components: { "aim": (or: Some("gun")) }),
        }),
        "heir": (is_a: "fort", children: { "tower": (components: { "aim": () }) })"#,
    );
    let part = |path| world.part(heir, path).unwrap();
    let aim = Aim {
        at: part("tower/gun"),
        or: Some(part("gun")),
        note: "gun".into(),
    };
    assert_eq!(world.get(part("tower")), Some(&aim));
}

#[test]
fn the_data_of_a_link_keeps_inherited_fields() {
    let (world, heir) = heir_in(
        r#""base": (children: { "axe": () }, links: { "holds": [("base", (grip: 1, hands: 2), "axe")] }),
        "heir": (is_a: "base", links: { "holds": [("heir", (grip: 5), "axe")] })"#,
    );
    let axe = world.part(heir, "axe").unwrap();
    let holds = world.links::<Holds>().get(heir, axe);
    assert_eq!(holds, Some(&Holds { grip: 5, hands: 2 }));
}

const GUARD: &str = r#"
    "sword": (
        components: { "melee": () },
        children: { "blade": (components: { "health": (9) }), "grip": () },
        links: { "holds": [("sword", (), "grip")] },
    ),
    "bow": (children: { "grip": (), "string": () }),
    "guard": (
        components: { "aim": (at: "weapon/grip") },
        children: { "weapon": (is_a: "sword", components: { "health": (4) }), "hat": (components: { "melee": () }) },
        links: { "holds": [("guard", (), "weapon"), ("guard", (), "blade")] },
    ),"#;

#[test]
fn swapping_a_nested_prefab_drops_the_old_one() {
    let (world, heir) = heir_in(&format!(
        r#"{GUARD} "heir": (is_a: "guard", children: {{ "weapon": (is_a: "bow") }})"#
    ));
    let [weapon, grip, string, hat] =
        ["weapon", "grip", "string", "hat"].map(|name| world.part(heir, name).unwrap());
    let parts = Vec::from_iter(world.links::<ChildOf>().descendants(heir));
    assert_eq!(parts, [weapon, grip, string, hat]);
    assert!(!world.has::<Melee>(weapon) && !world.has::<Health>(weapon));
    assert_eq!(world.get::<Aim>(heir).unwrap().at, grip);
    let holds = world.links::<Holds>();
    assert_eq!((holds.len(), holds.target(heir)), (1, Some(weapon)));
}

#[test]
fn only_another_is_a_replaces_a_child() {
    let (world, heir) = heir_in(&format!(
        r#"{GUARD} "heir": (is_a: "guard", children: {{ "weapon": (is_a: "sword"), "hat": (is_a: "bow") }})"#
    ));
    let part = |path| world.part(heir, path).unwrap();
    assert_eq!(world.get(part("weapon")), Some(&Health(4)));
    assert!(!world.has::<Melee>(part("hat")));
}

#[test]
fn an_heir_removes_components_and_children() {
    let (world, heir) = heir_in(&format!(
        r#"{GUARD} "recruit": (is_a: "guard", remove_components: ["aim"], remove_children: ["weapon"]),
        "heir": (is_a: "recruit", children: {{ "hat": (remove_components: ["melee"]) }})"#
    ));
    let hat = world.part(heir, "hat").unwrap();
    assert_eq!((world.len(), world.links::<Holds>().len()), (2, 0));
    assert!(!world.has::<Aim>(heir) && !world.has::<Melee>(hat));
}

#[test]
fn what_is_removed_and_given_inherits_nothing() {
    let (world, heir) = heir_in(
        r#""base": (components: { "foe": (speed: 3, drops: Some("pelt")) }, children: { "x": (children: { "y": () }) }),
        "heir": (
            is_a: "base", remove_components: ["foe"], remove_children: ["x"],
            components: { "foe": (speed: 9) }, children: { "x": () },
        )"#,
    );
    assert_eq!(world.get::<Foe>(heir).unwrap().drops, None);
    assert_eq!(world.len(), 2);
}

#[test]
fn a_removal_that_cannot_hold_is_refused() {
    let heir = |fields| format!("\"heir\": (is_a: \"guard\", {fields}), {GUARD}");
    refused(
        &heir(r#"remove_children: ["hut"]"#),
        &["line 2, column 43", "nearest is \"hat\""],
    );
    refused(
        &heir(r#"remove_components: ["foe"]"#),
        &["line 2, column 45", "inherits no component \"foe\""],
    );
    refused(
        &heir(r#"remove_children: ["weapon"]"#),
        &["line 2, column 43", "\"weapon/grip\"", "Aim"],
    );
    refused(
        &heir(r#"remove_children: ["hat"], components: { "aim": (at: "hat") }"#),
        &["line 2, column 77", "no part \"hat\""],
    );
    refused(
        r#""b": (is_a: "a", remove_components: ["health"]), "a": (components: { "beast": (), "health": (1) })"#,
        &["line 2, column 38", "Beast` requires it"],
    );
}

#[test]
fn prefab_without_versions_is_not_converted() {
    refused(
        r#""bomb": (components: { "fuse": (1500) })"#,
        &["line 2, column 24", "`versions: {\"fuse\": 2}`"],
    );
}

#[test]
fn a_file_builds_on_earlier_ones() -> Outcome {
    let mut world = world();
    let mut prefabs = Prefabs::parse(&mut world, file(GUARD))?;
    let archer = r#""archer": (is_a: "guard", components: { "aim": (or: "hat") }, children: { "weapon": (is_a: "bow") })"#;
    let header = "#![enable(implicit_some)]";
    prefabs.extend(&mut world, format!("{header}{}", file(archer)))?;
    let scout = r#""scout": (is_a: "archer", components: { "aim": (note: "far") })"#;
    prefabs.extend(&mut world, file(scout))?;
    let names = ["sword", "bow", "guard", "archer", "scout"];
    assert!(prefabs.names().eq(names));

    let scout = world.instantiate(&prefabs["scout"], ())?;
    let aim = Aim {
        at: world.part(scout, "weapon/grip").unwrap(),
        or: world.part(scout, "hat"),
        note: "far".into(),
    };
    assert_eq!(world.get(scout), Some(&aim));

    prefabs.insert("bow", Prefab::capture(&world, scout)?);
    for (bad, kind, words) in [
        (r#""guard": ()"#, ErrorKind::Duplicate, "already"),
        (r#""b": (is_a: "gard")"#, ErrorKind::Missing, "\"guard\""),
        (r#""b": (is_a: "bow")"#, ErrorKind::Missing, "`insert`"),
    ] {
        let outcome = prefabs.extend(&mut world, file(&format!("\"fine\": (), {bad}")));
        let error = outcome.unwrap_err();
        assert_mentions(&error, &["line 2", words]);
        assert_eq!(error.kind(), kind);
        assert!(prefabs.names().eq(names));
    }
    Ok(())
}

#[test]
fn each_file_has_its_own_versions() -> Outcome {
    let mut world = world();
    let old = r#"(versions: { "fuse": 1 }, prefabs: { "bomb": (components: { "fuse": (2) }) })"#;
    let mut prefabs = Prefabs::parse(&mut world, old)?;
    let new = |removal| {
        let heir = format!(r#"(is_a: "bomb", {removal} components: {{ "fuse": (5) }})"#);
        format!(
            r#"(versions: {{ "fuse": 2 }}, prefabs: {{ "same": (is_a: "bomb"), "quick": {heir} }})"#
        )
    };
    let removal = r#"remove_components: ["fuse"]"#;
    let error = prefabs.extend(&mut world, new(String::new())).unwrap_err();
    assert_mentions(error, &["version 1, not 2", removal]);

    prefabs.extend(&mut world, new(format!("{removal},")))?;
    for (name, fuse) in [("same", 2000), ("quick", 5)] {
        let bomb = world.instantiate(&prefabs[name], ())?;
        assert_eq!(world.get(bomb), Some(&Fuse(fuse)));
    }
    Ok(())
}

#[test]
fn overriding_a_long_value_many_times_counts_towards_the_limit() {
    let note = "x".repeat(1 << 20);
    let mut prefabs = format!(r#""a": (components: {{ "aim": (at: "a", note: "{note}") }}),"#);
    for n in 0..40 {
        prefabs += &format!(r#""{n}": (is_a: "a", components: {{ "aim": (note: "") }}),"#);
    }
    refused(&prefabs, &["expands to more than"]);
}

/// Looks up each name, which is often enough to make tables, and compares the result with a plain search.
#[track_caller]
fn assert_parts_are_found(world: &World, root: Entity) {
    let links = world.links::<ChildOf>();
    for name in (0..130).map(|n| n.to_string()) {
        let has_name = |&part: &Entity| world.get(part) == Some(&PartName::new(&name));
        let mut parts = links.children(root).chain(links.descendants(root));
        assert_eq!(world.part(root, &name), parts.find(has_name), "{name}");
    }
}

#[test]
fn a_part_among_many_is_found_after_any_change() -> Outcome {
    let name = |n: usize| PartName::new(&n.to_string());
    let mut world = World::new();
    let root = world.spawn(Health(1));
    let mut parts = Vec::new();
    for n in 0..120 {
        let parent = if n < 100 { root } else { parts[n - 50] };
        parts.push(world.spawn_child(parent, name(n))?);
    }
    let snapshot = world.snapshot()?;
    let save = world.save(&SaveOptions::binary())?;
    let changes: [&dyn Fn(&mut World) -> Outcome; 11] = [
        &|world| world.insert(parts[40], name(90)).map(drop),
        &|world| world.restore(&snapshot).map(drop),
        &|world| {
            world
                .remove::<PartName>(parts[41])
                .map(drop)
                .ok_or(ecs::Error::other("no name"))
        },
        &|world| world.insert(parts[41], name(110)).map(drop),
        &|world| {
            world
                .aspect::<Opt<&mut PartName>>()
                .insert(parts[42], name(91))
                .map(drop)
        },
        &|world| {
            let part = parts[43];
            world.run_once(move |mut commands: Commands| commands.insert(part, name(92)))
        },
        &|world| world.link(parts[43], ChildOf, parts[99]).map(drop),
        &|world| world.spawn_child(root, name(125)).map(drop),
        &|world| {
            world.despawn(parts[55]);
            Ok(())
        },
        &|world| world.restore(&snapshot).map(drop),
        &|world| {
            world.insert(parts[44], name(93))?;
            assert_parts_are_found(world, root);
            world.load(&save, &LoadOptions::replace()).map(drop)
        },
    ];
    assert_parts_are_found(&world, root);
    for change in changes {
        change(&mut world)?;
        assert_parts_are_found(&world, root);
    }

    let before = world.memory().total();
    world.link(parts[0], ChildOf, parts[1])?;
    assert!(world.memory().total() < before, "the tables are gone");
    Ok(())
}
