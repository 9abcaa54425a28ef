//! The game: two ships that shoot at each other. It knows nothing of networks.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

const SIZE: f32 = 100.0;

/// What each player holds down: left, right and fire, as bits.
pub struct Buttons(pub [u8; 2]);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "body")]
struct Body {
    place: [f32; 2],
    speed: [f32; 2],
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "ship")]
struct Ship {
    player: usize,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "damage", track)]
struct Damage(u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "shot")]
struct Shot {
    owner: Entity,
    frames_left: u32,
}

/// How often each player has been hit.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "hits")]
pub struct Hits(pub [u32; 2]);

fn steer(
    mut ships: (Entities, Inc<&Ship>, Inc<&mut Body>),
    buttons: LentRef<Buttons>,
    mut commands: Commands,
) {
    ships.for_each(|(owner, ship, body)| {
        let held = buttons.0[ship.player];
        body.speed[0] =
            body.speed[0] * 0.9 + (f32::from(held >> 1 & 1) - f32::from(held & 1)) * 0.3;
        if held & 4 != 0 {
            let speed = [body.speed[0], [2.0, -2.0][ship.player]];
            commands.spawn((
                Body { speed, ..*body },
                Shot {
                    owner,
                    frames_left: 45,
                },
            ));
        }
    });
}

fn fly(mut bodies: Inc<&mut Body>) {
    bodies.for_each(|body| {
        body.place = [0, 1].map(|axis| (body.place[axis] + body.speed[axis]).rem_euclid(SIZE))
    });
}

fn strike(
    mut shots: (Entities, Inc<&mut Shot>, Inc<&Body>),
    mut ships: (Entities, Inc<&mut Damage>, Inc<&Body>),
    mut commands: Commands,
) {
    shots.for_each(|(entity, shot, body)| {
        let is_near =
            |other: &Body| (0..2).all(|axis| (other.place[axis] - body.place[axis]).abs() < 5.0);
        shot.frames_left -= 1;
        if let Some((_, mut damage, _)) = ships
            .iter_mut()
            .find(|(ship, _, hull)| *ship != shot.owner && is_near(hull))
        {
            damage.0 += 1;
            shot.frames_left = 0;
        }
        if shot.frames_left == 0 {
            commands.despawn(entity);
        }
    });
}

/// A replay must show this system the same changes as the first time.
fn tally(mut struck: (Inc<&Ship>, Changed<&Damage>), mut hits: ResMut<Hits>) {
    struck.for_each(|(ship, ())| hits.0[ship.player] += 1);
}

pub fn start() -> Result<(World, Pipeline), ecs::Error> {
    let mut world = World::new();
    world.insert_resource(Hits::default());
    for (player, y) in [20.0, 80.0].into_iter().enumerate() {
        world.spawn((
            Ship { player },
            Damage(0),
            Body {
                place: [SIZE / 2.0, y],
                speed: [0.0; 2],
            },
        ));
    }
    let systems = Pipeline::builder()
        .add_system(steer)
        .add_system(fly)
        .add_system(strike)
        .add_system(tally.every(3));
    let pipeline = systems.build_and_init(&mut world)?;
    Ok((world, pipeline))
}
