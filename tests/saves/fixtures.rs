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

/// A game whose save has every optional part.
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
