use ecs::prelude::*;

#[derive(TagComponent)]
struct Frozen(u32);

fn main() {
    World::new().spawn(Frozen(3));
}
