//! Tuples of systems, and their settings.

use std::time::Duration;

use ecs::{Init, PreInit, Trigger};

use super::*;

#[derive(Component, Clone, Debug, PartialEq)]
enum Screen {
    Menu,
    Playing,
}

#[derive(System)]
#[system(run, layer = Layer::END)]
struct Late;

impl Late {
    fn run(&mut self, mut said: ResMut<Said>) {
        said.0.push("late");
    }
}

fn game_of<M>(systems: impl ecs::IntoSystems<M>) -> Game {
    let builder = Pipeline::builder().add_state(Screen::Menu);
    Game::new(builder.add_systems(systems))
}

fn go_to(screen: Screen, game: &mut Game) {
    let state = game.world.resource_mut::<State<Screen>>();
    state.unwrap().set(screen);
}

fn ab() -> (SystemConfig, SystemConfig) {
    (says("a"), says("b"))
}

#[test]
fn states_reach_each_system_at_any_depth() {
    let mut game = game_of((
        (says("walk"), (says("fight"), ab().every(2))).in_state(Screen::Playing),
        (says("in"), says("side")).on_enter(Screen::Playing),
        (says("out"), says("door")).on_exit(Screen::Menu),
    ));
    assert_eq!(game.frame(), "");
    go_to(Screen::Playing, &mut game);
    assert_eq!(game.frame(), "out door in side walk fight");
    assert_eq!(game.frame(), "walk fight a b");
}

#[test]
fn a_state_is_checked_before_the_conditions_of_a_member() {
    let needs_health = says("a").run_if(|health: Res<Health>| health.0 > 0);
    let mut game = game_of(((needs_health,), says("b")).in_state(Screen::Playing));
    assert_eq!(game.frame(), "");
}

#[test]
fn members_keep_their_layers_and_others_can_come_between() {
    let mut game = game_of((
        (Late, says("a"), says("b")).in_state(Screen::Menu),
        says("between").after("a").before("b"),
        says("c"),
    ));
    assert_eq!(game.frame(), "a between b c late");
}

#[test]
fn the_nearest_place_wins_and_a_tuple_beats_an_attribute() {
    let inner = (says("end"),).layer(Layer::END);
    let early = (inner, says("own").layer(Layer::BASIC), Late).layer(Layer::BEGIN);
    let ordered = (says("x"), says("y").order(-2)).order(-1);
    let mut game = game_of((says("first"), early, ordered));
    assert_eq!(game.frame(), "late y x first own end");
}

#[test]
fn constraints_move_all_members_in_their_order() {
    let mut game = game_of((says("x"), ab().before("x")));
    assert_eq!(game.frame(), "a b x");

    // Only `a` is held back by `y`, but `b` must not overtake it.
    let plugin = says("y").after("z").before("a");
    let mut game = game_of((says("x"), ab().after("x"), says("z"), plugin));
    assert_eq!(game.frame(), "x z y a b");

    let other = (says("c"), says("d")).before("a");
    let mut game = game_of((ab().before("x"), says("x"), other));
    assert_eq!(game.frame(), "c d a b x");
}

#[test]
fn a_condition_is_asked_once_for_all() {
    let is_quiet = |said: Res<Said>| said.0.is_empty();
    // Tuples with the same systems are no namesakes, as groups would be.
    let mut game = game_of((ab().run_if(is_quiet), ab().run_if(is_quiet)));
    assert_eq!(game.frame(), "a b");
}

#[test]
fn members_take_each_step_together() {
    let step = Duration::from_millis(10);
    let mut game = game_of(ab().fixed_step(step, 5, move || step * 2));
    assert_eq!(game.frame(), "a b a b");

    let mut game = game_of(ab().repeat_while(9, |said: Res<Said>| said.0.len() < 3));
    assert_eq!(game.frame(), "a b a b");
}

#[test]
fn a_rate_counts_inside_the_state_in_either_order() {
    for tuple in [
        ab().in_state(Screen::Playing).every(2),
        ab().every(2).in_state(Screen::Playing),
    ] {
        let mut game = game_of(tuple);
        assert_eq!(game.frame(), "");
        go_to(Screen::Playing, &mut game);
        assert_eq!([game.frame(), game.frame()], ["", "a b"]);
    }
}

#[test]
fn each_member_of_a_disabled_tuple_has_its_own_switch() {
    for tuple in [ab().disabled(), ab().disabled().run_if(|| true)] {
        let mut game = game_of(tuple);
        assert_eq!(game.frame(), "");
        game.pipeline.set_enabled("b", true).unwrap();
        assert_eq!(game.frame(), "b");
    }
}

