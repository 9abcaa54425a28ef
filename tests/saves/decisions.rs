//! No value is left out of a save or a checksum unless its type says so.

use ecs::{DespawnOnExit, Disabled, State};

use crate::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Mana(u32);

#[derive(Relation, Clone)]
struct Fears;

#[test]
fn every_undecided_type_is_named_at_once() {
    #[derive(Component, Clone, PartialEq)]
    struct Tab(u8);
    #[derive(Component)]
    struct Weather;
    #[derive(Component)]
    struct Bang;

    let mut world = World::new();
    let builder = Pipeline::builder().add_state(Tab(0));
    let _pipeline = builder
        .add_system(|_: EventReader<Bang>| {})
        .build(&mut world)
        .unwrap();
    let mage = world.spawn((Mana(1), Disabled));
    let rat = world.spawn(DespawnOnExit(Tab(0)));
    world.link(mage, Fears, rat).unwrap();
    world.insert_resource(Weather);
    world.send(Bang);

    let mut errors = Vec::from(forms().map(|form| world.save(&form).unwrap_err()));
    errors.push(world.checksum().unwrap_err());
    errors.push(World::new().diff(&world).unwrap_err());
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Missing);
        assert_mentions(&error, &["`Mana`", "Fears", "`Weather`", "`Bang`"]);
        assert_mentions(&error, &["`State<Tab>`", "`DespawnOnExit<Tab>`"]);
        assert_mentions(&error, &["`save = \"", "`save = false`", "`transient`"]);
    }
}

#[test]
fn a_type_without_values_needs_no_decision() {
    let mut world = empty_world();
    let [a, b] = [(); 2].map(|()| world.spawn((Mark, Mana(1))));
    world.link(a, Fears, b).unwrap();
    world.unlink::<Fears>(a, b);
    world.clear_pool::<Mana>();
    let save = world.save(&SaveOptions::binary()).unwrap();
    assert_eq!(loaded(save).checksum().unwrap(), world.checksum().unwrap());
}

#[test]
fn a_part_answers_only_for_its_own_entities() {
    let mut world = empty_world();
    let [a, b] = [(); 2].map(|()| world.spawn(Mark));
    let mage = world.spawn((Mark, Mana(1)));
    world.link(a, Fears, b).unwrap();
    world.insert_resource(Mana(2));
    let mut save = |entities: &[Entity]| world.save(&SaveOptions::text().only(entities.to_vec()));
    assert_eq!(loaded(save(&[a]).unwrap()).len(), 1);
    assert_mentions(save(&[a, b]).unwrap_err(), &["Fears"]);
    assert_mentions(save(&[mage]).unwrap_err(), &["`Mana`"]);
}

#[test]
fn what_has_save_false_rolls_back_but_is_not_saved() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(save = false)]
    struct Route(u8);
    #[derive(Relation, Clone)]
    #[relation(save = false)]
    struct Sees;

    let mut world = empty_world();
    let [a, b] = [(); 2].map(|()| world.spawn((Mark, Route(1))));
    world.link(a, Sees, b).unwrap();
    world.insert_resource(Route(1));
    let snapshot = world.snapshot().unwrap();
    let checksum = world.checksum().unwrap();

    world.insert(a, Route(2)).unwrap();
    world.unlink::<Sees>(a, b);
    world.insert_resource(Route(2));
    assert_eq!(world.checksum().unwrap(), checksum);
    world.restore(&snapshot).unwrap();
    assert_eq!([world.get(a), world.resource()], [Some(&Route(1)); 2]);
    assert_eq!(world.links::<Sees>().target(a), Some(b));

    let save = world.save(&SaveOptions::binary()).unwrap();
    world.load(save, &LoadOptions::replace()).unwrap();
    assert_eq!([world.get(a), world.resource()], [None, Some(&Route(1))]);
    assert_eq!(world.links::<Sees>().target(a), None);
    assert_eq!(world.checksum().unwrap(), checksum);
}

#[test]
fn save_gives_the_id_of_a_component_a_tag_a_relation_and_a_state() {
    #[derive(TagComponent)]
    #[component(save = "boss")]
    #[meta(alias = "chief")]
    struct Boss;
    #[derive(Relation, Serialize, Deserialize)]
    #[relation(save = "obeys")]
    struct Obeys;
    saved! { "level" struct Level(u8); }

    let mut world = World::new();
    Pipeline::builder()
        .add_state(Level(4))
        .build(&mut world)
        .unwrap();
    let boss = world.spawn(Boss);
    let guard = world.spawn(Level(2));
    world.link(guard, Obeys, boss).unwrap();
    let text = text_of(&mut world);
    assert_mentions(
        &text,
        &["\"boss\"", "\"obeys\"", "\"level\"", "ecs.state<level>"],
    );

    world.despawn_all();
    world
        .load(text.replace("boss", "chief"), &LoadOptions::replace())
        .unwrap();
    assert!(world.has::<Boss>(boss));
    assert_eq!(world.links::<Obeys>().target(guard), Some(boss));
    assert_eq!(world.resource::<State<Level>>().unwrap().get(), &Level(4));
}

#[test]
fn hash_tables_hash_alike_whatever_their_order() {
    use std::collections::{HashMap, HashSet};
    saved! { "seen" struct Seen(HashSet<u32>, Vec<HashMap<u8, HashSet<String>>>, Vec<u8>); }

    let checksum = |last: u32, list: [u8; 2]| {
        let words = (0..20).map(|word| word.to_string()).collect();
        let numbers = (0..50).chain([last]).collect();
        let mut world = World::new();
        world.spawn(Seen(
            numbers,
            vec![HashMap::from([(1, words)])],
            list.into(),
        ));
        world.checksum().unwrap()
    };
    assert_eq!(checksum(50, [1, 2]), checksum(50, [1, 2]));
    assert_ne!(checksum(50, [1, 2]), checksum(51, [1, 2]));
    assert_ne!(checksum(50, [1, 2]), checksum(50, [2, 1]));
}
