use ecs::prelude::*;

#[derive(System, Default)]
#[system(run, destroy)]
struct Spawner;

impl Spawner {
    fn run(&mut self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
