//! Changing a pipeline after it has been built.

use ecs::SystemSelector;

use crate::control::Actor;
use crate::*;

#[test]
fn a_system_added_late_has_a_whole_life() {
    let builder = Pipeline::builder()
        .add_system(says("once").on::<ecs::Init>())
        .add_system(says("end").layer(Layer::END));
    let mut game = Game::new(builder);

    let cast = SystemGroup::new("cast")
        .add_system(Actor(true))
        .add_system(says("extra"));
    game.pipeline.add_system(cast, &mut game.world).unwrap();
    assert_eq!(game.frame(), "once init run extra end post");

    let actor = SystemSelector::of::<Actor>();
    game.pipeline.remove(actor, &mut game.world).unwrap();
    assert_eq!(game.frame(), "destroy extra end");

    game.pipeline
        .add_system(Actor(false), &mut game.world)
        .unwrap();
    game.pipeline.remove("cast", &mut game.world).unwrap();
    assert_eq!(game.frame(), "init end");

    game.pipeline.clear(&mut game.world).unwrap();
    assert_eq!(game.frame(), "destroy");
    assert_eq!(game.pipeline.systems().count(), 0);
}

fn wander(mut said: ResMut<Said>) {
    said.0.push("wander");
}

#[test]
fn a_function_selects_its_own_system() {
    let mut game = Game::new(Pipeline::builder().add_systems((wander, says("rest"))));

    game.pipeline.set_enabled(wander, false).unwrap();
    assert!(!game.pipeline.is_enabled(wander).unwrap());
    assert_eq!(game.frame(), "rest");

    game.pipeline.set_enabled(wander, true).unwrap();
    assert_eq!(game.frame(), "wander rest");

    game.pipeline.remove(wander, &mut game.world).unwrap();
    assert_eq!(game.frame(), "rest");
    assert_mentions(game.pipeline.is_enabled(wander).unwrap_err(), &["`wander`"]);
}

#[test]
fn whatever_converts_to_a_selector_selects() {
    struct Wandering;

    impl From<Wandering> for SystemSelector {
        fn from(_: Wandering) -> Self {
            Self::function(wander)
        }
    }

    fn check(selector: impl Into<SystemSelector>) {
        let mut game = Game::new(Pipeline::builder().add_system(wander));
        game.pipeline.set_enabled(selector, false).unwrap();
        assert_eq!(game.frame(), "");
    }

    check("wander");
    check(String::from("wander"));
    check(SystemSelector::function(wander));
    check(Wandering);
}

#[test]
fn a_system_added_before_init_waits_for_it() {
    let mut world = World::new();
    world.insert_resource(Said::default());
    let mut pipeline = Pipeline::builder().build(&mut world).unwrap();
    pipeline.add_system(Actor(true), &mut world).unwrap();
    assert!(world.resource::<Said>().unwrap().0.is_empty());
    pipeline.init(&mut world).unwrap();
    assert_eq!(world.resource::<Said>().unwrap().0, ["init"]);
}

#[test]
fn a_refused_system_leaves_the_pipeline_as_it_was() {
    let mut game = Game::new(
        Pipeline::builder()
            .add_unique(Actor(true))
            .add_system(says("plain")),
    );
    let before = format!("{:?}", game.pipeline);
    let Game { world, pipeline } = &mut game;
    let failing_init = (|| Err("no assets")).on::<ecs::Init>();
    for (result, word) in [
        (pipeline.add_unique(Actor(true), world), "only one"),
        (pipeline.add_system(Actor(true), world), "only one"),
        (pipeline.add_unique(says("same type"), world), "only one"),
        (pipeline.add_system(|_: Injected<u8>| {}, world), "`u8`"),
        (
            pipeline.add_system(says("lost").layer(Layer::new("nowhere")), world),
            "`nowhere`",
        ),
        (pipeline.add_system(failing_init, world), "no assets"),
        (
            pipeline.add_system(says("foreign"), &mut World::new()),
            "built on world",
        ),
        (pipeline.remove("nobody", world), "`nobody`"),
    ] {
        assert_mentions(result.unwrap_err(), &[word]);
    }
    assert_eq!(format!("{:?}", game.pipeline), before);
    assert_eq!(game.frame(), "init run plain post");
}

#[test]
fn run_once_goes_through_every_process() {
    let mut game = Game::new(Pipeline::builder());
    game.world
        .run_once(Actor(true).layer(Layer::new("undeclared")))
        .unwrap();
    assert_eq!(game.said(), "init run post draw destroy");
}
