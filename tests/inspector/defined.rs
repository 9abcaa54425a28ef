//! Types that are defined at run time, and defined again while the page is open.

use ecs::prelude::*;
use ecs::{ComponentId, Definition, FieldType, Holder};
use serde_json::{Value, json};

use crate::common::assert_mentions;
use crate::game::{Game, Steps};

fn first_version() -> Definition {
    Definition::new("mod.poison")
        .name("Poison")
        .field("turns", 3_u8)
        .field("kind", "weak")
}

fn second_version() -> Definition {
    Definition::new("mod.poison")
        .name("Venom")
        .field("strength", 0.1_f32)
        .field("turns", 3_u8)
}

/// A paused game, in which one entity has the first version.
struct Poisoned {
    game: Game,
    victim: Entity,
    id: ComponentId,
    key: Value,
}

impl Poisoned {
    fn new() -> Self {
        let mut game = Game::new();
        let id = game.world.define(first_version()).unwrap();
        let victim = game.world.spawn(Steps(0));
        game.world.insert_by_id(victim, id, ()).unwrap();
        let key = game.key("Poison");
        game.ask(json!({"ask": "pause"})).unwrap();
        Self {
            game,
            victim,
            id,
            key,
        }
    }

    fn define_again(&mut self) {
        self.game.world.define(second_version()).unwrap();
    }

    /// Asks about the victim's poison.
    fn ask(&mut self, mut ask: Value) -> Value {
        ask["entity"] = json!(self.victim);
        ask["key"] = self.key.clone();
        self.game.ask(ask).unwrap()
    }

    fn text(&mut self) -> Value {
        self.game.card(self.victim, &self.key)["text"].clone()
    }

    fn set_turns(&mut self, turns: u8) {
        self.game
            .world
            .set_field(self.victim, self.id, "turns", turns)
            .unwrap();
    }

    /// Steps through one frame, which leaves this many turns.
    fn frame_with(&mut self, turns: u8) {
        self.ask(json!({"ask": "advance", "by": "frame"}));
        self.set_turns(turns);
        self.game.frame();
    }

    fn plot(&mut self, field: &str) -> Value {
        loop {
            let plot = self.ask(json!({"ask": "plot", "path": [field]}));
            if plot["searching"] == false {
                let points = plot["points"].as_array().unwrap();
                return points.iter().map(|point| point[1].clone()).collect();
            }
        }
    }
}

