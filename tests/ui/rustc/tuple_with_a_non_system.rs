use ecs::prelude::*;

struct Spawner;

fn walk() {}

fn main() {
    _ = (walk, Spawner).every(2);
}
