//! Loads bytes as a save. It must be refused with nothing changed, or give a world that works.
#![no_main]

#[path = "../tests/common/tree.rs"]
mod common;
#[allow(dead_code)]
#[path = "../tests/saves/game.rs"]
mod game;

use ecs::{LoadOptions, SaveOptions};
use game::{Fate, Game, empty_world};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut save = bytes.to_vec();
    // Or nothing binary would get past the checksum.
    if let Some((body @ [0x89, ..], checksum)) = save.split_last_chunk_mut() {
        *checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
    }
    for options in [
        LoadOptions::replace(),
        LoadOptions::additive().skip_unknown(),
    ] {
        let mut world = empty_world();
        world.spawn(game::Mark);
        let before = world.checksum().unwrap();
        if world.load(&save, &options).is_err() {
            assert_eq!(world.checksum().unwrap(), before);
            continue;
        }
        let mut game = Game::on(world);
        if game.suspects_a_rename() {
            continue;
        }
        game.world.insert_resource(Fate(1));
        game.play(1);
        let mut twin = empty_world();
        twin.load(
            game.world.save(&SaveOptions::binary()).unwrap(),
            &LoadOptions::replace(),
        )
        .unwrap();
        assert_eq!(twin.checksum().unwrap(), game.world.checksum().unwrap());
    }
});
