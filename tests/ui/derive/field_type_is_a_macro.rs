use ecs::prelude::*;

macro_rules! pick {
    ($lifetime:lifetime) => { &$lifetime World };
}

#[derive(SystemParam)]
struct Tools<'w> {
    world: pick!('w),
}

fn main() {}
