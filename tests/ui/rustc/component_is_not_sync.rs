use ecs::prelude::*;

#[derive(Component)]
struct Hits(std::cell::Cell<u32>);

fn main() {}
