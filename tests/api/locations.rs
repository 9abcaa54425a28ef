//! Loops over `locations`, which index pools without looking handles up.

use crate::*;

#[test]
fn locations_are_the_entities_in_their_order_even_after_moves() {
    let mut world = World::new();
    let all = world.spawn_batch((0..500).map(Position));
    for moves in [false, true] {
        for &entity in all.iter().skip(usize::from(moves)).step_by(7) {
            world.insert(entity, Velocity(1)).unwrap();
        }
        if moves {
            assert!(world.regroup() > 0);
        }
        let still: (Inc<&Position>, Exc<&Velocity>) = world.aspect();
        let handles = Vec::from_iter(still.locations().map(Entity::from));
        assert_eq!(handles, *still.entities());
        for e in still.locations() {
            assert_eq!(all[still.0[e].0 as usize], e.entity());
        }
    }
}

#[test]
fn a_loop_may_add_and_remove_and_still_visits_those_that_matched() {
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(Health));
    let (mut health, mut frozen): (Inc<&mut Health>, Opt<&mut Frozen>) = world.aspect();
    let mut visited = 0;
    for e in health.locations() {
        health.remove(all[199]);
        visited += 1;
        if health.remove(e).is_some() {
            frozen.add(e, Frozen).unwrap();
        }
        assert!(health.get(e).is_none());
        assert_eq!(frozen.has(e), e.entity() != all[199]);
    }
    assert_eq!((visited, frozen.stored()), (200, 199));
}

#[test]
fn indexing_a_pool_that_lacks_the_value_names_the_entity() {
    let mut world = World::new();
    let rock = world.spawn(Position(0));
    let (positions, health): (Inc<&Position>, Opt<&Health>) = world.aspect();
    let location = positions.locations().next().unwrap();
    let message = panic_message(|| _ = health[location]);
    assert_mentions(message, &[&rock.to_string(), "`Health`"]);
}

#[test]
fn a_location_finds_nothing_in_another_world() {
    let [mut large, mut small] = [World::new(), World::new()];
    large.spawn_batch((0..10_000).map(Health));
    let stranger = small.spawn(Health(-1));
    let all: Inc<&Health> = large.aspect();
    let mut foreign: Inc<&mut Health> = small.aspect();
    for e in all.locations().step_by(9_999) {
        assert!(!foreign.has(e) && foreign.get_mut(e).is_none() && foreign.remove(e).is_none());
        let refused = foreign.insert(e, Health(0)).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::WrongWorld);
        assert_mentions(panic_message(|| foreign[e].0 = 0), &["another world"]);
    }
    assert_eq!(foreign[stranger], Health(-1));
}
