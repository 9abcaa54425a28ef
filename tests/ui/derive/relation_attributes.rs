use ecs::prelude::*;

#[derive(Relation)]
#[relation(hierarchy, many_to_many)]
struct Above;

#[derive(Relation)]
#[relation(on_target_despawn = explode)]
struct Holds;

fn main() {}
