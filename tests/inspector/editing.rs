//! Editing the values of compiled types.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::common::assert_mentions;
use crate::game::{Game, Name, Secret, Steps};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Tool {
    #[default]
    None,
    Axe(u8),
    Net(u8, u8),
    Bow {
        range: f32,
    },
}

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Kit {
    held: Tool,
    spare: Option<Tool>,
    owner: Option<Entity>,
    coins: BTreeMap<String, u8>,
    marks: BTreeSet<u8>,
    at: (f64, char),
}

fn game_with_kit() -> (Game, Entity, serde_json::Value) {
    let mut game = Game::new();
    let hero = game.world.spawn(Kit {
        held: Tool::Net(1, 2),
        spare: Some(Tool::Axe(3)),
        owner: None,
        coins: [("a.b".to_owned(), 4)].into(),
        marks: [1, 2].into(),
        // It is shown as 0.1, which is another number.
        at: (0.1_f32.into(), 'x'),
    });
    let key = game.key("Kit");
    (game, hero, key)
}

#[test]
fn a_bad_edit_gets_a_message_and_changes_nothing() {
    let mut game = Game::new();
    let [ann, _] =
        ["Ann", "Bob"].map(|name| game.world.spawn((Name(name.into()), Steps(0), Secret(0))));
    let ([name, steps, secret], before) = (
        ["Name", "Steps", "Secret"].map(|name| game.key(name)),
        format!("{:?}", game.world),
    );
    assert!(
        secret.is_null()
            && !game
                .ask(json!({"ask": "entity", "entity": ann}))
                .unwrap()
                .to_string()
                .contains("Secret")
    );
    let edits = [
        (json!(ann), &steps, "(300)", "out of range"),
        (json!(ann), &steps, "(1) (2)", "is not a number"),
        (json!(ann), &name, r#"("Bob")"#, "unique"),
        (json!(ann), &json!(u32::MAX), "()", "no such type"),
        (json!("9v9"), &steps, "(1)", "any more"),
        (json!(null), &steps, "(1)", "no resource"),
    ];
    for (entity, key, text, cause) in edits {
        assert_mentions(
            game.ask(json!({"ask": "edit", "entity": entity, "key": key, "text": text}))
                .unwrap_err(),
            &[cause],
        );
    }
    assert_eq!(format!("{:?}", game.world), before);
    game.ask(json!({"ask": "edit", "entity": ann, "key": steps, "text": "(7)"}))
        .unwrap();
    assert_eq!(game.world.get(ann), Some(&Steps(7)));
}

#[test]
fn each_kind_of_part_is_edited_alone_and_undone() {
    type Case = (&'static [&'static str], &'static str, fn(&mut Kit));
    let cases: [Case; 10] = [
        (&["held"], "None", |kit| kit.held = Tool::None),
        (&["held"], "Bow(range: 2)", |kit| {
            kit.held = Tool::Bow { range: 2.0 }
        }),
        (&["held", "1"], "9", |kit| kit.held = Tool::Net(1, 9)),
        (&["spare"], "None", |kit| kit.spare = None),
        (&["spare", "0"], "None", |kit| kit.spare = Some(Tool::None)),
        (&["spare", "0", "0"], "9", |kit| {
            kit.spare = Some(Tool::Axe(9))
        }),
        (&["coins", "a.b"], "9", |kit| {
            _ = kit.coins.insert("a.b".to_owned(), 9)
        }),
        (&["coins"], "{}", |kit| kit.coins.clear()),
        (&["marks"], "[9, 2]", |kit| kit.marks = [2, 9].into()),
        (&["at", "1"], "y", |kit| kit.at.1 = 'y'),
    ];
    let (mut game, hero, key) = game_with_kit();
    let original = game.world.get::<Kit>(hero).unwrap().clone();
    for (path, text, change) in cases {
        let mut expected = original.clone();
        change(&mut expected);
        game.edit(hero, &key, path, text).unwrap();
        assert_eq!(game.world.get(hero), Some(&expected));
        game.undo();
        assert_eq!(game.world.get(hero), Some(&original));
    }
}

#[test]
fn an_enum_lists_its_variants_inside_an_option_too() {
    let (mut game, hero, key) = game_with_kit();
    let fields = &game.card(hero, &key)["fields"]["children"];
    let variants = json!(["None", "Axe", "Net", "Bow"]);
    assert_eq!(fields[0]["variants"], variants);
    assert_eq!(fields[1]["children"][0]["variants"], variants);
}

#[test]
fn an_edit_as_text_and_its_undo_keep_what_the_game_has_written() {
    let (mut game, hero, key) = game_with_kit();
    let mut expected = game.world.get::<Kit>(hero).unwrap().clone();
    let before = game.card(hero, &key)["text"].clone();
    let owned = format!("owner: Some({hero})");
    let text = before.as_str().unwrap().replace("owner: None", &owned);

    game.world.get_mut::<Kit>(hero).unwrap().held = Tool::None;
    game.ask(json!({"ask": "edit", "entity": hero, "key": key, "text": text, "before": before}))
        .unwrap();
    expected.held = Tool::None;
    expected.owner = Some(hero);
    assert_eq!(game.world.get(hero), Some(&expected));

    game.world.get_mut::<Kit>(hero).unwrap().spare = None;
    game.undo();
    expected.spare = None;
    expected.owner = None;
    assert_eq!(game.world.get(hero), Some(&expected));
}

#[test]
fn skipped_fields_are_reset_only_after_a_warning_and_undo_brings_them_back() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Route {
        length: u8,
        #[serde(skip)]
        cache: u8,
    }
    let route = |length, cache| Route { length, cache };

    let mut game = Game::new();
    let scout = game.world.spawn(route(1, 9));
    let key = game.key("Route");
    let edit = json!({"ask": "edit", "entity": scout, "key": key, "path": ["length"], "text": "4"});
    game.ask(edit.clone()).unwrap();
    assert_eq!(game.world.get(scout), Some(&route(1, 9)));

    assert_mentions(
        game.confirm(edit, "Go ahead"),
        &["has fields that serde skips"],
    );
    assert_eq!(game.world.get(scout), Some(&route(4, 0)));
    assert_mentions(
        game.confirm(json!({"ask": "undo"}), "Undo"),
        &["the whole value"],
    );
    assert_eq!(game.world.get(scout), Some(&route(1, 9)));
}

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Bags {
    plain: HashSet<u8>,
    nested: Vec<(Vec<u8>, HashSet<u8>)>,
    count: u8,
}

