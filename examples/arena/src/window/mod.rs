//! What the game for one and the online client both need of a window.

mod controls;
mod drawing;
pub mod overlay;

use macroquad::window::Conf;

use crate::Rules;

pub use controls::read_input;
pub use drawing::{Draw, Drawing, Viewer};

pub fn settings() -> Conf {
    let [window_width, window_height] = Rules::default().arena.as_ivec2().to_array();
    Conf {
        window_title: "Arena".to_owned(),
        window_width,
        window_height,
        window_resizable: false,
        ..Conf::default()
    }
}
