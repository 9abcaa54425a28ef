//! Saves that releases have written. These files never change.
//!
//! `WRITE_FIXTURES=1` writes those of the format that no release has had yet.

use crate::*;

/// Of the world in the saves of format 1, and of that ten frames later. They are fixed only within a release.
const CHECKSUMS: [u64; 2] = [0xb6c28d9954efe47c, 0x78d936e20475ceff];

fn fixture(name: &str) -> String {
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

#[derive(Component, Serialize, Deserialize)]
#[component(save, event_lifetime = 3)]
#[meta(id = "echo")]
struct Echo(u8);

/// Between them, its save and that of `farm` have every optional part.
fn game_of_format_2() -> Game {
    #[derive(TagComponent)]
    #[component(transient)]
    struct Sparkle;
    #[derive(TagComponent)]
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

#[test]
fn whole_worlds_of_format_2_load_and_go_on() {
    for (name, options) in ["v2-world.bin", "v2-world.ron"].into_iter().zip(forms()) {
        if std::env::var_os("WRITE_FIXTURES").is_some() {
            game_of_format_2()
                .world
                .save_to(fixture(name), &options)
                .unwrap();
        }
        let (mut game, mut original) = (Game::new(0), game_of_format_2());
        game.world.register::<Echo>().unwrap();
        let loaded = game
            .world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert!(loaded.left_out() == ["Unsaved"] && loaded.unclaimed_progress().is_empty());
        for frame in 0..3 {
            assert_eq!(game.play(1), original.play(1));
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
fn the_built_in_types_of_format_2_load() {
    for (name, options) in ["v2-farm.bin", "v2-farm.ron"].into_iter().zip(forms()) {
        if std::env::var_os("WRITE_FIXTURES").is_some() {
            farm()
                .save_to(fixture(name), &options.game_version(3))
                .unwrap();
        }
        let mut world = World::new();
        world.register::<(Barn, Team, Herd)>().unwrap();
        let builder = Pipeline::builder().add_state(Season::Winter);
        let mut pipeline = builder.build_and_init(&mut world).unwrap();
        let loaded = world
            .load_from(fixture(name), &LoadOptions::replace())
            .unwrap();
        assert_eq!(loaded.game_version(), Some(3));

        let barn = world.aspect::<Inc<&Barn>>().single().unwrap();
        assert!(!world.has::<Team>(barn), "the save knew of the requirement");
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
