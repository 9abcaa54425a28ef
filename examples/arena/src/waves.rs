//! Enemies: when they come, and where they go.

use ecs::Prefabs;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::*;
use crate::{Rules, TICKS_PER_SECOND};

/// The wave that is being fought, and the rest that is left before the next.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "wave", color = "#ff7b7b")]
pub struct Wave {
    pub number: u32,
    ticks_of_rest: u32,
}

pub(crate) struct Waves;

impl Module for Waves {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder
            .init_resource(Wave::default())
            .add_systems((Summoner::default(), chase))
    }
}

/// Sends the next wave once the arena is clear, and rewards each ship with a turret for the last.
#[derive(System, Default)]
#[system(run, run_if = is_due)]
struct Summoner {
    #[inject]
    rules: Injected<Rules>,
}

impl Summoner {
    fn is_due(&self, enemies: Enemies, ships: Ships) -> bool {
        enemies.is_empty() && !ships.is_empty()
    }

    fn run(
        &self,
        ships: Ships,
        tree: &Links<ChildOf>,
        creatures: Res<Prefabs>,
        mut wave: ResMut<Wave>,
        mut dice: ResMut<Dice>,
        mut commands: Commands,
    ) {
        if wave.ticks_of_rest > 0 {
            wave.ticks_of_rest -= 1;
            return;
        }
        for ship in &ships {
            if wave.number > 0 && tree.source_count(ship.entity) < self.rules.most_turrets {
                let turret = commands.spawn_child(ship.entity, (Turret, *ship.position));
                if let Some(&owner) = ship.owner {
                    commands.insert(turret, owner);
                }
            }
        }
        let centre = self.rules.arena / 2.0;
        for number in 0..self.rules.first_wave + wave.number * (wave.number + 4) {
            let kind = match number {
                _ if number % 11 == 10 => "brute",
                _ if number % 4 == 3 => "runner",
                _ => "grunt",
            };
            let outside = centre + dice.direction() * centre.length() * (1.05 + dice.roll() * 0.5);
            commands.instantiate(&creatures[kind], Position(outside));
        }
        *wave = Wave {
            number: wave.number + 1,
            ticks_of_rest: TICKS_PER_SECOND,
        };
    }
}

fn chase(ships: Ships, mut chasers: (Enemies, Inc<&mut Velocity>)) {
    chasers.for_each(|(chaser, velocity)| {
        let Some(goal) = chaser.position.nearest(ships.position.iter()) else {
            return;
        };
        let direction = (goal - chaser.position.0).normalize_or_zero();
        velocity.0 = velocity.0.lerp(direction * chaser.enemy.speed, 0.06);
    });
}
