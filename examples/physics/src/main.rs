//! Drops a ball on a floor, rolls back, and loads a save.

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions};
use physics::{Ball, Motion, Physics};
use rapier2d::prelude::ColliderBuilder;

fn main() -> Result<(), ecs::Error> {
    let mut world = World::new();
    let mut pipeline = physics::pipeline(&mut world)?;
    let mut physics = Physics::default();
    let floor = ColliderBuilder::cuboid(100.0, 0.1);
    physics.engine.insert_collider(floor, None);

    let mut play = |title: &str, world: &mut World| {
        for _ in 0..30 {
            pipeline.lend(&mut physics).run(world)?;
        }
        let bodies = physics.engine.bodies.iter();
        let heights: Vec<_> = bodies.map(|(_, body)| body.translation().y).collect();
        println!("{title}: rapier has bodies at the heights {heights:.2?}");
        Ok::<_, ecs::Error>(())
    };

    let motion = Motion {
        position: [0.0, 5.0],
        velocity: [0.0, 0.0],
    };
    let ball = world.spawn((Ball { radius: 0.5 }, motion));
    let snapshot = world.snapshot()?;
    play("spawned", &mut world)?;
    let save = world.save(&SaveOptions::binary())?;

    world.despawn(ball);
    play("despawned", &mut world)?;
    world.restore(&snapshot)?;
    play("rolled back", &mut world)?;
    world.load(&save, &LoadOptions::replace())?;
    play("loaded", &mut world)
}
