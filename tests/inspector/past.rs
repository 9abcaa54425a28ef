//! Looking back: the figures are those of the frame that is shown, and nothing writes to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::game::{Game, Steps};

#[derive(Process)]
struct Draw;

fn walk(mut walkers: Inc<&mut Steps>) {
    walkers.for_each(|steps| steps.0 += 1);
}

fn scrub(game: &mut Game, frame: u64) {
    game.ask(json!({"ask": "scrub", "frame": frame})).unwrap();
}

#[test]
fn a_past_frame_is_drawn_but_not_written() {
    let drawn = Arc::new(AtomicU8::new(0));
    let screen = Arc::clone(&drawn);
    let paint = move |walkers: Inc<&Steps>| {
        walkers
            .iter()
            .for_each(|steps| screen.store(steps.0, Relaxed))
    };
    let builder = Pipeline::builder().add_systems((
        walk,
        walk.named("meddle").on::<Draw>(),
        (|mut commands: Commands| _ = commands.spawn(Steps(0))).on::<Draw>(),
        paint.on::<Draw>(),
    ));
    let mut game = Game::with(World::new(), builder);
    let walker = game.world.spawn(Steps(0));
    (0..3).for_each(|_| game.step("frame"));
    scrub(&mut game, 1);
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    assert_eq!((drawn.load(Relaxed), game.world.len()), (1, 1));

    // The game's own code cannot be held back, but what it writes is neither shown nor gone on from.
    game.world.insert(walker, Steps(99)).unwrap();
    game.step("frame");
    assert_eq!(game.world.get(walker), Some(&Steps(2)));

    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    assert_eq!(game.world.get(walker), Some(&Steps(3)));
}

#[test]
fn a_world_that_the_game_restores_over_a_past_frame_becomes_the_present() {
    let mut game = Game::new();
    let walker = game.world.spawn(Steps(50));
    let checkpoint = game.world.snapshot().unwrap();
    (0..3).for_each(|_| game.step("frame"));
    scrub(&mut game, 1);
    game.world.restore(&checkpoint).unwrap();
    assert_eq!(game.time()["later"], 0);
    assert_eq!(game.world.get(walker), Some(&Steps(50)));
}

/// The cost of each system in the frame that is shown.
fn costs(game: &mut Game) -> Vec<Value> {
    let view = game.ask(json!({"ask": "pipeline"})).unwrap();
    let systems = view["layers"][0]["systems"].as_array().unwrap().iter();
    systems
        .map(|system| system["cost"]["in_frame"].clone())
        .collect()
}

#[test]
fn runs_and_matches_are_those_of_the_frame_that_is_shown() {
    let builder = Pipeline::builder().add_systems((walk, walk.named("rare").every(2)));
    let mut game = Game::with(World::new(), builder);
    for _ in 0..4 {
        game.world.spawn(Steps(0));
        game.step("frame");
    }
    let mut rare_runs = Vec::new();
    for frame in 1..=4 {
        scrub(&mut game, frame);
        let [each, rare] = &costs(&mut game)[..] else {
            panic!()
        };
        assert_eq!(
            [&each["runs"], &each["matches"]],
            [&json!(1), &json!([frame])]
        );
        let has_run = rare["has_run"] == true;
        assert_eq!(
            rare["matches"],
            if has_run { json!([frame]) } else { json!([]) }
        );
        assert_eq!(rare["seconds"] == 0.0, !has_run);
        rare_runs.push(has_run);
    }
    assert!(rare_runs.windows(2).all(|pair| pair[0] != pair[1]));
    // The page was opened after this moment.
    scrub(&mut game, 0);
    assert_eq!(costs(&mut game), [Value::Null, Value::Null]);
}

#[test]
fn a_frame_in_which_profiling_began_again_is_not_said_to_be_measured() {
    let mut game = Game::new();
    game.step("frame");
    game.pipeline.set_profiling(false);
    game.pipeline.set_profiling(true);
    game.pipeline.resume(&mut game.world).unwrap();
    game.frame();
    assert_eq!(costs(&mut game)[0], Value::Null);
    game.frame();
    assert_eq!(costs(&mut game)[0]["runs"], 1);
}

#[test]
fn a_game_that_only_takes_steps_is_stepped_and_resumed() {
    let step = Duration::from_millis(10);
    let simulation = SystemGroup::new("simulation").add_system(walk);
    let builder = Pipeline::builder().add_system(simulation.fixed_step(step, 1, move || step));
    let mut game = Game::with(World::new(), builder);
    game.world.spawn(Steps(0));
    for (by, taken) in [("frame", 1), ("system", 1), ("resume", 5)] {
        game.ask(json!({"ask": "advance", "by": by})).unwrap();
        let outcome = game.pipeline.run_steps("simulation", 5, &mut game.world);
        assert_eq!(outcome.unwrap(), taken);
    }
    let view = game.ask(json!({"ask": "pipeline"})).unwrap();
    assert_eq!(view["frames_measured"], 5);
}

#[test]
fn a_clone_that_panics_ends_rewinding_and_not_the_game() {
    #[derive(Component)]
    struct Fragile(#[allow(dead_code)] u8);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            panic!("it cannot be cloned")
        }
    }

    let mut game = Game::new();
    game.world.spawn(Fragile(0));
    game.step("frame");
    assert_eq!(
        game.time()["problem"],
        "the game panicked: it cannot be cloned"
    );
}
