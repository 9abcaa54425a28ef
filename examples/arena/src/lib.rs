//! The rules of an arena shooter. Nothing here needs a window.

pub mod combat;
pub mod components;
mod motion;
mod player;
mod session;
pub mod waves;

use macroquad::math::Vec2;

pub use session::Session;

pub const TICKS_PER_SECOND: u32 = 60;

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

/// What the player asks for in one tick. The game loop lends it to the pipeline.
#[derive(Clone, Copy, Default)]
pub struct Input {
    pub heading: Vec2,
    pub fire: Option<Aim>,
}

#[derive(Clone, Copy)]
pub enum Aim {
    At(Vec2),
    Nearest,
}
