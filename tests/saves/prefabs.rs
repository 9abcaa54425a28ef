//! Prefab files.

#[path = "bestiary.rs"]
mod bestiary;

use bestiary::*;
use ecs::prelude::*;
use ecs::{ErrorKind, LoadOptions, Prefabs};

use crate::{assert_mentions, forms};

fn parsed() -> (World, Prefabs) {
    let mut world = world();
    let prefabs = Prefabs::parse(&mut world, BESTIARY).unwrap();
    (world, prefabs)
}

#[track_caller]
fn refused(prefabs: &str, kind: ErrorKind, words: &[&str]) {
    let error = Prefabs::parse(
        &mut world(),
        format!("(versions: {{\"health\": 2}}, prefabs: {{\n{prefabs}\n}})"),
    )
    .unwrap_err();
    assert_mentions(&error, words);
    assert_eq!(error.kind(), kind, "{error}");
}

#[test]
fn a_label_means_a_part_of_the_prefab_that_wrote_it() {
    let (mut world, prefabs) = parsed();
    assert!(
        prefabs
            .names()
            .eq(["valley", "wolf", "alpha", "den", "lair", "king", "ruin"])
    );
    for valley in world
        .instantiate_batch(&prefabs["valley"], [(), ()])
        .unwrap()
    {
        let part = |path| world.part(valley, path).unwrap();
        let orders = |path| world.get::<Orders>(part(path)).unwrap();
        assert_eq!(orders("north/sentry"), &Orders::Guard(part("north")));
        assert_eq!(orders("south/sentry"), &Orders::Guard(part("south")));
        assert_eq!(orders("mate"), &Orders::Guard(part("south/pup")));
        assert_eq!(orders("north/pup"), &Orders::Rest);
        let stops = [("first", "north/sentry"), ("last", "south")]
            .map(|(stop, path)| (stop.to_owned(), part(path)));
        assert_eq!(
            world.get(valley),
            Some(&Orders::Patrol {
                stops: stops.into()
            })
        );

        assert_eq!(
            ["north/pup", "south/pup", "south/sentry"]
                .map(|path| world.get::<Health>(part(path)).unwrap().now),
            [20, 1, 50]
        );
        assert_eq!(world.get::<Health>(part("south/pup")).unwrap().most, 20);
        assert_eq!(
            world.get(part("south/pup")),
            Some(&Sprite("wölf.png".into()))
        );
        assert!(
            world.links::<ChildOf>().children(part("south")).eq([
                "south/sentry",
                "south/pup",
                "mate"
            ]
            .map(part))
        );
        assert_eq!(
            world
                .links::<Likes>()
                .get(part("south/pup"), part("south/sentry")),
            Some(&Likes(9))
        );
        let masters = ["north/pup", "south/pup"]
            .map(|path| world.links::<Obeys>().target(part(path)).unwrap());
        assert_eq!(masters, [part("north"), part("mate")]);
        assert_eq!(world.part(valley, "north/mate"), None);
    }
    assert_eq!(world.len(), 16);
}

#[test]
fn parts_are_found_after_a_load_and_the_prefabs_stay() {
    for form in forms() {
        let (mut world, prefabs) = parsed();
        let den = world.instantiate(&prefabs["den"], ()).unwrap();
        world.insert_resource(prefabs);
        let (save, mut other) = (world.save(&form).unwrap(), bestiary::world());
        other.load(&save, &LoadOptions::replace()).unwrap();
        assert!(other.has::<Beast>(other.part(den, "pup").unwrap()));
        world.load(&save, &LoadOptions::replace()).unwrap();
        assert!(world.resource::<Prefabs>().is_some());
    }
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let outcome = |file: String| {
        let mut world = world();
        let prefabs = Prefabs::parse(&mut world, file).unwrap();
        world.instantiate(&prefabs["valley"], ()).unwrap();
        world.checksum().unwrap()
    };
    let clean = BESTIARY.replace("\r\n", "\n");
    for file in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("    ", "\t"),
    ] {
        assert_eq!(outcome(file), outcome(clean.clone()));
    }
    let utf16 = Vec::from_iter(
        [0xfeff]
            .into_iter()
            .chain(clean.encode_utf16())
            .flat_map(u16::to_le_bytes),
    );
    assert_mentions(Prefabs::parse(&mut world(), utf16).unwrap_err(), &["UTF-8"]);
}

