//! Switches, conditions, run rates, and what a system asks of its pipeline.

use std::time::Duration;

use ecs::SystemSelector;

use crate::*;

#[derive(System)]
#[system(init, run, post_run, destroy, on(Draw = draw), run_if = is_awake)]
pub struct Actor(pub bool);

impl Actor {
    fn is_awake(&self) -> bool {
        self.0
    }
    fn init(&self, mut said: ResMut<Said>) {
        said.0.push("init");
    }
    fn run(&mut self, mut said: ResMut<Said>) {
        said.0.push("run");
    }
    fn post_run(&self, mut said: ResMut<Said>) {
        said.0.push("post");
    }
    fn draw(&self, mut said: ResMut<Said>) {
        said.0.push("draw");
    }
    fn destroy(&self, mut said: ResMut<Said>) {
        said.0.push("destroy");
    }
}

#[test]
fn conditions_and_switches_spare_the_lifecycle() {
    let only_init = says("never").on::<ecs::Init>().run_if(|| false);
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(Actor(false).disabled())
            .add_system(only_init),
    );
    assert_eq!(game.frame(), "init");
    game.pipeline
        .set_enabled(SystemSelector::of::<Actor>(), true)
        .unwrap();
    assert_eq!(game.frame(), "");
    game.pipeline.system_mut::<Actor>().unwrap().0 = true;
    assert_eq!(game.frame(), "run post");
    game.pipeline.set_enabled("Actor", false).unwrap();
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    game.pipeline.destroy(&mut game.world).unwrap();
    assert_eq!(game.said(), "destroy");
}

#[test]
fn a_pace_governs_run_only() {
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(Actor(true).every(3))
            .add_system(says("slow").on::<Draw>().every(2)),
    );
    assert_eq!(
        [(); 4].map(|()| game.frame()),
        ["init post", "post", "run post", "post"]
    );
    for _ in 0..2 {
        game.pipeline.process::<Draw>(&mut game.world).unwrap();
    }
    assert_eq!(game.said(), "draw draw slow");
}

#[test]
fn a_fixed_step_carries_the_rest_and_caps_catching_up() {
    let group = SystemGroup::new("physics")
        .add_system(says("a"))
        .add_system(says("b"));
    let stepped = group.fixed_step(Duration::from_millis(10), 3, |ms: LentRef<u64>| {
        Duration::from_millis(*ms)
    });
    let mut game = Game::new(Pipeline::builder().add_system(stepped));
    let steps = [6_u64, 6, 18, 1005, 4, 1].map(|ms| {
        game.pipeline.lend_ref(&ms).run(&mut game.world).unwrap();
        game.said()
    });
    assert_eq!(steps, ["", "a b", "a b a b", "a b a b a b", "", "a b"]);
}

#[test]
fn repeating_sees_commands_and_has_a_limit() {
    fn split(mut all: (Entities, Inc<&Health>), mut commands: Commands) {
        all.for_each(|(e, health)| {
            commands.despawn(e);
            if health.0 > 1 {
                commands.spawn(Health(health.0 - 1));
                commands.spawn(Health(health.0 - 1));
            }
        });
    }
    let mut game = Game::new(
        Pipeline::builder().add_system(split.repeat_while(4, |all: Inc<&Health>| !all.is_empty())),
    );
    game.world.spawn(Health(4));
    game.run().unwrap();
    assert!(game.world.is_empty());
    game.world.spawn(Health(5));
    assert_mentions(game.run().unwrap_err(), &["`split`", "after 4 runs"]);
    assert_eq!(game.world.len(), 16);
}

