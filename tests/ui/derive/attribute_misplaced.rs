use ecs::prelude::*;

#[derive(Component)]
struct Position {
    #[meta(name = "x")]
    x: f32,
}

fn main() {}