#[test]
fn a_mistake_is_given_with_its_place_and_the_nearest_name() {
    use ErrorKind::{BadSave, Conflict, Duplicate, Missing};
    refused(
        r#""a": (components: { "helth": (now: 1) })"#,
        Missing,
        &["line 2, column 21", "nearest is \"health\""],
    );
    refused(
        r#""a": (components: { "health": (now: 1, mots: 2) })"#,
        BadSave,
        &["line 2, column 40", "nearest is `most`"],
    );
    refused(
        r#""a": (components: { "health": (nov: 1) })"#,
        BadSave,
        &["line 2, column 32", "nearest is `now`"],
    );
    refused(
        r#""a": (components: { "orders": Gaurd("a") })"#,
        BadSave,
        &["line 2, column 31", "nearest is `Guard`"],
    );
    refused(
        r#""a": (childern: {})"#,
        BadSave,
        &["line 2, column 7", "nearest is `children`"],
    );
    refused(
        r#""wolf": (), "a": (is_a: "wolv")"#,
        Missing,
        &["line 2, column 25", "nearest is \"wolf\""],
    );
    refused(
        r#""a": (components: { "orders": Guard("pop") }, children: { "pup": () })"#,
        Missing,
        &["line 2, column 37", "nearest is \"pup\""],
    );
    refused(
        r#""a": (components: { "orders": Guard("0v0") })"#,
        Missing,
        &["no part \"0v0\""],
    );
    refused(
        r#""a": (), "b": (is_a: "a", components: { "orders": Guard("a") })"#,
        Missing,
        &["prefab \"b\" has no part \"a\""],
    );
    refused(
        r#""a": (children: {"x": ()}), "b": (children: {"l": (is_a: "a"), "r": (is_a: "a")}, components: {"orders": Guard("x")})"#,
        Conflict,
        &["\"l/x\""],
    );
    refused(
        r#""a": (is_a: "b"), "b": (children: { "c": (is_a: "a") })"#,
        Conflict,
        &["line 2, column 49", "\"a\" to \"b\" to \"a\""],
    );
    refused(
        r#""a": (), "a": ()"#,
        Duplicate,
        &["line 2, column 10", "twice"],
    );
    refused(
        r#""a": (children: { "x": (), "x": () })"#,
        Duplicate,
        &["line 2, column 28", "twice"],
    );
    refused(
        r#""a": (components: { "health": (now: 1), "hp": (now: 2) })"#,
        Duplicate,
        &["line 2, column 41", "twice"],
    );
    refused(r#""a": (children: { "x/y": () })"#, BadSave, &["`/`"]);
    refused(
        r#""a": (components: { "likes": (1) })"#,
        BadSave,
        &["`links`"],
    );
    refused(
        r#""a": (links: { "beast": [] })"#,
        BadSave,
        &["not a relation"],
    );
    refused(
        r#""a": (links: { "ecs.child_of": [] })"#,
        BadSave,
        &["`children`"],
    );
    refused(
        r#""a": (links: { "likes": [("a", (1), "a"), ("a", (2), "a")] })"#,
        Duplicate,
        &["already"],
    );
    refused(
        r#""a": (children: {"x": ()}, links: {"obeys": [("a", (), "x")]}), "b": (is_a: "a", links: {"obeys": [("x", (), "b")]})"#,
        Conflict,
        &["prefab \"b\"", "cycle"],
    );
}

#[test]
fn a_file_names_the_version_of_a_type_that_has_several() {
    let mut world = world();
    let file =
        |versions| format!(r#"({versions} prefabs: {{ "a": (components: {{ "health": (7) }}) }})"#);
    let prefabs = Prefabs::parse(&mut world, file(r#"versions: { "health": 1 },"#)).unwrap();
    let e = world.instantiate(&prefabs["a"], ()).unwrap();
    assert_eq!(world.get(e), Some(&Health { now: 7, most: 7 }));
    let error = Prefabs::parse(&mut world, file("")).unwrap_err();
    assert_mentions(error, &["line 1, column 34", "`versions: {\"health\": 2}`"]);
}

#[test]
fn the_limits_hold_in_any_order_and_up_to_their_edge() {
    let chain = |links: usize| {
        Vec::from_iter((0..=links).map(|n| {
            if n == 0 {
                r#""0": ()"#.to_owned()
            } else {
                format!(r#""{n}": (is_a: "{}")"#, n - 1)
            }
        }))
    };
    let nested = |depth| {
        format!(
            r#""a": {}(components: {{"orders": Patrol(stops: {{"x": "a"}})}}){}"#,
            r#"(children: {"x": "#.repeat(depth),
            "})".repeat(depth)
        )
    };
    let doubling = |steps: usize| {
        (1..=steps).fold(r#""0": ()"#.to_owned(), |text, n| {
            text + &format!(
                r#", "{n}": (children: {{"l": (is_a: "{0}"), "r": (is_a: "{0}")}})"#,
                n - 1
            )
        })
    };
    for fine in [
        chain(32).join(","),
        Vec::from_iter(chain(32).into_iter().rev()).join(","),
        nested(32),
        doubling(10),
    ] {
        Prefabs::parse(&mut world(), format!("(prefabs: {{{fine}}})")).unwrap();
    }
    refused(&chain(33).join(","), ErrorKind::Limit, &["32 long"]);
    refused(
        &Vec::from_iter(chain(5000).into_iter().rev()).join(","),
        ErrorKind::Limit,
        &["32 long"],
    );
    refused(&nested(33), ErrorKind::Limit, &["32 below"]);
    refused(&nested(5000), ErrorKind::Limit, &["32 below"]);
    refused(
        &doubling(30),
        ErrorKind::Limit,
        &["\"16\"", "65536 entities"],
    );
}

#[test]
fn a_copy_maps_the_handles_of_values_and_links_and_keeps_skipped_fields() {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Aim {
        at: Entity,
        #[serde(skip)]
        cache: u8,
    }
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(save)]
    #[meta(id = "owes")]
    struct Owes {
        witness: Entity,
    }

    let mut world = World::new();
    let [outside, root] = [(); 2].map(|()| world.spawn(Beast));
    world
        .insert(
            root,
            Aim {
                at: outside,
                cache: 7,
            },
        )
        .unwrap();
    let child = world.spawn_child(root, Aim { at: root, cache: 7 }).unwrap();
    world.link(child, Owes { witness: child }, root).unwrap();
    let prefab = ecs::Prefab::capture(&world, root).unwrap();
    for twin in [
        world.clone_tree(root).unwrap(),
        world.instantiate(&prefab, ()).unwrap(),
    ] {
        let child = world.links::<ChildOf>().children(twin).next().unwrap();
        let aims =
            [twin, child].map(|e| world.get::<Aim>(e).map(|aim| (aim.at, aim.cache)).unwrap());
        assert_eq!(aims, [(outside, 7), (twin, 7)]);
        assert_eq!(
            world.links::<Owes>().get(child, twin).unwrap().witness,
            child
        );
    }
}

#[test]
fn a_file_is_parsed_from_its_path_and_named_in_errors() {
    let parse = |path| {
        Prefabs::parse_from(
            &mut world(),
            format!("{}/tests/saves/{path}", env!("CARGO_MANIFEST_DIR")),
        )
    };
    assert!(
        parse("prefabs/bestiary.ron")
            .unwrap()
            .names()
            .eq(parsed().1.names())
    );
    assert_mentions(
        parse("fixtures/v1-prefab.ron").unwrap_err(),
        &["v1-prefab.ron", "line 3"],
    );
    let missing = parse("absent.ron").unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Io);
    assert_mentions(missing, &["absent.ron"]);
}

#[test]
fn a_builder_registers_the_types_of_a_file() {
    #[derive(TagComponent)]
    #[component(save)]
    #[meta(id = "torch")]
    struct Torch;
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(save)]
    #[meta(id = "lights")]
    struct Lights;

    let file = r#"(prefabs: { "hall": (children: { "lamp": (components: { "torch": () }) }, links: { "lights": [("lamp", (), "hall")] }) })"#;
    let mut world = World::new();
    assert_mentions(
        Prefabs::parse(&mut world, file).unwrap_err(),
        &["#[meta(id)]", "`register`"],
    );
    Pipeline::builder()
        .register::<Torch>()
        .register_relation::<Lights>()
        .build(&mut world)
        .unwrap();
    let prefabs = Prefabs::parse(&mut world, file).unwrap();
    let hall = world.instantiate(&prefabs["hall"], ()).unwrap();
    assert_eq!(world.links::<Lights>().source_count(hall), 1);
}
