use ecs::prelude::*;

#[derive(SystemParam)]
struct Queued<'w, P: SystemParam> {
    source: P,
    commands: Commands<'w>,
}

fn main() {}
