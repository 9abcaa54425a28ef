//! The inspector's server, as a client sees it. `tests/browser` drives the page.

mod common;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use common::assert_mentions;
use ecs::prelude::*;
use ecs::{ErrorKind, Inspector};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(unique)]
struct Name(String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Steps(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[meta(hidden)]
struct Secret(u8);

fn walk(mut walkers: Inc<&mut Steps>, stride: LentRef<u8>) {
    walkers.for_each(|steps| steps.0 = steps.0.wrapping_add(*stride));
}

struct Game {
    world: World,
    pipeline: Pipeline,
    inspector: Inspector,
    address: SocketAddr,
    query: String,
}

impl Game {
    fn new() -> Self {
        let mut world = World::new();
        let pipeline = Pipeline::builder()
            .add_system(walk)
            .add_system(walk)
            .build_and_init(&mut world)
            .unwrap();
        let inspector = Inspector::start_on((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let (address, query) = inspector
            .url()
            .strip_prefix("http://")
            .unwrap()
            .split_once('/')
            .unwrap();
        Self {
            address: address.parse().unwrap(),
            query: query.to_owned(),
            world,
            pipeline,
            inspector,
        }
    }

    fn frame(&mut self) {
        self.pipeline.lend_ref(&1_u8).run(&mut self.world).unwrap();
        self.inspector.poll(&mut self.pipeline, &mut self.world);
    }

    /// Polls, without running frames, until the response has come.
    fn send(&mut self, request: String) -> (u16, String) {
        let mut stream = TcpStream::connect(self.address).unwrap();
        let client = std::thread::spawn(move || {
            stream
                .write_all(request.as_bytes())
                .and_then(|()| std::io::read_to_string(stream))
        });
        while !client.is_finished() {
            self.inspector.poll(&mut self.pipeline, &mut self.world);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let response = client.join().unwrap().unwrap();
        (
            response[9..12].parse().unwrap(),
            response.split_once("\r\n\r\n").unwrap().1.to_owned(),
        )
    }

    fn post(&self, body: &str) -> String {
        format!(
            "POST /ask{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            self.query,
            body.len()
        )
    }

    fn ask(&mut self, ask: Value) -> Result<Value, String> {
        match self.send(self.post(&ask.to_string())) {
            (200, body) => Ok(serde_json::from_str(&body).unwrap()),
            (_, message) => Err(message),
        }
    }

    fn key(&mut self, name: &str) -> Value {
        let overview = self.ask(json!({"ask": "overview"})).unwrap();
        overview["types"]
            .as_array()
            .unwrap()
            .iter()
            .find(|ty| ty["name"] == name)
            .map_or(Value::Null, |ty| ty["key"].clone())
    }
}

#[test]
fn only_the_right_host_origin_and_token_get_in() {
    let mut game = Game::new();
    let (own, query) = (game.address.to_string(), game.query.clone());
    let cases = [
        (
            query.clone(),
            format!("Host: {own}\r\nOrigin: http://{own}"),
            200,
        ),
        (query.clone(), "Host: localhost:9".to_owned(), 200),
        (query.clone(), "Host: [::1]".to_owned(), 200),
        (query.clone(), "Host: localhost.example".to_owned(), 403),
        (query.clone(), "Host: 192.0.2.1".to_owned(), 403),
        (query.clone(), "Accept: */*".to_owned(), 403),
        (
            query.clone(),
            format!("Host: {own}\r\nOrigin: http://elsewhere.example"),
            403,
        ),
        (query.clone(), format!("Host: {own}\r\nOrigin: null"), 403),
        (
            query[..query.len() - 1].to_owned(),
            format!("Host: {own}"),
            403,
        ),
        (
            format!("{}x", &query[..query.len() - 1]),
            format!("Host: {own}"),
            403,
        ),
        ("?token=".to_owned(), format!("Host: {own}"), 403),
        (String::new(), format!("Host: {own}"), 403),
        (format!("other{query}"), format!("Host: {own}"), 404),
    ];
    for (target, headers, status) in cases {
        assert_eq!(
            game.send(format!("GET /{target} HTTP/1.1\r\n{headers}\r\n\r\n"))
                .0,
            status,
            "{target} {headers}"
        );
    }
    assert_ne!(query, Game::new().query);
}

#[test]
fn malformed_and_oversized_requests_are_refused() {
    let mut game = Game::new();
    let requests = [
        ("\0\0\0\r\n\r\n".to_owned(), 400),
        (game.post("{"), 400),
        (game.post(&"[".repeat(10_000)), 400),
        (game.post(r#"{"ask": "entity", "entity": "nobody"}"#), 400),
        (game.post(&" ".repeat(300_000)), 413),
        (game.post("").replace("Length: 0", "Length: -1"), 413),
        (format!("GET /{}", "a".repeat(40_000)), 431),
    ];
    for (request, status) in requests {
        assert_eq!(game.send(request).0, status);
    }
}

#[test]
fn silent_clients_hold_nobody_up_and_are_dropped() {
    let mut game = Game::new();
    let mut silent: Vec<_> = (0..8)
        .map(|_| TcpStream::connect(game.address).unwrap())
        .collect();
    silent[0]
        .write_all(game.post("{}").trim_end_matches('}').as_bytes())
        .unwrap();
    game.frame();
    assert!(game.ask(json!({"ask": "memory"})).is_ok());
    for stream in &mut silent {
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 408");
    }
}

#[test]
fn an_edit_that_timed_out_is_never_made() {
    let mut game = Game::new();
    let e = game.world.spawn(Steps(0));
    let mut stream = TcpStream::connect(game.address).unwrap();
    stream
        .write_all(
            game.post(&json!({"ask": "despawn", "entity": e}).to_string())
                .as_bytes(),
        )
        .unwrap();
    assert_mentions(std::io::read_to_string(stream).unwrap(), &["503", "poll"]);
    game.frame();
    assert!(game.world.is_alive(e));
}

#[test]
fn a_busy_port_is_an_error_until_its_inspector_is_dropped() {
    let mut game = Game::new();
    game.ask(json!({"ask": "overview"})).unwrap();
    let error = Inspector::start_on(game.address).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert_mentions(error, &[&game.address.to_string(), "start_on"]);
    drop(game.inspector);
    assert!(Inspector::start_on(game.address).is_ok());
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
        (json!(ann), &steps, "(300)", "not a `Steps`"),
        (json!(ann), &steps, "(1) (2)", "trailing"),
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
    assert_eq!(
        steps_after(json!({"ask": "switch", "system": 1, "enabled": false})),
        0
    );
    assert_eq!(steps_after(advance("resume")), 1);
}
