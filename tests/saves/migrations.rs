//! A game's own migration of an older save.

use ecs::{Disabled, Migration};

use crate::*;

saved! { "coins" struct Coins(u32); }

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "gold", track)]
struct Gold(u32);

fn to_cents() -> Migration<'static> {
    Migration::new(2, |world, _| {
        world
            .aspect::<Inc<&mut Gold>>()
            .for_each(|mut gold| gold.0 *= 100);
        Ok(())
    })
}

#[test]
fn a_migration_sees_disabled_entities() {
    let mut old = World::new();
    let asleep = old.spawn((Coins(40), Disabled));
    let migration = Migration::new(2, |world, _| {
        for entity in world.aspect::<Inc<&Coins>>().entities() {
            let Coins(coins) = world.remove(entity).unwrap();
            world.insert(entity, Gold(coins))?;
        }
        Ok(())
    });
    let (save, mut world) = (old.save(&SaveOptions::binary()).unwrap(), World::new());
    world
        .load_migrated(save, &LoadOptions::replace(), migration.retired::<Coins>())
        .unwrap();
    assert_eq!(world.get(asleep), Some(&Gold(40)));
    assert_eq!(world.aspect::<Inc<&Gold>>().count(), 0);
}

#[test]
fn a_migration_never_runs_twice_on_one_game() {
    let replace = LoadOptions::replace();
    let mut world = World::new();
    let hero = world.spawn(Gold(3));
    let old = world.save(&SaveOptions::binary().game_version(1)).unwrap();
    world.load_migrated(old, &replace, to_cents()).unwrap();
    for options in [SaveOptions::binary(), SaveOptions::text().only([hero])] {
        let mut later = World::new();
        later.register::<Gold>().unwrap();
        let loaded = later.load_migrated(world.save(&options).unwrap(), &replace, to_cents());
        assert_eq!(later.get(loaded.unwrap().entities()[0]), Some(&Gold(300)));
    }
    let error = world
        .save(&SaveOptions::binary().game_version(1))
        .unwrap_err();
    assert_mentions(error, &["version 2", "migrated again"]);
}

#[test]
fn what_a_migration_inserts_arrives_or_is_an_error() {
    #[derive(Component, Debug, PartialEq)]
    #[component(transient)]
    struct Portrait(u8);
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(save = false)]
    struct Route(u8);
    #[derive(Component)]
    struct Undecided;

    let mut world = World::new();
    let hero = world.spawn(Gold(3));
    let old = world.save(&SaveOptions::binary()).unwrap();
    let careless = Migration::new(2, |world, _| world.insert(hero, Undecided).map(drop));
    let error = world
        .load_migrated(&old, &LoadOptions::replace(), careless)
        .unwrap_err();
    assert_mentions(error, &["`Undecided`", "would be lost"]);

    let migration = Migration::new(2, |world, _| {
        world.insert_resource(Coins(1));
        world.insert_resource(Route(2));
        world.insert_bundle(hero, (Portrait(3), Route(4), Coins(5)))
    });
    world
        .load_migrated(&old, &LoadOptions::replace(), migration)
        .unwrap();
    assert_eq!(
        (world.resource(), world.resource()),
        (Some(&Coins(1)), Some(&Route(2)))
    );
    assert_eq!(
        (world.get(hero), world.get(hero), world.get(hero)),
        (Some(&Portrait(3)), Some(&Route(4)), Some(&Coins(5)))
    );
}

#[test]
fn a_migration_leaves_no_false_change_and_keeps_a_true_one() {
    fn note(added: Added<&Gold>, changed: Changed<&Gold>, mut seen: Lent<Vec<Entity>>) {
        seen.extend(added.entities().into_iter().chain(changed.entities()));
    }
    let mut world = World::new();
    let mut pipeline = Pipeline::builder()
        .add_system(note)
        .build_and_init(&mut world)
        .unwrap();
    let [_, unseen] = [1, 2].map(|gold| world.spawn(Gold(gold)));
    pipeline
        .lend(&mut Vec::<Entity>::new())
        .run(&mut world)
        .unwrap();
    world.get_mut::<Gold>(unseen).unwrap().0 += 1;
    let old = world.save(&SaveOptions::binary()).unwrap();

    let mut seen = Vec::<Entity>::new();
    world
        .load_migrated(old, &LoadOptions::replace(), to_cents())
        .unwrap();
    pipeline.lend(&mut seen).run(&mut world).unwrap();
    assert_eq!(seen, [unseen]);
}
