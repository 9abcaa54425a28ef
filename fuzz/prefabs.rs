//! Parses bytes as prefab files. They must be refused, or give instances that are whole and can be saved.
#![no_main]

#[allow(dead_code)]
#[path = "../tests/saves/bestiary.rs"]
mod bestiary;

use ecs::{ErrorKind, LoadOptions, Prefabs, SaveOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut world = bestiary::world();
    // A zero byte begins a further file, which may build on those before it.
    let mut prefabs = Prefabs::default();
    for file in bytes.split(|&byte| byte == 0) {
        if prefabs.extend(&mut world, file).is_err() {
            return;
        }
    }
    for name in prefabs.names() {
        let before = world.len();
        if let Err(error) = world.instantiate(&prefabs[name], ()) {
            assert_eq!((error.kind(), world.len()), (ErrorKind::Duplicate, before));
        }
    }
    let save = world.save(&SaveOptions::binary()).unwrap();
    let loaded = bestiary::world().load(save, &LoadOptions::replace());
    assert_eq!(loaded.unwrap().dangling(), []);
});
