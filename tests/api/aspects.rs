use ecs::mode::{ChunkMut, RowRef};
use ecs::{ComponentId, Mismatch};

use crate::common::{Tree, sized};
use crate::*;

/// 200 movers, of which every third is frozen and every fifth has health.
fn populated() -> (World, Span) {
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(|i| (Position(i), Velocity(1000))));
    all.iter()
        .step_by(3)
        .for_each(|&e| world.add(e, Frozen).unwrap());
    all.iter()
        .step_by(5)
        .for_each(|&e| world.add(e, Health(1)).unwrap());
    (world, all)
}

fn advance(row: MoversRow) {
    row.position.0 += row.velocity.0;
}

/// A word has a bit for each condition that a term checks, so the 64th is the first without one.
#[test]
fn every_condition_of_a_long_aspect_counts() {
    #[derive(TagComponent)]
    struct Tag<const A: u8, const B: u8>;
    macro_rules! tags {
        ($($b:literal)*) => {
            type Eight<'w, const A: u8> = ($(Exc<&'w Tag<A, $b>>,)*);
            fn spawn_eight<const A: u8>(world: &mut World) {
                $(world.spawn((Position(0), Tag::<A, $b>));)*
            }
        };
    }
    tags!(0 1 2 3 4 5 6 7);
    type Many<'w> = (Eight<'w, 0>, Eight<'w, 1>, Eight<'w, 2>, Eight<'w, 3>);
    type More<'w> = (Eight<'w, 4>, Eight<'w, 5>, Eight<'w, 6>, Eight<'w, 7>);

    let mut world = World::new();
    let spawns = [
        spawn_eight::<0>,
        spawn_eight::<1>,
        spawn_eight::<2>,
        spawn_eight::<3>,
        spawn_eight::<4>,
        spawn_eight::<5>,
        spawn_eight::<6>,
        spawn_eight::<7>,
    ];
    spawns.iter().for_each(|spawn| spawn(&mut world));
    world.spawn((Position(0), Frozen));
    world.spawn(Position(7));
    let long = world.aspect_ref::<(Inc<&Position>, Many, More, Matching<Exc<&Frozen>>)>();
    assert_eq!(Vec::from_iter(long.iter().map(|row| row.0.0)), [7]);
    // Here the terms have all the conditions, and `Frozen` passes.
    let longer = world.aspect_ref::<(Inc<&Position>, Many, More)>();
    assert_eq!(longer.iter().count(), 2);
}

#[test]
fn every_way_of_walking_visits_the_same_rows() {
    let ways: [fn(&mut Movers); 9] = [
        |movers| movers.for_each(advance),
        |movers| movers.par_for_each(advance),
        |movers| movers.iter_mut().for_each(advance),
        |movers| {
            movers
                .into_iter()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(advance)
        },
        |movers| movers.position.for_each(|position| position.0 += 1000),
        |movers| {
            movers
                .entities()
                .into_iter()
                .for_each(|e| advance(movers.row_mut(e).unwrap()))
        },
        |movers| {
            let group = movers.to_group();
            movers.iter_mut_in(&group).for_each(advance);
        },
        |movers| {
            // A fold that starts in the middle of a block, with an earlier row still in use.
            let mut rows = movers.iter_mut();
            let first = rows.next().unwrap();
            rows.for_each(advance);
            advance(first);
        },
        |movers| {
            movers.for_each_chunk(|run: MoversRow<ChunkMut>| {
                assert_eq!(run.entity.len(), run.position.len());
                run.position
                    .iter_mut()
                    .zip(run.velocity)
                    .for_each(|(p, v)| p.0 += v.0);
            })
        },
    ];
    for way in ways {
        let (mut world, all) = populated();
        way(&mut world.aspect());
        for (i, e) in (0..).zip(all) {
            assert_eq!(
                world.get(e),
                Some(&Position(if i % 3 == 0 { i } else { i + 1000 }))
            );
        }
    }
}

