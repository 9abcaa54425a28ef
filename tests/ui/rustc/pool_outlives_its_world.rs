use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

fn smuggle(pool: Inc<&mut Health>, mut kept: Local<Option<Inc<&'static mut Health>>>) {
    *kept = Some(pool);
}

fn main() {}