#[test]
fn bad_settings_are_build_errors() {
    #[derive(System)]
    #[system(init)]
    struct Setup;
    impl Setup {
        fn init(&self) {}
    }
    for (system, word) in [
        (says("a").every(0), "`every` is zero"),
        (
            says("a").fixed_step(Duration::ZERO, 1, || Duration::ZERO),
            "`fixed_step` is zero",
        ),
        (says("a").repeat_while(0, || true), "`repeat_while` is zero"),
        (says("a").run_if(|_: ResMut<Health>| true), "may only read"),
        (says("a").run_if(|_: &mut World| true), "may only read"),
        (
            says("a").repeat_while(1, |_: Commands| true),
            "may only read",
        ),
        (Setup.on::<Draw>(), "on(Draw = method)"),
    ] {
        assert_mentions(build_error(Pipeline::builder().add_system(system)), &[word]);
    }
}

#[test]
fn a_modules_switch_is_apart_from_its_systems() {
    struct Sound;
    impl Module for Sound {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder.add_system(says("music")).add_system(says("steps"))
        }
    }
    let mut game = Game::new(
        Pipeline::builder()
            .add_module(Sound.order(1))
            .add_system(says("logic")),
    );
    game.pipeline.set_enabled("music", false).unwrap();
    game.pipeline
        .set_enabled(SystemSelector::of::<Sound>(), false)
        .unwrap();
    assert_eq!(game.frame(), "logic");
    assert!(!game.pipeline.is_enabled("Sound").unwrap());
    game.pipeline.set_enabled("Sound", true).unwrap();
    assert_eq!(game.frame(), "logic steps");
    assert_mentions(
        game.pipeline.set_enabled("musik", true).unwrap_err(),
        &["`musik`", "`music`"],
    );
}

#[test]
fn requests_take_effect_when_the_system_returns() {
    fn director(mut control: Control) {
        control.set_enabled("skipped", false);
        control.process::<Draw>();
    }
    let builder = Pipeline::builder()
        .add_system(director)
        .add_system(says("skipped"))
        .add_system(says("next"));
    assert_eq!(
        Game::new(builder.add_system(says("drawn").on::<Draw>())).frame(),
        "drawn next"
    );

    let endless = |mut control: Control| control.process::<ecs::Run>();
    let again = |mut control: Control| control.process::<ecs::Init>();
    let unknown = |mut control: Control| control.set_enabled("nobody", true);
    for (system, word) in [
        (endless.named("it"), "100 processes deep"),
        (again.named("it"), "only once"),
        (unknown.named("it"), "`nobody`"),
    ] {
        let mut game = Game::new(Pipeline::builder().add_system(system));
        assert_mentions(game.run().unwrap_err(), &["`it`", word]);
    }
}

#[test]
fn control_switches_by_function_name_or_selector() {
    fn wander(mut said: ResMut<Said>) {
        said.0.push("wander");
    }
    let switches: [fn(Control); 4] = [
        |mut control| control.set_enabled(wander, false),
        |mut control| control.set_enabled("wander", false),
        |mut control| control.set_enabled(String::from("wander"), false),
        |mut control| control.set_enabled(SystemSelector::function(wander), false),
    ];
    for switch in switches {
        let builder = Pipeline::builder().add_systems((switch, wander, says("next")));
        assert_eq!(Game::new(builder).frame(), "next");
    }
}

#[test]
fn repeat_at_most_leaves_the_rest_and_its_unread_events_for_the_next_frame() {
    let has_news = |events: EventReader<Health>| !events.is_empty();
    let step = |mut steps: Local<i32>, mut events: EventWriter<Health>, mut said: ResMut<Said>| {
        said.0.push("step");
        *steps += 1;
        if *steps < 3 {
            events.send(Health(*steps));
        }
    };
    let mut game = Game::new(Pipeline::builder().add_system(step.repeat_at_most(2, has_news)));
    game.world.send(Health(0));
    assert_eq!(
        [game.frame(), game.frame(), game.frame()],
        ["step step", "step", ""]
    );
    assert_mentions(
        build_error(Pipeline::builder().add_system(says("never").repeat_at_most(0, || true))),
        &["repeat_at_most"],
    );
}
