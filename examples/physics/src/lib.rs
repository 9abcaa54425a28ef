//! Keeps a rapier world in step with the entities, through spawns, despawns, rollbacks and loads.
//!
//! The components are the truth: they roll back and are saved. Rapier's bodies are a copy, which two views keep.

use std::collections::HashMap;

use ecs::Trigger;
use ecs::prelude::*;
use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};

/// An entity with this has a body.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "ball", requires(Motion))]
pub struct Ball {
    pub radius: f32,
}

/// Any system may write this, to move a ball or to kick it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "motion", track)]
pub struct Motion {
    pub position: [f32; 2],
    pub velocity: [f32; 2],
}

impl Motion {
    pub fn of(body: &RigidBody) -> Self {
        Self {
            position: body.translation().into(),
            velocity: body.linvel().into(),
        }
    }
}

/// The game loop owns this, and lends it to the pipeline.
#[derive(Default)]
pub struct Physics {
    pub engine: PhysicsWorld,
    pub bodies: HashMap<Entity, RigidBodyHandle>,
}

/// Makes and frees bodies. After a restore or a load, a handle may have left and come back as another entity, so the
/// old body always goes first.
fn keep_bodies(
    collected: Collected,
    balls: Inc<&Ball>,
    motions: Inc<&Motion>,
    mut physics: Lent<Physics>,
) {
    for entity in collected {
        if let Some(old) = physics.bodies.remove(&entity) {
            physics.engine.remove_body(old);
        }
        if let (Some(ball), Some(motion)) = (balls.get(entity), motions.get(entity)) {
            let body = RigidBodyBuilder::dynamic()
                .lock_rotations()
                .translation(motion.position.into())
                .linvel(motion.velocity.into());
            let (handle, _) = physics
                .engine
                .insert(body, ColliderBuilder::ball(ball.radius));
            physics.bodies.insert(entity, handle);
        }
    }
}

/// Moves the bodies that the game, a restore or a load has moved.
fn place_bodies(
    mut moved: (Entities, Inc<&Motion>, Changed<&Motion>, Inc<&Ball>),
    mut physics: Lent<Physics>,
) {
    moved.for_each(|(entity, motion, ..)| {
        let handle = physics.bodies[&entity];
        let body = &mut physics.engine.bodies[handle];
        // What `step` has written comes from the body. Setting that again would keep the body awake.
        if Motion::of(body) != *motion {
            body.set_translation(motion.position.into(), true);
            body.set_linvel(motion.velocity.into(), true);
        }
    });
}

/// This is a part of the simulation, so it is no view.
fn step(mut balls: (Entities, Inc<&Ball>, Inc<&mut Motion>), mut physics: Lent<Physics>) {
    physics.engine.step();
    balls.for_each(|(entity, _, mut motion)| {
        let body = &physics.engine.bodies[physics.bodies[&entity]];
        motion.set_if_different(Motion::of(body));
    });
}

/// Builds the pipeline. A game's own systems would come before these.
pub fn pipeline(world: &mut World) -> Result<Pipeline, ecs::Error> {
    let balls = Mask::builder().inc::<Ball>().inc::<Motion>().build()?;
    let triggers = [Trigger::Entered, Trigger::Updated, Trigger::Left];
    Pipeline::builder()
        .add_system(keep_bodies.reacts_to(&balls, triggers).view())
        .add_system(place_bodies.view())
        .add_system(step)
        .build_and_init(world)
}
