use ecs::prelude::*;

#[derive(Component)]
#[component(save)]
#[meta(id = "health")]
struct Health(i32);

fn main() {}
