//! An arena shooter, for one player or for several. Only [`window`] needs a screen.

pub mod combat;
pub mod components;
mod game;
mod motion;
pub mod online;
mod player;
mod session;
mod sparks;
pub mod waves;
pub mod window;

use macroquad::math::Vec2;

pub use components::{Aim, Input};
pub use session::Session;

pub const TICKS_PER_SECOND: u32 = 60;
pub const TICK_SECONDS: f32 = 1.0 / TICKS_PER_SECOND as f32;

/// The game's settings, which are injected into the systems that need them.
#[derive(Clone)]
pub struct Rules {
    pub arena: Vec2,
    pub player_health: i32,
    /// In pixels a tick.
    pub player_speed: f32,
    pub first_wave: u32,
    pub most_turrets: usize,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            arena: Vec2::new(960.0, 600.0),
            player_health: 5,
            player_speed: 3.5,
            first_wave: 6,
            most_turrets: 5,
        }
    }
}
