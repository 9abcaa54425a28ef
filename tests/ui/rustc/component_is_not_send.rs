use ecs::prelude::*;

#[derive(Component)]
struct Texture(std::rc::Rc<[u8]>);

fn main() {
    World::new().spawn(Texture([].into()));
}