#[test]
fn every_way_of_walking_has_the_same_order() {
    // Full blocks, blocks with holes and lone matches, under several summary words.
    let mut world = World::new();
    let all = world.spawn_batch((0..sized(20_000) as i32).map(|i| (Position(i), Velocity(0))));
    for (i, &e) in all.iter().enumerate() {
        match (i / 3000 % 4, i * i % 1009) {
            (1, ..100) => world.add(e, Frozen).unwrap(),
            (2, 10..) => _ = world.remove::<Velocity>(e),
            (3, ..200) => _ = world.despawn(e),
            _ => {}
        }
    }
    fn check<A: Aspect>(mut aspect: (Entities, A)) {
        let listed = aspect.entities().to_vec();
        assert!(cfg!(miri) || !listed.is_sorted());
        let (mut each, mut chunked) = (Vec::new(), Vec::new());
        aspect.for_each(|(e, _)| each.push(e));
        aspect.for_each_chunk(|(run, _)| chunked.extend_from_slice(run));
        assert_eq!(
            [each, chunked, aspect.par_map(|(e, _)| e)],
            [&listed[..]; 3]
        );
        for begun in (0..listed.len()).step_by(211).chain([listed.len()]) {
            let mut rows = aspect.iter_mut().map(|(e, _)| e);
            let mut seen: Vec<_> = (0..begun).map_while(|_| rows.next()).collect();
            rows.for_each(|e| seen.push(e));
            assert_eq!(seen, listed, "after {begun}");
        }
    }
    check::<Movers>(world.aspect());
    check::<(Inc<&mut Position>, Inc<&Velocity>)>(world.aspect());
    check::<Exc<&Frozen>>(world.aspect());
}

#[test]
fn rows_that_have_ended_stay_ended() {
    let mut world = World::new();
    let last = world.spawn_batch((0..200).map(Position))[199];
    let system = move |all: Matching<Inc<&Frozen>>, mut frozen: Opt<&mut Frozen>| {
        let mut rows = all.iter();
        assert_eq!(rows.next(), None);
        frozen.insert(last, Frozen).unwrap();
        assert_eq!((rows.next(), rows.count(), all.count()), (None, 0, 1));
    };
    world.run_once(system).unwrap();
}

#[test]
fn try_for_each_stops_at_the_first_error() {
    let (mut world, all) = populated();
    let mut visited = 0;
    let result = world.aspect::<Movers>().try_for_each(|row| {
        visited += 1;
        if row.position.0 < 4 {
            Ok(())
        } else {
            Err(row.entity)
        }
    });
    assert_eq!((result, visited), (Err(all[4]), 3));
}

#[test]
fn pairs_are_unordered_and_cross_blocks() {
    let (mut world, _) = populated();
    let mut pairs = std::collections::BTreeSet::new();
    world
        .aspect::<Movers>()
        .for_each_pair(|a, b| assert!(a.entity < b.entity && pairs.insert((a.entity, b.entity))));
    assert_eq!(pairs.len(), 133 * 132 / 2);
}

#[test]
fn a_pool_reaches_entities_that_do_not_match() {
    let (mut world, all) = populated();
    let mut movers: Movers = world.aspect();
    assert!(!movers.contains(all[0]) && movers.frozen.has(all[0]));
    movers.position[all[0]].0 = -1;
    assert_eq!(
        (
            movers.position.get(all[0]),
            movers.position.stored(),
            movers.position.count()
        ),
        (Some(&Position(-1)), 200, 133)
    );
    assert_eq!(
        movers.explain(all[0]),
        [Mismatch::Has(ComponentId::of::<Frozen>())]
    );
    movers.position.remove(all[1]);
    assert_mentions(
        panic_message(|| movers.position[all[1]]),
        &["1v0", "has no `Position`"],
    );
}

#[test]
fn single_says_how_many_there_were() {
    let (world, _) = populated();
    assert_mentions(
        world.aspect_ref::<Read<Movers>>().single().unwrap_err(),
        &["133 entities", "exc(Frozen)"],
    );
    assert_eq!(
        World::new().aspect::<Movers>().single().unwrap_err().kind(),
        ErrorKind::NotSingle
    );
}

