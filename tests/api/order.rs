use crate::*;

const AI: Layer = Layer::new("ai");
const SENSES: Layer = Layer::new("senses");

#[derive(System)]
#[system(run, layer = Layer::END, order = 5)]
struct Late;

impl Late {
    fn run(&self) {}
}

#[test]
fn the_call_site_beats_the_attribute_which_beats_the_module() {
    struct Inner;
    impl Module for Inner {
        const ORDER: Option<i32> = Some(2);
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .add_system(says("plain"))
                .add_system(Late)
                .add_system(Late.order(-1).named("moved"))
        }
    }
    struct Outer;
    impl Module for Outer {
        const LAYER: Option<Layer> = Some(Layer::POST_END);
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder.add_module(Inner).add_system(says("outer"))
        }
    }
    let game = Game::new(
        Pipeline::builder()
            .add_module(Outer.layer(Layer::BEGIN).order(1))
            .add_system(says("after")),
    );
    let places: Vec<_> = game
        .pipeline
        .systems()
        .map(|s| format!("{} {} {}", s.name(), s.layer(), s.order()))
        .collect();
    assert_eq!(
        places,
        [
            "outer BEGIN 1",
            "plain BEGIN 2",
            "after BASIC 0",
            "moved END -1",
            "Late END 5"
        ]
    );
}

#[test]
fn the_sort_is_stable() {
    let add = |builder: PipelineBuilder, i: i32| {
        builder.add_system(Late.order(i % 3).named(&i.to_string()))
    };
    let game = Game::new((0..100).fold(Pipeline::builder(), add));
    let order: Vec<i32> = game
        .pipeline
        .systems()
        .map(|system| system.name().parse().unwrap())
        .collect();
    assert_eq!(
        order,
        Vec::from_iter((0..3).flat_map(|first| (first..100).step_by(3)))
    );
}

#[test]
fn layers_may_be_declared_late_and_again() {
    let builder = Pipeline::builder()
        .add_system(says("basic"))
        .add_system(says("ai").layer(AI))
        .add_system(says("senses").layer(SENSES))
        .layer_before(SENSES, AI)
        .layer_after(AI, Layer::BEGIN)
        .layer_after(AI, Layer::BEGIN)
        .layer_before(AI, Layer::BASIC);
    assert_eq!(Game::new(builder).frame(), "senses ai basic");
}

#[test]
fn bad_layers_are_named() {
    let builder = Pipeline::builder;
    assert_mentions(
        build_error(builder().add_system(says("think").layer(AI))),
        &["`think`", "`ai` is not declared"],
    );
    assert_mentions(
        build_error(builder().layer_after(SENSES, AI)),
        &["`ai` is not declared", "`senses`"],
    );
    let cycle = builder()
        .layer_after(SENSES, AI)
        .layer_after(AI, SENSES)
        .add_system(says("think").layer(AI));
    let contradiction = builder()
        .layer_after(AI, Layer::BEGIN)
        .layer_after(AI, Layer::END);
    for (builder, words) in [
        (
            cycle,
            [
                "`senses` directly after `ai`",
                "`ai` directly after `senses`",
            ],
        ),
        (
            contradiction,
            ["`ai` directly after `BEGIN`", "`ai` directly after `END`"],
        ),
        (
            builder().layer_before(Layer::END, Layer::BEGIN),
            ["`END` directly before `BEGIN`", "built-in"],
        ),
    ] {
        let error = build_error(builder);
        assert_eq!(
            (error.kind(), error.problems().len()),
            (ErrorKind::Conflict, 1)
        );
        assert_mentions(error, &words);
    }
}

#[test]
fn a_group_stays_together_and_runs_alone() {
    let inner = SystemGroup::new("inner").add_system(says("c"));
    let group = SystemGroup::new("physics")
        .add_system(says("b").order(9))
        .add_system(says("a"))
        .add_system(inner.order(10));
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(says("last").order(1))
            .add_system(group)
            .add_system(says("post").on::<ecs::PostRun>()),
    );
    assert_eq!(game.frame(), "a b c last post");
    game.pipeline.set_enabled("physics", false).unwrap();
    assert_eq!(game.frame(), "last post");
    game.pipeline.run_group("physics", &mut game.world).unwrap();
    assert_eq!(game.said(), "a b c");
    assert_mentions(
        game.pipeline
            .run_group("sound", &mut game.world)
            .unwrap_err(),
        &["`sound`", "`physics`, `inner`"],
    );
    let twins = Pipeline::builder()
        .add_system(SystemGroup::new("twin"))
        .add_system(SystemGroup::new("twin"));
    assert_mentions(build_error(twins), &["two groups", "`twin`"]);
}

#[test]
fn a_custom_process_has_an_order_and_a_runner() {
    let (sender, wrapped) = std::sync::mpsc::channel();
    let builder = Pipeline::builder()
        .add_system(says("hud").on::<Draw>().layer(Layer::END))
        .add_system(says("both").on::<Draw>().on::<ecs::Run>())
        .add_system(says("hidden").on::<Draw>().run_if(|| false))
        .runner::<Draw>(move |system, call| {
            sender.send(system.name().to_owned()).unwrap();
            call().and_then(|()| call())
        });
    let mut game = Game::new(builder);
    assert_eq!(game.frame(), "both");
    game.pipeline.process::<Draw>(&mut game.world).unwrap();
    assert_eq!(game.said(), "both both hud hud");
    assert_eq!(Vec::from_iter(wrapped.try_iter()), ["both", "hud"]);
}

#[test]
fn pipelines_share_a_world_and_flush_it() {
    let mut game = Game::new(
        Pipeline::builder().add_system(|mut commands: Commands| _ = commands.spawn(Health(1))),
    );
    let mut fixed = Pipeline::builder()
        .add_system(ecs::remove_all::<Health>)
        .build_and_init(&mut game.world)
        .unwrap();
    (0..100).for_each(|_| game.run().unwrap());
    assert_eq!(game.world.len(), 100);
    fixed.run(&mut game.world).unwrap();
    assert!(game.world.is_empty());
}
