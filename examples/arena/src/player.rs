//! The players' ships and their turrets.

use ecs::prelude::*;
use ecs_net::Owner;
use macroquad::math::Vec2;

use crate::Rules;
use crate::components::*;
use crate::game::is_running;

const BULLET_SPEED: f32 = 9.0;
const TURRET_RANGE: f32 = 220.0;

pub struct PlayerControl;

impl Module for PlayerControl {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        let systems = SystemGroup::new("controls").add_systems((steer, shoot));
        builder.add_system(systems.run_if(is_running))
    }
}

pub fn new_ship(rules: &Rules) -> (Player, Position, Health) {
    let centre = Position(rules.arena / 2.0);
    (Player, centre, Health(rules.player_health))
}

fn steer(mut ships: (Inc<&mut Velocity>, Inc<&Input>), rules: Injected<Rules>) {
    ships.for_each(|(velocity, input)| {
        // Only the direction counts, so no client can ask for more speed. NaN and infinity give zero.
        let direction = input.heading.normalize_or_zero();
        velocity.0 = velocity.0.lerp(direction * rules.player_speed, 0.25);
    });
}

#[derive(Aspect)]
struct Shooters<'w> {
    position: Inc<&'w Position>,
    gun: Inc<&'w mut Gun>,
    input: Opt<&'w Input>,
    shots: Opt<&'w mut ShotsFired>,
    owner: Opt<&'w Owner>,
}

fn shoot(mut shooters: Shooters, enemies: Enemies, mut commands: Commands) {
    for shooter in &mut shooters {
        if shooter.gun.ticks_until_ready > 0 {
            shooter.gun.ticks_until_ready -= 1;
            continue;
        }
        let from = *shooter.position;
        let target = choose_target(from, shooter.input, &enemies);
        // A target that is NaN or infinite has no direction, and so fires nothing.
        let Some(direction) = target.and_then(|target| (target - from.0).try_normalize()) else {
            continue;
        };
        let bullet = commands.spawn((Bullet, from, Velocity(direction * BULLET_SPEED)));
        // The owner's client shows the bullet at once, without waiting for the server.
        if let Some(&owner) = shooter.owner {
            commands.insert(bullet, owner);
        }
        shooter.gun.ticks_until_ready = shooter.gun.ticks_per_shot;
        if let Some(shots) = shooter.shots {
            shots.0 += 1;
        }
    }
}

/// A turret has no input, and fires at whatever comes into range.
fn choose_target(from: Position, input: Option<&Input>, enemies: &Enemies) -> Option<Vec2> {
    let nearest = || from.nearest(enemies.position.iter());
    let Some(input) = input else {
        return nearest().filter(|target| target.distance(from.0) < TURRET_RANGE);
    };
    match input.fire? {
        Aim::At(target) => Some(target),
        Aim::Nearest => nearest(),
    }
}
