use ecs::prelude::*;

#[derive(System, Default)]
struct Spawner;

impl Spawner {
    fn run(&mut self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
