use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn main() {
    let mut world = World::new();
    let positions: Inc<&Position> = world.aspect();
    world.despawn_all();
    positions.count();
}
