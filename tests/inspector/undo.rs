//! An undo is exact, or says first what else it will do. So does an edit.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::assert_mentions;
use crate::game::{Game, Name, Steps, agreeing};

#[derive(Component, Clone)]
#[component(transient)]
struct Glow(#[allow(dead_code)] u8);

#[derive(Relation, Clone)]
struct Likes;

fn undo() -> Value {
    json!({"ask": "undo"})
}

fn name(text: &str) -> Name {
    Name(text.to_owned())
}

fn spawn_by_cloning(game: &mut Game) -> Entity {
    let original = game.world.spawn(Steps(0));
    let answer = game.ask(json!({"ask": "clone", "entity": original}));
    serde_json::from_value(answer.unwrap()["made"].take()).unwrap()
}

#[test]
fn undoing_a_spawn_names_the_children_and_links_that_it_has_gained() {
    let mut game = Game::new();
    let lonely = spawn_by_cloning(&mut game);
    game.undo();
    assert!(!game.world.is_alive(lonely));

    let parent = spawn_by_cloning(&mut game);
    let child = game.world.spawn_child(parent, name("Kid")).unwrap();
    let fan = game.world.spawn(name("Fan"));
    game.world.link(fan, Likes, parent).unwrap();
    game.ask(undo()).unwrap();
    assert!(game.world.is_alive(child));
    let said = game.confirm(undo(), "Undo");
    assert_mentions(said, &["despawns 1 other entity: Kid", "links", "Fan"]);
    assert!(!game.world.is_alive(parent) && !game.world.is_alive(child));
}

#[test]
fn what_a_hook_did_is_rewound_or_said_to_stay() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Curse(u8);

    for (action, said, keeps_imp) in [("Rewind", "whole game", false), ("Undo", "stays", true)] {
        let mut game = Game::new();
        game.world
            .on_add::<Curse>(|_, _, commands| _ = commands.spawn(name("Imp")));
        let victim = game.world.spawn(Steps(0));
        let key = game.key("Curse");
        game.ask(json!({"ask": "add", "entity": victim, "key": key, "text": "1"}))
            .unwrap();
        game.frame();
        assert_mentions(game.confirm(undo(), action), &[said]);
        assert!(!game.world.has::<Curse>(victim));
        assert_eq!(game.world.len(), 1 + usize::from(keeps_imp));
        assert_eq!(game.pipeline.is_paused(), !keeps_imp);
    }
}

#[test]
fn agreeing_to_an_outdated_warning_does_nothing_but_pause_and_ask_again() {
    let mut game = Game::new();
    let parent = game.world.spawn(Steps(0));
    let children =
        Vec::from_iter((0..9).map(|_| game.world.spawn_child(parent, Steps(0)).unwrap()));
    let despawn = json!({"ask": "despawn", "entity": parent});
    let query = game.ask(despawn.clone()).unwrap();

    // The warning reads the same afterwards, as it names only the first few.
    game.world.despawn(children[8]);
    game.world.spawn_child(parent, Steps(0)).unwrap();
    let again = game
        .ask(agreeing(despawn.clone(), &query, "Go ahead"))
        .unwrap();
    assert_eq!(again["is_outdated"], true);
    assert!(game.world.is_alive(parent) && game.pipeline.is_paused());
    game.ask(agreeing(despawn, &again, "Go ahead")).unwrap();
    assert!(game.world.is_empty());
}

#[test]
fn each_way_to_leave_an_entity_empty_is_announced() {
    let mut game = Game::new();
    let glowing = game.world.spawn((Steps(0), Glow(0)));
    let key = game.key("Steps");
    let remove = json!({"ask": "remove", "entity": glowing, "key": key});
    assert_mentions(game.confirm(remove, "Go ahead"), &["will be despawned"]);

    let child = game.world.spawn(Steps(0));
    let bare_parent = game.world.spawn(());
    game.world.link(child, ChildOf, bare_parent).unwrap();
    let said = game.confirm(json!({"ask": "despawn", "entity": child}), "Go ahead");
    assert_mentions(said, &["also despawns", &bare_parent.to_string()]);

    let sleeper = game.world.spawn(Disabled);
    let enable = json!({"ask": "enable", "entity": sleeper, "enabled": true});
    assert_mentions(game.confirm(enable, "Go ahead"), &["will be despawned"]);

    let renamed = game.world.spawn(name("Ann"));
    game.ask(json!({"ask": "add", "entity": renamed, "key": key, "text": "1"}))
        .unwrap();
    game.world.remove::<Name>(renamed);
    assert_mentions(game.confirm(undo(), "Undo"), &["will be despawned"]);

    game.frame();
    assert!(game.world.is_empty());
}

#[test]
fn undoing_a_switch_of_a_tree_takes_its_new_children_along_and_leaves_those_that_have_left() {
    let mut game = Game::new();
    let root = game.world.spawn(Steps(0));
    let leaver = game.world.spawn_child(root, Steps(0)).unwrap();
    let switch = |enabled| json!({"ask": "enable", "entity": root, "enabled": enabled});
    game.confirm(switch(false), "Go ahead");
    game.confirm(switch(true), "Go ahead");
    game.world.unlink_all::<ChildOf>(leaver);
    let late = game.world.spawn_child(root, name("Late")).unwrap();
    let disabled =
        |game: &Game| [root, leaver, late].map(|entity| game.world.has::<Disabled>(entity));

    assert_mentions(game.confirm(undo(), "Undo"), &["also disables", "Late"]);
    assert_eq!(disabled(&game), [true, false, true]);
    assert_mentions(game.confirm(undo(), "Undo"), &["also enables", "Late"]);
    assert_eq!(disabled(&game), [false; 3]);
}

#[test]
fn undoing_a_removal_says_that_it_replaces_what_the_game_has_added() {
    let mut game = Game::new();
    let ann = game.world.spawn((name("Ann"), Steps(1)));
    let key = game.key("Steps");
    game.ask(json!({"ask": "remove", "entity": ann, "key": key}))
        .unwrap();
    game.world.insert(ann, Steps(2)).unwrap();
    assert_mentions(game.confirm(undo(), "Undo"), &["replaces"]);
    assert_eq!(game.world.get(ann), Some(&Steps(1)));
}

#[test]
fn a_despawn_that_cannot_be_undone_says_so_first() {
    #[derive(Component)]
    struct Socket(#[allow(dead_code)] u8);

    let mut game = Game::new();
    let host = game.world.spawn(Socket(0));
    let said = game.confirm(json!({"ask": "despawn", "entity": host}), "Go ahead");
    assert_mentions(said, &["Undo cannot", "Socket"]);
    assert_mentions(game.ask(undo()).unwrap_err(), &["no snapshot"]);
}
