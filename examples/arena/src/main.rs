//! The game for one player: `cargo run --release --manifest-path examples/arena/Cargo.toml`.

use std::path::Path;

use arena::window::{Draw, Drawing, Viewer, overlay, read_input, settings};
use arena::{Rules, Session, TICK_SECONDS};
use ecs::{Inspector, Pipeline};
use macroquad::prelude::*;

const SAVE: &str = "arena.save";
const HELP: &str = "WASD move   Mouse or Space fire   Hold R rewind   F5 save   F9 load";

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

#[macroquad::main(settings)]
async fn main() -> Result<(), ecs::Error> {
    let (rules, seed) = (Rules::default(), miniquad::date::now().to_bits());
    let mut session = Session::new(rules, seed, Pipeline::builder().add_module(Drawing))?;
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
        let mut drawing = session.pipeline.lend_ref(&Viewer(None));
        drawing.process::<Draw>(&mut session.world)?;
        overlay::help(HELP);
        if session.is_over() {
            overlay::banner("GAME OVER", "Enter starts again. Or hold R, and do better.");
        }
        if is_rewinding {
            overlay::tint();
            overlay::notice("<< REWINDING");
        } else if get_time() < notice_ends {
            overlay::notice(&notice);
        }
        next_frame().await;
    }
    Ok(())
}
