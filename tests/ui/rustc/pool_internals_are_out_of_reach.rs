use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

fn main() {
    let mut world = World::new();
    let pool: Inc<&mut Health> = world.aspect();
    let _ = &pool.0;
}
