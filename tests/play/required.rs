//! Which value a required component gets, when its hooks run, and what copies have.

use std::sync::mpsc;

use ecs::{LoadOptions, SaveOptions};

use crate::*;

type Route = fn(&mut World, Entity) -> Result<Entity, ecs::Error>;

/// A value that `requires` spells out beats another component's default, in whatever order the two are given.
#[test]
fn a_required_value_does_not_depend_on_bundle_order() {
    #[derive(TagComponent, Default)]
    #[component(requires(Health))]
    struct Creature;

    #[derive(TagComponent)]
    #[component(requires(Creature, Health = Health(500)))]
    struct Dragon;

    let mut world = World::new();
    let dragons = [
        world.spawn(Dragon),
        world.spawn((Dragon, Creature)),
        world.spawn((Creature, Dragon)),
    ];
    assert_eq!(
        dragons.map(|dragon| world.get::<Health>(dragon).unwrap().0),
        [500; 3]
    );
}

/// The only value that any `requires` spells out holds for every heir, although a nearer one asks for the default.
#[test]
fn a_required_value_survives_two_heirs() {
    #[derive(Component, Default)]
    struct Layers(u32);
    #[derive(TagComponent, Default)]
    #[component(requires(Layers))]
    struct Collider;
    #[derive(TagComponent, Default)]
    #[component(requires(Layers = Layers(7), Collider))]
    struct Ghost;
    #[derive(TagComponent, Default)]
    #[component(requires(Ghost, Collider))]
    struct Wraith;
    #[derive(TagComponent, Default)]
    #[component(requires(Wraith, Collider))]
    struct WraithKing;

    let mut world = World::new();
    let all = [
        world.spawn(Ghost),
        world.spawn(Wraith),
        world.spawn(WraithKing),
    ];
    assert_eq!(all.map(|e| world.get::<Layers>(e).unwrap().0), [7; 3]);
}

/// A required component that was removed stays away from copies, as it does from a loaded save.
#[test]
fn a_copy_does_not_regain_a_removed_requirement() -> Outcome {
    #[derive(TagComponent)]
    #[component(save, requires(Health = Health(5)))]
    #[meta(id = "barrel")]
    struct Barrel;

    let mut world = World::new();
    let scenery = world.spawn(Barrel);
    world.remove::<Health>(scenery);
    let save = world.save(&SaveOptions::text().only([scenery]))?;
    let copies = [
        world.load(&save, &LoadOptions::additive())?.entities()[0],
        world.clone_entity(scenery)?,
        world.clone_tree(scenery)?,
        world.instantiate(&Prefab::capture(&world, scenery)?, ())?,
    ];
    assert_eq!(copies.map(|copy| world.has::<Health>(copy)), [false; 4]);
    Ok(())
}

#[derive(TagComponent, Default)]
#[component(save = "animal", requires(Health))]
struct Animal;

#[derive(TagComponent, Default)]
#[component(save = "wolf", requires(Score = Score(1), Animal, Health = Health(20)))]
struct Wolf;

#[derive(TagComponent)]
#[component(requires(Wolf, Health = Health(90)))]
struct Werewolf;

#[test]
fn a_tie_between_values_goes_to_the_heir_in_any_order() {
    let mut world = World::new();
    let both = [world.spawn((Wolf, Werewolf)), world.spawn((Werewolf, Wolf))];
    assert_eq!(both.map(|e| world.get::<Health>(e).unwrap().0), [90; 2]);
}

#[test]
fn a_value_beats_a_default_that_an_earlier_pool_asks_for() -> Outcome {
    let mut world = World::new();
    let e = world.spawn(Score(0));
    world.run_once(
        move |mut animals: Opt<&mut Animal>, mut wolves: Opt<&mut Wolf>| {
            animals.insert(e, Animal).unwrap();
            wolves.insert(e, Wolf).unwrap();
        },
    )?;
    assert_eq!(world.get(e), Some(&Health(20)));
    Ok(())
}

