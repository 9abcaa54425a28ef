use ecs::prelude::*;

fn reset<T: Component + Default>(mut all: Inc<&mut T>) {
    all.for_each(|value| *value = T::default());
}

fn main() {}
