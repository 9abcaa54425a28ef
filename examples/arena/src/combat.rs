//! Collisions, deaths and the score.

use ecs::IndexKey;
use ecs::prelude::*;
use macroquad::math::Vec2;

use crate::components::*;

pub const PLAYER_RADIUS: f32 = 12.0;
/// No two things touch from further apart than this, so neighbouring cells are enough.
const CELL_SIZE: f32 = 48.0;

/// A square of the grid. The world keeps its index up to date.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell(i32, i32);

impl IndexKey for Cell {
    type Component = Position;

    fn of(position: &Position) -> Self {
        let [x, y] = (position.0 / CELL_SIZE).floor().to_array();
        Self(x as i32, y as i32)
    }
}

/// Finds the enemies that touch a circle.
#[derive(SystemParam)]
struct Radar<'w> {
    grid: &'w Index<Cell>,
    enemies: Enemies<'w>,
}

impl Radar<'_> {
    fn touching(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Entity> {
        let Cell(x, y) = Cell::of(&Position(centre));
        let cells =
            (0..9).map(move |n| Cell(x.saturating_add(n % 3 - 1), y.saturating_add(n / 3 - 1)));
        let nearby = cells
            .flat_map(|cell| self.grid.all(&cell))
            .filter_map(|entity| self.enemies.row(entity));
        nearby
            .filter(move |row| row.position.0.distance(centre) < radius + row.enemy.radius)
            .map(|row| row.entity)
    }
}

pub(crate) struct Combat;

impl Module for Combat {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder.init_resource(Score::default()).add_systems((
            jostle,
            hit,
            ram,
            ScoreKeeper,
            explode,
        ))
    }
}

/// Keeps enemies from piling up on one spot.
fn jostle(radar: Radar, mut velocities: Opt<&mut Velocity>) {
    for row in &radar.enemies {
        let others = radar.touching(row.position.0, row.enemy.radius);
        let push: Vec2 = others
            .map(|other| (row.position.0 - radar.enemies.position[other].0).normalize_or_zero())
            .sum();
        if let Some(velocity) = velocities.get_mut(row.entity) {
            velocity.0 += push * 0.12;
        }
    }
}

fn hit(
    mut bullets: (Entities, Inc<&Position>, Inc<&Bullet>),
    radar: Radar,
    mut health: Opt<&mut Health>,
    mut commands: Commands,
) {
    bullets.for_each(|(bullet, position, _)| {
        let is_standing = |enemy: &Entity| health.get(*enemy).is_some_and(|health| health.0 > 0);
        let Some(enemy) = radar.touching(position.0, 3.0).find(is_standing) else {
            return;
        };
        commands.despawn(bullet);
        health[enemy].0 -= 1;
        if health[enemy].0 == 0 {
            commands.insert(enemy, Slain);
        }
    });
}

/// An enemy that reaches a ship is spent, and earns nothing.
fn ram(ships: Ships, radar: Radar, mut health: Opt<&mut Health>, mut commands: Commands) {
    for ship in &ships {
        let Some(health) = health.get_mut(ship.entity) else {
            continue;
        };
        for enemy in radar.touching(ship.position.0, PLAYER_RADIUS) {
            commands.despawn(enemy);
            health.0 -= 1;
        }
        if health.0 <= 0 {
            commands.insert(ship.entity, Slain);
        }
    }
}

#[derive(Aspect)]
#[aspect(inc(Slain))]
struct Kills<'w> {
    enemy: Inc<&'w Enemy>,
}

/// Runs only in the ticks in which an enemy was shot down.
#[derive(System)]
#[system(run, entered(Kills))]
struct ScoreKeeper;

impl ScoreKeeper {
    fn run(&self, collected: Collected, kills: Kills, mut score: ResMut<Score>) {
        score.0 += kills
            .iter_in(&collected)
            .map(|kill| kill.enemy.points)
            .sum::<u32>();
    }
}

/// Despawning a ship takes its turrets along, as they are its children.
fn explode(
    mut slain: (Entities, Inc<&Position>, Inc<&Slain>),
    mut explosions: EventWriter<Explosion>,
    mut commands: Commands,
) {
    slain.for_each(|(entity, position, _)| {
        commands.despawn(entity);
        explosions.send(Explosion(position.0));
    });
}
