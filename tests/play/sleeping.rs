//! Trees that are switched off and on.

use ecs::{LoadOptions, SaveOptions};

use crate::*;

type Route = fn(&mut World, Entity) -> Result<Entity, ecs::Error>;

/// Enabling a tree again leaves a part disabled that was disabled on its own before.
#[test]
fn tree_switch_keeps_a_parts_own_disabling() {
    let mut world = World::new();
    let ship = world.spawn(Score(1));
    let broken_gun = world.spawn_child(ship, (Score(2), Disabled)).unwrap();
    world.set_tree_enabled(ship, false).unwrap();
    world.set_tree_enabled(ship, true).unwrap();
    assert!(
        world.has::<Disabled>(broken_gun),
        "off and on again has woken it"
    );
}

/// An entity, its child and its grandchild.
fn chain(world: &mut World) -> [Entity; 3] {
    let ship = world.spawn(Score(0));
    let turret = world.spawn_child(ship, Score(1)).unwrap();
    [ship, turret, world.spawn_child(turret, Score(2)).unwrap()]
}

/// The root and its descendants, with `z` for each that is disabled and `o` for each other.
fn states(world: &World, root: Entity) -> String {
    let tree = [root]
        .into_iter()
        .chain(world.links::<ChildOf>().descendants(root));
    tree.map(|e| if world.has::<Disabled>(e) { 'z' } else { 'o' })
        .collect()
}

#[test]
fn an_inner_tree_that_was_switched_off_stays_off() -> Outcome {
    let mut world = World::new();
    let [ship, turret, _] = chain(&mut world);
    for order in [[turret, ship], [ship, turret]] {
        order
            .into_iter()
            .try_for_each(|e| world.set_tree_enabled(e, false))?;
        world.set_tree_enabled(ship, true)?;
        assert_eq!(states(&world, ship), "ozz");
        world.set_tree_enabled(turret, true)?;
        assert_eq!(states(&world, ship), "ooo");
    }
    Ok(())
}

#[test]
fn a_part_that_is_disabled_during_the_sleep_stays_so_alone() -> Outcome {
    let routes: [fn(&mut World, Entity) -> Outcome; 4] = [
        |world, e| world.insert(e, Disabled).map(drop),
        |world, e| world.run_once(move |mut commands: Commands| commands.insert(e, Disabled)),
        |world, e| {
            world
                .aspect::<Opt<&mut Disabled>>()
                .insert(e, Disabled)
                .map(drop)
        },
        |world, e| {
            world.remove::<Disabled>(e);
            world.insert(e, Disabled).map(drop)
        },
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let mut world = World::new();
        let [ship, turret, _] = chain(&mut world);
        world.set_tree_enabled(ship, false)?;
        route(&mut world, turret)?;
        world.set_tree_enabled(ship, true)?;
        assert_eq!(states(&world, ship), "ozo", "route {number}");
    }
    Ok(())
}

#[test]
fn what_joins_a_sleeping_tree_sleeps_and_what_leaves_it_wakes() -> Outcome {
    let mut world = World::new();
    let [dock, _, crane] = chain(&mut world);
    let [ship, turret, gun] = chain(&mut world);
    world.insert(turret, Disabled)?;
    world.set_tree_enabled(dock, false)?;
    world.link(ship, ChildOf, crane)?;
    world.run_once(move |mut commands: Commands| _ = commands.spawn_child(gun, Score(3)))?;
    assert_eq!(states(&world, ship), "zzzz");

    world.unlink::<ChildOf>(ship, crane);
    assert_eq!(states(&world, ship), "ozoo");
    world.link(crane, ChildOf, ship)?;
    assert_eq!([states(&world, dock), states(&world, crane)], ["zz", "o"]);
    Ok(())
}

#[test]
fn a_parent_that_is_disabled_on_its_own_puts_no_child_to_sleep() -> Outcome {
    let mut world = World::new();
    let [ship, ..] = chain(&mut world);
    world.insert(ship, Disabled)?;
    world.spawn_child(ship, Score(3))?;
    assert_eq!(states(&world, ship), "zooo");
    Ok(())
}

#[test]
fn saves_snapshots_copies_and_moves_keep_the_difference() -> Outcome {
    fn reload(
        world: &mut World,
        form: &SaveOptions,
        how: &LoadOptions,
    ) -> Result<Entity, ecs::Error> {
        let save = world.save(form)?;
        *world = World::new();
        world.register::<Score>()?;
        world.load(&save, how)?;
        Ok(world.links::<ChildOf>().roots().next().unwrap())
    }
    let routes: [Route; 7] = [
        |world, _| reload(world, &SaveOptions::binary(), &LoadOptions::replace()),
        |world, _| reload(world, &SaveOptions::text(), &LoadOptions::replace()),
        |world, _| reload(world, &SaveOptions::text(), &LoadOptions::additive()),
        |world, ship| {
            let snapshot = world.snapshot()?;
            world.set_tree_enabled(ship, true)?;
            world.restore(&snapshot).map(|()| ship)
        },
        World::clone_tree,
        |world, ship| world.instantiate(&Prefab::capture(world, ship)?, ()),
        |world, ship| std::mem::take(world).move_entity_to(ship, world),
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let mut world = World::new();
        let [ship, turret, _] = chain(&mut world);
        let watch = world.spawn_child(ship, Score(3))?;
        world.insert(turret, Disabled)?;
        world.set_tree_enabled(ship, false)?;
        world.set_tree_enabled(watch, true)?;
        let ship = route(&mut world, ship)?;
        world.spawn_child(ship, Score(4))?;
        assert_eq!(states(&world, ship), "zzzoz", "route {number}");
        world.set_tree_enabled(ship, true)?;
        assert_eq!(states(&world, ship), "ozooo", "route {number}");
    }
    Ok(())
}

#[test]
fn in_old_formats_a_disabled_child_of_a_disabled_parent_sleeps_with_its_tree() -> Outcome {
    for (format, expected) in [(1, "oooz"), (2, "oooz"), (3, "ozoz")] {
        let save = format!(
            r#"(format: {format},
                entities: {{
                    "ship": {{ "ecs.disabled": () }},
                    "turret": {{ "ecs.disabled": () }},
                    "mast": {{}},
                    "flag": {{ "ecs.disabled": () }},
                }},
                links: {{ "ecs.child_of": [("turret", (), "ship"), ("mast", (), "ship"), ("flag", (), "mast")] }},
            )"#
        );
        let mut world = World::new();
        let ship = world.load(&save, &LoadOptions::replace())?.entities()[0];
        world.set_tree_enabled(ship, true)?;
        assert_eq!(states(&world, ship), expected);
    }
    Ok(())
}
