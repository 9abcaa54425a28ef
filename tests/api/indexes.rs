use ecs::IndexKey;

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(unique)]
struct Name(&'static str);

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Spot(i32);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Cell(i32);

impl IndexKey for Cell {
    type Component = Spot;

    fn of(spot: &Spot) -> Self {
        assert_ne!(spot.0, 13, "unlucky");
        Self(spot.0 / 10)
    }
}

#[test]
fn a_system_finds_what_an_earlier_one_wrote() {
    let step = |mut spots: Inc<&mut Spot>| spots.for_each(|mut spot| spot.0 += 5);
    let look = |cells: &Index<Cell>, _: Inc<&mut Spot>, mut seen: ResMut<Seen>| {
        seen.0.push(cells.all(&Cell(1)).collect())
    };
    let mut game = Game::new(
        Pipeline::builder()
            .parallel()
            .add_system(step)
            .add_system(look),
    );
    let [far, near] = [0, 5].map(|spot| game.world.spawn(Spot(spot)));
    assert_eq!(
        [(); 3].map(|()| game.seen().remove(0)),
        [vec![near], vec![far, near], vec![far]]
    );
}

#[test]
fn every_route_refuses_a_taken_key_and_changes_nothing() {
    let mut world = World::new();
    let [ann, bob] = ["Ann", "Bob"].map(|name| world.spawn(Name(name)));
    let mut elsewhere = World::new();
    let traveller = elsewhere.spawn(Name("Ann"));
    let errors = [
        world.try_spawn((Health(1), Name("Ann"))).unwrap_err(),
        world.insert(bob, Name("Ann")).unwrap_err(),
        world
            .insert_bundle(bob, (Health(1), Name("Ann")))
            .unwrap_err(),
        world
            .aspect::<Inc<&mut Name>>()
            .insert(bob, Name("Ann"))
            .unwrap_err(),
        world.clone_entity(ann).unwrap_err(),
        world.copy_entity(ann, bob).unwrap_err(),
        elsewhere.move_entity_to(traveller, &mut world).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Duplicate);
        assert_mentions(error, &["`Name` is unique", "Ann", &ann.to_string()]);
    }
    assert_mentions(
        panic_message(|| world.spawn_batch([Name("Ann")])),
        &["unique"],
    );
    assert_eq!(
        (world.len(), world.get(bob), world.has::<Health>(bob)),
        (2, Some(&Name("Bob")), false)
    );
    assert!(elsewhere.is_alive(traveller));

    world.insert(ann, Name("Ann")).unwrap();
    world.despawn(ann);
    world.insert(bob, Name("Ann")).unwrap();
    let names = world.index::<Name>();
    assert_eq!(
        (names.get(&Name("Ann")), names.get(&Name("Bob"))),
        (Some(bob), None)
    );
}

#[test]
fn an_index_recovers_from_a_key_that_panics() {
    let mut world = World::new();
    let [first, second] = [13, 15].map(|spot| world.spawn(Spot(spot)));
    assert_mentions(
        panic_message(|| world.index::<Cell>().count(&Cell(1))),
        &["unlucky"],
    );
    world.insert(first, Spot(14)).unwrap();
    assert!(world.index::<Cell>().all(&Cell(1)).eq([first, second]));
}
