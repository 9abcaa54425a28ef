use ecs::prelude::*;

#[derive(Component)]
struct Name<'a>(&'a str);

fn main() {
    World::new().spawn(Name("Ada"));
}
