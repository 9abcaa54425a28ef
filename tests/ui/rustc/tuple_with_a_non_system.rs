use ecs::prelude::*;

struct Spawner;

fn walk() {}

fn fight(_: u32) {}

fn main() {
    _ = (walk, Spawner).every(2);
    _ = (walk, fight).every(2);
}
