use ecs::prelude::*;

#[derive(System, Default)]
#[system(run)]
struct Spawner;

impl Spawner {
    fn run(_: Commands) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
