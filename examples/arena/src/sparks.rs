//! Sparks, which are only for show. A server has none, and each client makes its own.

use ecs::prelude::*;

use crate::components::*;
use crate::motion::{advance, expire};

const SPARKS_PER_EXPLOSION: u32 = 12;

pub struct Sparks;

impl Module for Sparks {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder.add_systems((advance::<Spark>, expire::<Spark>, scatter))
    }
}

fn scatter(explosions: EventReader<Explosion>, mut dice: ResMut<Dice>, mut commands: Commands) {
    for &Explosion(place) in explosions.iter() {
        for _ in 0..SPARKS_PER_EXPLOSION {
            let speed = 0.5 + dice.roll() * 2.5;
            let velocity = Velocity(dice.direction() * speed);
            let lifetime = Lifetime(15 + (dice.roll() * 20.0) as u32);
            commands.spawn((Spark, Position(place), velocity, lifetime));
        }
    }
}
