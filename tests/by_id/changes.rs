//! What a reader of changes is told. `tests/model/twin.rs` checks components at random.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs::{ChangeKind, ChangeReader};

use crate::*;

fn read(reader: &mut ChangeReader, world: &World) -> Vec<(Holder, ChangeKind)> {
    let changes = reader.read(world).unwrap().into_iter();
    changes.map(|change| (change.holder, change.kind)).collect()
}

#[test]
fn links_and_resources_are_followed_through_a_restore() {
    #[derive(Relation, Clone, Copy, Serialize, Deserialize)]
    struct Likes(u8);
    let mut world = World::new();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    let mut reader =
        ChangeReader::new([ComponentId::of_relation::<Likes>(), id::<Health>()]).unwrap();
    let empty = world.snapshot().unwrap();
    world.link(a, Likes(1), b).unwrap();
    world.insert_resource(FULL);
    let added = [
        (Holder::Link(a, b), ChangeKind::Added),
        (Holder::World, ChangeKind::Added),
    ];
    assert_eq!(read(&mut reader, &world), added);

    world.links_mut::<Likes>().get_mut(a, b).unwrap().0 = 2;
    world.insert_resource(FULL);
    assert_eq!(
        read(&mut reader, &world),
        [(Holder::Link(a, b), ChangeKind::Changed)]
    );

    world.link(a, Likes(2), c).unwrap();
    let moved = [
        (Holder::Link(a, b), ChangeKind::Removed),
        (Holder::Link(a, c), ChangeKind::Added),
    ];
    assert_eq!(read(&mut reader, &world), moved);

    world.restore(&empty).unwrap();
    let gone = [
        (Holder::Link(a, c), ChangeKind::Removed),
        (Holder::World, ChangeKind::Removed),
    ];
    assert_eq!(read(&mut reader, &world), gone);
    assert_eq!(read(&mut reader, &world), []);
}

#[test]
fn a_change_behind_a_shared_reference_is_seen() {
    #[derive(Component, Serialize, Deserialize)]
    struct Hits(AtomicU32);
    let mut world = World::new();
    let e = world.spawn(Hits(AtomicU32::new(0)));
    let mut reader = ChangeReader::new([id::<Hits>()]).unwrap();
    read(&mut reader, &world);
    world.get::<Hits>(e).unwrap().0.store(1, Relaxed);
    assert_eq!(read(&mut reader, &world), [(e.into(), ChangeKind::Changed)]);
}

#[test]
fn pages_that_were_not_written_are_not_looked_at() {
    static LOOKS: AtomicU32 = AtomicU32::new(0);
    #[derive(Component, Clone, Copy, Deserialize)]
    struct Counted(u32);
    impl Serialize for Counted {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            LOOKS.fetch_add(1, Relaxed);
            if self.0 == u32::MAX {
                return Err(serde::ser::Error::custom("too many"));
            }
            self.0.serialize(serializer)
        }
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..6400).map(Counted));
    let mut reader = ChangeReader::new([id::<Counted>()]).unwrap();
    assert_eq!(read(&mut reader, &world).len(), 6400);
    assert_eq!(
        (read(&mut reader, &world).len(), LOOKS.swap(0, Relaxed)),
        (0, 6400)
    );

    world.get_mut::<Counted>(all[0]).unwrap().0 = 7;
    world.get_mut::<Counted>(all[999]).unwrap().0 = u32::MAX;
    assert_mentions(reader.read(&world).unwrap_err(), &["`Counted`", "too many"]);
    // The failed call has used nothing up.
    world.get_mut::<Counted>(all[999]).unwrap().0 = 999;
    LOOKS.store(0, Relaxed);
    assert_eq!(
        read(&mut reader, &world),
        [(all[0].into(), ChangeKind::Changed)]
    );
    assert_eq!(LOOKS.load(Relaxed), 128);
}

#[test]
fn renaming_a_field_is_a_change() {
    let (mut world, e, id) = world_with(Definition::new("mod.aura").field("heat", 0));
    let mut reader = ChangeReader::new([id]).unwrap();
    read(&mut reader, &world);
    world
        .define(Definition::new("mod.aura").field("cold", 0))
        .unwrap();
    assert_eq!(read(&mut reader, &world), [(e.into(), ChangeKind::Changed)]);
    assert_eq!(read(&mut reader, &world), []);
}

#[test]
fn a_reader_can_be_specialized_at_any_time() {
    let mut world = World::new();
    let [kept, hurt] = [(); 2].map(|()| world.spawn(FULL));
    let mut reader = ChangeReader::new([id::<Health>()]).unwrap();
    read(&mut reader, &world);
    reader.specialize::<Health>();
    world.insert(kept, FULL).unwrap();
    world.set_field(hurt, id::<Health>(), "now", 1).unwrap();
    let changed = (hurt.into(), ChangeKind::Changed);
    assert_eq!(read(&mut reader, &world), [changed]);
}

#[test]
fn a_link_that_is_reordered_has_changed() {
    let mut world = World::new();
    let parent = world.spawn(());
    let [a, b] = [(); 2].map(|()| world.spawn_child(parent, ()).unwrap());
    let mut reader = ChangeReader::new([ComponentId::of_relation::<ChildOf>()]).unwrap();
    read(&mut reader, &world);
    world.unlink::<ChildOf>(a, parent);
    world.link(a, ChildOf, parent).unwrap();
    assert!(world.links::<ChildOf>().children(parent).eq([b, a]));
    let changed = (Holder::Link(a, parent), ChangeKind::Changed);
    assert_eq!(read(&mut reader, &world), [changed]);
}
