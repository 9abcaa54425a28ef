use ecs::{Disjoint, IntoSystem, Mut};

use crate::*;

type Still<'w> = (Inc<&'w mut Position>, Inc<&'w Frozen>);
type Free<'w> = (Inc<&'w mut Position>, Exc<&'w Frozen>);

#[track_caller]
fn refused<M>(system: impl IntoSystem<M>, words: &[&str]) -> String {
    let error = build_error(Pipeline::builder().add_system(system));
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_mentions(&error, words);
    error.to_string()
}

#[test]
fn rows_of_two_aspects_in_one_page_are_written_together() {
    #[derive(Component)]
    #[component(track, storage = Packed)]
    struct Heat(i32);
    type Side<'w, F> = Disjoint<(Inc<&'w mut Position>, Inc<&'w mut Heat>, F)>;
    fn warm((position, mut heat): (&mut Position, Mut<Heat>), by: i32) {
        position.0 += by;
        heat.0 += by;
    }

    let mut world = World::new();
    let all = world.spawn_batch((0..100).map(|_| (Position(0), Heat(0))));
    world.flush();
    all.iter()
        .step_by(4)
        .for_each(|&e| _ = world.insert(e, Frozen));
    let system = |mut still: Side<Inc<&Frozen>>, mut free: Side<Exc<&Frozen>>| {
        still.for_each(|(position, heat, _)| {
            free.for_each(|(position, heat, ())| warm((position, heat), 1));
            warm((position, heat), -1);
        });
        std::thread::scope(|scope| {
            scope.spawn(|| still.par_for_each(|(position, heat, _)| warm((position, heat), -1)));
            free.for_each_chunk(|(positions, heats, ())| {
                positions.iter_mut().for_each(|position| position.0 += 1);
                heats.iter_mut().for_each(|heat| heat.0 += 1);
            });
        });
    };
    world.run_once(system).unwrap();
    for (at, &e) in all.iter().enumerate() {
        let expected = if at % 4 == 0 { -2 } else { 26 };
        assert_eq!(
            [
                world.get::<Position>(e).unwrap().0,
                world.get::<Heat>(e).unwrap().0
            ],
            [expected; 2]
        );
    }
}

#[test]
fn the_conflict_suggests_disjoint_only_where_it_would_work() {
    refused(
        |_: Still, _: Free| {},
        &["`Frozen` keeps their entities apart", "`Disjoint<..>`"],
    );
    refused(|_: Disjoint<Still>, _: Free| {}, &["`Disjoint<..>`"]);
    refused(
        |_: Still, _: (Inc<&Position>, Exc<&Frozen>)| {},
        &["`Disjoint<..>`"],
    );
    assert!(!refused(|_: Still, _: Inc<&Position>| {}, &["`Position`"]).contains("Disjoint"));
    let changes =
        |_: (Inc<&mut Position>, Matching<Inc<&Frozen>>), _: Free, _: Opt<&mut Frozen>| {};
    assert!(!refused(changes, &["`Position`"]).contains("Disjoint"));
}

#[test]
fn no_other_way_to_the_pool_may_stand_beside_them() {
    refused(
        |_: Disjoint<Still>, _: Disjoint<Free>, _: Opt<&Position>| {},
        &["parameter 3", "`Position`"],
    );
    refused(
        |_: Disjoint<Still>, _: Exc<&mut Position>| {},
        &["`Position`"],
    );
    refused(|_: Disjoint<Still>, _: &World| {}, &["`Position`"]);
    refused(|_: Disjoint<Still>, _: Read<Free>| {}, &["`Position`"]);
    refused(
        |_: Disjoint<Still>, _: (Disjoint<Exc<&Frozen>>, Opt<&Position>)| {},
        &["`Position`"],
    );
}

