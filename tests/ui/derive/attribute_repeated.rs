use ecs::prelude::*;

#[derive(System, Default)]
#[system(run, order = 1, order = 2)]
#[meta(name = "a")]
#[meta(name = "b")]
struct Spawner;

impl Spawner {
    fn run(&mut self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
