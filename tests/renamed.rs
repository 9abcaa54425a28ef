//! The derives work where `::ecs` is not the library.

pub extern crate ecs as renamed;
// Takes the name away, as renaming the dependency would.
#[allow(unused_extern_crates)]
extern crate std as ecs;

mod engine {
    pub use crate::renamed as entities;
}

use engine::entities::prelude::*;

#[derive(Component)]
#[ecs(crate = renamed)]
#[meta(id = "level", color = "red")]
struct Level(u8);

#[derive(TagComponent)]
#[ecs(crate = "engine::entities")]
struct Marked;

#[derive(Bundle)]
#[ecs(crate = engine::entities)]
struct Both(Level, Marked);

#[derive(Aspect)]
#[ecs(crate = engine::entities)]
struct Levels<'w>(Inc<&'w mut Level>);

#[derive(SystemParam)]
#[ecs(crate = crate::engine::entities)]
struct Tools<'w>(Levels<'w>);

#[derive(Process)]
#[ecs(crate = renamed)]
struct Raise;

#[derive(System)]
#[ecs(crate = renamed)]
#[system(init = raise, on(Raise = raise))]
struct Raiser;

impl Raiser {
    fn raise(&self, mut tools: Tools) {
        tools.0.0.for_each(|level| level.0 += 1);
    }
}

#[test]
fn a_path_attribute_finds_the_library() {
    let mut world = World::new();
    let e = world.spawn(Both(Level(1), Marked));
    world.run_once(Raiser).unwrap();
    assert_eq!(world.get::<Level>(e).unwrap().0, 3);
}
