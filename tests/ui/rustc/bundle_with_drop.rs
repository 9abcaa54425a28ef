use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Health(i32);

#[derive(Bundle)]
struct Unit(Health);

impl Drop for Unit {
    fn drop(&mut self) {}
}

fn main() {}
