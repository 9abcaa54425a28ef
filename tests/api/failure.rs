use std::sync::Arc;

use ecs::OnFailure;

use crate::*;

fn fails_once(mut has_failed: Local<bool>) -> Result<(), std::num::ParseIntError> {
    let text = if std::mem::replace(&mut *has_failed, true) {
        "1"
    } else {
        "one"
    };
    text.parse::<i32>().map(drop)
}

fn panics_once(mut has_panicked: Local<bool>) {
    assert!(std::mem::replace(&mut *has_panicked, true), "boom");
}

#[test]
fn by_default_the_first_failure_stops_the_process() {
    let builder = Pipeline::builder()
        .add_system(says("a"))
        .add_system(fails_once)
        .add_system(says("b"))
        .add_system(panics_once);
    let mut game = Game::new(builder.add_system(says("c").on::<ecs::PostRun>()));
    let error = game.run().unwrap_err();
    assert_eq!(
        (error.system(), error.kind(), game.said()),
        (Some("fails_once"), ErrorKind::Other, "a".into())
    );
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    assert_eq!(
        error.to_string(),
        "system `fails_once`: invalid digit found in string"
    );
    assert_eq!(
        (panic_message(|| game.run()), game.said()),
        ("boom".into(), "a b".into())
    );
    assert_eq!(game.frame(), "a b c");
}

#[test]
fn the_log_policy_goes_on_in_any_process() {
    let builder = Pipeline::builder()
        .on_failure(OnFailure::Log)
        .add_system(fails_once.on::<Draw>())
        .add_system(panics_once.on::<Draw>())
        .add_system(
            SystemGroup::new("gated")
                .add_system(says("never"))
                .on::<Draw>()
                .run_if(|_: Res<Health>| true),
        )
        .add_system(says("drawn").on::<Draw>());
    let mut game = Game::new(builder);
    let lines = logs::logged(|| game.pipeline.process::<Draw>(&mut game.world).unwrap());
    assert_mentions(
        &lines[0],
        &["ERROR ecs::pipeline", "`fails_once`", "invalid digit"],
    );
    assert_mentions(&lines[1], &["`panics_once` panicked: boom"]);
    assert_mentions(&lines[2], &["`gated`", "resource `Health`"]);
    assert_eq!(game.said(), "drawn");
}

#[test]
fn a_failed_system_leaks_neither_values_nor_handles() {
    #[derive(Component)]
    struct Holder(#[allow(dead_code)] Arc<()>);
    for panics in [false, true] {
        let (token, (sender, handles)) = (Arc::new(()), std::sync::mpsc::channel());
        let held = token.clone();
        let system = move |mut commands: Commands, mut control: Control| {
            sender.send(commands.spawn(Holder(held.clone()))).unwrap();
            control.request_break();
            assert!(!panics);
            Err("failed")
        };
        let mut game = Game::new(
            Pipeline::builder()
                .on_failure(OnFailure::Log)
                .add_system(system),
        );
        (0..100).for_each(|_| game.run().unwrap());
        assert_eq!(
            (
                Arc::strong_count(&token),
                game.world.len(),
                game.pipeline.is_paused()
            ),
            (2, 0, false)
        );
        // The one slot is used again and again, and never under the same handle.
        let handles: Vec<_> = handles
            .try_iter()
            .map(|e| (e.index(), e.generation()))
            .collect();
        assert_eq!(
            handles,
            Vec::from_iter((0..100).map(|generation| (0, generation)))
        );
    }
}

#[test]
fn calls_out_of_turn_are_clear_errors() {
    let mut world = World::new();
    let mut pipeline = Pipeline::builder().build(&mut world).unwrap();
    assert_mentions(
        pipeline.run(&mut world).unwrap_err(),
        &["`run`", "before `init`"],
    );
    assert_mentions(
        pipeline.process::<Draw>(&mut world).unwrap_err(),
        &["before `init`"],
    );
    pipeline.init(&mut world).unwrap();
    assert_mentions(pipeline.init(&mut world).unwrap_err(), &["`init`", "again"]);
    assert_mentions(
        pipeline.process::<ecs::Init>(&mut world).unwrap_err(),
        &["`Init`", "only once"],
    );
    pipeline.destroy(&mut world).unwrap();
    assert_eq!(
        pipeline.run(&mut world).unwrap_err().kind(),
        ErrorKind::WrongState
    );
    assert_mentions(
        pipeline.destroy(&mut world).unwrap_err(),
        &["after `destroy`"],
    );
}

#[test]
fn a_failed_init_can_be_tried_again() {
    let mut world = World::new();
    world.insert_resource(Said::default());
    let setup = SystemGroup::new("setup")
        .add_system(says("a"))
        .add_system(fails_once)
        .add_system(says("b"));
    let mut pipeline = Pipeline::builder()
        .add_system(setup.on::<ecs::Init>())
        .build(&mut world)
        .unwrap();
    assert!(pipeline.init(&mut world).is_err() && pipeline.run(&mut world).is_err());
    pipeline.init(&mut world).unwrap();
    assert_eq!(world.resource::<Said>().unwrap().0, ["a", "b"]);
}

#[test]
fn another_world_is_refused_even_when_swapped_in() {
    let (mut game, mut other) = (
        Game::new(Pipeline::builder().add_system(says("a"))),
        World::new(),
    );
    let error = game.pipeline.run(&mut other).unwrap_err();
    assert_mentions(
        error,
        &[&game.world.id().to_string(), &other.id().to_string()],
    );

    let directly = (|world: &mut World| *world = World::new()).named("swap");
    let by_command =
        (|mut commands: Commands| commands.run(|world| *world = World::new())).named("swap");
    for swap in [directly, by_command] {
        let builder = Pipeline::builder()
            .on_failure(OnFailure::Log)
            .parallel()
            .add_system(swap)
            .add_system(says("a").every(2));
        let error = Game::new(builder).run().unwrap_err();
        assert_eq!(
            (error.kind(), error.system()),
            (ErrorKind::WrongWorld, Some("swap"))
        );
    }
}
