//! Saves that releases have written. These files never change.
//!
//! `WRITE_FIXTURES=1` writes those of the format that no release has had yet.

use crate::*;

/// Of the world in the saves of format 1, and of that ten frames later. They are fixed only within a release.
const CHECKSUMS: [u64; 2] = [0xb6c28d9954efe47c, 0xa5d396dd27592804];

/// Of the three frames after `v2-world`. They too are fixed only within a release.
const CHECKSUMS_OF_FORMAT_2: [u64; 3] = [
    14170575663172503610,
    14406005705940189721,
    3453024611863569877,
];

pub fn fixture(name: &str) -> String {
    format!("{}/tests/saves/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn whole_worlds_of_format_1_load_and_go_on() {
    for name in ["v1-world.bin", "v1-world.ron"] {
        let mut world = empty_world();
        world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert_eq!(
            [world.checksum().unwrap(), Game::on(world).play(10)[9]],
            CHECKSUMS
        );
    }
}

#[test]
fn prefabs_of_format_1_load() {
    for name in ["v1-prefab.bin", "v1-prefab.ron"] {
        let mut world = empty_world();
        let loaded = world
            .load_from(fixture(name), &LoadOptions::additive())
            .unwrap();
        let [hero, pet] = loaded.entities()[..].try_into().unwrap();
        assert_eq!(world.get(hero), Some(&Name("Zoë".into())));
        assert_eq!(
            world.get(hero),
            Some(&Position {
                x: 1.5,
                y: f32::INFINITY
            })
        );
        assert_eq!(world.get(pet), Some(&Plan::Follow(hero)));
        assert_eq!(world.links::<Likes>().get(hero, pet), Some(&Likes(9)));
        assert!(world.has::<Mark>(pet) && world.links::<ChildOf>().children(hero).eq([pet]));
    }
}

#[test]
fn format_1_brings_the_progress_of_every_system() {
    for name in ["v1-world.bin", "v1-world.ron"] {
        let mut game = Game::new(0);
        let loaded = game
            .world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert!(loaded.unclaimed_progress().is_empty());
        assert_eq!(game.play(10)[9], CHECKSUMS[1]);
    }
}

#[derive(TagComponent)]
#[component(transient)]
struct Sparkle;

/// Between them, its save and that of `farm` have every optional part of format 2.
fn busy_game() -> Game {
    #[derive(TagComponent)]
    #[component(save = false)]
    struct Unsaved;

    let mut game = Game::after(20);
    game.world.send(Echo(1));
    game.play(1);
    game.world.spawn((Unsaved, Mark));
    game.world.flush();
    game.world.spawn(Sparkle);
    let recent = game.world.spawn(Mark);
    game.world.insert(recent, Team(1)).unwrap();
    game
}

/// The names of a world's saves in formats 2 and 3.
fn saves_of(name: &str, world: &mut World) -> [String; 4] {
    if std::env::var_os("WRITE_FIXTURES").is_some() {
        for (ending, form) in ["bin", "ron"].into_iter().zip(forms()) {
            let path = fixture(&format!("v3-{name}.{ending}"));
            world.save_to(path, &form.game_version(3)).unwrap();
        }
    }
    [(2, "bin"), (2, "ron"), (3, "bin"), (3, "ron")]
        .map(|(format, ending)| format!("v{format}-{name}.{ending}"))
}

#[test]
fn whole_worlds_of_formats_2_and_3_load_and_go_on() {
    let mut busy = busy_game();
    for name in &saves_of("world", &mut busy.world) {
        let (mut game, mut original) = (Game::new(0), busy_game());
        // The type without `save` had a say in the layout of format 2, so that game goes on in a way of its own.
        let checksums = if name.starts_with("v2") {
            CHECKSUMS_OF_FORMAT_2.into()
        } else {
            original.play(3)
        };
        let loaded = game
            .world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert!(loaded.unclaimed_progress().is_empty());
        for (frame, checksum) in checksums.into_iter().enumerate() {
            assert_eq!(game.play(1), [checksum]);
            let save = String::from_utf8(game.world.save(&SaveOptions::text()).unwrap()).unwrap();
            assert_eq!(save.contains("\"echo\": (first: 0"), frame < 2);
        }
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "season")]
enum Season {
    Summer,
    Winter,
}

#[derive(TagComponent)]
#[component(save, requires(Team = Team(7)))]
#[meta(id = "barn")]
struct Barn;

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "herd")]
struct Herd(Group, Span);

