//! Looking back: the figures are those of the frame that is shown, and nothing writes to it.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ecs::prelude::*;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::seeded;
use crate::game::{Game, Sprite, Steps};

#[derive(Process)]
struct Draw;

fn walk(mut walkers: Inc<&mut Steps>) {
    walkers.for_each(|steps| steps.0 += 1);
}

fn scrub(game: &mut Game, frame: u64) {
    game.scrub(json!({"frame": frame}));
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
    game.world.insert(walker, Steps(98)).unwrap();
    game.frame();
    assert_eq!(game.world.get(walker), Some(&Steps(1)));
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
    scrub(&mut game, 3);
    assert_eq!(game.world.get(walker), Some(&Steps(56)));
}

#[test]
fn transient_components_wait_for_their_entities_and_their_hooks_hear_only_of_a_loss() {
    for has_hooks in [false, true] {
        let mut game = Game::new();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let [first, second, alone] = [true, true, false].map(|is_lasting| {
            game.step("frame");
            let entity = game.world.spawn(Sprite(game.world.len() as u8));
            if is_lasting {
                game.world.insert(entity, Steps(0)).unwrap();
            }
            entity
        });
        if has_hooks {
            let [added, removed] = [(); 2].map(|()| Arc::clone(&heard));
            game.world
                .on_add::<Sprite>(move |_, _, _| added.lock().unwrap().push(99));
            game.world
                .on_remove::<Sprite>(move |_, old, _| removed.lock().unwrap().push(old.0));
        }
        game.step("frame");
        let sprites = |game: &Game| {
            [first, second, alone].map(|entity| Some(game.world.get::<Sprite>(entity)?.0))
        };
        for (frame, expected) in [
            (1, [None; 3]),
            (3, [Some(0), Some(1), None]),
            (4, [Some(0), Some(1), Some(2)]),
            (2, [Some(0), None, None]),
        ] {
            scrub(&mut game, frame);
            game.frame();
            assert_eq!(sprites(&game), expected, "{frame}");
        }
        assert_eq!(*heard.lock().unwrap(), [0; 0]);

        game.step("frame");
        let namesake = game.world.spawn(Sprite(9));
        game.world.insert(namesake, Steps(0)).unwrap();
        assert_eq!(namesake, second);
        game.step("frame");
        scrub(&mut game, 2);
        scrub(&mut game, 4);
        assert_eq!(sprites(&game), [Some(0), Some(9), None]);
        heard.lock().unwrap().sort_unstable();
        assert_eq!(
            *heard.lock().unwrap(),
            if has_hooks { &[1, 2, 99][..] } else { &[] }
        );
    }
}

#[test]
fn a_required_transient_component_keeps_its_value_unless_hooks_renew_it() {
    #[derive(Component, Clone)]
    #[component(requires(Sprite = Sprite(0)))]
    struct Drawn;

    for (has_hooks, expected) in [(false, 7), (true, 0)] {
        let mut game = Game::new();
        if has_hooks {
            game.world.on_remove::<Sprite>(|_, _, _| {});
        }
        game.step("frame");
        let entity = game.world.spawn((Drawn, Sprite(7)));
        game.step("frame");
        scrub(&mut game, 1);
        scrub(&mut game, 2);
        assert_eq!(game.world.get(entity), Some(&Sprite(expected)));
    }
}

#[test]
fn the_game_goes_on_rightly_from_each_step_of_a_change_of_state() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Mode(u8);
    #[derive(Component, Clone)]
    struct Log(String);

    for back in 0..=4 {
        let logs = |text: &'static str| (move |mut log: ResMut<Log>| log.0 += text).named(text);
        let change = |mut mode: ResMut<State<Mode>>| mode.set(Mode(1));
        let builder = Pipeline::builder()
            .init_resource(Log(String::new()))
            .add_state(Mode(0))
            .add_systems((logs("a"), logs("b")).on_exit(Mode(0)))
            .add_systems((logs("c"), logs("d")).on_enter(Mode(1)))
            .add_systems((logs("0"), change).in_state(Mode(0)))
            .add_system(logs("1").in_state(Mode(1)));
        let mut game = Game::with(World::new(), builder);
        let moments = ["frame", "system", "system", "system", "system"].map(|by| {
            game.step(by);
            game.time()["now"].take()
        });
        game.scrub(moments[back].clone());
        (0..2).for_each(|_| game.step("frame"));
        assert_eq!(game.world.resource::<Log>().unwrap().0, "0abcd11", "{back}");
    }
}

#[test]
fn a_break_in_a_later_process_does_not_turn_time_back() {
    let halt = |mut control: ecs::Control| control.request_break();
    let builder = Pipeline::builder().add_systems((halt.on::<Draw>(), walk.on::<Draw>()));
    let mut game = Game::with(World::new(), builder);
    game.frame();
    let before = game.time()["now"].take();
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    let time = game.time();
    assert_eq!((&time["now"], &time["paused"]), (&before, &json!(true)));
}

#[test]
fn a_verdict_does_not_guess_in_which_of_several_frames_a_system_has_run() {
    let mut game = Game::with(World::new(), Pipeline::builder().add_system(walk.every(2)));
    let walker = game.world.spawn(Steps(0));
    game.time();
    (0..2).for_each(|_| game.pipeline.run(&mut game.world).unwrap());
    let view = game
        .ask(json!({"ask": "entity", "entity": walker}))
        .unwrap();
    assert_eq!(view["systems"][0].get("has_run"), Some(&Value::Null));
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

#[test]
fn the_tags_of_a_transient_link_go_with_it() {
    #[derive(Relation)]
    #[relation(transient)]
    struct Highlights;

    let mut game = Game::new();
    let old = game.world.spawn(Steps(0));
    game.step("frame");
    let new = game.world.spawn(Steps(0));
    game.world.link(new, Highlights, old).unwrap();
    game.step("frame");
    scrub(&mut game, 1);
    scrub(&mut game, 2);
    let is_linked = game.world.links::<Highlights>().target(new).is_some();
    assert_eq!(game.world.has::<ecs::Outgoing<Highlights>>(new), is_linked);
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_present_is_as_it_was_after_any_look_back(
        rounds in prop::collection::vec((0..5_u8, any::<u8>(), prop::collection::vec(0..8_u64, 0..3)), 4..10),
    ) {
        let mut game = Game::new();
        let mut entities = Vec::new();
        let mut checkpoint = game.world.snapshot().unwrap();
        for (deed, number, visits) in rounds {
            let world = &mut game.world;
            match deed {
                0 => entities.push(world.spawn(Sprite(number))),
                1 => _ = entities.get(usize::from(number % 4)).map(|&entity| world.despawn(entity)),
                2 if number % 2 == 0 => checkpoint = world.snapshot().unwrap(),
                2 => world.restore(&checkpoint).unwrap(),
                _ => entities.push(world.spawn((Steps(0), Sprite(number)))),
            }
            game.step("frame");
            let present = game.time()["now"].take();
            let content = |world: &World| Vec::from_iter(entities.iter().map(|&entity| format!("{:?}", world.entity(entity).ok())));
            let before = content(&game.world);
            for frame in visits {
                scrub(&mut game, frame);
                game.frame();
            }
            game.scrub(present);
            prop_assert_eq!(content(&game.world), before);
        }
    }
}
