//! Things that move and fade by themselves.

use std::f32::consts::TAU;

use ecs::prelude::*;
use ecs_net::Replicated;
use macroquad::math::Vec2;

use crate::Rules;
use crate::components::*;
use crate::game::is_running;

const ORBIT_RADIUS: f32 = 38.0;

pub struct Motion;

impl Module for Motion {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        let systems = SystemGroup::new("moving").add_systems((
            count_tick,
            advance::<Replicated>,
            confine,
            orbit,
            expire::<Replicated>,
        ));
        builder
            .init_resource(Clock::default())
            .add_system(systems.run_if(is_running))
    }
}

fn count_tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

/// Moves the entities that have a `T`. A client moves its sparks with this, and must leave the server's entities alone.
pub fn advance<T: Component>(mut movers: (Inc<&mut Position>, Inc<&Velocity>, Inc<&T>)) {
    movers.for_each(|(mut position, velocity, _)| position.0 += velocity.0);
}

fn confine(mut ships: (Inc<&mut Position>, Inc<&Player>), rules: Injected<Rules>) {
    ships.for_each(|(mut position, _)| position.0 = position.0.clamp(Vec2::ZERO, rules.arena));
}

/// Spaces each parent's children evenly around it.
fn orbit(tree: &Links<ChildOf>, mut positions: Opt<&mut Position>, clock: Res<Clock>) {
    for parent in tree.roots() {
        let Some(&Position(centre)) = positions.get(parent) else {
            continue;
        };
        for (number, child) in tree.children(parent).enumerate() {
            let turns =
                (clock.0 % 180) as f32 / 180.0 + number as f32 / tree.source_count(parent) as f32;
            if let Some(mut position) = positions.get_mut(child) {
                position.0 = centre + Vec2::from_angle(turns * TAU) * ORBIT_RADIUS;
            }
        }
    }
}

/// Ages the entities that have a `T`.
pub fn expire<T: Component>(
    mut mortals: (Entities, Inc<&mut Lifetime>, Inc<&T>),
    mut commands: Commands,
) {
    mortals.for_each(|(entity, lifetime, _)| match lifetime.0.checked_sub(1) {
        Some(left) => lifetime.0 = left,
        None => commands.despawn(entity),
    });
}
