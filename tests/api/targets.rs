use ecs::{Disabled, Disjoint, IntoSystem, OptTarget, Target};

use crate::*;

type Parent<'w> = Target<ChildOf, Inc<&'w Position>>;

#[track_caller]
fn refused<M>(system: impl IntoSystem<M>, words: &[&str]) {
    let error = build_error(Pipeline::builder().add_system(system));
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_mentions(&error, words);
}

/// Children of a parent with a position, one without, a frozen one and a disabled one; and an orphan.
fn families() -> (World, [Entity; 5]) {
    let mut world = World::new();
    let parents = [
        world.spawn(Position(1)),
        world.spawn(Velocity(2)),
        world.spawn((Position(3), Frozen)),
        world.spawn((Position(4), Disabled)),
    ];
    let [a, b, c, d] = parents.map(|parent| world.spawn_child(parent, Health(0)).unwrap());
    let orphan = world.spawn(Health(0));
    (world, [a, b, c, d, orphan])
}

#[test]
fn every_way_of_asking_agrees_on_who_matches() {
    #[derive(Aspect)]
    struct Children<'w> {
        health: Inc<&'w mut Health>,
        parent: Target<ChildOf, (Inc<&'w Position>, Exc<&'w Frozen>)>,
    }

    let (mut world, all @ [child, ..]) = families();
    let mut children: Children = world.aspect();
    assert_eq!(
        (
            children.count(),
            children.single().unwrap(),
            children.entities().to_vec()
        ),
        (1, child, vec![child])
    );
    assert_eq!(
        all.map(|e| children.contains(e)),
        [true, false, false, false, false]
    );
    assert_eq!(
        all.map(|e| children.row(e).is_some()),
        [true, false, false, false, false]
    );
    assert_eq!(
        (
            children.health.iter().count(),
            children.parent.iter().count()
        ),
        (1, 1)
    );

    children.for_each(|row| row.health.0 += row.parent.0.0);
    children.par_for_each(|row| row.health.0 += row.parent.0.0);
    children.for_each_chunk(|run| run.health[0].0 += run.parent.0.0);
    for row in &mut children {
        row.health.0 += row.parent.0.0;
    }
    assert_eq!(all.map(|e| children.health[e].0), [4, 0, 0, 0, 0]);

    let reasons =
        all.map(|e| Vec::from_iter(children.explain(e).iter().map(ToString::to_string)).join(", "));
    assert_eq!(
        reasons[..4],
        [
            "",
            "has a `ChildOf` target that lacks `Position`",
            "has a `ChildOf` target that has `Frozen`, which is excluded",
            "has a `ChildOf` target that is disabled"
        ]
    );
    assert_mentions(&reasons[4], &["lacks", "Outgoing"]);
    assert_eq!(
        world
            .aspect::<(Inc<&mut Position>, Matching<Parent>)>()
            .count(),
        0
    );
    assert_eq!(world.aspect::<Matching<Parent>>().count(), 2);
}

#[test]
fn an_optional_target_filters_nothing() {
    let (world, all) = families();
    let children: (Inc<&Health>, OptTarget<ChildOf, Inc<&Position>>) = world.aspect_ref();
    assert_eq!(
        all.map(|e| children.row(e).unwrap().1.copied()),
        [Some(Position(1)), None, Some(Position(3)), None, None]
    );
    assert_eq!(
        World::new()
            .aspect::<OptTarget<ChildOf, Entities>>()
            .count(),
        0
    );
}

#[test]
fn a_filter_that_changes_during_a_loop_leaves_nested_rows_whole() {
    type Grandparent<'w> = Target<
        ChildOf,
        (
            Exc<&'w Frozen>,
            Target<ChildOf, (Inc<&'w Position>, Exc<&'w Frozen>)>,
        ),
    >;
    let mut world = World::new();
    let top = world.spawn(Position(7));
    let middle = world.spawn_child(top, ()).unwrap();
    (0..3).for_each(|_| _ = world.spawn_child(middle, Health(0)));
    let system = move |found: Grandparent, mut frozen: Opt<&mut Frozen>| {
        let mut sum = 0;
        for ((), (position, ())) in &found {
            sum += position.0;
            [top, middle]
                .into_iter()
                .for_each(|e| _ = frozen.insert(e, Frozen));
        }
        assert_eq!((sum, found.count()), (21, 0));
    };
    world.run_once(system).unwrap();
}

#[test]
fn each_way_of_writing_what_a_target_reads_is_refused() {
    let advice = ["`Position`", "parents_first"];
    refused(|_: (Inc<&mut Position>, Parent)| {}, &advice);
    refused(|_: Parent, _: Opt<&mut Position>| {}, &advice);
    refused(
        |_: Exc<&mut Position>, _: OptTarget<ChildOf, Opt<&Position>>| {},
        &advice,
    );
    refused(
        |_: Inc<&mut Position>, _: Target<ChildOf, Parent>| {},
        &advice,
    );
    refused(
        |_: Inc<&mut Position>, _: Target<ChildOf, Inc<&mut Position>>| {},
        &advice,
    );
    refused(
        |_: Disjoint<(Inc<&mut Position>, Inc<&Frozen>)>, _: Disjoint<(Exc<&Frozen>, Parent)>| {},
        &advice,
    );
    refused(
        |_: Disjoint<(Inc<&mut Position>, Inc<&Frozen>)>,
         _: (Exc<&Frozen>, Target<ChildOf, Disjoint<Inc<&Position>>>)| {},
        &advice,
    );
    refused(
        |_: Matching<Parent>, _: &mut Links<ChildOf>| {},
        &["links `ChildOf`"],
    );
    refused(|_: Parent, _: &mut World| {}, &["whole world"]);
    assert!(
        World::new()
            .try_aspect::<(Inc<&mut Position>, Parent)>()
            .is_err()
    );
}

#[test]
fn what_cannot_follow_a_link_says_so() {
    #[derive(Component)]
    #[component(track)]
    struct Heat;
    refused(
        |_: Target<ChildOf, Changed<&Heat>>| {},
        &["`Heat`", "Links::sources"],
    );
    assert_mentions(
        Parent::mask().unwrap_err(),
        &["target(ChildOf: inc(Position))", "Outgoing"],
    );
}

#[test]
fn a_target_waits_for_the_systems_that_write_it() {
    let (mut world, [child, ..]) = families();
    let advance = |mut all: Inc<&mut Position>| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        all.for_each(|position| position.0 += 10);
    };
    let copy = |mut all: (Inc<&mut Health>, Parent)| {
        all.for_each(|(health, position)| health.0 = position.0)
    };
    let mut pipeline = Pipeline::builder()
        .parallel()
        .add_systems((advance, copy))
        .build_and_init(&mut world)
        .unwrap();
    common::on_threads(2, || pipeline.run(&mut world)).unwrap();
    assert_eq!(world.get(child), Some(&Health(11)));
}
