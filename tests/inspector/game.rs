//! A small game with an inspector, and a client for it.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use ecs::Inspector;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(unique)]
pub struct Name(pub String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steps(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[meta(hidden)]
pub struct Secret(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(transient)]
pub struct Sprite(pub u8);

fn walk(mut walkers: Inc<&mut Steps>, stride: LentRef<u8>) {
    walkers.for_each(|steps| steps.0 = steps.0.wrapping_add(*stride));
}

pub struct Game {
    pub world: World,
    pub pipeline: Pipeline,
    pub inspector: Inspector,
    pub address: SocketAddr,
    pub query: String,
}

impl Game {
    pub fn new() -> Self {
        Self::with(
            World::new(),
            Pipeline::builder().add_system(walk).add_system(walk),
        )
    }

    pub fn with(mut world: World, builder: ecs::PipelineBuilder) -> Self {
        let pipeline = builder.build_and_init(&mut world).unwrap();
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

    pub fn frame(&mut self) {
        self.pipeline.lend_ref(&1_u8).run(&mut self.world).unwrap();
        self.inspector.poll(&mut self.pipeline, &mut self.world);
    }

    /// Polls, without running frames, until the response has come.
    pub fn exchange(&mut self, request: String) -> String {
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
        client.join().unwrap().unwrap()
    }

    /// The status and the body of the response.
    pub fn send(&mut self, request: String) -> (u16, String) {
        let response = self.exchange(request);
        (
            response[9..12].parse().unwrap(),
            response.split_once("\r\n\r\n").unwrap().1.to_owned(),
        )
    }

    pub fn post(&self, body: &str) -> String {
        format!(
            "POST /ask{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            self.query,
            body.len()
        )
    }

    pub fn ask(&mut self, ask: Value) -> Result<Value, String> {
        match self.send(self.post(&ask.to_string())) {
            (200, body) => Ok(serde_json::from_str(&body).unwrap()),
            (_, message) => Err(message),
        }
    }

    pub fn key(&mut self, name: &str) -> Value {
        let overview = self.ask(json!({"ask": "overview"})).unwrap();
        overview["types"]
            .as_array()
            .unwrap()
            .iter()
            .find(|ty| ty["name"] == name)
            .map_or(Value::Null, |ty| ty["key"].clone())
    }

    /// The text and the fields of one component, as the page gets them.
    pub fn card(&mut self, entity: Entity, key: &Value) -> Value {
        let view = self
            .ask(json!({"ask": "entity", "entity": entity}))
            .unwrap();
        let mut cards = view["components"].as_array().unwrap().iter();
        let card = cards.find(|card| card["key"] == *key);
        card.cloned().unwrap_or_default()
    }

    pub fn edit(
        &mut self,
        entity: Entity,
        key: &Value,
        path: &[&str],
        text: &str,
    ) -> Result<Value, String> {
        self.ask(json!({"ask": "edit", "entity": entity, "key": key, "path": path, "text": text}))
    }

    /// Undoes an edit, for which there must be nothing to confirm.
    pub fn undo(&mut self) {
        assert_eq!(self.ask(json!({"ask": "undo"})), Ok(json!({})));
    }

    /// Asks for a change that must have warnings, agrees to those of one action, and returns their text.
    pub fn confirm(&mut self, ask: Value, action: &str) -> String {
        let query = self.ask(ask.clone()).unwrap();
        let answer = self.ask(agreeing(ask, &query, action)).unwrap();
        assert_eq!(answer["choices"], Value::Null);
        let warnings = warnings(&query, action).iter();
        warnings
            .map(|warning| warning["text"].as_str().unwrap())
            .collect()
    }

    /// Has the page step the paused game by a "frame" or a "system".
    pub fn step(&mut self, by: &str) {
        self.ask(json!({"ask": "advance", "by": by})).unwrap();
        self.frame();
    }

    pub fn scrub(&mut self, mut moment: Value) {
        moment["ask"] = "scrub".into();
        self.ask(moment).unwrap();
    }

    pub fn time(&mut self) -> Value {
        self.ask(json!({"ask": "overview"})).unwrap()["time"].take()
    }

    /// Asks until the game has finished searching.
    pub fn ask_fully(&mut self, ask: Value) -> Value {
        loop {
            let answer = self.ask(ask.clone()).unwrap();
            if answer["searching"] != true {
                return answer;
            }
        }
    }
}

fn warnings<'q>(query: &'q Value, action: &str) -> &'q [Value] {
    let mut choices = query["choices"].as_array().into_iter().flatten();
    let choice = choices.find(|choice| choice["action"] == action);
    let choice = choice.unwrap_or_else(|| panic!("{query} does not offer {action}"));
    choice["warnings"].as_array().unwrap()
}

/// The request that the page sends when a person chooses `action` in the dialog for `query`.
pub fn agreeing(mut ask: Value, query: &Value, action: &str) -> Value {
    let tokens = Vec::from_iter(warnings(query, action).iter().map(|own| &own["token"]));
    ask["consent"] = json!({"stage": "confirmed", "action": action, "tokens": tokens});
    ask
}
