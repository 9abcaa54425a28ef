//! Memory follows what a game has, not how many kinds it has seen, its highest index or the length of its history.

use ecs::{ComponentId, DespawnOnExit, History, LoadOptions, PartName, SaveOptions, Target};

use crate::*;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "body")]
struct Body([u32; 16]);

macro_rules! traits {
    ($($Trait:ident $id:literal)*) => {
        $(
            #[derive(TagComponent)]
            #[component(save = $id)]
            struct $Trait;
        )*
        const GIVE_TRAIT: [fn(&mut World, Entity); 14] =
            [$(|world, entity| _ = world.insert(entity, $Trait).unwrap()),*];
    };
}

traits!(A "a" B "b" C "c" D "d" E "e" F "f" G "g" H "h" I "i" J "j" K "k" L "l" M "m" N "n");

/// Spawns an empty entity, and then gives it a body and the tags whose bits are set.
fn spawn_with_traits(world: &mut World, bits: u32) -> Entity {
    let entity = world.spawn(());
    world.insert(entity, Body([bits; 16])).unwrap();
    for (bit, give) in GIVE_TRAIT.iter().enumerate() {
        if bits >> bit & 1 == 1 {
            give(world, entity);
        }
    }
    entity
}

fn occupancy<T: Component>(world: &World) -> f64 {
    world.memory().occupancy_of(ComponentId::of::<T>()).unwrap()
}

#[test]
fn flush_does_not_give_each_rare_kind_a_block() {
    // With a stride, the rare ones are scattered among many of one common kind.
    for (stride, spawns_per_flush) in [(1, 10_000), (50, 10_000), (1, 1)] {
        let mut world = World::new();
        for n in 1..=10_000 {
            spawn_with_traits(&mut world, if n % stride == 0 { n } else { 0 });
            if n % spawns_per_flush == 0 {
                world.flush();
            }
        }
        let least = if spawns_per_flush == 1 { 0.4 } else { 0.95 };
        assert!(
            occupancy::<Body>(&world) > least,
            "{stride}, {spawns_per_flush}"
        );
    }
}

#[test]
fn sixty_kinds_that_arrive_one_at_a_time_fill_their_own_blocks() {
    let mut world = World::new();
    for n in 0..60 * 128 {
        spawn_with_traits(&mut world, n % 60);
        world.flush();
    }
    assert_eq!(world.memory().occupancy(), 1.0);
}

#[test]
fn a_common_kind_gets_its_blocks_among_many_rare_ones() {
    let mut world = World::new();
    for n in 0..1_000 {
        spawn_with_traits(&mut world, n);
        world.flush();
    }
    for _ in 0..2_000 {
        let bullet = world.spawn(());
        world.insert(bullet, Health(1)).unwrap();
        world.flush();
        spawn_with_traits(&mut world, bullet.index() + 1_000);
    }
    assert!(occupancy::<Health>(&world) > 0.9);
}

#[test]
fn a_copy_of_a_world_with_many_kinds_places_entities_alike() -> Outcome {
    fn play(world: &mut World, frames: std::ops::Range<u32>) -> Vec<Entity> {
        let mut spawned = Vec::new();
        for frame in frames {
            spawned.push(spawn_with_traits(world, frame));
            spawned.push(spawn_with_traits(world, frame / 40));
            spawned.push(world.spawn(Health(0)));
            world.flush();
            if frame % 4 != 0 {
                world.despawn(spawned[spawned.len() - 3]);
            }
        }
        spawned
    }
    let mut world = World::new();
    // The first kinds are soon forgotten, so that the later ones get other indices.
    for n in 0..100 {
        let entity = spawn_with_traits(&mut world, 10_000 + n);
        world.flush();
        world.despawn(entity);
    }
    play(&mut world, 0..1_000);
    let snapshot = world.snapshot()?;
    let save = world.save(&SaveOptions::text())?;
    let go_on = |world: &mut World| (play(world, 1_000..2_000), world.checksum().unwrap());
    let expected = go_on(&mut world);

    let mut fresh = World::new();
    fresh.restore(&snapshot)?;
    assert_eq!(go_on(&mut fresh), expected);
    world.restore(&snapshot)?;
    world.shrink_to_fit();
    assert_eq!(go_on(&mut world), expected);
    world.load(&save, &LoadOptions::replace())?;
    assert_eq!(go_on(&mut world), expected);
    Ok(())
}

