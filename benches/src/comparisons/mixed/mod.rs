//! A game that walks, follows handles, queues commands and toggles statuses, beside hecs, bevy_ecs and sky_ecs.

#![allow(clippy::type_complexity, reason = "a system spells out its query")]

mod bevy;
mod components;
mod hecs;
mod ours;
mod population;
mod rules;
mod sky;

use std::rc::Rc;

use super::WholeGame;
use super::variant::{Variant, in_style_of};
use crate::measure::{Contender, back_to_back, case, contender};
use rules::Player;

/// By then every bullet and spark has been replaced, and the statuses have reached their usual numbers.
const WARM_UP_FRAMES: u32 = 40;

pub fn all() -> Vec<WholeGame> {
    let worlds = [
        ("1k", "A mixed game, 1,000 entities", 1_000),
        ("20k", "A mixed game, 20,000", 20_000),
        ("400k", "A mixed game, 400,000", 400_000),
    ];
    let games = worlds.map(|(world, what, entities)| WholeGame {
        game: "mixed",
        world,
        what,
        ours: Rc::new(move |variant| {
            let game = in_style_of!(variant, ours::game);
            let player = game(entities, variant.world(), variant.builder());
            play("aspect-ecs", entities, player)
        }),
        peers: Box::new(move || {
            [
                play("hecs", entities, hecs::game(entities)),
                play("bevy_ecs", entities, bevy::game(entities)),
                play("sky_ecs", entities, sky::game(entities)),
            ]
        }),
    });
    games.into()
}

fn play<P: Player + 'static>(name: &'static str, entities: usize, mut player: P) -> Contender {
    for _ in 0..WARM_UP_FRAMES {
        player.frame();
    }
    let frames = (400_000 / entities as u32).clamp(2, 200);
    let sample = move |player: &mut P| back_to_back(frames, || player.frame());
    contender(name, case(player, sample, P::checksum))
}
