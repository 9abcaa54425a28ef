//! Checksums that must be the same on every platform.

#[path = "../common/tree.rs"]
mod common;
#[allow(dead_code)]
#[path = "../saves/game.rs"]
mod game;
mod online;
#[allow(dead_code)]
#[path = "../../examples/swarm/simulation.rs"]
mod simulation;

/// That of `swarm`, with profiling on.
#[unsafe(no_mangle)]
pub extern "C" fn swarm(entities: u32, frames: u32) -> u64 {
    let (mut world, mut pipeline) = simulation::start(entities as usize).unwrap();
    pipeline.set_profiling(true);
    (0..frames).for_each(|_| pipeline.run(&mut world).unwrap());
    simulation::checksum(&world)
}

/// `World::checksum`, after loading a save and playing on.
#[unsafe(no_mangle)]
pub extern "C" fn saved_game(frames: u32) -> u64 {
    let mut world = game::empty_world();
    world
        .load(
            include_bytes!("../saves/fixtures/v1-world.bin"),
            &ecs::LoadOptions::replace(),
        )
        .unwrap();
    game::Game::on(world).play(frames as usize).pop().unwrap()
}

/// That of a replicated game.
#[unsafe(no_mangle)]
pub extern "C" fn online_game(ticks: u32) -> u64 {
    online::play(ticks).unwrap()
}
