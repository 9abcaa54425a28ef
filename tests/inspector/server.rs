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
        (query.clone(), "Accept: */*".to_owned(), 400),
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
        ("page/app.js".to_owned(), format!("Host: {own}"), 200),
        (
            "page/app.js".to_owned(),
            "Host: localhost.example".to_owned(),
            403,
        ),
        ("page/../ask".to_owned(), format!("Host: {own}"), 404),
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
        (format!("GET /{}", "a".repeat(40_000)), 414),
        (format!("GET / HTTP/1.1\r\nA: {}", "a".repeat(40_000)), 431),
        (
            format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(100)),
            431,
        ),
        ("GET / HTTP/2.0\r\n\r\n".to_owned(), 505),
        ("GET / HTTP\r\n\r\n".to_owned(), 400),
        (
            game.post("")
                .replace("Host: localhost", "Host: localhost\r\nHost: localhost"),
            400,
        ),
    ];
    for (request, status) in requests {
        assert_eq!(game.send(request).0, status);
    }
}

#[test]
fn a_body_whose_length_is_unclear_is_refused_and_not_acted_on() {
    let mut game = Game::new();
    let post = game.post(r#"{"ask":"pause"}"#);
    for (headers, status) in [
        ("Content-Length: -15", 400),
        ("Content-Length: +15", 400),
        ("Content-Length: 0xf", 400),
        ("Content-Length: ", 400),
        ("Content-Length: 15, 16", 400),
        ("Content-Length: 15\r\nContent-Length: 16", 400),
        ("Content-Length: 99999999999999999999999", 413),
        ("Transfer-Encoding: Chunked", 411),
        ("Transfer-Encoding: chunked\r\nContent-Length: 15", 400),
        ("Transfer-Encoding: gzip", 400),
        ("Transfer-Encoding: gzip, chunked", 501),
    ] {
        let request = post.replace("Content-Length: 15", headers);
        assert_eq!(game.send(request).0, status, "{headers}");
        assert!(!game.pipeline.is_paused());
    }
    let expecting = post.replace("Host", "Expect: 100-continue\r\nHost");
    let response = game.exchange(expecting.replace("/ask", "http://localhost/ask"));
    assert!(response.starts_with("HTTP/1.1 100 \r\n\r\nHTTP/1.1 200"));
    assert!(game.pipeline.is_paused());
}

#[test]
fn head_gets_the_headers_of_get_and_a_wrong_method_is_told_the_right_ones() {
    let mut game = Game::new();
    let query = game.query.clone();
    let mut send = |method, path: &str| {
        game.exchange(format!(
            "{method} {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        ))
    };
    for path in [
        &format!("/{query}"),
        &format!("/ask{query}"),
        "/page/style.css",
        "/",
    ] {
        let whole = send("GET", path);
        let (head, body) = whole.split_once("\r\n\r\n").unwrap();
        assert!(!body.is_empty());
        assert_eq!(send("HEAD", path), format!("{head}\r\n\r\n"));
    }
    assert_mentions(
        send("GET", &format!("/ask{query}")),
        &["405", "Allow: POST"],
    );
    assert_mentions(
        send("PUT", &format!("/{query}")),
        &["405", "Allow: GET, HEAD"],
    );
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
