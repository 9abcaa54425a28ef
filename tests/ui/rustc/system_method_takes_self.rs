use ecs::prelude::*;

#[derive(System, Default)]
#[system(run)]
struct Spawner;

impl Spawner {
    fn run(self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
