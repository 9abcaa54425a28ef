use ecs::prelude::*;

struct Spawner;

fn main() {
    _ = Pipeline::builder().add_system(Spawner);
}
