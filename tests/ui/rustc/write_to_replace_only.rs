use ecs::prelude::*;

#[derive(Component)]
#[component(replace_only)]
struct Name(u32);

fn rename(mut names: Inc<&mut Name>) {
    names.for_each(|name| name.0 = 1);
}

fn main() {
    _ = Pipeline::builder().add_system(rename);
}
