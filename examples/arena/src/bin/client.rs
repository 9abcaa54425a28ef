//! Plays on a server, in a window.

use std::net::SocketAddr;
use std::process;
use std::time::Duration;

use arena::Rules;
use arena::online::arguments::Arguments;
use arena::online::{Connection, Failure, Figures, Guest, Timestep};
use arena::waves::Wave;
use arena::window::{self, Draw, Drawing, Viewer, overlay, read_input};
use ecs::Pipeline;
use macroquad::prelude::*;

const USAGE: &str = "\
Usage: client [options]
  --server <ip:port>  Where to connect. The default is 127.0.0.1:5000.";

const HELP: &str = "WASD move   Mouse or Space fire   Escape leave";

fn draw_status(guest: &Guest, server: SocketAddr) {
    let Some(wave) = guest.world.resource::<Wave>() else {
        return overlay::banner("CONNECTING", &server.to_string());
    };
    if guest.is_frozen() {
        overlay::notice("The server has frozen the game");
    } else if wave.number == 0 {
        overlay::banner("WAITING", "The game starts when enough players are here.");
    } else if guest.ship().is_none() {
        overlay::banner("SHIP LOST", "Another is on its way.");
    }
}

async fn play(server: SocketAddr) -> Result<(), Failure> {
    let rules = Rules::default();
    let mut guest = Guest::new(rules.clone())?;
    let drawing = Pipeline::builder().inject(rules).add_module(Drawing);
    let mut drawing = drawing.build_and_init(&mut guest.world)?;
    let mut connection = Connection::open(server)?;

    let mut figures = Figures::every(Duration::from_secs(1));
    let mut lines = Vec::new();
    let mut timestep = Timestep::start();
    // Closing the window must go through the end of this function, where the connection says goodbye.
    prevent_quit();
    while !is_key_pressed(KeyCode::Escape) && !is_quit_requested() {
        for _ in 0..timestep.take_due() {
            connection.tick(&mut guest, read_input())?;
        }
        if figures.is_due() {
            lines = figures.of_client(guest.client.stats());
        }
        let fraction = timestep.fraction();
        guest.client.interpolate(&mut guest.world, fraction)?;
        let viewer = Viewer(guest.client.id());
        let mut drawing = drawing.lend_ref(&viewer);
        drawing.process::<Draw>(&mut guest.world)?;
        overlay::help(HELP);
        overlay::list(&lines);
        draw_status(&guest, server);
        next_frame().await;
    }
    Ok(())
}

fn main() {
    // Bad arguments are reported before a window opens.
    let server = Arguments::read(USAGE, &["--server"]).server();
    macroquad::Window::from_config(window::settings(), async move {
        if let Err(error) = play(server).await {
            eprintln!("error: {error}");
            process::exit(1);
        }
    });
}
