use crate::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(track)]
struct Score(i32);

fn notes<A: Aspect>(aspect: A::Of<'_>, mut seen: ResMut<Seen>) {
    seen.0.push(aspect.entities().to_vec());
}

fn watching<A: Aspect + 'static>() -> Game {
    Game::new(Pipeline::builder().add_system(notes::<A>))
}

#[test]
fn every_route_marks_what_it_writes_and_nothing_else() {
    type Route = fn(&mut World, Entity, Entity);
    let routes: [Route; 10] = [
        |world, e, _| world.get_mut::<Score>(e).unwrap().0 += 1,
        |world, e, _| _ = world.insert(e, Score(5)),
        |world, e, _| world.aspect::<Inc<&mut Score>>()[e].0 += 1,
        |world, e, _| world.aspect::<Inc<&mut Score>>().get_mut(e).unwrap().0 += 1,
        |world, e, other| {
            let mut pool = world.aspect::<Inc<&mut Score>>();
            let [mut written, read] = pool.get_disjoint_mut([e, other]).unwrap();
            written.0 += read.0;
        },
        |world, _, _| {
            world
                .aspect::<Inc<&mut Score>>()
                .for_each(|mut score| _ = score.set_if_different(Score(0)))
        },
        |world, _, _| {
            world
                .aspect::<Opt<&mut Score>>()
                .par_for_each(|score| _ = score.unwrap().set_if_different(Score(0)))
        },
        |world, _, _| {
            world
                .aspect::<(Inc<&mut Score>, Inc<&Frozen>)>()
                .for_each_chunk(|_| {})
        },
        |world, e, other| world.copy_component::<Score>(other, e).unwrap(),
        |world, e, _| {
            world
                .run_once(move |mut commands: Commands| commands.insert(e, Score(2)))
                .unwrap()
        },
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let mut game = watching::<Changed<&Score>>();
        let all = game
            .world
            .spawn_batch((0..200).map(|i| Score(i32::from(i == 70))));
        game.world.insert(all[70], Frozen).unwrap();
        assert_eq!(game.seen(), [all.to_vec()]);
        route(&mut game.world, all[70], all[3]);
        assert_eq!(game.seen(), [[all[70]]], "route {number}");
        assert_eq!(game.seen(), [[]]);
    }
}

#[test]
fn a_system_hears_of_its_commands_but_not_of_its_own_writes() {
    let system = |mut scores: (Inc<&mut Score>, Changed<&Score>, Entities),
                  mut commands: Commands,
                  mut seen: ResMut<Seen>| {
        seen.0.push(scores.entities().to_vec());
        scores.for_each(|(mut score, (), e)| match score.0 {
            0 => score.0 = 10,
            1 => commands.insert(e, Score(10)),
            _ => {}
        });
    };
    let mut game = Game::new(Pipeline::builder().add_system(system));
    let [written, commanded] = [0, 1].map(|score| game.world.spawn(Score(score)));
    assert_eq!(game.seen(), [[written, commanded]]);
    assert_eq!(game.seen(), [[commanded]]);
    assert_eq!(game.seen(), [[]]);
}

#[test]
fn a_slots_next_occupant_has_lost_nothing() {
    let mut game = watching::<Removed<&Score>>();
    let [gone, kept] = [(); 2].map(|()| game.world.spawn((Score(0), Frozen)));
    game.world.remove::<Score>(gone);
    game.world.remove::<Score>(kept);
    game.world.despawn(gone);
    assert_eq!(game.world.spawn((Score(0), Frozen)).index(), gone.index());
    assert_eq!(game.seen(), [[kept]]);
}

#[test]
fn conditions_can_be_attributes_and_are_explained() {
    #[derive(Aspect)]
    #[aspect(added(Score))]
    struct Newcomers<'w> {
        position: Inc<&'w Position>,
    }

    let explain = |new: Newcomers, all: Entities, mut reasons: Lent<Vec<String>>| {
        reasons.extend(
            new.explain(all.single().unwrap())
                .iter()
                .map(ToString::to_string),
        );
    };
    let (mut game, mut reasons) = (
        Game::new(Pipeline::builder().add_system(explain)),
        Vec::<String>::new(),
    );
    game.world.spawn((Score(0), Position(0)));
    (0..2).for_each(|_| {
        game.pipeline
            .lend(&mut reasons)
            .run(&mut game.world)
            .unwrap()
    });
    assert_eq!(
        reasons,
        ["has not gained `Score` since the system last ran"]
    );
}

#[test]
fn only_a_system_can_ask_for_changes() {
    let error = World::new().try_aspect::<Changed<&Score>>().unwrap_err();
    assert_mentions(error, &["Changed", "system's parameter"]);
}

#[test]
fn an_aspect_may_have_the_name_of_a_term() {
    #[derive(Aspect)]
    struct Read<'w> {
        score: Inc<&'w mut Score>,
    }

    #[derive(Aspect)]
    struct Outer<'w> {
        #[aspect(combine)]
        inner: Read<'w>,
    }

    let mut world = World::new();
    world.spawn(Score(3));
    assert_eq!(
        world
            .aspect::<Outer>()
            .iter_mut()
            .map(|row| row.inner.score.0)
            .sum::<i32>(),
        3
    );
}

#[test]
fn news_waits_while_a_parameter_is_refused() {
    let system = |_: Single<Inc<&Health>>, changed: Changed<&Score>, seen: ResMut<Seen>| {
        notes::<Changed<&Score>>(changed, seen)
    };
    let mut game = Game::new(Pipeline::builder().add_system(system));
    let [first, second] = [(); 2].map(|()| game.world.spawn((Health(0), Score(0))));
    assert_eq!(game.run().unwrap_err().kind(), ErrorKind::NotSingle);
    game.world.despawn(second);
    assert_eq!(game.seen(), [[first]]);
}

#[test]
fn worlds_that_take_turns_under_a_label_each_keep_their_news() {
    let system = |changed: In<u8, Changed<&Score>>, seen: ResMut<Seen>| {
        notes::<Changed<&Score>>(changed.into_inner(), seen)
    };
    let mut game = Game::new(Pipeline::builder().add_system(system));
    let mut others = [World::new(), World::new()];
    others
        .iter_mut()
        .for_each(|world| _ = world.spawn(Score(0)));
    for turn in [0, 1, 0, 1] {
        game.pipeline
            .lend_world::<u8>(&mut others[turn])
            .run(&mut game.world)
            .unwrap();
    }
    assert!(
        game.world
            .resource::<Seen>()
            .unwrap()
            .0
            .iter()
            .map(Vec::len)
            .eq([1, 1, 0, 0])
    );
}

#[test]
fn a_transient_change_is_still_news_after_a_restore() {
    #[derive(Component)]
    #[component(track, transient)]
    struct Tint(u8);

    let mut game = watching::<Changed<&Tint>>();
    let e = game.world.spawn((Frozen, Tint(0)));
    game.seen();
    let snapshot = game.world.snapshot().unwrap();
    game.world.get_mut::<Tint>(e).unwrap().0 = 1;
    game.world.restore(&snapshot).unwrap();
    assert_eq!(game.seen(), [[e]]);
}
