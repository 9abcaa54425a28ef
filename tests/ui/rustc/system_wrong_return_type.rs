use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn count(positions: Inc<&Position>) -> usize {
    positions.count()
}

fn main() {
    _ = Pipeline::builder().add_system(count);
}
