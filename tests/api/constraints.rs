use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use ecs::SystemSelector;

use crate::*;

fn order(builder: PipelineBuilder) -> String {
    Game::new(builder).frame()
}

fn abc() -> PipelineBuilder {
    Pipeline::builder().add_systems((says("a"), says("b"), says("c")))
}

struct Pair(&'static str, &'static str);

impl Module for Pair {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder.add_systems((says(self.0), says(self.1)))
    }
}

#[test]
fn only_the_system_with_the_constraint_moves_and_no_further_than_it_must() {
    assert_eq!(order(abc().add_system(says("p").before("b"))), "a p b c");
    assert_eq!(order(abc().add_system(says("p").after("a"))), "a b c p");
    assert_eq!(
        order(abc().add_system(says("p").order(-1).after("b"))),
        "a b p c"
    );
    assert_eq!(
        order(abc().add_system(says("p").order(9).before("a"))),
        "p a b c"
    );
    let chain = (says("q").after("a"), says("p").after("q").before("b"));
    assert_eq!(order(abc().add_systems(chain)), "a q p b c");
    // The target has a constraint too, and still stays.
    let game = (
        says("a"),
        says("b").after("a"),
        says("c"),
        says("p").before("b"),
    );
    assert_eq!(order(Pipeline::builder().add_systems(game)), "a p b c");
}

#[test]
fn a_target_is_a_function_a_struct_a_group_or_a_module() {
    fn function(mut said: ResMut<Said>) {
        said.0.push("f");
    }
    let game = || {
        Pipeline::builder()
            .add_system(function)
            .add_module(Pair("m", "n"))
            .add_system(SystemGroup::new("g").add_systems((says("x"), says("y"))))
    };
    assert_eq!(
        order(game().add_system(says("p").before(function))),
        "p f m n x y"
    );
    assert_eq!(
        order(game().add_system(says("p").before(SystemSelector::of::<Pair>()))),
        "f p m n x y"
    );
    assert_eq!(
        order(game().add_system(says("p").order(-1).after("Pair"))),
        "f m n p x y"
    );
    assert_eq!(
        order(game().add_system(says("p").before("g".to_owned()))),
        "f m n p x y"
    );
    assert_eq!(
        order(game().add_system(says("p").before("y"))),
        "f m n p x y"
    );
}

#[test]
fn a_module_moves_as_a_whole_and_keeps_its_own_order() {
    assert_eq!(
        order(abc().add_module(Pair("m", "n").after("a").before("b"))),
        "a m n b c"
    );
    let early = Pipeline::builder().add_module(Pair("m", "n").after("a").before_if_present("z"));
    assert_eq!(order(early.add_systems((says("a"), says("b")))), "a m n b");
    let reordered = abc()
        .add_module(Pair("m", "n").after("a"))
        .add_system(says("p").after("n").before("m"));
    assert_mentions(build_error(reordered), &["`m` comes before `n`"]);
}

#[test]
fn an_impossible_constraint_names_the_systems() {
    let error = |system: SystemConfig| build_error(abc().add_system(system));
    assert_mentions(
        error(says("p").after("c").before("a")),
        &[
            "`p` is to run after `c`",
            "`p` is to run before `a`",
            "`a` comes before `c`",
        ],
    );
    assert_mentions(error(says("p").after("p")), &["`p`", "itself"]);
    assert_mentions(
        error(says("p").after("d")),
        &["`p`", "`d`", "`a`, `b`, `c`", "after_if_present"],
    );
    assert_mentions(
        error(says("p").layer(Layer::END).before("a")),
        &["`p` is in layer `END`", "`a` is in layer `BASIC`"],
    );
    let group = |system| SystemGroup::new("g").add_system(system).order(0);
    assert_mentions(
        error(group(says("p").before("a"))),
        &["`p` (in group `g`) is to run before `a`"],
    );
    assert_mentions(
        error(group(says("p").before("g"))),
        &["`p`", "`g`", "holds"],
    );
    assert_mentions(
        error(group(says("p").in_group("h"))),
        &["`p`", "in a group already"],
    );
    assert_mentions(error(says("p").in_group("h")), &["`p`", "no group `h`"]);
    let (g, h) = (
        SystemGroup::new("g").in_group("h"),
        SystemGroup::new("h").in_group("g"),
    );
    assert_mentions(
        build_error(abc().add_systems((g, h))),
        &["group `h` has no place"],
    );
}

