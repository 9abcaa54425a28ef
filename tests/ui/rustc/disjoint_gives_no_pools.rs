use ecs::Disjoint;
use ecs::prelude::*;

#[derive(Component)]
struct Position(i32);

#[derive(Aspect)]
struct Wolves<'w> {
    position: Inc<&'w mut Position>,
}

fn reach(mut wolves: Disjoint<Wolves>, mut all: Disjoint<Inc<&mut Position>>, sheep: Entity) {
    _ = &wolves.position;
    _ = &wolves.0;
    _ = &*wolves;
    _ = &all[sheep];
    _ = all.get_mut(sheep);
    _ = all.remove(sheep);
}

fn main() {}
