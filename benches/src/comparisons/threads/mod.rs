//! Parallel loops and pipelines, against plain ones with the same bodies.

mod heavy_rows;
mod queueing;

use std::rc::Rc;

use super::variant::Variant;
use super::{Comparison, WholeGame, whole_games};
use crate::measure::Contender;
use crate::style::{FOR_EACH, PARALLEL};

pub fn all() -> Vec<Comparison> {
    let games = whole_games();
    let mut all = Vec::new();
    for (name, variant) in [
        ("loops", Variant::ParallelLoops),
        ("pipeline", Variant::ParallelPipeline),
    ] {
        all.extend(games.iter().map(|game| against_plain(game, name, variant)));
    }
    all.extend([
        Comparison::new(
            "threads_heavy_rows",
            "200 rows of about 50 µs each",
            || {
                [
                    heavy_rows::ours::<PARALLEL>(),
                    plain(heavy_rows::ours::<FOR_EACH>()),
                ]
            },
        ),
        Comparison::new(
            "threads_commands",
            "400,000 rows, of which one in a hundred queues a command",
            || {
                [
                    queueing::ours::<PARALLEL>(),
                    plain(queueing::ours::<FOR_EACH>()),
                ]
            },
        ),
        Comparison::new(
            "threads_commands_bevy",
            "the same, against `ParallelCommands`",
            || [queueing::ours::<PARALLEL>(), queueing::bevy()],
        ),
    ]);
    all
}

fn against_plain(game: &WholeGame, name: &str, variant: Variant) -> Comparison {
    let name = format!("threads_{name}_{}", game.world);
    let ours = Rc::clone(&game.ours);
    Comparison::new(&name, game.what, move || {
        [ours(variant), plain(ours(Variant::ForEach))]
    })
}

fn plain(contender: Contender) -> Contender {
    Contender {
        name: "one thread",
        ..contender
    }
}
