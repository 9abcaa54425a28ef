//! A change of state happens whole, in one order, and at the same step at any frame rate.

use std::time::Duration;

use crate::diary::Music::{Silent, Theme};
use crate::diary::Screen::{Menu, Playing};
use crate::diary::*;
use crate::*;

fn with_both_states(is_music_first: bool) -> PipelineBuilder {
    if is_music_first {
        return Pipeline::builder().add_state(Silent).add_state(Menu);
    }
    Pipeline::builder().add_state(Menu).add_state(Silent)
}

fn sets<S: Component + Clone>(next: S) -> ecs::SystemConfig {
    (move |mut state: ResMut<State<S>>| state.set(next.clone())).named("sets")
}

#[test]
fn all_exits_and_despawns_come_before_all_entries() {
    for is_music_first in [false, true] {
        let is_empty = (|all: Entities| assert!(all.is_empty())).on_enter(Playing);
        let systems = (
            note("+playing").on_enter(Playing),
            is_empty,
            note("-silent").on_exit(Silent),
        );
        let mut game = Game::new(with_both_states(is_music_first).add_systems(systems));
        game.frames(1);
        game.world.spawn(DespawnOnExit(Silent));
        game.set(Playing);
        game.set(Theme);
        assert_eq!(game.frames(1), "-silent +playing");
    }
}

#[test]
fn an_entry_that_sets_another_state_has_one_effect_in_either_order() {
    for is_music_first in [false, true] {
        let mut game = Game::new(with_both_states(is_music_first).add_systems((
            sets(Theme).on_enter(Menu),
            note("+silent").on_enter(Silent),
            note("-silent").on_exit(Silent),
            note("+theme").on_enter(Theme),
        )));
        assert_eq!(
            [game.frames(1), game.frames(1)],
            ["+silent", "-silent +theme"]
        );
    }
}

#[test]
fn what_hooks_spawn_during_an_exit_goes_too() {
    let mut game = Game::new(Pipeline::builder().add_state(Playing));
    game.world
        .on_despawn::<Health>(|_, &Health(lives), _, commands| {
            if lives != 0 {
                commands.spawn((Health(lives - 1), DespawnOnExit(Playing)));
            }
        });
    game.frames(1);
    game.world.spawn((Health(3), DespawnOnExit(Playing)));
    game.set(Playing);
    game.frames(1);
    assert!(game.world.is_empty());

    game.world.spawn((Health(-1), DespawnOnExit(Playing)));
    game.set(Menu);
    assert_mentions(
        game.pipeline.run(&mut game.world).unwrap_err(),
        &["`DespawnOnExit`", "an end"],
    );
}

#[test]
fn a_state_that_was_never_entered_is_not_half_exited() {
    let mut game = Game::new(
        Pipeline::builder()
            .add_state(Playing)
            .add_system(note("exit").on_exit(Playing)),
    );
    game.world.spawn(DespawnOnExit(Playing));
    game.set(Playing);
    assert_eq!((game.frames(1), game.world.len()), (String::new(), 1));
}

#[test]
fn after_a_failure_the_next_run_does_the_rest_of_the_change() {
    let fails_once = || {
        |mut has_failed: Local<bool>| {
            if std::mem::replace(&mut *has_failed, true) {
                Ok(())
            } else {
                Err("not yet")
            }
        }
    };
    let exit = SystemGroup::new("exit").add_systems((note("-a"), fails_once(), note("-b")));
    let entry = SystemGroup::new("entry").add_systems((note("+a"), fails_once(), note("+b")));
    let systems = (exit.on_exit(Menu), entry.on_enter(Playing), note("frame"));
    let mut game = Game::new(Pipeline::builder().add_state(Menu).add_systems(systems));
    game.frames(1);
    game.set(Playing);
    let runs = [(); 3].map(|()| (game.pipeline.run(&mut game.world).is_ok(), game.written()));
    assert_eq!(
        runs,
        [
            (false, "-a".into()),
            (false, "-b +a".into()),
            (true, "+b frame".into())
        ]
    );
}

#[test]
fn on_enter_runs_once_whatever_the_rate_of_its_group() {
    let group = |name| SystemGroup::new(name).add_system(note(name).on_enter(Menu));
    let stepped = group("stepped").fixed_step(Duration::from_secs(1), 8, || Duration::from_secs(3));
    let mut game = Game::new(
        Pipeline::builder()
            .add_state(Menu)
            .add_systems((group("slow").every(5), stepped)),
    );
    assert_eq!(game.frames(10), "slow stepped");
}