#[test]
fn combined_parts_apply_by_order_and_the_root_wins() {
    #[derive(Aspect)]
    struct Thawed<'w> {
        frozen: Exc<&'w Frozen>,
    }
    #[derive(Aspect)]
    struct ByOrder<'w> {
        #[aspect(combine, order = 1)]
        thawed: Thawed<'w>,
        frozen: Matching<Inc<&'w Frozen>>,
    }
    #[derive(Aspect)]
    #[aspect(inc(Frozen), any(Health))]
    struct ByRoot<'w> {
        #[aspect(combine, order = 9)]
        movers: Movers<'w>,
    }
    assert_eq!(ByOrder::mask().unwrap().to_string(), "exc(Frozen)");
    let (mut world, _) = populated();
    let rows = world
        .aspect::<ByRoot>()
        .iter()
        .map(|row: ByRootRow<RowRef>| row.movers.position.0)
        .collect::<Vec<_>>();
    assert_eq!(rows, Vec::from_iter((0..200).step_by(15)));
}

#[test]
fn each_part_keeps_its_own_any_set() {
    #[derive(Aspect)]
    struct Either<'w> {
        health: AnyOf<&'w Health>,
        frozen: AnyOf<&'w Frozen>,
    }
    let (mut world, _) = populated();
    world.spawn(Health(0));
    assert_eq!(world.aspect::<Either>().count(), 67 + 40 - 14 + 1);
    assert_eq!(
        world.aspect::<(Either, AnyOf<&Position>)>().count(),
        67 + 40 - 14
    );
    // An aspect that only reads has one row type.
    let has_both = |row: EitherRow| row.health.is_some() && row.frozen.is_some();
    assert_eq!(
        world
            .aspect::<Either>()
            .iter()
            .map(has_both)
            .filter(|&both| both)
            .count(),
        14
    );
}

#[test]
fn overriding_a_value_that_the_row_needs_is_refused() {
    #[derive(Aspect)]
    struct Still<'w> {
        #[aspect(combine)]
        movers: Movers<'w>,
        velocity: Exc<&'w Velocity>,
    }
    assert_mentions(
        Still::mask().unwrap_err(),
        &["`Still`", "`movers.velocity`", "Matching"],
    );
    assert_eq!(
        <(Matching<Movers>, Exc<&Velocity>)>::mask()
            .unwrap()
            .to_string(),
        "inc(Position) exc(Frozen, Velocity)"
    );
}

#[test]
fn an_aspect_that_aliases_is_refused_however_it_is_wrapped() {
    fn refused<A: Aspect>(words: &[&str]) {
        let mut world = World::new();
        let error = world.try_aspect::<A::Of<'_>>().err().unwrap();
        assert_mentions(&error, &["`Position`", "Matching", "Read", "ParamSet"]);
        assert_mentions(error, words);
    }
    refused::<(Inc<&mut Position>, Opt<&Position>)>(&["`0` and `1`"]);
    refused::<(Movers, Read<Movers>)>(&["`0.position` and `1.position`"]);
    refused::<(AnyOf<&Position>, (Inc<&Health>, Opt<&mut Position>))>(&["`1.1`"]);
    refused::<(Exc<&mut Position>, Opt<&Position>)>(&[]);
    assert_mentions(
        <(Inc<&Health>, Exc<&Health>)>::mask().unwrap_err(),
        &["`Health`", "included and excluded"],
    );
    assert!(
        <(Movers, Matching<Movers>)>::mask().is_ok()
            && <(Read<Movers>, Read<Movers>)>::mask().is_ok()
    );
}

