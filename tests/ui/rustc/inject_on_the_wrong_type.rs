use ecs::prelude::*;

#[derive(System, Default)]
#[system(run)]
struct Spawner {
    #[inject]
    count: u32,
}

impl Spawner {
    fn run(&mut self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
