use ecs::{DespawnOnExit, Disabled, Snapshot, State};

use crate::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
enum Screen {
    Menu,
    Level(u8),
}

#[derive(Component, Clone, PartialEq)]
struct Paused(bool);

use Screen::{Level, Menu};

fn screens() -> PipelineBuilder {
    Pipeline::builder().add_state(Menu).add_systems((
        says("frame"),
        says("menu").in_state(Menu),
        says("+menu").on_enter(Menu),
        says("-menu").on_exit(Menu),
        says("+level").on_enter(Level(1)).on_enter(Level(2)),
        says("-level").on_exit(Level(1)),
    ))
}

fn goes_to(next: Screen) -> SystemConfig {
    (move |mut screen: ResMut<State<Screen>>| screen.set(next)).named("goes_to")
}

impl Game {
    fn set<S: Component + Clone>(&mut self, next: S) {
        self.world.resource_mut::<State<S>>().unwrap().set(next);
    }
}

#[test]
fn a_state_changes_at_the_start_of_the_next_run() {
    let mut game = Game::new(screens());
    assert_eq!(
        [game.said(), game.frame(), game.frame()],
        ["", "+menu frame menu", "frame menu"]
    );
    game.set(Level(2));
    game.set(Level(1));
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    assert_eq!(game.frame(), "-menu +level frame");
    game.set(Level(1));
    assert_eq!(game.frame(), "-level +level frame");
    game.set(Level(2));
    assert_eq!(game.frame(), "-level +level frame");
    assert_mentions(
        game.pipeline.describe(),
        &["on entering Level(2)", "in state Menu", "OnExit"],
    );
}

#[test]
fn a_state_that_is_left_before_the_first_run_is_never_entered() {
    let mut game = Game::new(screens().add_system(goes_to(Level(1)).on::<ecs::Init>()));
    assert_eq!(game.frame(), "+level frame");
}

#[test]
fn exit_systems_redirect_and_enter_systems_wait_for_the_next_run() {
    let mut game = Game::new(screens().add_systems((
        goes_to(Level(2)).on_exit(Menu),
        goes_to(Menu).on_enter(Level(2)),
    )));
    game.frame();
    game.set(Level(1));
    assert_eq!(
        [game.frame(), game.frame()],
        ["-menu +level frame", "+menu frame menu"]
    );
}

#[test]
fn types_change_in_the_order_of_adding_and_groups_enter_as_one() {
    let pause = SystemGroup::new("pause").add_systems((says("+a"), says("+b")));
    let mut game = Game::new(
        screens()
            .add_state(Paused(true))
            .add_state(Menu)
            .add_system(pause.on_enter(Paused(true)).order(-1)),
    );
    assert_eq!(game.frame(), "+menu +a +b frame menu");
}

#[test]
fn scoped_entities_go_between_exit_and_enter() {
    let count =
        |expected| (move |all: Opt<&Disabled>| assert_eq!(all.count(), expected)).named("count");
    let mut game =
        Game::new(screens().add_systems((count(4).on_exit(Menu), count(1).on_enter(Level(1)))));
    let panel = game.world.spawn(DespawnOnExit(Menu));
    game.world.spawn_child(panel, Position(0)).unwrap();
    game.world.spawn((DespawnOnExit(Menu), Disabled));
    let other = game.world.spawn(DespawnOnExit(Level(1)));
    game.frame();
    game.set(Level(1));
    game.frame();
    assert!(game.world.len() == 1 && game.world.is_alive(other));
}

#[test]
fn a_restore_in_the_middle_of_a_change_ends_it() {
    let restore = |world: &mut World, snapshot: LentRef<Snapshot>| world.restore(&snapshot);
    let mut game = Game::new(screens().add_system(restore.on_exit(Level(1))));
    game.frame();
    let snapshot = game.world.snapshot().unwrap();
    game.set(Level(1));
    game.frame();
    game.set(Level(2));
    game.pipeline
        .lend_ref(&snapshot)
        .run(&mut game.world)
        .unwrap();
    assert_eq!(
        [game.said(), game.frame()],
        ["-level frame menu", "frame menu"]
    );
}

#[test]
fn a_paused_pipeline_steps_through_a_change() {
    let mut game = Game::new(screens());
    game.frame();
    game.pipeline.pause();
    game.set(Level(1));
    assert_eq!(game.frame(), "");
    let steps = [(); 4].map(|()| {
        game.pipeline
            .step(&mut game.world)
            .unwrap()
            .unwrap()
            .name()
            .to_owned()
    });
    assert_eq!(steps, ["-menu", "+level", "frame", "frame"]);
}

#[test]
fn misuse_is_a_build_error() {
    let error = |system| build_error(screens().add_system(system));
    assert_mentions(
        error(says("a").in_state(Paused(true))),
        &["`a`", "`Paused`", "add_state"],
    );
    assert_mentions(
        error(says("a").on_exit(Paused(true))),
        &["`a`", "`Paused`", "add_state"],
    );
    assert_mentions(
        error(says("a").in_state(Menu).in_state(Level(1))),
        &["could never run", "run_if"],
    );
    assert_mentions(
        build_error(screens().add_state(Level(1))),
        &["`Screen`", "first values"],
    );

    let mut game = Game::new(screens());
    game.world
        .run_once(says("elsewhere").in_state(Menu))
        .unwrap();
    assert_eq!(game.said(), "elsewhere");
}
