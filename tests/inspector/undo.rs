//! An undo is exact, or says first what else it will do. So does an edit.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::assert_mentions;
use crate::game::{Game, Name, Sprite, Steps, agreeing};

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
    let glowing = game.world.spawn((Steps(0), Sprite(0)));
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

#[test]
fn an_undo_says_that_the_game_has_restored_a_world_since() {
    let mut game = Game::new();
    let original = game.world.spawn(Steps(0));
    let checkpoint = game.world.snapshot().unwrap();
    game.ask(json!({"ask": "clone", "entity": original}))
        .unwrap();
    game.world.restore(&checkpoint).unwrap();
    game.world.spawn(Steps(200));
    let said = game.confirm(undo(), "Undo");
    assert_mentions(said, &["those of other entities"]);
}

#[test]
fn an_undo_in_a_queue_that_has_moved_on_finds_its_element_or_asks() {
    #[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Orders {
        queue: Vec<(u8, u8)>,
        at: [u8; 2],
    }

    let mut game = Game::new();
    let original = Orders {
        queue: vec![(1, 0), (2, 0)],
        at: [1, 2],
    };
    let entity = game.world.spawn(original.clone());
    let key = game.key("Orders");
    for path in [&["at", "1"][..], &["queue", "1", "0"]] {
        game.edit(entity, &key, path, "99").unwrap();
    }
    let orders = game.world.get_mut::<Orders>(entity).unwrap();
    (orders.queue[1].1, orders.at[1]) = (5, 100);
    (0..2).for_each(|_| game.undo());
    let orders = game.world.get::<Orders>(entity).unwrap();
    assert_eq!((orders.queue[1], orders.at), ((2, 5), [1, 2]));

    game.edit(entity, &key, &["queue", "1", "0"], "99").unwrap();
    game.world.get_mut::<Orders>(entity).unwrap().queue = vec![(99, 5), (3, 0)];
    let said = game.confirm(undo(), "Undo");
    assert_mentions(said, &["the whole value"]);
}

#[test]
fn an_undo_is_of_the_edit_that_its_page_showed() {
    let mut game = Game::new();
    let entity = game.world.spawn(Steps(0));
    let key = game.key("Steps");
    game.edit(entity, &key, &[], "1").unwrap();
    let version = game.ask(json!({"ask": "overview"})).unwrap()["undo_version"].take();
    game.edit(entity, &key, &[], "2").unwrap();
    let refusal = game.ask(json!({"ask": "undo", "version": version}));
    assert_mentions(refusal.unwrap_err(), &["no longer the latest"]);
    assert_eq!(game.world.get(entity), Some(&Steps(2)));
}

#[test]
fn a_watcher_counts_as_a_hook() {
    let mut game = Game::new();
    let pet = game.world.spawn(Sprite(0));
    let owner = game.world.spawn((Name("Ann".into()), Steps(0)));
    let walkers = Inc::<&Steps>::mask().unwrap();
    game.world
        .watch(walkers, move |world, _, _| _ = world.despawn(pet));
    let key = game.key("Steps");
    game.confirm(
        json!({"ask": "remove", "entity": owner, "key": key}),
        "Go ahead",
    );
    assert!(!game.world.is_alive(pet));
    game.confirm(undo(), "Rewind");
    assert!(game.world.is_alive(pet));
}

#[test]
fn an_edit_whose_hook_panics_can_be_rewound() {
    let mut game = Game::new();
    let entity = game.world.spawn(Steps(0));
    game.world
        .on_replace::<Steps>(|_, _, _, _| panic!("too many"));
    let key = game.key("Steps");
    let failure = game.edit(entity, &key, &[], "99").unwrap_err();
    assert_mentions(failure, &["has been made", "too many"]);
    game.confirm(undo(), "Rewind");
    assert_eq!(game.world.get(entity), Some(&Steps(0)));
}

#[test]
fn an_edit_that_no_snapshot_holds_is_undone_only_by_its_opposite_and_outlasts_going_back() {
    let mut game = Game::new();
    let entity = game.world.spawn((Steps(0), Sprite(1)));
    game.world.on_replace::<Sprite>(|_, _, _, _| {});
    (0..2).for_each(|_| game.step("frame"));
    let key = game.key("Sprite");
    game.edit(entity, &key, &[], "9").unwrap();
    let choices = game.ask(undo()).unwrap()["choices"].take();
    assert_eq!(choices.as_array().unwrap().len(), 1);

    game.scrub(json!({"frame": 1}));
    game.step("frame");
    game.confirm(undo(), "Undo");
    assert_eq!(game.world.get(entity), Some(&Sprite(1)));
}

#[test]
fn removing_a_resource_that_an_observer_needs_says_so() {
    fn tally(_: ecs::On<ecs::Add<Name>>, _: ResMut<Steps>) {}

    let builder = Pipeline::builder()
        .init_resource(Steps(0))
        .add_observer(tally);
    let mut game = Game::with(World::new(), builder);
    let key = game.key("Steps");
    let said = game.confirm(json!({"ask": "remove", "key": key}), "Go ahead");
    assert_mentions(said, &["tally"]);
}
