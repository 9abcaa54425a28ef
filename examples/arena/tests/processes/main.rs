//! The server and the bot as real programs, over UDP on 127.0.0.1.

mod program;

use std::net::UdpSocket;
use std::process::Command;
use std::time::Instant;

use arena::online::{Connection, Timestep};
use ecs_net::Channel;

use program::{PATIENCE, Program};

const SERVER: &str = env!("CARGO_BIN_EXE_server");
const BOT: &str = env!("CARGO_BIN_EXE_bot");
const CLIENT: &str = env!("CARGO_BIN_EXE_client");

/// Also gives the address that it listens on.
fn start_server(options: &[&str]) -> (Program, String) {
    let arguments = [&["--listen", "127.0.0.1:0"], options].concat();
    let mut server = Program::start(SERVER, &arguments);
    let address = server.wait_for("listening on ");
    (server, address)
}

fn start_bot(address: &str) -> Program {
    Program::start(BOT, &["--server", address])
}

/// What the state's line has in the brackets of a component.
fn value<'a>(line: &'a str, component: &str) -> &'a str {
    let (_, rest) = line.split_once(&format!("{component}(")).unwrap();
    rest.split_once(')').unwrap().0
}

/// The game ends by what the bots have done and not by the clock, so a slow machine only makes this take longer.
#[test]
fn a_server_and_two_bots_agree() {
    let (mut server, address) = start_server(&["--players", "2", "--freeze-after-shots", "25"]);
    let mut bots = [start_bot(&address), start_bot(&address)];

    let digest = server.wait_for("digest ");
    let state = server.state();
    println!("the server has:\n{}", state.join("\n"));
    let with = |part| Vec::from_iter(state.iter().filter(|line| line.contains(part)));
    let ships = with(" Player ");
    assert_eq!(ships.len(), 2);
    assert_ne!(value(ships[0], "Owner"), value(ships[1], "Owner"));
    for ship in ships {
        assert!(value(ship, "ShotsFired").parse::<u32>().unwrap() >= 25);
        let (x, y) = value(ship, "Position(Vec2").split_once(", ").unwrap();
        let place: [f32; 2] = [x, y].map(|number| number.parse().unwrap());
        assert_ne!(place, [480.0, 300.0], "it is where it started");
    }
    // The last shot is in flight, or it has hit an enemy, which is either still there or in the score.
    let has_scored = value(with("Score(")[0], "Score") != "0";
    assert!(!with(" Bullet ").is_empty() || !with(" Enemy ").is_empty() || has_scored);

    for bot in &mut bots {
        bot.wait_for(&format!("digest {digest}"));
        assert_eq!(bot.state(), state);
    }
}

#[test]
fn a_bad_message_ends_only_its_own_connection() {
    let (mut server, address) = start_server(&["--freeze-after-shots", "1"]);
    let mut connection = Connection::open(address.parse().unwrap()).unwrap();
    let mut timestep = Timestep::start();
    let start = Instant::now();
    while connection.receive().is_ok() {
        assert!(start.elapsed() < PATIENCE, "the server has kept the client");
        if connection.is_connected() {
            let nonsense = vec![(Channel::Reliable, vec![0xff; 20])];
            // The server may have hung up by now, which the next `receive` reports.
            let _ = connection.send(nonsense);
        }
        timestep.wait();
    }
    server.wait_for("client 1 is disconnected: ");

    let mut bot = start_bot(&address);
    let digest = server.wait_for("digest ");
    bot.wait_for(&format!("digest {digest}"));
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = socket.local_addr().unwrap().to_string();
    let cases: [(&str, &[&str], &str); 7] = [
        (SERVER, &["--port", "1"], "there is no option `--port`"),
        (SERVER, &["--listen"], "--listen needs a value"),
        (SERVER, &["--players", "0"], "from 1 to 16, and not `0`"),
        (SERVER, &["--listen", &taken], "cannot listen on 127.0.0.1"),
        (BOT, &["--seconds", "1", "--seconds", "2"], "given twice"),
        (BOT, &["--server", "127.0.0.1:0"], "and not `127.0.0.1:0`"),
        (CLIENT, &["--server", "5000"], "such as 127.0.0.1:5000"),
    ];
    for (program, arguments, reason) in cases {
        let output = Command::new(program).args(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success());
        assert!(message.contains(reason), "{arguments:?} gave: {message}");
    }
}
