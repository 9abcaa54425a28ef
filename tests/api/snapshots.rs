use ecs::{History, Snapshot};

use crate::*;

#[derive(Component, Debug, PartialEq)]
#[component(transient)]
struct Sprite(u8);

#[derive(Component)]
struct Socket;

#[derive(Relation)]
struct Owns;

#[test]
fn what_cannot_be_copied_is_named_and_the_earlier_snapshot_stays() {
    type Mistake = fn(&mut World, Entity);
    let mistakes: [(Mistake, _); 4] = [
        (|world, e| _ = world.insert(e, Socket), "`Socket`"),
        (|world, _| _ = world.insert_resource(Socket), "`Socket`"),
        (|world, _| world.send(Socket), "`Socket`"),
        (|world, e| _ = world.link(e, Owns, e), "`Owns`"),
    ];
    for (mistake, name) in mistakes {
        let mut world = World::new();
        let e = world.spawn(Health(1));
        let mut snapshot = world.snapshot().unwrap();
        mistake(&mut world, e);
        world.insert(e, Health(2)).unwrap();

        let error = world.snapshot_into(&mut snapshot).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotCloneable);
        assert_mentions(error, &[name, "Clone", "transient"]);
        world.restore(&snapshot).unwrap();
        assert_eq!(world.get(e), Some(&Health(1)));
        assert!(world.snapshot().is_ok());
    }
}

#[test]
fn a_transient_value_stays_only_where_its_entity_does() {
    let mut world = World::new();
    let [stays, returns] = [1, 2].map(|n| world.spawn((Health(0), Sprite(n))));
    let snapshot = world.snapshot().unwrap();
    world.despawn(returns);
    assert_eq!(world.spawn((Health(0), Sprite(3))).index(), returns.index());
    world.insert(stays, Sprite(4)).unwrap();
    world.insert_resource(Sprite(5));

    world.restore(&snapshot).unwrap();
    assert_eq!(
        [world.get(stays), world.get(returns), world.resource()],
        [Some(&Sprite(4)), None, Some(&Sprite(5))]
    );
    assert!(world.is_alive(returns));
}

#[test]
fn a_restore_calls_no_hook_and_fits_any_world() {
    let mut world = World::new();
    let e = world.spawn((Health(1), Frozen));
    world.insert_resource(Position(7));
    let snapshot = world.snapshot().unwrap();

    let mut other = World::new();
    other.spawn_batch((0..500).map(Velocity));
    other.insert_resource(Velocity(0));
    let listener = other.listen(|event, _| panic!("{event:?}"));
    other.restore(&snapshot).unwrap();
    other.remove_listener(listener);
    assert_eq!(format!("{other:?}"), format!("{world:?}"));
    assert!(other.has::<Frozen>(e));
    assert_eq!(other.spawn(Velocity(0)), world.spawn(Velocity(0)));

    assert_mentions(
        other.restore(&Snapshot::new()).unwrap_err(),
        &["never taken"],
    );
    assert!(other.has::<Frozen>(e));
    other.restore(&World::new().snapshot().unwrap()).unwrap();
    assert_eq!(format!("{other:?}"), format!("{:?}", World::new()));
}

#[test]
fn a_history_forgets_the_future_that_is_rewritten() {
    let (mut world, mut history) = (World::new(), History::new(4));
    assert_mentions(
        history.restore(0, &mut world).unwrap_err(),
        &["no frame 0", "none"],
    );
    for frame in [0, 1, 2, 3, 4, 5, 4] {
        world.spawn(Health(0));
        history.record(frame, &mut world).unwrap();
    }
    assert!(history.frames().eq([2, 3, 4]));
    assert_mentions(
        history.restore(5, &mut world).unwrap_err(),
        &["no frame 5", "from 2 to 4"],
    );
    let sizes = [2, 4, 3].map(|frame| {
        history
            .restore(frame, &mut world)
            .map(|()| world.len())
            .unwrap()
    });
    assert_eq!(sizes, [3, 7, 4]);
}

#[test]
fn a_relation_without_links_needs_no_clone() {
    let mut world = World::new();
    let e = world.spawn(Health(0));
    world.run_once(|_: &mut Links<Owns>| {}).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.link(e, Owns, e).unwrap();
    world.restore(&snapshot).unwrap();
    assert!(world.links::<Owns>().is_empty() && !world.has::<Outgoing<Owns>>(e));
}
