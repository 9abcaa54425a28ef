use ecs::prelude::*;

#[derive(Component)]
#[component(storge = Packed)]
#[meta(colour = "red", priority = 1)]
struct Position(f32);

fn main() {
    World::new().spawn(Position(0.0));
}
