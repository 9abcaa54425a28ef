use std::time::Duration;

use ecs::{AnyChanged, FixedSteps, Mismatch, ResourceChanged, resource_changed};

use crate::*;

#[derive(Component, Clone, Default)]
#[component(track)]
struct Score(u32);

#[derive(Component, Clone)]
#[component(track)]
struct Size(u32);

#[test]
fn the_rest_of_a_fixed_step_rolls_back() {
    let ms = Duration::from_millis;
    let draw =
        |steps: FixedSteps, mut seen: Lent<f32>| steps.fraction("step").map(|part| *seen = part);
    let mut game = Game::new(Pipeline::builder().add_systems((
        says("step").fixed_step(ms(8), 5, move || ms(10)),
        draw.on::<Draw>(),
    )));
    game.frame();
    let (snapshot, mut seen) = (game.world.snapshot().unwrap(), 0.0_f32);
    game.frame();
    assert_eq!(game.world.step_fraction("step").unwrap(), 0.5);
    game.world.restore(&snapshot).unwrap();
    game.pipeline
        .lend(&mut seen)
        .process::<Draw>(&mut game.world)
        .unwrap();
    assert_eq!(seen, 0.25);
    assert_mentions(
        game.world.step_fraction("stop").unwrap_err(),
        &["`stop`", "`step`"],
    );
}

#[test]
fn commands_add_and_insert_only_what_is_absent() {
    let mut world = World::new();
    let e = world.spawn(Position(1));
    let system = move |mut commands: Commands| {
        commands.add(e, (Position(2), Frozen));
        commands.add(e, Health(3));
        commands.insert_if_absent(e, (Health(4), Velocity(5)));
    };
    let error = world.run_once(system).unwrap_err();
    assert_mentions(error, &["command `add` failed", "already has `Position`"]);
    assert_eq!(
        (world.get(e), world.get(e), world.get(e)),
        (Some(&Position(1)), Some(&Health(3)), Some(&Velocity(5)))
    );
    assert!(!world.has::<Frozen>(e));
}

#[test]
fn a_child_is_spawned_with_its_link_or_not_at_all() {
    let (mut world, (sender, parents)) = (World::new(), std::sync::mpsc::channel());
    world.on_add::<Health>(move |e, _, commands| {
        let sender = sender.clone();
        commands.run(move |world| {
            sender
                .send(world.links::<ChildOf>().target(e).is_some())
                .unwrap()
        });
    });
    let system = |mut commands: Commands| {
        let [kept, doomed] = [0, 1].map(|x| commands.spawn(Position(x)));
        commands.despawn(doomed);
        commands.spawn_child(kept, Health(1));
        let orphan = commands.spawn_child(doomed, Health(2));
        commands.spawn_child(orphan, Health(3));
    };
    world.run_once(system).unwrap();
    assert_eq!(world.len(), 2);
    assert!(parents.try_iter().eq([true]));
}

#[test]
fn a_tracked_resource_tells_each_system_once_of_each_kind_of_write() {
    let reader = |word| says(word).run_if(resource_changed::<Score>);
    let mut game = Game::new(Pipeline::builder().add_systems((reader("a"), reader("b").every(2))));
    assert_eq!([game.frame(), game.frame()], ["", ""]);
    let writes: [fn(&mut World); 5] = [
        |world| _ = world.insert_resource(Score(1)),
        |world| world.resource_mut::<Score>().unwrap().0 += 1,
        |world| {
            world
                .run_once(|mut score: ResMut<Score>| score.0 += 1)
                .unwrap()
        },
        |world| {
            world
                .run_once(|mut score: ResMut<Score>| _ = score.replace(Score(0)))
                .unwrap()
        },
        |world| {
            world
                .resource_scope::<Score, _>(|_, score| score.0 += 1)
                .unwrap()
        },
    ];
    for write in writes {
        write(&mut game.world);
        let snapshot = game.world.snapshot().unwrap();
        for _ in 0..2 {
            game.world.restore(&snapshot).unwrap();
            assert_eq!([(); 3].map(|()| game.frame()), ["a", "b", ""]);
        }
        game.frame();
    }
    game.world
        .run_once(|score: ResMut<Score>| assert_eq!(score.0, 1))
        .unwrap();
    assert_eq!(game.frame(), "");
}

