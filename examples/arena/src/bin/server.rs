//! Runs a game for whoever connects.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use arena::Rules;
use arena::online::arguments::Arguments;
use arena::online::transport::{DEFAULT_ADDRESS, MOST_PLAYERS, unix_time};
use arena::online::{Failure, Figures, Host, Listener, Timestep};
use ecs_net::ClientId;

const USAGE: &str = "\
Usage: server [options]
  --listen <ip:port>        Where to listen. The default is 127.0.0.1:5000, and port 0 takes any that is free.
  --players <n>             Start a game only once this many have joined. The default is 1.
  --freeze-after-shots <n>  Stop the game once every player's ship has fired this often, and print its state.";

const REPORT_PERIOD: Duration = Duration::from_secs(5);

struct Options {
    address: SocketAddr,
    players: usize,
    shots: Option<u32>,
}

fn read_options() -> Options {
    let arguments = Arguments::read(USAGE, &["--listen", "--players", "--freeze-after-shots"]);
    let an_address = "an IP address and a port, such as 127.0.0.1:5000";
    let address = arguments.get("--listen", an_address, |_| true);
    let a_count = format!("a number from 1 to {MOST_PLAYERS}");
    let players = arguments.get("--players", &a_count, |n| (1..=MOST_PLAYERS).contains(n));
    Options {
        address: address.unwrap_or(DEFAULT_ADDRESS),
        players: players.unwrap_or(1),
        shots: arguments.get("--freeze-after-shots", "a number above 0", |&n| n > 0),
    }
}

fn report(host: &Host, figures: &mut BTreeMap<ClientId, Figures>) {
    figures.retain(|&client, _| host.server.clients().any(|other| other == client));
    for client in host.server.clients() {
        let figures = figures
            .entry(client)
            .or_insert_with(|| Figures::every(REPORT_PERIOD));
        if figures.is_due()
            && let Some(stats) = host.server.stats(client)
        {
            println!("{client}: {}", figures.of_server(stats).join(", "));
        }
    }
}

fn serve(options: &Options) -> Result<(), Failure> {
    let seed = unix_time().as_nanos() as u64;
    let mut host = Host::new(Rules::default(), seed, options.players)?;
    let mut listener = Listener::bind(options.address)
        .map_err(|error| format!("cannot listen on {}: {error}", options.address))?;
    println!("listening on {}", listener.address());

    let mut figures = BTreeMap::new();
    let mut timestep = Timestep::start();
    loop {
        for _ in 0..timestep.wait() {
            listener.receive(&mut host);
            host.tick()?;
            listener.send(&mut host);
            let is_done = options.shots.is_some_and(|n| host.have_all_fired(n));
            if is_done && !host.is_frozen() {
                host.freeze();
                println!("{}", host.digest());
            }
        }
        report(&host, &mut figures);
    }
}

fn main() -> ExitCode {
    if let Err(error) = serve(&read_options()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
