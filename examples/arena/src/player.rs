//! The player's ship and its turrets.

use ecs::prelude::*;
use macroquad::math::Vec2;

use crate::components::*;
use crate::{Aim, Input, Rules};

const BULLET_SPEED: f32 = 9.0;
const TURRET_RANGE: f32 = 220.0;

pub struct PlayerControl;

impl Module for PlayerControl {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder.add_systems((enter.on::<ecs::Init>(), steer, shoot))
    }
}

fn enter(rules: Injected<Rules>, mut commands: Commands) {
    commands.spawn((
        Player,
        Position(rules.arena / 2.0),
        Health(rules.player_health),
    ));
}

fn steer(
    player: Single<(Inc<&mut Velocity>, Inc<&Player>)>,
    input: LentRef<Input>,
    rules: Injected<Rules>,
) {
    let (velocity, _) = player.into_row();
    velocity.0 = velocity
        .0
        .lerp(input.heading.normalize_or_zero() * rules.player_speed, 0.25);
}

#[derive(Aspect)]
struct Shooters<'w> {
    position: Inc<&'w Position>,
    gun: Inc<&'w mut Gun>,
    turret: Opt<&'w Turret>,
}

fn shoot(mut shooters: Shooters, enemies: Enemies, input: LentRef<Input>, mut commands: Commands) {
    for ShootersRow {
        position: &Position(from),
        gun,
        turret,
        ..
    } in &mut shooters
    {
        if gun.ticks_until_ready > 0 {
            gun.ticks_until_ready -= 1;
            continue;
        }
        let nearest = || {
            enemies
                .position
                .iter()
                .map(|position| position.0)
                .min_by(|a, b| a.distance(from).total_cmp(&b.distance(from)))
        };
        let target = match (turret, input.fire) {
            (Some(_), _) => nearest().filter(|target| target.distance(from) < TURRET_RANGE),
            (None, Some(Aim::Nearest)) => nearest(),
            (None, Some(Aim::At(target))) => Some(target),
            (None, None) => None,
        };
        if let Some(direction) = target.and_then(|target: Vec2| (target - from).try_normalize()) {
            commands.spawn((Bullet, Position(from), Velocity(direction * BULLET_SPEED)));
            gun.ticks_until_ready = gun.ticks_per_shot;
        }
    }
}
