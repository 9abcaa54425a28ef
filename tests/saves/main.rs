//! Saves, checksums, and picking a run up again.

/// Declares saved components, each after its id.
macro_rules! saved {
    ($($id:literal $item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[component(save = $id)]
        $item
    )*};
}

mod bad_input;
mod changed_types;
mod checksums;
#[path = "../common/mod.rs"]
mod common;
mod composing;
mod decisions;
mod determinism;
mod fixtures;
mod forms;
mod game;
mod generated;
mod incremental;
mod loading;
mod migrations;
mod prefabs;
mod progress;
mod replay;
mod resuming;
mod shapes;
mod transients;
mod updates;
mod versions;
mod views;

use common::assert_mentions;
use common::logs::logged;
use ecs::prelude::*;
use ecs::{ErrorKind, LoadOptions, SaveOptions};
use game::*;
use serde::{Deserialize, Serialize};

fn forms() -> [SaveOptions; 2] {
    [SaveOptions::binary(), SaveOptions::text()]
}

fn text_of(world: &mut World) -> String {
    String::from_utf8(world.save(&SaveOptions::text()).unwrap()).unwrap()
}

/// A fresh world with the save's content.
fn loaded(save: impl AsRef<[u8]>) -> World {
    let mut world = empty_world();
    world.load(save, &LoadOptions::replace()).unwrap();
    world
}

/// The error of a load, which must leave the world as it was.
#[track_caller]
fn refusal(save: impl AsRef<[u8]>) -> ecs::Error {
    let mut world = Game::after(3).world;
    let before = world.save(&SaveOptions::binary()).unwrap();
    let error = world.load(&save, &LoadOptions::replace()).unwrap_err();
    assert!(world.save(&SaveOptions::binary()).unwrap() == before);
    assert_eq!(world.spawn(Mark), Game::after(3).world.spawn(Mark));
    error
}
