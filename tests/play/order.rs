//! `before` and `after` hold, or the build is refused.

use ecs::{Init, PostRun};

use crate::diary::Music::Silent;
use crate::diary::Screen::{Menu, Playing};
use crate::diary::*;
use crate::*;

#[derive(Process)]
struct Draw;

#[test]
fn a_constraint_across_processes_holds_by_their_order_or_is_refused() {
    let with = |system| {
        Pipeline::builder()
            .add_state(Menu)
            .add_systems((note("run"), system))
    };
    assert_eq!(
        Game::new(with(note("a").on::<PostRun>().after("run"))).frames(1),
        "run a"
    );
    assert_eq!(
        Game::new(with(note("a").on::<Init>().before("run"))).frames(1),
        "a run"
    );
    // Their layers say nothing about systems that never run together.
    let early = note("a").on_enter(Menu).layer(Layer::END).before("run");
    assert_eq!(Game::new(with(early)).frames(1), "a run");
    for (system, reason) in [
        (
            note("a").on::<PostRun>().before("run"),
            "`Run` comes before `PostRun`",
        ),
        (
            note("a").on::<Init>().after("run"),
            "`Init` comes before `Run`",
        ),
        (
            note("a").on_enter(Menu).after("run"),
            "`OnEnter` comes before `Run`",
        ),
        (note("a").on::<Draw>().after("run"), "the game decides"),
    ] {
        assert_mentions(refusal(with(system)), &["`a`", "share no process", reason]);
    }
}

#[test]
fn a_module_shares_a_process_if_any_of_its_systems_does() {
    struct Plugin;
    impl Module for Plugin {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder.add_systems((note("init").on::<Init>(), note("plugin")))
        }
    }
    let builder = Pipeline::builder()
        .add_module(Plugin.after("run"))
        .add_system(note("run"));
    assert_eq!(Game::new(builder).frames(1), "init run plugin");
}

#[test]
fn a_constraint_orders_the_entries_of_two_state_types() {
    let states = || Pipeline::builder().add_state(Menu).add_state(Silent);
    let systems = || {
        (
            note("menu").on_enter(Menu),
            note("music").on_enter(Silent).before("menu"),
        )
    };
    assert_eq!(
        Game::new(states().add_systems(systems())).frames(1),
        "music menu"
    );
    let both_ways = states()
        .add_systems(systems())
        .add_system(note("late").on_enter(Silent).after("menu"));
    assert_mentions(refusal(both_ways), &["both orders"]);
}

#[test]
fn a_target_in_several_groups_means_the_one_in_the_own_group() {
    let menu = SystemGroup::new("menu").add_systems((note("cursor").after("input"), note("input")));
    let play = SystemGroup::new("play").add_system(note("input"));
    let systems = (menu.in_state(Menu), play.in_state(Playing));
    assert_eq!(
        Game::new(Pipeline::builder().add_state(Menu).add_systems(systems)).frames(1),
        "input cursor"
    );
}

#[test]
fn the_error_for_many_missing_targets_grows_with_their_number() {
    let [few, many] = [50, 500].map(|count| {
        let systems = (0..count).map(|_| note("a").after("absent"));
        refusal(systems.fold(Pipeline::builder(), PipelineBuilder::add_system))
            .to_string()
            .len()
    });
    assert!(many < 11 * few, "{few} and {many}");
}
