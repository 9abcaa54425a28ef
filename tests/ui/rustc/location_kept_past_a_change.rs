use ecs::prelude::*;

#[derive(Component, Clone)]
struct Position(f32);

fn despawn(world: &mut World, other: Entity) {
    let positions: Inc<&Position> = world.aspect();
    let location = positions.locations().next().unwrap();
    world.despawn(other);
    println!("{}", location.entity());
}

fn regroup(world: &mut World) {
    let positions: Inc<&Position> = world.aspect();
    let location = positions.locations().next().unwrap();
    world.regroup();
    println!("{}", location.entity());
}

fn restore(world: &mut World, snapshot: &ecs::Snapshot) {
    let positions: Inc<&Position> = world.aspect();
    let location = positions.locations().next().unwrap();
    world.restore(snapshot).unwrap();
    println!("{}", location.entity());
}

fn main() {}