/// A world with the types that the library saves itself.
fn farm() -> World {
    let mut world = World::new();
    let builder = Pipeline::builder().add_state(Season::Summer);
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let barn = world.spawn((Barn, ecs::DespawnOnExit(Season::Summer)));
    world
        .spawn_child(barn, (ecs::PartName::new("door"), ecs::Disabled))
        .unwrap();
    world.insert_resource(Herd(Group::from_iter([barn]), Span::from_iter([barn])));
    pipeline.run(&mut world).unwrap();
    world.remove::<Team>(barn);
    world
        .resource_mut::<ecs::State<Season>>()
        .unwrap()
        .set(Season::Winter);
    world
}

#[test]
fn the_built_in_types_of_formats_2_and_3_load() {
    for name in &saves_of("farm", &mut farm()) {
        let mut world = World::new();
        world.register::<(Barn, Team, Herd)>().unwrap();
        let builder = Pipeline::builder().add_state(Season::Winter);
        let mut pipeline = builder.build_and_init(&mut world).unwrap();
        let loaded = world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert_eq!(loaded.game_version(), Some(3));

        let barn = world.aspect::<Inc<&Barn>>().single().unwrap();
        assert!(!world.has::<Team>(barn), "it had been removed");
        assert!(world.has::<ecs::Disabled>(world.part(barn, "door").unwrap()));
        let herd = world.resource::<Herd>().unwrap();
        assert!(herd.0.contains(barn) && herd.1[..] == [barn]);
        let season = world.resource::<ecs::State<Season>>().unwrap();
        assert_eq!(
            (season.get(), season.next()),
            (&Season::Summer, Some(&Season::Winter))
        );
        pipeline.run(&mut world).unwrap();
        assert!(world.is_empty());
    }
}

#[test]
fn every_shape_and_setting_of_format_3_loads() {
    use EveryShape::*;
    let values = [
        Numbers(
            -1,
            -2,
            -3,
            -4,
            i128::MIN,
            1,
            2,
            3,
            4,
            u128::MAX,
            0.1,
            -1e300,
        ),
        Texts {
            letter: 'é',
            text: "Zoë".into(),
            bytes: c"bytes".into(),
            truth: true,
        },
        Lists(vec![None, Some(Unit)], [(1, ())].into()),
        Sparse {
            first: None,
            loose: Loose::Number(1),
        },
        Sparse {
            first: Some(2),
            loose: Loose::Text("two".into()),
        },
        Newtype(Team(3)),
    ];
    fn halt(mut control: Control) {
        control.set_enabled(halt, false);
    }
    let build = |world: &mut World| {
        Pipeline::builder()
            .add_system(halt)
            .build_and_init(world)
            .unwrap()
    };
    let mut old = World::with_config(ecs::WorldConfig::new().regroup_on_flush(false));
    let mut pipeline = build(&mut old);
    let entities = old.spawn_batch(values.clone());
    pipeline.run(&mut old).unwrap();
    old.set_event_capacity::<Team>(1);
    let emptied = old.spawn((Mark, Sparkle));
    old.remove::<Mark>(emptied);

    for name in &saves_of("shapes", &mut old)[2..] {
        let mut world = empty_world();
        let pipeline = build(&mut world);
        world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        for (&entity, value) in entities.iter().zip(&values) {
            assert_eq!(world.get(entity), Some(value));
        }
        assert!(!pipeline.is_enabled(halt).unwrap());
        assert_mentions(
            text_of(&mut world),
            &["keeps_spawns_in_place: true", "event_capacities", "emptied"],
        );
    }
}