#[test]
fn a_named_tuple_is_a_group() {
    let joiners = (says("c"), says("d")).in_group("pair");
    let mut game = game_of((joiners, ab().named("pair").disabled()));
    assert_eq!(game.frame(), "");
    game.pipeline.run_group("pair", &mut game.world).unwrap();
    assert_eq!(game.said(), "a b c d");
}

#[test]
fn processes_triggers_and_skipping_reach_each_member() {
    let mut game = game_of((
        (says("set"), says("up")).on::<Init>(),
        ab().reacts_to(&mask_of::<Health>(), [Trigger::Entered])
            .in_state(Screen::Playing)
            .skip_while_disabled(),
    ));
    assert_eq!(game.said(), "set up");
    game.world.spawn(Health(1));
    assert_eq!(game.frame(), "");
    go_to(Screen::Playing, &mut game);
    assert_eq!(game.frame(), "");
    game.world.spawn(Health(1));
    assert_eq!([game.frame(), game.frame()], ["a b", ""]);
}

#[test]
fn a_tuple_goes_wherever_a_system_does() {
    struct Early;

    impl Module for Early {
        const LAYER: Option<Layer> = Some(Layer::BEGIN);

        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .add_systems((Late, says("m")).in_state(Screen::Menu))
                .add_systems((says("n").layer(Layer::BEGIN), says("o")).every(1))
        }
    }

    let group = SystemGroup::new("group")
        .add_systems(ab().order(1))
        .add_system((says("c"), (says("d"),).in_state(Screen::Playing)));
    let builder = Pipeline::builder().add_state(Screen::Menu);
    let builder = builder.add_system(group).add_module(Early);
    let mut game = Game::new(builder.add_unique((Late, says("u").order(1))));
    // All that `says` makes has one type, so `u` counts as being there.
    assert_eq!(game.frame(), "m n o c a b late");

    game.world.run_once(ab().run_if(|| true)).unwrap();
    game.world.run_once(ab().after("absent")).unwrap();
    assert_eq!(game.said(), "a b a b");
}

#[test]
fn a_built_pipeline_adds_all_of_a_tuple_or_none() {
    let mut game = game_of((says("x"),));
    let tuple = (
        says("init").on::<Init>().in_group("new"),
        says("pre").on::<PreInit>(),
        SystemGroup::new("new"),
        ab().before("x"),
    );
    game.pipeline.add_system(tuple, &mut game.world).unwrap();
    assert_eq!(game.said(), "pre init");

    let fails = (|| Err::<(), _>("no")).on::<Init>();
    for bad in [
        says("bad").after("absent"),
        says("bad").in_group("absent"),
        fails,
    ] {
        let joiner = says("c").in_group("other");
        let tuple = (joiner, SystemGroup::new("other"), says("d"), bad);
        assert!(game.pipeline.add_system(tuple, &mut game.world).is_err());
        assert_eq!(game.frame(), "a b x");
    }
    let twice = game.pipeline.add_unique((Late, Late), &mut game.world);
    assert_eq!(twice.unwrap_err().kind(), ErrorKind::Duplicate);
}

#[test]
fn a_tuple_that_runs_as_one_has_one_layer() {
    let mut game = game_of(((Late, Late).every(1), says("a")));
    assert_eq!(game.frame(), "a late late");
    let mut game = game_of((says("a"), (Late, says("b")).every(1).layer(Layer::BEGIN)));
    assert_eq!(game.frame(), "late b a");

    let error = build_error(Pipeline::builder().add_systems((Late, says("b")).every(2)));
    assert_mentions(error, &["system `Late`", "`(Late, b)`", "take it out"]);
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let refusal = |tuple: SystemConfig| build_error(Pipeline::builder().add_systems(tuple));
    assert_mentions(refusal(ab().every(0)), &["`(a, b)`", "is zero"]);
    assert_mentions(refusal(ab().before("a")), &["cannot run before itself"]);
    assert_mentions(refusal(ab().in_state(Screen::Menu)), &["add_state"]);

    let joiner = says("a").in_group("group");
    let error = refusal((joiner, says("b")).every(2));
    assert_mentions(error, &["a tuple that runs as one", "cannot join"]);

    let error = build_error(Pipeline::builder().add_unique(ab().every(2)));
    assert_mentions(error, &["`add_unique`", ".named(..)"]);
}

#[test]
fn other_tuples_keep_their_own_methods() {
    trait Sum {
        fn order(&self) -> i32;
    }

    impl Sum for (i32, i32) {
        fn order(&self) -> i32 {
            self.0 + self.1
        }
    }

    assert_eq!((1, 2).order(), 3);
}
