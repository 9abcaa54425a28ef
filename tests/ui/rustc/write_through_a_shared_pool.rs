use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn reset(positions: Inc<&Position>) {
    for e in positions.entities() {
        positions[e].0 = 0.0;
    }
}

fn main() {
    _ = Pipeline::builder().add_system(reset);
}
