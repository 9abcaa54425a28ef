//! Prints what `run.js` does.

use swarm_wasm::{online_game, saved_game, swarm};

fn main() {
    for checksum in [
        swarm(100_000, 300),
        swarm(1_100_000, 3),
        saved_game(100),
        online_game(300),
    ] {
        println!("{checksum:016x}");
    }
}
