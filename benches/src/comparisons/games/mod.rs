//! Whole games of 120 small systems, beside hecs, bevy_ecs and sky_ecs.

mod bevy;
mod hecs;
mod ours;
mod plan;
mod sky;

use std::rc::Rc;

use super::WholeGame;
use plan::Game;

pub fn all() -> Vec<WholeGame> {
    let worlds = [
        ("400", "400 entities", 400, false, 0),
        ("4k", "4,000 entities", 4_000, false, 0),
        (
            "4k_inserted",
            "4,000, each made by `spawn(())` and inserts",
            4_000,
            true,
            0,
        ),
        (
            "100k_inserted",
            "100,000, made the same way",
            100_000,
            true,
            0,
        ),
        (
            "4k_statuses",
            "4,000, with 40 statuses set or cleared in each frame",
            4_000,
            false,
            40,
        ),
    ];
    let games = worlds.map(|(world, what, entities, is_piecemeal, toggles)| {
        let game = Game {
            entities,
            is_piecemeal,
            toggles,
        };
        WholeGame {
            game: "game",
            world,
            what,
            ours: Rc::new(move |variant| ours::game(game, variant)),
            peers: Box::new(move || [hecs::game(game), bevy::game(game), sky::game(game)]),
        }
    });
    games.into()
}
