use ecs::prelude::*;

#[derive(Component, Default)]
struct Health(i32);

#[derive(TagComponent)]
#[component(requires(Health, Health = Health(1)))]
struct Sheep;

#[derive(TagComponent)]
#[component(requires = Health)]
struct Wolf;

fn main() {}