#[test]
fn a_system_is_not_told_of_its_own_writes_to_a_resource() {
    let bump = |changed: ResourceChanged<Score>, mut score: ResMut<Score>| {
        score.0 += u32::from(changed.get())
    };
    let mut game = Game::new(Pipeline::builder().init_resource(Score(0)).add_system(bump));
    (0..3).for_each(|_| game.run().unwrap());
    assert_eq!(game.world.resource::<Score>().unwrap().0, 1);
}

#[test]
fn any_changed_asks_for_one_of_several() {
    #[derive(Aspect)]
    #[aspect(any_changed(Score, Size))]
    struct Either<'w>(Inc<&'w Position>);
    let system = |derived: Either,
                  terms: (AnyChanged<&Score>, AnyChanged<&Size>),
                  mut seen: ResMut<Seen>| {
        assert_eq!(derived.entities(), terms.entities());
        seen.0.push(terms.entities().to_vec());
    };
    let mut game = Game::new(Pipeline::builder().add_system(system));
    let [a, b, c] = [0; 3].map(|x| game.world.spawn((Position(x), Score(0), Size(0))));
    assert_eq!(game.seen(), [[a, b, c]]);
    game.world.get_mut::<Score>(a).unwrap().0 += 1;
    game.world.get_mut::<Size>(b).unwrap().0 += 1;
    game.world.remove_bundle::<(Size, Score)>(c);
    assert_eq!([game.seen(), game.seen()], [[vec![a, b]], [vec![]]]);
    let explain = move |either: Either| {
        assert!(matches!(&either.explain(c)[..], [Mismatch::NoneChanged(ids)] if ids.len() == 2))
    };
    game.world.run_once(explain).unwrap();
}

#[test]
fn explain_names_each_change_that_is_missing() {
    type Swapped<'w> = (Removed<&'w Score>, Added<&'w Size>);
    let system = |all: Inc<&Position>, swapped: Swapped| {
        let reasons = Vec::from_iter(all.entities().iter().map(|&e| swapped.explain(e)));
        let (score, size) = (
            ecs::ComponentId::of::<Score>(),
            ecs::ComponentId::of::<Size>(),
        );
        assert_eq!(reasons[0], []);
        assert!(reasons[1].contains(&Mismatch::NotRemoved(score)));
        assert!(reasons[1].contains(&Mismatch::NotAdded(size)));
    };
    let mut game = Game::new(Pipeline::builder().add_system(system));
    let [swapped, _] = [0, 1].map(|x| game.world.spawn((Position(x), Score(0))));
    game.world.remove::<Score>(swapped);
    game.world.insert(swapped, Size(0)).unwrap();
    game.run().unwrap();
}

#[test]
fn a_scoped_resource_comes_back_and_is_never_missed_by_a_snapshot() {
    let mut world = World::new();
    assert_eq!(
        world
            .resource_scope::<Score, _>(|_, _| ())
            .unwrap_err()
            .kind(),
        ErrorKind::Missing
    );
    world.insert_resource(Score(1));
    let taken = world
        .resource_scope::<Score, _>(|world, _| world.snapshot())
        .unwrap();
    assert_mentions(taken.unwrap_err(), &["resource_scope"]);
    panic_message(|| {
        world.resource_scope::<Score, _>(|_, score| {
            score.0 = 2;
            panic!("oops")
        })
    });
    let snapshot = world.snapshot().unwrap();
    world
        .resource_scope::<Score, _>(|world, score| {
            score.0 = 3;
            world.restore(&snapshot).unwrap();
        })
        .unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 2);
}

#[test]
fn a_single_that_should_be_a_resource_warns_once() {
    let systems = (
        (|_: Single<Inc<&Health>>| {}).named("heal"),
        |_: Single<Inc<&Position>>| {},
        |_: Option<Single<Inc<&Health>>>| {},
    );
    let mut game = Game::new(
        Pipeline::builder()
            .init_resource(Health(1))
            .add_systems(systems),
    );
    let logs = logs::logged(|| (0..3).for_each(|_| game.run().unwrap()));
    assert_eq!(logs.len(), 1);
    assert_mentions(&logs[0], &["`heal`", "`Res<Health>`"]);
}
