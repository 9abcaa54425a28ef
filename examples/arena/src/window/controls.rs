//! The keys and the mouse.

use macroquad::prelude::*;

use crate::{Aim, Input};

pub fn read_input() -> Input {
    use KeyCode::{A, D, Down, Left, Right, S, Space, Up, W};
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let pointed = is_mouse_button_down(MouseButton::Left).then(|| Aim::At(mouse_position().into()));
    Input {
        heading: vec2(
            held([D, Right]) - held([A, Left]),
            held([S, Down]) - held([W, Up]),
        ),
        fire: pointed.or(is_key_down(Space).then_some(Aim::Nearest)),
    }
}