#[test]
fn a_group_that_is_itself_on_enter_may_repeat() {
    let dig = SystemGroup::new("dig").add_systems((note("a"), note("b")));
    let dig = dig
        .repeat_while(9, |diary: Res<Diary>| diary.0.len() < 4)
        .on_enter(Menu);
    assert_eq!(
        Game::new(Pipeline::builder().add_state(Menu).add_system(dig)).frames(2),
        "a b a b"
    );
}

#[test]
fn on_enter_leaves_the_condition_of_its_group_what_it_waits_for() {
    let has_hit = |hits: EventReader<Score>| !hits.is_empty();
    let hud = SystemGroup::new("hud")
        .add_system(note("draw"))
        .run_if(has_hit);
    let systems = (hud, note("plugin").on_enter(Menu).in_group("hud"));
    let mut game = Game::new(Pipeline::builder().add_state(Menu).add_systems(systems));
    game.world.send(Score(1));
    assert_eq!(game.frames(3), "plugin draw");
}

#[test]
fn a_pipeline_whose_on_enter_another_has_passed_over_fails() {
    let builder = || {
        Pipeline::builder()
            .add_state(Menu)
            .add_system(note("+menu").on_enter(Menu))
    };
    let mut game = Game::new(builder());
    let mut view = builder().build_and_init(&mut game.world).unwrap();
    let mut bystander = Pipeline::builder()
        .add_state(Menu)
        .build_and_init(&mut game.world)
        .unwrap();
    assert_eq!(game.frames(1), "+menu");
    assert_mentions(
        view.run(&mut game.world).unwrap_err(),
        &["another pipeline", "on entering Menu"],
    );
    bystander.run(&mut game.world).unwrap();
}

/// What a game writes in 420 ms. Its third step ends it, and a clock takes steps in any state.
fn game_over(frame_ms: u64) -> String {
    fn end(diary: Res<Diary>, mut screen: ResMut<State<Screen>>) {
        if diary.0.iter().filter(|line| **line == "play").count() == 3 {
            screen.set(Menu);
        }
    }
    let play = SystemGroup::new("play")
        .add_systems((note("play"), end))
        .in_state(Playing);
    let step = SystemGroup::new("step").add_systems((play, note("tick")));
    let step = step.fixed_step(Duration::from_millis(10), 16, move || {
        Duration::from_millis(frame_ms)
    });
    let systems = (step, note("over").on_enter(Menu));
    Game::new(Pipeline::builder().add_state(Playing).add_systems(systems))
        .frames(420 / frame_ms as usize)
}

#[test]
fn a_game_that_ends_itself_takes_the_same_steps_at_any_frame_rate() {
    let expected = "play tick ".repeat(3) + "over" + &" tick".repeat(39);
    for frame_ms in [5, 10, 20, 70] {
        assert_eq!(game_over(frame_ms), expected, "{frame_ms} ms");
    }
}

#[test]
fn a_system_that_could_never_run_is_refused() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Zoom(f32);

    let in_play = |member| {
        SystemGroup::new("play")
            .add_system(member)
            .in_state(Playing)
    };
    for system in [
        in_play(note("a").in_state(Menu)),
        in_play(note("a").on_enter(Menu)),
        note("a").on_exit(Menu).in_state(Playing),
        note("a").in_state(Zoom(f32::NAN)),
    ] {
        let builder = Pipeline::builder()
            .add_state(Menu)
            .add_state(Zoom(1.0))
            .add_system(system);
        assert_mentions(refusal(builder), &["`a`", "could never run"]);
    }
    let either = in_play(note("a").on_enter(Menu).on_enter(Playing));
    assert_eq!(
        Game::new(Pipeline::builder().add_state(Playing).add_system(either)).frames(1),
        "a"
    );
}

#[test]
fn a_state_that_could_never_change_is_refused() {
    for system in [note("a").in_state(Menu), sets(Playing)] {
        let mut world = World::new();
        world.insert_resource(State::new(Menu));
        let error = Pipeline::builder()
            .add_system(system)
            .build(&mut world)
            .err()
            .unwrap();
        assert_mentions(error, &["Screen", "`add_state`"]);
    }
}
