//! Transient values never steer the simulation, and a restore or a load looks after them.

use std::cell::RefCell;

use ecs::{DespawnOnExit, State};

use crate::*;

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(transient)]
struct Sprite(&'static str);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "orc", requires(Voice))]
struct Orc;

thread_local!(static HEARD: RefCell<Vec<(&'static str, Entity)>> = const { RefCell::new(Vec::new()) });

#[derive(Component, Default)]
#[component(transient, on_add = start, on_remove = stop)]
struct Voice;

fn start(entity: Entity, _: &Voice, commands: &mut Commands) {
    HEARD.with_borrow_mut(|heard| heard.push(("start", entity)));
    commands.insert(entity, Sprite("mouth"));
    commands.insert(entity, Team(9));
}

fn stop(entity: Entity, _: &Voice, commands: &mut Commands) {
    HEARD.with_borrow_mut(|heard| heard.push(("stop", entity)));
    commands.spawn(Mark);
}

type GoBack = Box<dyn Fn(&mut World)>;

/// Each way of coming back to the present state of a world.
const WAYS_BACK: [fn(&mut World) -> GoBack; 2] = [
    |world| {
        let snapshot = world.snapshot().unwrap();
        Box::new(move |world| world.restore(&snapshot).unwrap())
    },
    |world| {
        let save = world.save(&SaveOptions::binary()).unwrap();
        Box::new(move |world| _ = world.load(&save, &LoadOptions::replace()).unwrap())
    },
];

#[test]
fn a_transient_component_keeps_alive_only_an_entity_that_never_had_another() {
    let mut world = World::new();
    let spark = world.spawn(Sprite("spark"));
    let coin = world.spawn((Team(1), Sprite("coin")));
    world.remove::<Team>(coin);
    world.flush();
    assert!(world.is_alive(spark) && !world.is_alive(coin));
}

#[test]
fn a_redo_does_not_give_one_entity_the_sprite_of_another() {
    for way_back in WAYS_BACK {
        let mut world = World::new();
        let to_empty = way_back(&mut world);
        let orc = world.spawn(Team(1));
        let to_orc = way_back(&mut world);
        to_empty(&mut world);
        assert_eq!(world.spawn((Team(2), Sprite("elf"))), orc);
        to_orc(&mut world);
        assert_eq!(
            (world.get(orc), world.get::<Sprite>(orc)),
            (Some(&Team(1)), None)
        );
    }
}

#[test]
fn a_required_transient_is_supplied_and_its_hook_changes_only_transients() {
    for way_back in WAYS_BACK {
        let mut world = World::new();
        let orc = world.spawn(Orc);
        world.insert(orc, Team(1)).unwrap();
        let (go_back, checksum) = (way_back(&mut world), world.checksum().unwrap());
        world.despawn(orc);
        HEARD.take();

        go_back(&mut world);
        assert_eq!(HEARD.take(), [("start", orc)]);
        assert_eq!(world.get(orc), Some(&Sprite("mouth")));
        world.flush();
        assert_eq!(world.get(orc), Some(&Team(1)));
        go_back(&mut world);
        assert_eq!(world.checksum().unwrap(), checksum);
    }
}

#[test]
fn a_dropped_transient_is_announced_and_its_hook_spawns_nothing() {
    for way_back in WAYS_BACK {
        let mut world = World::new();
        let (go_back, checksum) = (way_back(&mut world), world.checksum().unwrap());
        let orc = world.spawn(Orc);
        HEARD.take();
        go_back(&mut world);
        assert_eq!(HEARD.take(), [("stop", orc)]);
        assert_eq!((world.len(), world.checksum().unwrap()), (0, checksum));
    }
}

#[test]
fn a_required_transient_that_was_removed_stays_removed() {
    for way_back in WAYS_BACK {
        let mut world = World::new();
        let mute = world.spawn(Orc);
        world.remove::<Voice>(mute);
        let go_back = way_back(&mut world);
        world.despawn(mute);
        go_back(&mut world);
        assert!(world.has::<Orc>(mute) && !world.has::<Voice>(mute));
    }
}

#[test]
fn a_transient_cannot_bring_a_lasting_component_to_the_simulation() {
    #[derive(Component, Debug)]
    #[component(transient, requires(Team = Team(1)))]
    struct Banner;

    let mut world = World::new();
    let unit = world.spawn(Mark);
    assert_mentions(
        world.insert(unit, Banner).unwrap_err(),
        &["`Banner` is transient", "`Team`"],
    );
    world.insert_bundle(unit, (Banner, Team(2))).unwrap();
}

#[test]
fn a_transient_relation_despawns_only_transient_entities_and_does_not_roll_back() {
    #[derive(Relation)]
    #[relation(transient, on_target_despawn = despawn)]
    struct PinnedTo;

    let mut world = World::new();
    let [ship, crew, port] = [(); 3].map(|()| world.spawn(Mark));
    let label = world.spawn(Sprite("label"));
    let (snapshot, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());
    for source in [crew, label] {
        world.link(source, PinnedTo, ship).unwrap();
    }
    assert_eq!(world.checksum().unwrap(), checksum);

    let late = world.spawn(Mark);
    world.link(port, PinnedTo, late).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.links::<PinnedTo>().target(crew), Some(ship));
    assert!(
        world.links::<PinnedTo>().target(port).is_none() && !world.has::<Outgoing<PinnedTo>>(port)
    );

    world.despawn(ship);
    assert!(world.is_alive(crew) && !world.is_alive(label));
}

#[test]
fn a_transient_state_despawns_only_transient_entities_and_does_not_roll_back() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(transient)]
    struct Overlay(bool);

    for way_back in WAYS_BACK {
        let mut world = World::new();
        let mut pipeline = Pipeline::builder()
            .add_state(Overlay(true))
            .build_and_init(&mut world)
            .unwrap();
        let go_back = way_back(&mut world);
        let unit = world.spawn((Mark, DespawnOnExit(Overlay(true))));
        let label = world.spawn((Sprite("label"), DespawnOnExit(Overlay(true))));
        pipeline.run(&mut world).unwrap();
        world
            .resource_mut::<State<Overlay>>()
            .unwrap()
            .set(Overlay(false));
        pipeline.run(&mut world).unwrap();
        assert!(world.is_alive(unit) && !world.is_alive(label));
        go_back(&mut world);
        assert_eq!(
            world.resource::<State<Overlay>>().unwrap().get(),
            &Overlay(false)
        );
    }
}

#[test]
fn a_switch_rolls_back_if_a_system_has_thrown_it_and_not_if_the_program_has() {
    fn game_over(mut control: Control) {
        control.set_enabled("play", false);
    }
    for way_back in WAYS_BACK {
        let mut world = World::new();
        let systems = ((|| {}).named("play"), (|| {}).named("debug"), game_over);
        let mut pipeline = Pipeline::builder()
            .add_systems(systems)
            .build_and_init(&mut world)
            .unwrap();
        let go_back = way_back(&mut world);
        pipeline.set_enabled("debug", false).unwrap();
        pipeline.run(&mut world).unwrap();
        assert!(!pipeline.is_enabled("play").unwrap());
        go_back(&mut world);
        assert!(pipeline.is_enabled("play").unwrap() && !pipeline.is_enabled("debug").unwrap());
    }
}
