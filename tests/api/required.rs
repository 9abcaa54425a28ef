use std::marker::PhantomData;

use crate::*;

#[derive(TagComponent)]
#[component(requires(Health = Health(10), Legs))]
struct Sheep;

#[derive(Component, Clone, Default)]
#[component(requires(Velocity = Velocity(4), Health = Health(1)))]
struct Legs;

fn is_whole(world: &World, e: Entity) -> bool {
    world.has::<Legs>(e) && (world.get(e), world.get(e)) == (Some(&Health(10)), Some(&Velocity(4)))
}

#[test]
fn every_route_brings_what_is_required() {
    let routes: [fn(&mut World, Entity) -> Entity; 13] = [
        |world, _| world.spawn(Sheep),
        |world, _| world.spawn(DynamicBundle::new().with(Sheep)),
        |world, _| world.spawn_batch([Sheep])[0],
        |world, e| world.spawn_child(e, Sheep).unwrap(),
        |world, e| world.insert(e, Sheep).map(|_| e).unwrap(),
        |world, e| world.add(e, Sheep).map(|()| e).unwrap(),
        |world, e| world.insert_bundle(e, (Sheep, Frozen)).map(|()| e).unwrap(),
        |world, e| {
            world
                .insert_if_absent(e, (Sheep, Position(9)))
                .map(|()| e)
                .unwrap()
        },
        |world, e| {
            assert_eq!(world.tag_matching::<Sheep>(&mask_of::<Position>()), 1);
            e
        },
        |world, e| {
            world
                .run_once(move |mut commands: Commands| commands.insert(e, Sheep))
                .unwrap();
            e
        },
        |world, e| {
            world.aspect::<Opt<&mut Sheep>>().insert(e, Sheep).unwrap();
            world.flush();
            e
        },
        |world, e| {
            let model = world.spawn(Sheep);
            world.copy_component::<Sheep>(model, e).map(|()| e).unwrap()
        },
        |world, _| {
            let mut other = World::new();
            let e = other.spawn(Sheep);
            other.move_entity_to(e, world).unwrap()
        },
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let mut world = World::new();
        let bare = world.spawn(Position(0));
        let sheep = route(&mut world, bare);
        assert!(is_whole(&world, sheep), "route {number}");
    }
}

#[test]
fn the_next_system_sees_what_a_pool_required_on_any_number_of_threads() {
    let convert = |mut others: (Inc<&Position>, Exc<&mut Sheep>)| {
        others
            .entities()
            .iter()
            .for_each(|&e| _ = others.1.insert(e, Sheep))
    };
    let check = |moving: Inc<&Velocity>| assert_eq!(moving.count(), 1);
    for builder in [Pipeline::builder(), Pipeline::builder().parallel()] {
        let mut game = Game::new(builder.add_systems((convert, check)));
        game.world.spawn(Position(0));
        game.run().unwrap();
    }
}

#[test]
fn a_value_that_is_there_or_was_removed_is_left_alone() {
    let mut world = World::new();
    let e = world.spawn((Sheep, Health(3)));
    assert_eq!(world.get(e), Some(&Health(3)));
    world.remove::<Velocity>(e);
    world.insert_bundle(e, (Sheep, Legs)).unwrap();
    world.remove::<Sheep>(e);
    world.insert(e, Sheep).unwrap();
    assert_eq!(
        (world.get(e), world.has::<Velocity>(e)),
        (Some(&Health(3)), false)
    );
}

#[test]
fn they_count_towards_placement() {
    let mut world = World::new();
    let whole = world.spawn((Sheep, Legs, Health(1), Velocity(1)));
    let short = world.spawn(Sheep);
    world
        .run_once(|mut commands: Commands| _ = commands.spawn(Sheep))
        .unwrap();
    assert!(
        world
            .aspect::<Entities>()
            .iter()
            .map(Entity::index)
            .eq([0, 1, 2])
    );
    assert_eq!([whole, short].map(Entity::index), [0, 1]);
}

#[test]
fn cycles_and_generics_do_no_harm() {
    #[derive(TagComponent, Default)]
    #[component(requires(Egg, Hen))]
    struct Hen;
    #[derive(TagComponent, Default)]
    #[component(requires(Hen))]
    struct Egg;
    #[derive(TagComponent)]
    #[component(requires(T))]
    struct Needs<T>(PhantomData<T>);

    let mut world = World::new();
    let e = world.spawn(Needs::<Egg>(PhantomData));
    assert_eq!(world.entity(e).unwrap().components().len(), 3);
}

#[test]
fn a_value_that_is_refused_or_panics_changes_nothing() {
    #[derive(Component, Clone, PartialEq, Eq, Hash, Default)]
    #[component(unique)]
    struct Crown;
    #[derive(TagComponent)]
    #[component(requires(Crown))]
    struct King;
    #[derive(TagComponent)]
    #[component(requires(Health = panic!("no health")))]
    struct Ghost;

    let (mut world, mut other) = (World::new(), World::new());
    world.spawn(King);
    let e = world.spawn(Position(0));
    assert_eq!(
        world.try_spawn(King).unwrap_err().kind(),
        ErrorKind::Duplicate
    );
    assert!(world.insert(e, King).is_err() && world.spawn_child(e, King).is_err());
    assert_eq!(
        panic_message(|| world.insert_bundle(e, (Ghost, Frozen))),
        "no health"
    );
    assert_eq!(panic_message(|| world.spawn(Ghost)), "no health");
    assert_eq!(
        (world.len(), world.entity(e).unwrap().components().len()),
        (2, 1)
    );

    let exile = other.spawn(King);
    assert!(other.move_entity_to(exile, &mut world).is_err() && other.has::<King>(exile));
}

#[test]
fn the_commands_of_hooks_see_the_whole_entity() {
    let (mut world, (sender, seen)) = (World::new(), std::sync::mpsc::channel());
    world.on_add::<Sheep>(move |e, _, commands| {
        let sender = sender.clone();
        commands.run(move |world| sender.send(is_whole(world, e)).unwrap());
    });
    world.spawn(Sheep);
    let e = world.spawn(Position(0));
    world
        .run_once(move |mut sheep: Opt<&mut Sheep>| _ = sheep.insert(e, Sheep))
        .unwrap();
    assert!(seen.try_iter().eq([true, true]));
}
