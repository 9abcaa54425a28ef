use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn main() {
    World::new().aspect_ref::<Inc<&mut Position>>();
}