#[test]
fn the_page_gets_the_present_name_and_fields() {
    let mut poisoned = Poisoned::new();
    assert_eq!(poisoned.text(), r#"(turns: 3, kind: "weak")"#);
    poisoned.define_again();
    let Poisoned {
        game, victim, key, ..
    } = &mut poisoned;
    assert_eq!(game.key("Poison"), Value::Null);
    assert_eq!(game.key("Venom"), *key);
    let field = &game.card(*victim, key)["fields"]["children"][0];
    assert_eq!(
        [&field["label"], &field["kind"], &field["head"]],
        ["strength", "number", "0.1"]
    );
    let listed = game.ask(json!({"ask": "entities", "with": [key]})).unwrap();
    assert_eq!(listed["rows"][0]["entity"], json!(victim));

    game.world.define(second_version().hidden()).unwrap();
    assert_eq!(poisoned.text(), Value::Null);
}

#[test]
fn a_field_is_edited_and_undone_across_definitions() {
    let mut poisoned = Poisoned::new();
    poisoned.ask(json!({"ask": "edit", "path": ["turns"], "text": "7"}));
    assert_eq!(poisoned.text(), r#"(turns: 7, kind: "weak")"#);
    poisoned.define_again();
    poisoned.ask(json!({"ask": "edit", "path": ["strength"], "text": "2"}));
    assert_eq!(poisoned.text(), "(strength: 2.0, turns: 7)");

    let Poisoned {
        game, victim, key, ..
    } = &mut poisoned;
    for (field, cause) in [("turns", "out of range"), ("kind", "no `kind` any more")] {
        assert_mentions(
            game.edit(*victim, key, &[field], "300").unwrap_err(),
            &[cause],
        );
    }
    game.undo();
    game.undo();
    assert_eq!(poisoned.text(), "(strength: 0.1, turns: 3)");
}

#[test]
fn text_that_was_begun_under_an_earlier_definition_is_merged() {
    let mut poisoned = Poisoned::new();
    let before = poisoned.text();
    poisoned.define_again();
    poisoned.ask(json!({"ask": "edit", "path": ["strength"], "text": "2"}));
    poisoned.ask(json!({"ask": "edit", "before": before, "text": r#"(turns: 8, kind: "weak")"#}));
    assert_eq!(poisoned.text(), "(strength: 2.0, turns: 8)");
}

#[test]
fn it_is_removed_added_with_its_defaults_and_brought_back() {
    let mut poisoned = Poisoned::new();
    poisoned.set_turns(9);
    assert_eq!(
        poisoned.ask(json!({"ask": "template"})),
        r#"(turns: 3, kind: "weak")"#
    );
    poisoned.ask(json!({"ask": "remove"}));
    assert_eq!(poisoned.text(), Value::Null);

    poisoned.define_again();
    let template = poisoned.ask(json!({"ask": "template"}));
    poisoned.ask(json!({"ask": "add", "text": template}));
    assert_eq!(poisoned.text(), "(strength: 0.1, turns: 3)");
    poisoned.game.undo();
    assert_eq!(poisoned.text(), Value::Null);
    poisoned.game.undo();
    assert_eq!(poisoned.text(), "(strength: 0.1, turns: 9)");
}

#[test]
fn a_tag_and_a_default_handle_are_spawned_from_their_templates() {
    let mut game = Game::new();
    let tag = Definition::new("mod.cursed").name("Cursed");
    let hunts =
        Definition::new("mod.hunts")
            .name("Hunts")
            .typed_field("prey", FieldType::Entity, ());
    for (name, definition) in [("Cursed", tag), ("Hunts", hunts)] {
        let id = game.world.define(definition).unwrap();
        let key = game.key(name);
        let text = game.ask(json!({"ask": "template", "key": key})).unwrap();
        let answer = game
            .ask(json!({"ask": "add", "key": key, "text": text}))
            .unwrap();
        let made: Entity = serde_json::from_value(answer["made"].clone()).unwrap();
        assert_eq!(game.world.components_of(made), [id]);
    }
}

#[test]
fn a_resource_is_shown_and_edited() {
    let Poisoned {
        mut game, id, key, ..
    } = Poisoned::new();
    game.world.insert_by_id(Holder::World, id, ()).unwrap();
    game.ask(json!({"ask": "edit", "key": key, "path": ["kind"], "text": "very bad"}))
        .unwrap();
    let resources = game.ask(json!({"ask": "resources"})).unwrap();
    assert_eq!(resources[0]["text"], r#"(turns: 3, kind: "very bad")"#);
}

#[test]
fn a_type_that_comes_to_be_called_name_labels_its_entities() {
    let Poisoned {
        mut game, victim, ..
    } = Poisoned::new();
    let search = json!({"ask": "entities", "search": "WEA"});
    assert_eq!(game.ask(search.clone()).unwrap()["total"], 0);
    game.world.define(first_version().name("Name")).unwrap();
    let found = game.ask(search).unwrap();
    assert_eq!(found["only"], json!(victim));
    assert_eq!(found["rows"][0]["name"], "weak");
}

#[test]
fn earlier_frames_are_plotted_and_shown_in_the_present_definition() {
    let mut poisoned = Poisoned::new();
    poisoned.frame_with(5);
    assert_eq!(poisoned.plot("turns"), json!([3.0, 5.0]));
    assert_eq!(poisoned.plot("strength"), json!([null, null]));
    poisoned.define_again();
    assert_eq!(poisoned.plot("strength"), json!([0.1, 0.1]));
    let writers = json!({"ask": "writers", "entity": poisoned.victim, "key": poisoned.key});
    let writers = poisoned.game.ask_fully(writers);
    let turns = json!([{"field": "turns", "before": "3", "after": "5"}]);
    let change = json!({"author": "Code outside the systems", "fields": turns});
    assert_eq!(writers["changes"], json!([change]));

    poisoned.frame_with(6);
    assert_eq!(poisoned.plot("turns"), json!([3.0, 5.0, 6.0]));
    for (frame, turns) in [(1, 5), (0, 3), (2, 6)] {
        poisoned.ask(json!({"ask": "scrub", "frame": frame}));
        assert_eq!(poisoned.text(), format!("(strength: 0.1, turns: {turns})"));
    }
}

#[test]
fn a_despawn_is_undone_across_definitions() {
    let mut poisoned = Poisoned::new();
    poisoned.set_turns(9);
    poisoned.ask(json!({"ask": "despawn"}));
    assert!(!poisoned.game.world.is_alive(poisoned.victim));
    poisoned.define_again();
    poisoned.game.confirm(json!({"ask": "undo"}), "Rewind");
    assert_eq!(poisoned.text(), "(strength: 0.1, turns: 9)");
}

#[test]
fn the_present_definition_is_shown() {
    let mut poisoned = Poisoned::new();
    let victims = FieldType::Entity.optional().list();
    let definition = second_version().typed_field("victims", victims, ()).track();
    poisoned.game.world.define(definition).unwrap();
    let fields = json!([
        {"name": "strength", "type": "f32", "default": "0.1"},
        {"name": "turns", "type": "u8", "default": "3"},
        {"name": "victims", "type": "Vec<Option<Entity>>", "default": "[]"},
    ]);
    let expected =
        json!({"key": poisoned.key, "id": "mod.poison", "is_tracked": true, "fields": fields});
    assert_eq!(
        poisoned.ask(json!({"ask": "definitions"})),
        json!([expected])
    );
}
