use std::time::Duration;

use crate::*;

fn breaks_once(mut has_broken: Local<bool>, mut control: Control) {
    if !std::mem::replace(&mut *has_broken, true) {
        control.request_break();
    }
}

#[test]
fn a_break_pauses_in_the_middle_of_a_loop() {
    let twice = SystemGroup::new("twice")
        .add_system(breaks_once)
        .add_system(says("a"))
        .add_system(says("off").disabled());
    let builder = Pipeline::builder()
        .parallel()
        .add_system(twice.fixed_step(Duration::from_secs(1), 9, || Duration::from_secs(2)))
        .add_system(says("post").on::<ecs::PostRun>())
        .add_system(says("drawn").on::<Draw>());
    let mut game = Game::new(builder);
    assert_eq!([game.frame(), game.frame()], ["", ""]);
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    assert_eq!(
        (game.said(), game.pipeline.is_paused()),
        ("drawn".into(), true)
    );
    assert_mentions(
        game.pipeline.clear(&mut game.world).unwrap_err(),
        &["paused", "`resume`"],
    );

    let steps = [(); 6].map(|()| {
        game.pipeline
            .step(&mut game.world)
            .unwrap()
            .unwrap()
            .name()
            .to_owned()
    });
    assert_eq!(steps, ["a", "breaks_once", "a", "post", "breaks_once", "a"]);
    assert_eq!(game.said(), "a a post a");
    game.pipeline.resume(&mut game.world).unwrap();
    assert_eq!([game.said(), game.frame()], ["a post", "a a post"]);
}

#[test]
fn a_break_during_init_pauses_before_the_first_frame() {
    let builder = Pipeline::builder()
        .add_system(breaks_once.on::<ecs::Init>())
        .add_system(says("ready").on::<ecs::Init>());
    let mut game = Game::new(builder.add_system(says("run")));
    assert_eq!(
        (game.frame(), game.pipeline.is_paused()),
        ("ready".into(), true)
    );
    game.pipeline.resume(&mut game.world).unwrap();
    assert_eq!(game.frame(), "run");
}

#[test]
fn profiling_counts_runs_matches_and_markers() {
    fn movement(_: Movers, _: Inc<&Frozen>) {
        (0..3).for_each(|_| drop(ecs::marker("inner")));
        std::thread::sleep(Duration::from_millis(1));
    }
    let skipped = |_: Single<Inc<&Health>>| {};
    let mut game = Game::new(
        Pipeline::builder()
            .parallel()
            .add_system(movement)
            .add_system(skipped)
            .add_system(says("hud").on::<Draw>()),
    );
    game.world.spawn_batch([(Position(0), Velocity(0)); 7]);
    game.frame();
    assert!(game.pipeline.profile().systems().is_empty());

    game.pipeline.set_profiling(true);
    (0..2).for_each(|_| game.run().unwrap());
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    game.pipeline.set_profiling(false);
    game.frame();
    let profile = game.pipeline.profile();
    let [movement, hud] = profile.systems() else {
        panic!("{profile}")
    };
    let timing = movement.timing();
    assert_eq!(
        (
            timing.runs(),
            movement.matches(),
            movement.markers()[0].1.runs()
        ),
        (2, &[7, 0][..], 6)
    );
    assert!(Duration::ZERO < timing.mean() && timing.mean().max(timing.last()) <= timing.worst());
    assert_eq!((hud.system().name(), hud.process()), ("hud", "Draw"));
    let table = profile.to_string();
    let words = |line: usize| {
        table
            .lines()
            .nth(line)
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        words(0),
        [
            "system", "process", "runs", "last", "mean", "worst", "matched"
        ]
    );
    assert_eq!(
        [&words(1)[..3], &words(2)[..2]].concat(),
        ["movement", "Run", "2", "inner", "6"]
    );
}

#[test]
fn debug_shows_names_and_values() {
    #[derive(Component, Debug)]
    enum Mood {
        Calm,
    }
    let mut game = Game::new(
        Pipeline::builder().add_system(
            SystemGroup::new("all")
                .add_system(says("a").every(2))
                .layer(Layer::END),
        ),
    );
    let e = game.world.spawn((Position(1), Frozen, Mood::Calm));
    game.world.insert_resource(Health(3));
    assert_eq!(
        format!("{:?}", game.world),
        "World { len: 1, resources: [Health(3), Said, Seen], entities: [0v0 [Frozen, Mood: Calm, Position(1)]] }"
    );
    assert_eq!(
        format!("{:?}", game.pipeline),
        "Pipeline { END: [all (Run) [a (Run, every 2 turns)]] }"
    );
    assert_eq!(format!("{:?}", Group::from_iter([e])), "{0v0}");
    game.world.spawn_batch((0..5000).map(Position));
    assert!(format!("{:?}", game.world).ends_with("[Position(98)]], .. }"));
}
