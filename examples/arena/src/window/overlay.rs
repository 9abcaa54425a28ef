//! What a game loop draws over the world.

use macroquad::prelude::*;

use super::drawing::colour_of;
use crate::components::Position;

const FAINT: Color = Color::new(0.55, 0.59, 0.67, 1.0);

fn screen() -> Vec2 {
    vec2(screen_width(), screen_height())
}

pub(super) fn centred(text: &str, at: Vec2, size: u16, colour: Color) {
    let width = measure_text(text, None, size, 1.0).width;
    let left = (at.x - width / 2.0).round();
    draw_text(text, left, at.y, size.into(), colour);
}

pub fn help(text: &str) {
    centred(text, vec2(screen().x / 2.0, screen().y - 14.0), 16, FAINT);
}

pub fn notice(text: &str) {
    let place = vec2(screen().x / 2.0, 64.0);
    centred(text, place, 16, colour_of::<Position>());
}

pub fn banner(title: &str, advice: &str) {
    let centre = screen() / 2.0;
    centred(title, centre, 64, WHITE);
    centred(advice, centre + vec2(0.0, 36.0), 16, FAINT);
}

pub fn tint() {
    let colour = colour_of::<Position>().with_alpha(0.1);
    draw_rectangle(0.0, 0.0, screen().x, screen().y, colour);
}

/// Lists lines down the left side.
pub fn list(lines: &[String]) {
    for (number, line) in lines.iter().enumerate() {
        draw_text(line, 16.0, 60.0 + number as f32 * 16.0, 16.0, FAINT);
    }
}
