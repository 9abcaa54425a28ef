use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn count(mut positions: Inc<&Position>) {
    let seen = std::cell::Cell::new(0);
    positions.par_for_each(|_| seen.set(seen.get() + 1));
}

fn main() {
    _ = Pipeline::builder().add_system(count);
}