#[test]
fn an_element_of_a_set_is_edited_and_undone_by_its_content() {
    let mut game = Game::new();
    let pedlar = game.world.spawn(Bags {
        plain: (1..=20).collect(),
        nested: vec![(vec![1, 2], (1..=20).collect())],
        count: 0,
    });
    let key = game.key("Bags");
    let nested = &game.card(pedlar, &key)["fields"]["children"][1]["children"][0]["children"];
    assert_eq!(nested[0]["children"][0]["is_element"], false);
    assert_eq!(nested[1]["children"][0]["is_element"], true);

    type Place = fn(&mut Bags) -> &mut HashSet<u8>;
    let places: [(&[&str], Place); 2] = [
        (&["plain"], |bags| &mut bags.plain),
        (&["nested", "0", "1"], |bags| &mut bags.nested[0].1),
    ];
    for (path, set_in) in places {
        let replace = |old, new| json!({"ask": "edit", "entity": pedlar, "key": key, "path": path, "element": old, "text": new});
        assert_mentions(game.ask(replace("7", "8")).unwrap_err(), &["has 8 already"]);
        assert_mentions(game.ask(replace("77", "78")).unwrap_err(), &["no 77"]);
        let by_position = game.edit(pedlar, &key, &[path, &["0"]].concat(), "99");
        assert_mentions(by_position.unwrap_err(), &["no positions"]);

        game.ask(replace("7", "70")).unwrap();
        let set = set_in(game.world.get_mut::<Bags>(pedlar).unwrap());
        assert_eq!(*set, (1..=6).chain(8..=20).chain([70]).collect());
        set.remove(&3);
        set.insert(30);
        game.undo();
        let set = set_in(game.world.get_mut::<Bags>(pedlar).unwrap());
        assert_eq!(*set, (1..=2).chain(4..=20).chain([30]).collect());
    }
}

#[test]
fn a_set_that_is_edited_as_text_keeps_what_the_game_has_done_to_it() {
    let mut game = Game::new();
    let pedlar = game.world.spawn(Bags {
        plain: (10..30).collect(),
        ..Bags::default()
    });
    let key = game.key("Bags");
    let before = game.card(pedlar, &key)["text"].take();
    let text = before.as_str().unwrap().replace("17", "70");
    game.world.get_mut::<Bags>(pedlar).unwrap().plain = (11..31).collect();
    game.ask(json!({"ask": "edit", "entity": pedlar, "key": key, "text": text, "before": before}))
        .unwrap();
    let expected = (11..17).chain(18..31).chain([70]).collect();
    assert_eq!(game.world.get::<Bags>(pedlar).unwrap().plain, expected);
}

