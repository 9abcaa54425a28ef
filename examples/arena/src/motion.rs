//! Things that move and fade by themselves.

use std::f32::consts::TAU;

use ecs::prelude::*;
use macroquad::math::Vec2;

use crate::Rules;
use crate::components::*;

const ORBIT_RADIUS: f32 = 38.0;

pub struct Motion;

impl Module for Motion {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder
            .init_resource(Clock::default())
            .add_systems((advance, confine, orbit, expire))
    }
}

fn advance(mut movers: (Inc<&mut Position>, Inc<&Velocity>), mut clock: ResMut<Clock>) {
    movers.for_each(|(mut position, velocity)| position.0 += velocity.0);
    clock.0 += 1;
}

fn confine(player: Single<(Inc<&mut Position>, Inc<&Player>)>, rules: Injected<Rules>) {
    let (mut position, _) = player.into_row();
    position.0 = position.0.clamp(Vec2::ZERO, rules.arena);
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

fn expire(mut mortals: (Entities, Inc<&mut Lifetime>), mut commands: Commands) {
    mortals.for_each(|(entity, lifetime)| match lifetime.0.checked_sub(1) {
        Some(left) => lifetime.0 = left,
        None => commands.despawn(entity),
    });
}
