use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(Aspect)]
struct Hurt<'w> {
    #[aspect(combine, order = return)]
    inner: (Inc<&'w mut Health>,),
}

fn main() {}
