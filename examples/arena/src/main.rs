//! The window, the keys and the loop: `cargo run --release --manifest-path examples/arena/Cargo.toml`.

mod drawing;

use std::path::Path;

use arena::{Aim, Input, Rules, Session, TICKS_PER_SECOND};
use drawing::{Draw, Drawing, Overlay};
use ecs::{Inspector, Pipeline};
use macroquad::prelude::*;

const SAVE: &str = "arena.save";
const TICK_SECONDS: f32 = 1.0 / TICKS_PER_SECOND as f32;

fn window() -> Conf {
    let [window_width, window_height] = Rules::default().arena.as_ivec2().to_array();
    Conf {
        window_title: "Arena".to_owned(),
        window_width,
        window_height,
        window_resizable: false,
        ..Conf::default()
    }
}

fn read_input() -> Input {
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

/// Carries out any key that is not part of the game itself, and says how that went.
fn obey_keys(session: &mut Session) -> Option<String> {
    let (outcome, done) = match get_last_key_pressed()? {
        KeyCode::F5 => (session.save(Path::new(SAVE)), "Saved"),
        KeyCode::F9 => (session.load(Path::new(SAVE)), "Loaded"),
        KeyCode::Enter if session.is_over() => (session.restart(), "Good luck"),
        _ => return None,
    };
    Some(outcome.map_or_else(|error| error.to_string(), |()| done.to_owned()))
}

#[macroquad::main(window)]
async fn main() -> Result<(), ecs::Error> {
    let (rules, seed) = (Rules::default(), miniquad::date::now().to_bits());
    let mut session = Session::new(rules.clone(), seed, Pipeline::builder().add_module(Drawing))?;
    let mut inspector = Inspector::start()
        .inspect_err(|error| eprintln!("{error}"))
        .ok();
    let (mut seconds_owed, mut notice, mut notice_ends) = (0.0, String::new(), 0.0);

    while !is_key_pressed(KeyCode::Escape) {
        if let Some(news) = obey_keys(&mut session) {
            (notice, notice_ends) = (news, get_time() + 3.0);
        }
        let (input, is_rewinding) = (read_input(), is_key_down(KeyCode::R));
        seconds_owed = (seconds_owed + get_frame_time()).min(5.0 * TICK_SECONDS);
        while seconds_owed >= TICK_SECONDS {
            seconds_owed -= TICK_SECONDS;
            if is_rewinding {
                session.rewind()
            } else {
                session.tick(&input)
            }?;
        }
        if let Some(inspector) = &mut inspector {
            inspector.poll(&mut session.pipeline, &mut session.world);
        }
        session.pipeline.process::<Draw>(&mut session.world)?;
        Overlay {
            notice: if get_time() < notice_ends {
                &notice
            } else {
                ""
            },
            is_rewinding,
        }
        .draw(rules.arena);
        next_frame().await;
    }
    Ok(())
}
