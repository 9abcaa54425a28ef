use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

struct Velocity(f32);

fn main() {
    World::new().spawn((Position(0.0), Velocity(0.0)));
}
