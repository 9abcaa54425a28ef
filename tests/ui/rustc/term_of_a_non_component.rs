use ecs::prelude::*;

struct Velocity(f32);

fn movement(_: Inc<&Velocity>) {}

fn main() {
    _ = Pipeline::builder().add_system(movement);
}