#[test]
fn hooks_run_in_one_order_however_the_entity_is_made() -> Outcome {
    let routes: [fn(&mut World, Entity) -> Outcome; 12] = [
        |world, _| world.try_spawn(Wolf).map(drop),
        |world, _| world.try_spawn((Health(1), Animal, Wolf)).map(drop),
        |world, _| {
            world
                .try_spawn((Health(1), Animal, Score(1), Wolf))
                .map(drop)
        },
        |world, _| {
            world
                .try_spawn(DynamicBundle::new().with((Animal, Wolf)))
                .map(drop)
        },
        |world, _| {
            let e = world.spawn(());
            world.insert_bundle(e, (Health(1), Animal, Score(1), Wolf))
        },
        |world, _| {
            let e = world.spawn(());
            world.run_once(move |mut wolves: Opt<&mut Wolf>| _ = wolves.insert(e, Wolf))
        },
        |world, _| world.run_once(|mut commands: Commands| _ = commands.spawn((Animal, Wolf))),
        |world, model| world.clone_entity(model).map(drop),
        |world, model| world.clone_tree(model).map(drop),
        |world, model| {
            world
                .instantiate(&Prefab::capture(world, model)?, ())
                .map(drop)
        },
        |world, model| {
            let save = world.save(&SaveOptions::text().only([model]))?;
            world.load(&save, &LoadOptions::additive()).map(drop)
        },
        |world, _| {
            let mut forest = World::new();
            let wolf = forest.spawn(Wolf);
            forest.move_entity_to(wolf, world).map(drop)
        },
    ];
    fn note<T: Component>(
        world: &mut World,
        sender: &mpsc::Sender<&'static str>,
        name: &'static str,
    ) {
        let sender = sender.clone();
        world.on_add::<T>(move |_, _, _| sender.send(name).unwrap());
    }
    for (number, route) in routes.into_iter().enumerate() {
        let (mut world, (sender, heard)) = (World::new(), mpsc::channel());
        let model = world.spawn(Wolf);
        note::<Animal>(&mut world, &sender, "animal");
        note::<Health>(&mut world, &sender, "health");
        note::<Score>(&mut world, &sender, "score");
        note::<Wolf>(&mut world, &sender, "wolf");
        route(&mut world, model)?;
        let heard = Vec::from_iter(heard.try_iter());
        assert_eq!(
            heard,
            ["wolf", "score", "animal", "health"],
            "route {number}"
        );
    }
    Ok(())
}

#[test]
fn no_route_of_copying_or_moving_brings_back_what_was_removed() -> Outcome {
    let routes: [Route; 7] = [
        |world, e| world.try_spawn(world.to_bundle(e)?.try_clone()?),
        |world, e| {
            world.try_spawn(
                DynamicBundle::new()
                    .with(Score(5))
                    .with(world.to_bundle(e)?),
            )
        },
        |world, e| {
            let twin = world.spawn(());
            world.copy_entity(e, twin).map(|()| twin)
        },
        |world, e| {
            let taken = world.take(e)?;
            world.try_spawn(taken)
        },
        |world, e| world.instantiate(&Prefab::capture(world, e)?, Score(5)),
        |world, e| world.instantiate(&Prefab::capture(world, e)?, world.to_bundle(e)?),
        |world, e| {
            let mut other = World::new();
            let there = world.clone_entity_to(e, &mut other)?;
            other.move_entity_to(there, world)
        },
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let mut world = World::new();
        let ghost = world.spawn(Wolf);
        world.remove::<Health>(ghost);
        let copy = route(&mut world, ghost)?;
        assert!(
            world.has::<Animal>(copy) && !world.has::<Health>(copy),
            "route {number}"
        );
    }
    Ok(())
}

#[test]
fn a_component_that_is_added_to_a_copy_brings_what_it_requires() -> Outcome {
    let mut world = World::new();
    let ghost = world.spawn(Wolf);
    world.remove_bundle::<(Health, Score)>(ghost);
    let copies = [
        world.spawn(world.to_bundle(ghost)?.with(Werewolf)),
        world.instantiate(&Prefab::capture(&world, ghost)?, Werewolf)?,
    ];
    for copy in copies {
        assert_eq!(
            (world.get(copy), world.has::<Score>(copy)),
            (Some(&Health(90)), false)
        );
    }
    Ok(())
}

#[test]
fn a_copy_gets_a_fresh_value_of_a_required_type_that_copies_leave_out() -> Outcome {
    #[derive(Component, Default)]
    #[component(skip_copy)]
    struct Texture(u8);
    #[derive(TagComponent)]
    #[component(requires(Texture))]
    struct Drawn;

    let mut world = World::new();
    let model = world.spawn((Drawn, Texture(7)));
    for copy in [world.clone_entity(model)?, world.clone_tree(model)?] {
        assert_eq!(world.get::<Texture>(copy).unwrap().0, 0);
    }
    Ok(())
}
