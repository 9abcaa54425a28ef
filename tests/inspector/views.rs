//! Listing, showing and stepping.

use ecs::prelude::*;
use serde_json::json;

use crate::common::assert_mentions;
use crate::game::{Game, Name, Steps};

#[test]
fn pages_list_each_match_once() {
    let mut game = Game::new();
    let all = game.world.spawn_batch((0..500).map(|_| Steps(0)));
    all.iter()
        .step_by(3)
        .for_each(|&e| _ = game.world.insert(e, Name(e.to_string())));
    let (name, mut listed) = (game.key("Name"), Vec::new());
    for page in [0, 1, 2, 3, 4, 5, 99] {
        let answer = game
            .ask(json!({"ask": "entities", "with": [], "without": [name], "page": page}))
            .unwrap();
        listed.extend(
            answer["rows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["entity"].clone()),
        );
    }
    assert_eq!(
        json!(listed),
        json!(game.world.aspect::<Exc<&Name>>().entities()[..])
    );
}

#[test]
fn steps_use_the_loans_of_the_game_loop_and_can_be_rewound() {
    let mut game = Game::new();
    let e = game.world.spawn(Steps(0));
    game.ask(json!({"ask": "pause"})).unwrap();
    let mut steps_after = |ask| {
        game.ask(ask).unwrap();
        game.frame();
        game.frame();
        game.world.get::<Steps>(e).unwrap().0
    };
    let advance = |by| json!({"ask": "advance", "by": by});
    assert_eq!(
        ["frame", "system", "frame", "system"].map(|by| steps_after(advance(by))),
        [2, 3, 4, 5]
    );
    assert_eq!(
        [1, 2, 0].map(|frame| steps_after(json!({"ask": "scrub", "frame": frame}))),
        [2, 4, 0]
    );
    let switch = json!({"ask": "switch", "system": 1, "enabled": false});
    assert_mentions(game.confirm(switch, "Go ahead"), &["the past"]);
    game.step("resume");
    game.frame();
    assert_eq!(game.world.get(e), Some(&Steps(1)));
}

#[test]
fn a_value_without_serde_is_shown_by_its_debug_and_cut_off() {
    #[derive(Component, Clone, Debug)]
    struct Trail(#[allow(dead_code)] Vec<u8>);
    #[derive(Component, Clone)]
    struct Opaque(#[allow(dead_code)] u8);

    let mut game = Game::new();
    let short = game.world.spawn((Trail(vec![1]), Opaque(0)));
    let long = game.world.spawn(Trail(vec![1; 50_000]));
    let [trail, opaque] = ["Trail", "Opaque"].map(|name| game.key(name));
    let shown = json!({"key": trail, "text": "Trail([1])", "fields": null});
    assert_eq!(game.card(short, &trail), shown);
    let unshown = json!({"key": opaque, "text": null, "fields": null});
    assert_eq!(game.card(short, &opaque), unshown);
    let card = game.card(long, &trail);
    let text = card["text"].as_str().unwrap();
    assert!(text.ends_with('…') && text.len() < 21_000);
}

#[test]
fn a_queue_shows_its_newest_event() {
    let mut game = Game::new();
    game.world.send(Steps(1));
    game.world.send(Steps(2));
    let view = game.ask(json!({"ask": "pipeline"})).unwrap();
    assert_eq!(view["events"][0]["newest"], "2");
}

#[test]
fn a_handle_is_found_without_reading_any_name() {
    #[derive(Component, Clone)]
    #[meta(name = "Name")]
    struct Unreadable;
    impl std::fmt::Debug for Unreadable {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("a name has been read")
        }
    }

    let mut game = Game::new();
    game.world.spawn(Unreadable);
    let sought = game.world.spawn(Steps(0));
    let mut search = |text: String| game.ask(json!({"ask": "entities", "search": text}));
    assert_eq!(search(sought.to_string()).unwrap()["only"], json!(sought));
    assert_eq!(search("77v7".to_owned()).unwrap()["total"], 0);
    assert_mentions(
        search("ann".to_owned()).unwrap_err(),
        &["a name has been read"],
    );
}

#[test]
fn each_system_has_one_verdict_which_says_what_keeps_it_from_running() {
    #[derive(Component, Clone, Debug, PartialEq)]
    enum Screen {
        Menu,
        Playing,
    }
    fn twice(_: Inc<&Steps>, _: Inc<&Steps>, _: Inc<&Name>) {}
    fn look(_: Inc<&Steps>) {}

    let walkers = Mask::builder().inc::<Steps>().build().unwrap();
    let builder = Pipeline::builder().add_state(Screen::Menu).add_systems((
        twice,
        look.named("playing").in_state(Screen::Playing),
        look.named("rare").every(1000),
        look.named("set up").on::<ecs::Init>(),
        look.named("woken")
            .reacts_to(&walkers, [ecs::Trigger::Entered]),
    ));
    let mut game = Game::with(World::new(), builder);
    let walker = game.world.spawn(Steps(0));
    game.frame();
    game.step("frame");
    let view = game
        .ask(json!({"ask": "entity", "entity": walker}))
        .unwrap();
    let summary = |verdict: &serde_json::Value| {
        let aspects = verdict["aspects"].as_array().unwrap().len();
        json!([
            verdict["path"][0],
            aspects,
            verdict["has_run"],
            verdict["is_reactive"],
            verdict["obstacle"]
        ])
    };
    let verdicts = Vec::from_iter(view["systems"].as_array().unwrap().iter().map(summary));
    let expected = json!([
        ["twice", 2, true, false, null],
        ["playing", 1, false, false, "the game is not in its state"],
        ["rare", 1, false, false, null],
        [
            "set up",
            1,
            false,
            false,
            "runs only when the game begins or ends"
        ],
        ["woken", 1, false, true, null],
    ]);
    assert_eq!(json!(verdicts), expected);
}
