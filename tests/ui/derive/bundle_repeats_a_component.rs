use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Bundle)]
struct Trip {
    from: Position,
    to: Position,
}

fn main() {}
