use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(TagComponent)]
#[component(requires(Health))]
struct Sheep;

fn main() {}
