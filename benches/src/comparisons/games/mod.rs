//! Whole games of 120 small systems, beside hecs and bevy_ecs.

mod bevy;
mod hecs;
mod ours;
mod plan;

use super::Comparison;
use ours::Style;
use plan::Game;

pub fn all() -> Vec<Comparison> {
    let games = [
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
    let styles = [
        ("for", Style::For),
        ("for_each", Style::ForEach),
        ("pools", Style::Pools),
    ];
    let comparisons =
        games
            .into_iter()
            .flat_map(|(name, what, entities, is_piecemeal, toggles)| {
                let game = Game {
                    entities,
                    is_piecemeal,
                    toggles,
                };
                styles.map(|(suffix, style)| {
                    Comparison::new(&format!("game_{name}_{suffix}"), what, move || {
                        [ours::game(game, style), hecs::game(game), bevy::game(game)]
                    })
                })
            });
    comparisons.collect()
}
