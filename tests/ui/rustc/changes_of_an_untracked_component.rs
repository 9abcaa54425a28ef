use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(Aspect)]
struct Hurt<'w> {
    health: Inc<&'w Health>,
    changed: Changed<&'w Health>,
}

fn main() {}
