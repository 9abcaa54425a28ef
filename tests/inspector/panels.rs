//! Figures that the game adds, observers, and a game that is replicated while it is inspected.

use ecs::prelude::*;
use ecs::{Add, On};
use ecs_net::{Client, Protocol, Replicated, Server};
use serde_json::json;

use crate::game::{Game, Secret, Steps};

#[test]
fn figures_are_asked_of_the_game_only_while_their_tab_is_open() {
    let mut game = Game::new();
    let unwanted = || -> [(u8, u8, u8); 0] { panic!("nobody has asked") };
    game.inspector.set_panel("Engine", unwanted);
    game.time();
    game.inspector.set_panel("Engine", unwanted);
    assert_eq!(
        game.ask(json!({"ask": "overview"})).unwrap()["panels"],
        json!(["Engine"])
    );

    let ask = json!({"ask": "panel", "title": "Engine"});
    game.ask(ask.clone()).unwrap();
    game.inspector
        .set_panel("Engine", || (0..).map(|number| ("Audio", number, 0.5)));
    game.inspector.set_panel("Engine", unwanted);
    let panel = game.ask(ask).unwrap();
    assert_eq!(panel["figures"][1], json!(["Audio", "1", "0.5"]));
    assert_eq!(panel["has_more"], true);
}

#[test]
fn an_observer_is_listed_before_it_is_called_and_with_its_calls() {
    fn greet(_: On<Add<Steps>>, _: Inc<&mut Steps>) {}

    let mut game = Game::new();
    game.world.add_observer(greet).unwrap();
    game.world.add_observer(|_: On<Add<Secret>>| {}).unwrap();
    let observers =
        |game: &mut Game| game.ask(json!({"ask": "pipeline"})).unwrap()["observers"].take();
    let [listed] = &observers(&mut game).as_array().unwrap().clone()[..] else {
        panic!()
    };
    assert_eq!(
        [&listed["name"], &listed["event"], &listed["writes"][0]],
        ["greet", "On<Add<Steps>>", "Steps"]
    );

    game.world.spawn_batch([Steps(0), Steps(0)]);
    game.frame();
    assert_eq!(observers(&mut game)[0]["cost"]["in_frame"]["runs"], 2);
}

#[test]
fn a_client_follows_the_edits_and_rewinds_of_its_server_whose_figures_are_its_stats() {
    let mut game = Game::new();
    let protocol = Protocol::new().component::<Steps>();
    let mut server = Server::new(protocol.clone(), &mut game.world).unwrap();
    let mut mirror = World::new();
    let mut client = Client::new(protocol, &mut mirror).unwrap();
    let id = server.connect();
    let walker = game.world.spawn((Replicated, Steps(0)));
    let key = game.key("Steps");
    let mut seen_by_client = |game: &mut Game| {
        for _ in 0..5 {
            server.tick(&mut game.world).unwrap();
            for (_, channel, bytes) in server.outgoing() {
                client.receive(channel, &bytes).unwrap();
            }
            client.tick(&mut mirror).unwrap();
            for (channel, bytes) in client.outgoing() {
                server.receive(id, channel, &bytes).unwrap();
            }
        }
        let local = client.local(walker)?;
        mirror.get::<Steps>(local).map(|steps| steps.0)
    };

    game.step("frame");
    game.step("frame");
    game.edit(walker, &key, &[], "40").unwrap();
    assert_eq!(seen_by_client(&mut game), Some(40));
    for (frame, steps) in [(1, 2), (2, 40)] {
        game.scrub(json!({"frame": frame}));
        assert_eq!(seen_by_client(&mut game), Some(steps));
    }
    game.ask(json!({"ask": "despawn", "entity": walker}))
        .unwrap();
    assert_eq!(seen_by_client(&mut game), None);
    game.confirm(json!({"ask": "undo"}), "Rewind");
    assert_eq!(seen_by_client(&mut game), Some(40));

    let stats = server.stats(id).unwrap();
    let figures = server.figures();
    let has =
        |label: &str, value: String| figures.contains(&(id.to_string(), label.to_owned(), value));
    assert!(has(
        "Bytes of Steps",
        stats.bytes_by_type["Steps"].to_string()
    ));
    assert!(has(
        "Round trip",
        format!("{:.1} ticks", stats.round_trip.unwrap())
    ));
    let received = (
        "This client".to_owned(),
        "Bytes received".to_owned(),
        stats.bytes_sent.to_string(),
    );
    assert!(client.figures().contains(&received));
}