#[test]
fn terms_of_two_worlds_cannot_be_walked_together() {
    let ((mut large, all), mut small) = (populated(), World::new());
    let (mut ours, mut theirs): (Movers, Movers) = (large.aspect(), small.aspect());
    std::mem::swap(&mut *ours.position, &mut *theirs.position);
    let entries: [fn(&mut Movers, Entity); 8] = [
        |a, _| a.for_each(|_| {}),
        |a, _| a.par_for_each(|_| {}),
        |a, _| a.for_each_chunk(|_| {}),
        |a, _| _ = a.iter(),
        |a, _| _ = a.count(),
        |a, _| _ = a.entities(),
        |a, e| _ = a.row(e),
        |a, e| _ = a.contains(e),
    ];
    for entry in entries {
        assert_mentions(
            panic_message(|| entry(&mut ours, all[1])),
            &["Movers", "different aspects or worlds"],
        );
    }
    // Each pool still belongs to its own world.
    assert!(theirs.position.has(all[1]) && !ours.position.has(all[1]));
}

#[test]
fn read_gives_no_write_access_even_to_a_destructor() {
    #[derive(Aspect)]
    struct Vandal<'w> {
        position: Inc<&'w mut Position>,
    }
    impl Drop for Vandal<'_> {
        fn drop(&mut self) {
            self.position.clear();
        }
    }
    let (world, _) = populated();
    _ = world.aspect_ref::<Read<Vandal>>();
    assert_eq!(world.aspect_ref::<Inc<&Position>>().count(), 200);
}

#[test]
fn a_replace_only_component_yields_shared_references() {
    #[derive(Component, Debug, PartialEq)]
    #[component(replace_only)]
    struct Name(&'static str);
    let mut world = World::new();
    let e = world.spawn(Name("old"));
    let mut names: Inc<&mut Name> = world.aspect();
    names.insert(e, Name("new")).unwrap();
    assert_eq!(names.iter_mut().collect::<Vec<&Name>>(), [&Name("new")]);
}

#[test]
fn a_users_storage_works_in_every_kind_of_aspect() {
    #[derive(Component, Debug, PartialEq)]
    #[component(storage = Tree<Self>)]
    struct Mana(i32);
    #[derive(Aspect)]
    struct Mages<'w> {
        mana: Inc<&'w mut Mana>,
        #[aspect(combine)]
        body: Movers<'w>,
    }
    let (mut world, all) = populated();
    let mut lacking: Exc<&mut Mana> = world.aspect();
    all[..100]
        .iter()
        .for_each(|&e| lacking.add(e, Mana(0)).unwrap());
    assert_eq!(lacking.count(), 100);

    world
        .aspect::<Mages>()
        .par_for_each(|mage| mage.mana.0 += 1);
    world
        .aspect::<Mages>()
        .for_each_pair(|a, b| (a.mana.0, b.mana.0) = (a.mana.0 + 1, b.mana.0 + 1));
    world
        .aspect::<Opt<&mut Mana>>()
        .iter_mut()
        .flatten()
        .for_each(|mana| mana.0 += 1000);
    world
        .aspect::<AnyOf<&mut Mana>>()
        .for_each_chunk(|run| run.unwrap()[0].0 += 10_000);
    assert_eq!(
        world.aspect::<Read<Mages>>().row(all[1]).unwrap().mana,
        &Mana(11_066)
    );
    assert_eq!(world.aspect::<Inc<&Mana>>()[all[0]], Mana(11_000));
    assert_eq!(
        (
            world.aspect::<Matching<Mages>>().count(),
            world.aspect::<Exc<&Mana>>().count()
        ),
        (66, 100)
    );
}

#[test]
fn a_selection_keeps_its_order_and_skips_the_dead() {
    let (mut world, all) = populated();
    let picked: Span = [5, 1, 3, 5, 2].map(|i| all[i]).into_iter().collect();
    world.despawn(all[2]);
    world.spawn((Position(0), Velocity(0)));
    let expected = [all[5], all[1]];
    assert_eq!(
        *world.matching(Movers::mask().unwrap()).entities_in(&picked),
        expected
    );
    assert_eq!(
        world
            .aspect::<Movers>()
            .iter_mut_in(&picked)
            .map(|row| row.entity)
            .collect::<Vec<_>>(),
        expected
    );
}
