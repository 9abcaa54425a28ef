use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn main() {
    let mut world = World::new();
    let e = world.spawn(Position(0.0));
    let mut positions: Inc<&mut Position> = world.aspect();
    let row = positions.row(e).unwrap();
    positions.remove(e);
    println!("{}", row.0);
}
