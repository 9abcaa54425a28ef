//! Saves that releases have written. These files never change.

use crate::*;

/// Of the world in the saves, and of that ten frames later, which also holds the order of walks fixed.
const CHECKSUMS: [u64; 2] = [0xd022b2bea6dd1987, 0x75353d66be27b3c7];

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