#[test]
fn an_unknown_field_is_refused_however_serde_reads_its_type() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Reach {
        range: u8,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Fire { range: u8 },
        Ice(Reach),
        Nothing,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind", content = "data")]
    enum Adjacent {
        Fire { range: u8 },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Fire { range: u8 },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        reach: Reach,
    }
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Spells {
        tagged: Tagged,
        adjacent: Adjacent,
        untagged: Untagged,
        flat: Flat,
        known: HashMap<String, Reach>,
    }

    let mut game = Game::new();
    let spells = Spells {
        tagged: Tagged::Fire { range: 1 },
        adjacent: Adjacent::Fire { range: 1 },
        untagged: Untagged::Fire { range: 1 },
        flat: Flat {
            reach: Reach { range: 1 },
        },
        known: HashMap::new(),
    };
    let witch = game.world.spawn(spells.clone());
    let key = game.key("Spells");
    let unknown = "no field `rnage`";
    for (field, text, cause) in [
        ("tagged", r#"(kind: "Fire", range: 2, rnage: 3)"#, unknown),
        ("tagged", r#"(kind: "Ice", range: 2, rnage: 3)"#, unknown),
        ("tagged", r#"(kind: "Nothing", rnage: 3)"#, unknown),
        (
            "tagged",
            r#"{"kind": "Fire", "range": 2, "rnage": 3}"#,
            unknown,
        ),
        (
            "adjacent",
            "(kind: Fire, data: (range: 2, rnage: 3))",
            unknown,
        ),
        (
            "adjacent",
            "(kind: Fire, data: (range: 2), rnage: 3)",
            unknown,
        ),
        ("untagged", "(range: 2, rnage: 3)", unknown),
        ("flat", r#"{"range": 2, "rnage": 3}"#, unknown),
        ("flat", "(range: 2, rnage: 3)", unknown),
        (
            "known",
            r#"{"a": (range: 1), "b": (range: 2, rnage: 3)}"#,
            unknown,
        ),
        (
            "flat",
            "(range: 300)",
            "it takes a whole number that fits `u8`, not 300",
        ),
        ("tagged", r#"(kind: "Fire", range: "far")"#, r#"not "far""#),
        ("untagged", "(rnage: 3)", "it fits none of the variants"),
    ] {
        let outcome = game.edit(witch, &key, &[field], text);
        assert_mentions(outcome.expect_err(text), &[cause]);
    }
    assert_eq!(game.world.get(witch), Some(&spells));
    game.edit(witch, &key, &["flat"], "(range: 2)").unwrap();
    assert_eq!(game.world.get::<Spells>(witch).unwrap().flat.reach.range, 2);
}

#[test]
fn nothing_meant_for_one_variant_of_a_tagged_enum_is_written_to_another() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Brain {
        Patrol { speed: u8 },
        Flee { speed: u8 },
    }

    let mut game = Game::new();
    let orc = game.world.spawn(Brain::Patrol { speed: 1 });
    let key = game.key("Brain");
    game.edit(orc, &key, &["speed"], "2").unwrap();
    let card = game.card(orc, &key);
    assert_eq!(card["fields"]["children"][0]["kind"], "tag");
    let shown = card["text"].as_str().unwrap();
    game.world.insert(orc, Brain::Flee { speed: 9 }).unwrap();

    for mut edit in [
        json!({"path": ["speed"], "shown": shown, "text": "3"}),
        json!({"before": shown, "text": shown.replace('2', "3")}),
    ] {
        (edit["ask"], edit["entity"], edit["key"]) = ("edit".into(), json!(orc), key.clone());
        assert_mentions(game.ask(edit).unwrap_err(), &["meanwhile", "Flee"]);
    }
    assert_eq!(game.world.get(orc), Some(&Brain::Flee { speed: 9 }));
    let said = game.confirm(json!({"ask": "undo"}), "Undo");
    assert_mentions(said, &["the whole value"]);
    assert_eq!(game.world.get(orc), Some(&Brain::Patrol { speed: 1 }));
}