#[test]
fn dead_kinds_are_forgotten() {
    for shrinks in [false, true] {
        let mut world = World::new();
        let [early, late] = [1_500, 15_000].map(|kinds| {
            for n in 0..kinds {
                let entity = spawn_with_traits(&mut world, n);
                world.flush();
                world.despawn(entity);
            }
            if shrinks {
                world.shrink_to_fit();
            }
            world.memory().total()
        });
        assert!(late < 2 * early, "{early} bytes, and later {late}");
    }
}

#[test]
fn links_at_high_indices_are_cheap() -> Outcome {
    let mut world = World::new();
    let all = world.spawn_batch((0..500_000).map(Score));
    let unlinked = world.snapshot()?;
    let before = world.memory().total();
    world.link(all[499_999], ChildOf, all[499_998])?;
    world.link(all[0], ChildOf, all[499_999])?;
    let parents = |world: &World| {
        let parents = world.aspect_ref::<Target<ChildOf, Inc<&Score>>>();
        Vec::from_iter(parents.iter().map(|score| score.0))
    };
    assert_eq!(parents(&world), [499_999, 499_998]);
    let after = world.memory().total();
    assert!(
        after - before < before / 10,
        "{before} bytes, and {after} with links"
    );

    let linked = world.snapshot()?;
    world.restore(&unlinked)?;
    assert!(parents(&world).is_empty());
    world.restore(&linked)?;
    assert_eq!(parents(&world), [499_999, 499_998]);
    assert!(
        world
            .links::<ChildOf>()
            .descendants(all[499_998])
            .eq([all[499_999], all[0]])
    );

    // Once entities have moved, a row can no longer find its target by its slot.
    world.insert(all[0], Health(0))?;
    assert!(world.regroup() > 0);
    let mut moved = parents(&world);
    moved.sort_unstable();
    assert_eq!(moved, [499_998, 499_999]);
    Ok(())
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Zone(String);

#[test]
fn a_history_shares_the_librarys_own_components() {
    #[derive(Component, Clone, Copy, PartialEq)]
    struct Level(u32);
    #[derive(Relation, Clone)]
    struct Likes;

    let changes: [fn(&mut World, Entity); 6] = [
        |world, entity| _ = world.insert(entity, DespawnOnExit(Level(1))),
        |world, entity| _ = world.insert(entity, DespawnOnExit(Zone("cave".into()))),
        |world, entity| _ = world.insert(entity, PartName::new("gun")),
        |world, entity| _ = world.insert(entity, ecs::Disabled),
        |world, entity| _ = world.spawn_child(entity, ()),
        |world, entity| _ = world.link(entity, Likes, entity),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let (mut world, mut history) = (World::new(), History::new(60));
        for _ in 0..10_000 {
            let entity = world.spawn(());
            change(&mut world, entity);
        }
        history.record(0, &mut world).unwrap();
        let one = history.bytes();
        (1..60).for_each(|frame| history.record(frame, &mut world).unwrap());
        let sixty = history.bytes();
        assert!(
            sixty < one + one / 2,
            "{number}: {one} bytes for one frame, {sixty} for sixty"
        );
    }
}

#[test]
fn shared_clones_follow_every_write() -> Outcome {
    let zone = |name: &str| DespawnOnExit(Zone(name.into()));
    let (mut world, mut history) = (World::new(), History::new(4));
    let all = world.spawn_batch((0..200).map(|n| (Health(n), zone("cave"))));
    let zones = |world: &World| {
        let zone_of = |&entity| world.get::<DespawnOnExit<Zone>>(entity).cloned();
        Vec::from_iter(all.iter().map(zone_of))
    };
    let mut expected = Vec::new();
    for frame in 0..12 {
        let entity = all[frame * 15];
        match frame % 4 {
            0 => world
                .get_mut::<DespawnOnExit<Zone>>(entity)
                .unwrap()
                .0
                .0
                .push('s'),
            1 => _ = world.remove::<DespawnOnExit<Zone>>(entity),
            2 => _ = world.insert(entity, zone("town"))?,
            _ => _ = world.regroup(),
        }
        history.record(frame as u64, &mut world)?;
        expected.push(zones(&world));
    }
    for frame in (8..12).rev() {
        let mut zones_to_write = world.aspect::<Inc<&mut DespawnOnExit<Zone>>>();
        zones_to_write.for_each(|zone| zone.0.0.clear());
        history.restore(frame as u64, &mut world)?;
        assert_eq!(zones(&world), expected[frame]);
    }
    Ok(())
}
