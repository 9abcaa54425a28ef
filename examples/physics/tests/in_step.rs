//! In a random game, rapier has exactly the bodies of the entities after every frame.

use ecs::prelude::*;
use ecs::{History, LoadOptions, SaveOptions};
use physics::{Ball, Motion, Physics};

struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % end as u64) as usize
    }

    fn ball(&mut self) -> Ball {
        let radius = 0.1 + self.below(100) as f32 / 200.0;
        Ball { radius }
    }

    fn motion(&mut self) -> Motion {
        Motion {
            position: [self.below(200) as f32 / 10.0, self.below(200) as f32 / 10.0],
            velocity: [self.below(5) as f32 - 2.0, 0.0],
        }
    }
}

fn balls(world: &mut World) -> Vec<(Entity, Ball, Motion)> {
    let mut all = Vec::new();
    let mut aspect = world.aspect::<(Entities, Inc<&Ball>, Inc<&Motion>)>();
    aspect.for_each(|(entity, ball, motion)| all.push((entity, *ball, *motion)));
    all
}

/// `before` has the balls as they were when the frame began.
fn assert_in_step(before: &[(Entity, Ball, Motion)], world: &World, physics: &Physics) {
    assert_eq!(physics.bodies.len(), before.len());
    assert_eq!(physics.engine.bodies.len(), before.len());
    assert_eq!(physics.engine.colliders.len(), before.len());
    for (entity, ball, earlier) in before {
        let body = &physics.engine.bodies[physics.bodies[entity]];
        let collider = &physics.engine.colliders[body.colliders()[0]];
        assert_eq!(collider.shape().as_ball().unwrap().radius, ball.radius);
        assert_eq!(world.get(*entity), Some(&Motion::of(body)));
        // A body that had missed a restore would have gone on from somewhere else.
        let distance = body.translation().distance(earlier.position.into());
        assert!(distance < 0.6, "{entity} has jumped by {distance}");
    }
}

#[test]
fn no_body_is_ever_missing_or_left_over() -> Result<(), ecs::Error> {
    for seed in 1..=2 {
        let mut random = Random(seed * 0x9e37_79b9);
        let mut world = World::new();
        let mut pipeline = physics::pipeline(&mut world)?;
        let mut physics = Physics::default();
        let mut history = History::new(8);
        let mut save = world.save(&SaveOptions::binary())?;
        for frame in 0..300 {
            history.record(frame, &mut world)?;
            for _ in 0..random.below(4) {
                let all = world.aspect::<Entities>().entities().to_vec();
                let chosen = all.get(random.below(all.len().max(1))).copied();
                match (random.below(16), chosen) {
                    (0..=2, Some(entity)) => _ = world.despawn(entity),
                    (3, Some(entity)) => _ = world.remove::<Ball>(entity),
                    (4, Some(entity)) => _ = world.insert(entity, random.ball())?,
                    (5, Some(entity)) => {
                        *world.get_mut::<Motion>(entity).unwrap() = random.motion()
                    }
                    (6 | 7, _) => {
                        let frames: Vec<_> = history.frames().collect();
                        history.restore(frames[random.below(frames.len())], &mut world)?;
                    }
                    (8, _) => save = world.save(&SaveOptions::binary())?,
                    (9, _) => _ = world.load(&save, &LoadOptions::replace())?,
                    _ => _ = world.spawn((random.ball(), random.motion())),
                }
            }
            let before = balls(&mut world);
            pipeline.lend(&mut physics).run(&mut world)?;
            assert_in_step(&before, &world, &physics);
        }
    }
    Ok(())
}
