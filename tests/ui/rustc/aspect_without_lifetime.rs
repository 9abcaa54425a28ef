use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Aspect)]
struct Movers {
    position: Inc<&mut Position>,
}

fn movement(mut movers: Movers) {
    movers.for_each(|mover| mover.position.0 += 1.0);
}

fn main() {
    _ = Pipeline::builder().add_system(movement);
}
