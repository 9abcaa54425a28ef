//! The game's data. All of it is saved, and so all of it rewinds.

use ecs::prelude::*;
use ecs_net::{Owner, Replicated};
use macroquad::math::Vec2;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "phase")]
pub enum Phase {
    Playing,
    Over,
}

/// Pixels from the top left corner.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save, track)]
#[meta(id = "position", group = "Motion", color = "#62b0ff")]
pub struct Position(pub Vec2);

impl Position {
    pub fn nearest<'a>(self, others: impl Iterator<Item = &'a Self>) -> Option<Vec2> {
        let distance = |place: &Vec2| place.distance_squared(self.0);
        let places = others.map(|other| other.0);
        places.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// Pixels a tick.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "velocity", group = "Motion", color = "#7fdbda")]
pub struct Velocity(pub Vec2);

/// Ticks until it vanishes.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "lifetime", group = "Motion", color = "#8d97ab")]
pub struct Lifetime(pub u32);

/// Circles its parent.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save, requires(Replicated, Gun = Gun::every(30)))]
#[meta(id = "turret", group = "Actors", color = "#c792ea")]
pub struct Turret;

/// A player's ship.
#[derive(TagComponent)]
#[component(save, requires(Replicated, Input, Velocity, ShotsFired, Gun = Gun::every(9)))]
#[meta(id = "player", group = "Actors", color = "#5fd394")]
pub struct Player;

/// What a ship's player asks for in this tick. Online, it can be any value that a client cares to send.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "input", group = "Actors", color = "#5fd394")]
pub struct Input {
    pub heading: Vec2,
    pub fire: Option<Aim>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Aim {
    At(Vec2),
    Nearest,
}

/// Runs at the nearest ship, and hurts on contact.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save, requires(Replicated, Velocity))]
#[meta(id = "enemy", group = "Actors", color = "#ff7b7b")]
pub struct Enemy {
    pub speed: f32,
    pub radius: f32,
    pub points: u32,
}

/// Hits left to take.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "health", group = "Combat", color = "#ff9ecb")]
pub struct Health(pub i32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "gun", group = "Combat", color = "#f2bd5c")]
pub struct Gun {
    pub ticks_per_shot: u32,
    pub ticks_until_ready: u32,
}

impl Gun {
    fn every(ticks_per_shot: u32) -> Self {
        Self {
            ticks_per_shot,
            ticks_until_ready: 0,
        }
    }
}

/// By a ship's own gun, and not by its turrets.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "shots_fired", group = "Combat", color = "#f2bd5c")]
pub struct ShotsFired(pub u32);

#[derive(TagComponent)]
#[component(save, requires(Replicated, Lifetime = Lifetime(70)))]
#[meta(id = "bullet", group = "Combat", color = "#ffe58a")]
pub struct Bullet;

/// Shot down in this tick.
#[derive(TagComponent)]
#[component(save)]
#[meta(id = "slain", group = "Combat")]
pub struct Slain;

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "spark", group = "Effects", color = "#ffab70")]
pub struct Spark;

/// The event of something blowing up at this place.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "explosion", group = "Effects", color = "#ffab70")]
pub struct Explosion(pub Vec2);

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "score", color = "#f2bd5c")]
pub struct Score(pub u32);

/// Ticks since the game began.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "clock")]
pub struct Clock(pub u64);

/// While the world has this resource, the game stands still.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "frozen")]
pub struct Frozen;

/// The state of the random numbers. As a resource, it rewinds with everything else.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "dice", hidden)]
pub struct Dice(pub u64);

impl Dice {
    /// From 0 up to 1.
    pub fn roll(&mut self) -> f32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.roll() * std::f32::consts::TAU)
    }
}

/// Reads where enemies are.
#[derive(Aspect)]
pub struct Enemies<'w> {
    pub position: Inc<&'w Position>,
    pub enemy: Inc<&'w Enemy>,
}

/// Reads where ships are.
#[derive(Aspect)]
#[aspect(inc(Player))]
pub struct Ships<'w> {
    pub position: Inc<&'w Position>,
    /// A game for one has no owners.
    pub owner: Opt<&'w Owner>,
}
