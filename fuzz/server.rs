//! Damages the messages to a server, as the bytes say. Each must be refused with nothing changed, or do no harm.
#![no_main]

#[allow(dead_code)]
#[path = "../ecs-net/tests/net/fuzzing.rs"]
mod fuzzing;
#[allow(dead_code)]
#[path = "../ecs-net/tests/net/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../ecs-net/tests/net/harness.rs"]
mod harness;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    fuzzing::attack(fuzzing::Victim::Server, script);
});
