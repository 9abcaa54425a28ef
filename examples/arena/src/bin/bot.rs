//! A player without a window, which flies in circles and fires at the nearest enemy.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use arena::online::arguments::Arguments;
use arena::online::{Connection, Failure, Figures, Guest, Timestep};
use arena::{Aim, Input, Rules};
use macroquad::math::Vec2;

const USAGE: &str = "\
Usage: bot [options]
  --server <ip:port>  Where to connect. The default is 127.0.0.1:5000.
  --seconds <n>       Leave after this long. The default is to stay.";

const REPORT_PERIOD: Duration = Duration::from_secs(5);
/// In radians a tick. At a ship's speed, that makes a circle which fits the arena.
const TURN_RATE: f32 = 0.025;

fn play(server: SocketAddr, stay: Duration) -> Result<(), Failure> {
    let mut guest = Guest::new(Rules::default())?;
    let mut connection = Connection::open(server)?;
    println!("connecting to {server}");

    let mut figures = Figures::every(REPORT_PERIOD);
    let mut printed = None;
    let mut heading = Vec2::X;
    let mut timestep = Timestep::start();
    let start = Instant::now();
    while start.elapsed() < stay {
        for _ in 0..timestep.wait() {
            heading = Vec2::from_angle(heading.to_angle() + TURN_RATE);
            let fire = Some(Aim::Nearest);
            connection.tick(&mut guest, Input { heading, fire })?;
        }
        if figures.is_due() && connection.is_connected() {
            println!("{}", figures.of_client(guest.client.stats()).join(", "));
        }
        // The last updates may still be on their way, so the state is printed again if it changes.
        if guest.is_frozen() {
            let digest = guest.digest();
            if printed.as_ref() != Some(&digest) {
                println!("{digest}");
                printed = Some(digest);
            }
        }
    }
    if !connection.is_connected() {
        return Err(format!("{server} has not answered").into());
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::read(USAGE, &["--server", "--seconds"]);
    let seconds = arguments.get("--seconds", "a whole number above 0", |&n| n > 0);
    let stay = seconds.map_or(Duration::MAX, Duration::from_secs);
    if let Err(error) = play(arguments.server(), stay) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
