//! Prints what `run.js` does.

use swarm_wasm::{saved_game, swarm};

fn main() {
    for checksum in [swarm(100_000, 300), swarm(1_100_000, 3), saved_game(100)] {
        println!("{checksum:016x}");
    }
}
