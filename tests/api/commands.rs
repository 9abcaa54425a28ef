//! Where commands meet hooks, saves, loads and restores.

use std::sync::{Arc, Mutex};

use ecs::{LoadOptions, SaveOptions};
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "hp")]
struct Hp(i32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "loot")]
struct Loot(i32);

fn all_of<T: Component + Clone>(world: &World) -> Vec<T> {
    world.aspect_ref::<Inc<&T>>().iter().cloned().collect()
}

fn drop_loot(_: Entity, _: &Hp, commands: &mut Commands) {
    commands.spawn(Loot(1));
}

/// Runs a system that queues commands with `fill`.
fn queue(world: &mut World, fill: impl FnOnce(&mut Commands) + Send + 'static) {
    let mut fill = Some(fill);
    world
        .run_once(move |mut commands: Commands| fill.take().unwrap()(&mut commands))
        .unwrap();
}

#[test]
fn a_hooks_default_does_not_overwrite_a_later_insert() {
    let mut world = World::new();
    world.on_add::<Loot>(|entity, _, commands| commands.insert(entity, Hp(0)));
    queue(&mut world, |commands| {
        let entity = commands.spawn(Loot(1));
        commands.insert(entity, Hp(50));
    });
    assert_eq!(all_of::<Hp>(&world), [Hp(50)]);
}

#[test]
fn a_save_in_a_command_has_what_earlier_hooks_did() {
    let mut world = World::new();
    let save = Arc::new(Mutex::new(Vec::new()));
    world.on_remove::<Hp>(drop_loot);
    let goblin = world.spawn(Hp(1));
    let kept = save.clone();
    queue(&mut world, move |commands| {
        commands.despawn(goblin);
        commands
            .run(move |world| *kept.lock().unwrap() = world.save(&SaveOptions::binary()).unwrap());
    });
    world
        .load(&*save.lock().unwrap(), &LoadOptions::replace())
        .unwrap();
    assert_eq!(all_of::<Hp>(&world), []);
    assert_eq!(all_of::<Loot>(&world), [Loot(1)]);
}

#[test]
fn inside_run_a_hooks_commands_are_applied_when_the_worlds_method_returns() {
    let mut world = World::new();
    world.on_add::<Loot>(|entity, _, commands| commands.insert(entity, Hp(0)));
    let chest = world.spawn(());
    queue(&mut world, move |commands| {
        commands.run(move |world| {
            world.insert(chest, Loot(1)).unwrap();
            assert_eq!(world.get(chest), Some(&Hp(0)));
            world.snapshot().unwrap();
        });
        commands.insert(chest, Hp(50));
    });
    assert_eq!(all_of::<Hp>(&world), [Hp(50)]);
}

#[test]
fn a_change_through_a_pool_inside_run_is_complete_before_the_next_command() {
    let mut world = World::new();
    world.on_add::<Loot>(|entity, _, commands| commands.insert(entity, Hp(0)));
    let chest = world.spawn(());
    queue(&mut world, move |commands| {
        commands.run(move |world| {
            let mut loot: Opt<&mut Loot> = world.aspect();
            loot.insert(chest, Loot(1)).unwrap();
        });
        commands.insert(chest, Hp(50));
    });
    assert_eq!(all_of::<Hp>(&world), [Hp(50)]);
}

#[test]
fn a_save_or_snapshot_that_would_lack_the_effects_of_hooks_is_refused() {
    let mut world = World::new();
    world.on_remove::<Hp>(|_, _, commands| {
        commands.run(|world| {
            assert_eq!(world.snapshot().unwrap_err().kind(), ErrorKind::WrongState);
            let error = world.save(&SaveOptions::text()).unwrap_err();
            assert_mentions(error, &["waiting", "later system"]);
        });
        commands.spawn(Loot(1));
    });
    let goblin = world.spawn(Hp(1));
    world.despawn(goblin);
    assert_eq!(all_of::<Loot>(&world), [Loot(1)]);
}

#[test]
fn commands_behind_a_load_or_a_restore_never_hit_one_of_its_entities() {
    for restores in [false, true] {
        let mut old = World::new();
        let hero = old.spawn(Hp(100));
        let save = old.save(&SaveOptions::binary()).unwrap();
        let snapshot = old.snapshot().unwrap();
        let mut world = World::new();
        world.register::<Hp>().unwrap();
        queue(&mut world, move |commands| {
            let lost = commands.spawn(Loot(1));
            assert_eq!(lost, hero);
            commands.run(move |world| {
                if restores {
                    world.restore(&snapshot).unwrap();
                } else {
                    world.load(save, &LoadOptions::replace()).unwrap();
                }
            });
            commands.despawn(lost);
            let toast = commands.spawn(Loot(2));
            commands.insert(toast, Hp(3));
        });
        assert_eq!(world.get(hero), Some(&Hp(100)));
        let mut toasts = world.aspect::<(Inc<&Loot>, Inc<&Hp>)>();
        assert!(toasts.iter_mut().eq([(&Loot(2), &Hp(3))]));
    }
}

#[test]
fn no_effect_of_the_old_worlds_hooks_reaches_the_new_one() {
    let mut level = World::new();
    let hero = level.spawn(Hp(100));
    for options in [SaveOptions::binary(), SaveOptions::binary().only([hero])] {
        let save = level.save(&options).unwrap();
        let mut world = World::new();
        world.on_remove::<Hp>(drop_loot);
        let goblin = world.spawn(Hp(1));
        world.spawn(Hp(2));
        queue(&mut world, move |commands| {
            commands.run(move |world| {
                world.despawn(goblin);
                world.load(save, &LoadOptions::replace()).unwrap();
            })
        });
        assert_eq!(all_of::<Hp>(&world), [Hp(100)]);
        assert_eq!(all_of::<Loot>(&world), []);
    }
}

#[test]
fn a_restore_in_a_hooks_command_first_applies_the_commands_behind_it() {
    let mut world = World::new();
    let hero = world.spawn(Hp(100));
    let mut snapshot = Some(world.snapshot().unwrap());
    world.on_remove::<Hp>(move |_, _, commands| {
        let snapshot = snapshot.take().unwrap();
        commands.run(move |world| world.restore(&snapshot).unwrap());
        commands.spawn(Loot(1));
    });
    world.despawn(hero);
    assert_eq!(all_of::<Hp>(&world), [Hp(100)]);
    assert_eq!(all_of::<Loot>(&world), []);
}
