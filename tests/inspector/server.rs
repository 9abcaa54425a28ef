//! Who gets in, and what becomes of bad and slow requests.

use std::io::{Read, Write};
use std::net::TcpStream;

use ecs::{ErrorKind, Inspector};
use serde_json::json;

use crate::common::assert_mentions;
use crate::game::{Game, Steps};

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
