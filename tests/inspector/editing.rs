//! Editing the values of compiled types.

use std::collections::{BTreeMap, BTreeSet};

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
        (json!(ann), &steps, "(1) (2)", "expected the end"),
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
        (&["marks", "0"], "9", |kit| kit.marks = [2, 9].into()),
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
    let warning = &game.edit(scout, &key, &["length"], "4").unwrap()["warnings"][0];
    assert_mentions(&warning["text"], &["has fields that serde skips"]);
    assert_eq!(game.world.get(scout), Some(&route(1, 9)));

    let accepted = [&warning["kind"]];
    let edit = json!({"ask": "edit", "entity": scout, "key": key, "path": ["length"], "text": "4", "accepted": accepted});
    game.ask(edit).unwrap();
    assert_eq!(game.world.get(scout), Some(&route(4, 0)));
    game.undo();
    assert_eq!(game.world.get(scout), Some(&route(1, 9)));
}