#[test]
fn a_system_that_joins_a_group_shares_its_step_and_keeps_its_module() {
    struct Plugin;
    impl Module for Plugin {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .add_system(says("p").in_group("inner"))
                .add_system(SystemGroup::new("inner").in_group("step"))
        }
    }
    let ms = Duration::from_millis;
    let step = SystemGroup::new("step")
        .add_system(says("a"))
        .fixed_step(ms(10), 5, move || ms(20));
    let mut game = Game::new(Pipeline::builder().add_module(Plugin).add_system(step));
    assert_eq!(game.frame(), "a p a p");
    game.pipeline.remove("Plugin", &mut game.world).unwrap();
    assert_eq!(game.frame(), "a a");
}

#[test]
fn a_running_pipeline_takes_constraints_and_outlives_their_targets() {
    let mut game = Game::new(abc());
    game.pipeline
        .add_system(says("p").before("b"), &mut game.world)
        .unwrap();
    assert!(
        game.pipeline
            .add_system(says("q").after("c").before("p"), &mut game.world)
            .is_err()
    );
    assert!(
        game.pipeline
            .add_system(says("q").in_group("g"), &mut game.world)
            .is_err()
    );
    assert_eq!(game.frame(), "a p b c");
    game.pipeline.remove("b", &mut game.world).unwrap();
    game.pipeline
        .add_system(says("d"), &mut game.world)
        .unwrap();
    assert_eq!(game.frame(), "a c p d");
    game.world
        .run_once(says("alone").in_group("g").after("a"))
        .unwrap();
    assert_eq!(game.said(), "alone");
}

#[test]
fn a_constraint_keeps_two_systems_out_of_one_batch() {
    let is_done = Arc::new(AtomicBool::new(false));
    let flag = is_done.clone();
    let first = move || {
        std::thread::sleep(Duration::from_millis(50));
        flag.store(true, SeqCst);
    };
    let second = move || assert!(is_done.load(SeqCst));
    let builder = Pipeline::builder().parallel().add_systems((
        first.named("first"),
        || {},
        second.after("first"),
    ));
    common::on_threads(3, || Game::new(builder).run()).unwrap();
}

#[test]
fn a_unique_module_is_imported_once_and_may_bring_resources() {
    struct Healing(i32);
    impl Module for Healing {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .init_resource(Health(self.0))
                .add_system(says("heal"))
        }
    }
    let builder = Pipeline::builder()
        .add_unique_module(Healing(1))
        .add_unique_module(Healing(2).order(1))
        .add_module(Healing(3));
    let mut game = Game::new(builder);
    assert_eq!(
        (game.frame().as_str(), game.world.resource()),
        ("heal", Some(&Health(1)))
    );
    Pipeline::builder()
        .add_module(Healing(4))
        .build(&mut game.world)
        .unwrap();
    assert_eq!(game.world.resource(), Some(&Health(1)));

    let mut world = World::new();
    assert!(
        Pipeline::builder()
            .add_module(Healing(5).after("nothing"))
            .build(&mut world)
            .is_err()
    );
    assert_eq!(world.resource::<Health>(), None);
}

#[test]
fn a_system_between_two_members_of_a_group_is_told_to_join_it() {
    fn bite() {}
    fn bleed() {}
    fn poison() {}
    let refusal = |plugin: ecs::SystemConfig| {
        let step = SystemGroup::new("step").add_systems((bite, bleed));
        let built = Pipeline::builder()
            .add_systems((step, plugin))
            .build(&mut World::new());
        built.err().unwrap().to_string()
    };
    assert!(
        refusal(poison.after(bite).before(bleed)).contains(r#"give `poison` `.in_group("step")`"#)
    );
    assert!(!refusal(poison.after(bite).before(bite)).contains("in_group"));
}
