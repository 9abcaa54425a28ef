use ecs::prelude::*;

#[derive(Component)]
#[meta(id = "hit points", color = "blurple")]
struct Health(i32);

fn main() {}
