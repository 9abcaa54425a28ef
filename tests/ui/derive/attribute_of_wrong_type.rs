use ecs::prelude::*;

#[derive(System, Default)]
#[system(run, order = "late", layer = 3)]
#[meta(name = 7, hidden = true, tags = "a", color = rgb(0, 300, 0))]
struct Spawner;

impl Spawner {
    fn run(&mut self) {}
}

fn main() {
    _ = Pipeline::builder().add_system(Spawner::default());
}
