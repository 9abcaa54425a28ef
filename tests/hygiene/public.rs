//! Public, documented types, whose generated items must be documented too.

use ecs::prelude::*;

/// Seen by all.
#[derive(Component)]
pub struct Open(pub u32);

#[derive(Component)]
struct Secret(u32);

/// A public aspect with a private component.
#[derive(Aspect)]
pub struct Mixed<'w> {
    /// Public.
    pub open: Inc<&'w mut Open>,
    secret: Inc<&'w Secret>,
}

/// A public bundle with a private component.
#[derive(Bundle)]
pub struct Pair(Open, Secret);

/// Public parameters with a private component.
#[derive(SystemParam)]
pub struct Tools<'w> {
    secret: Option<Res<'w, Secret>>,
}

/// Takes a row by its public name.
pub fn reveal(row: MixedRow) {
    row.open.0 = row.secret.0;
}

#[test]
fn public_types_may_hold_private_components() {
    let mut world = World::new();
    let e = world.spawn(Pair(Open(0), Secret(7)));
    let system = |mut mixed: Mixed, tools: Tools| {
        assert!(tools.secret.is_none());
        mixed.for_each(reveal);
    };
    world.run_once(system).unwrap();
    assert_eq!(world.get::<Open>(e).unwrap().0, 7);
}
