use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

fn report(_hurt: (Inc<&Health>, Added<&Health>)) {}

fn main() {
    let _ = Pipeline::builder().add_system(report);
}