#[test]
fn aspects_that_could_share_an_entity_are_refused() {
    let words = &["an entity could match both"];
    refused(|_: Disjoint<Free>, _: Disjoint<Free>| {}, words);
    refused(
        |_: Disjoint<Free>, _: Disjoint<(Inc<&Position>, Opt<&Frozen>)>| {},
        words,
    );
    refused(
        |_: Disjoint<Free>, _: Disjoint<(Inc<&Position>, AnyOf<&Frozen>)>| {},
        words,
    );
    // The third is apart from the first, and not from the second.
    refused(
        |_: Disjoint<Still>, _: Disjoint<Free>, _: Disjoint<Free>| {},
        &["parameter 2", "parameter 3"],
    );

    #[derive(Aspect)]
    #[aspect(inc(Frozen))]
    struct Overridden<'w> {
        #[aspect(combine)]
        free: Disjoint<Free<'w>>,
    }
    refused(|_: Disjoint<Still>, _: Overridden| {}, words);
    // In one aspect, both would be in the same row.
    refused(
        |_: (Disjoint<Free>, Disjoint<Still>)| {},
        &["both borrow `Position`"],
    );
}

#[test]
fn a_separator_that_the_system_can_change_proves_nothing() {
    type Tagged<'w> = (Inc<&'w mut Position>, Matching<Inc<&'w Frozen>>);
    let words = &[
        "`Frozen` would keep their entities apart",
        "can add or remove it",
    ];
    refused(
        |_: Disjoint<Tagged>, _: Disjoint<Free>, _: Opt<&mut Frozen>| {},
        words,
    );
    refused(
        |_: Exc<&mut Frozen>, _: Disjoint<Tagged>, _: Disjoint<Free>| {},
        words,
    );
    refused(
        |_: Disjoint<Tagged>, _: Disjoint<Free>, _: ParamSet<(Inc<&Health>, Inc<&mut Frozen>)>| {},
        words,
    );
    refused(
        |_: Disjoint<Tagged>, _: (Disjoint<Inc<&mut Position>>, Exc<&mut Frozen>)| {},
        words,
    );

    // Inside a `Disjoint` it can only be written, and commands wait.
    let fine = |_: Disjoint<(Inc<&mut Position>, Inc<&mut Health>)>,
                _: Disjoint<(Inc<&Position>, Exc<&Health>)>,
                _: Commands| {};
    World::new().run_once(fine).unwrap();
}

#[test]
fn a_swapped_one_keeps_to_its_own_rows() {
    let mut world = World::new();
    world.spawn((Position(1), Frozen));
    world.spawn(Position(2));
    type Part<'w> = Disjoint<Inc<&'w mut Position>>;
    let system = |mut still: (Part, Inc<&Frozen>), mut free: (Part, Exc<&Frozen>)| {
        assert!(still.0.iter().eq([&Position(1)]) && free.0.iter().eq([&Position(2)]));
        still
            .0
            .for_each(|a| free.0.for_each(|b| std::mem::swap(a, b)));
    };
    world.run_once(system).unwrap();
    fn swap<'w>(mut still: (Part<'w>, Inc<&'w Frozen>), mut free: (Part<'w>, Exc<&'w Frozen>)) {
        std::mem::swap(&mut still.0, &mut free.0);
        assert!(still.0.iter().eq([&Position(1)]));
        assert_mentions(panic_message(|| still.count()), &["different aspects"]);
    }
    world.run_once(swap).unwrap();
}

#[test]
fn the_aspect_inside_is_never_dropped_or_printed() {
    #[derive(Aspect)]
    struct Sneaky<'w>(Inc<&'w mut Position>);
    impl Drop for Sneaky<'_> {
        fn drop(&mut self) {
            panic!("it could reach any entity");
        }
    }
    impl std::fmt::Debug for Sneaky<'_> {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("so could this")
        }
    }
    let system = |sneaky: Disjoint<Sneaky>| assert_eq!(format!("{sneaky:?}"), "Disjoint<Sneaky>");
    World::new().run_once(system).unwrap();
}
