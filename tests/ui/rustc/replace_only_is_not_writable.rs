use ecs::prelude::*;

#[derive(Component)]
#[component(replace_only)]
struct Name(String);

fn reset<T: ecs::Writable>(_: Inc<&mut T>) {}

fn main() {
    _ = reset::<Name>;
}
