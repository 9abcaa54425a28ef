use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn movement(_: Inc<&mut Position>, _: &Velocity, _: Commands) {}

fn main() {
    _ = Pipeline::builder().add_system(movement);
}
