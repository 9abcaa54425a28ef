use ecs::prelude::*;

#[derive(System, Default)]
#[system(run)]
struct Spawner;

impl Spawner {
    fn run(&mut self, _: Commands, _count: u32) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
