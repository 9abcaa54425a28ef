//! Replication against bevy_replicon, and how its cost grows. An argument picks the workloads whose names contain it.

mod ours;
mod replicon;
mod workload;

use ours::Ours;
use replicon::Replicon;
use workload::{Cost, Game, Workload};

/// Enough for the largest world to reach its clients.
const WARM_UP_TICKS: usize = 60;
const ROUNDS: usize = 21;
const TICKS_PER_ROUND: usize = 5;

const AGAINST_REPLICON: [Workload; 3] = [
    Workload::new("all_move", 1_000, 1_000, 20),
    Workload::new("few_move", 20_000, 400, 16),
    Workload::new("none_move", 20_000, 0, 16),
];

const IN_ROOMS: [Workload; 3] = [
    Workload {
        room: Some(500),
        ..Workload::new("rooms_100k", 100_000, 10_000, 200)
    },
    Workload {
        room: Some(500),
        ..Workload::new("rooms_10k", 10_000, 1_000, 20)
    },
    Workload {
        room: Some(500),
        moving_among: 10_000,
        ..Workload::new("rooms_mostly_empty", 100_000, 1_000, 20)
    },
];

/// Microseconds on the server, microseconds on a client, and bytes to a client.
type Medians = [f64; 3];

/// The games take turns. The first tick of each turn only warms the caches.
fn race<const N: usize>(mut games: [&mut dyn Game; N]) -> [Medians; N] {
    for game in &mut games {
        (0..WARM_UP_TICKS).for_each(|_| _ = game.tick());
    }
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for (game, costs) in games.iter_mut().zip(&mut costs) {
            game.tick();
            costs.extend((0..TICKS_PER_ROUND).map(|_| game.tick()));
        }
    }
    costs.map(|costs| {
        let median = |figure: fn(&Cost) -> f64| {
            let mut figures = Vec::from_iter(costs.iter().map(figure));
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        [
            median(|cost| cost.server.as_secs_f64() * 1e6),
            median(|cost| cost.client.as_secs_f64() * 1e6),
            median(|cost| cost.bytes as f64),
        ]
    })
}

fn main() {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let is_wanted = |workload: &Workload| workload.name.contains(&wanted);

    println!("| Workload | Server, µs | Client, µs | Bytes to a client |\n|---|---|---|---|");
    for workload in AGAINST_REPLICON.into_iter().filter(is_wanted) {
        let mut ours = Ours::new(workload);
        let mut theirs = Replicon::new(workload);
        let [own, other] = race([&mut ours, &mut theirs]);
        let [on_server, on_clients] = ours.sums();
        assert_eq!(on_clients, on_server * workload.clients as f64);
        assert_eq!(theirs.sums(), [on_server, on_clients]);
        let cell = |column: usize| {
            let ratio = own[column] / other[column];
            if ratio.is_nan() {
                return "0 / 0".to_owned();
            }
            format!("{:.0} / {:.0}: **{ratio:.2}**", own[column], other[column])
        };
        println!(
            "| `{}` | {} |",
            workload.name,
            [0, 1, 2].map(cell).join(" | ")
        );
    }

    let workloads = Vec::from_iter(IN_ROOMS.into_iter().filter(is_wanted));
    for workload in workloads {
        let mut ours = Ours::new(workload);
        let [[server, client, bytes]] = race([&mut ours]);
        let [on_server, on_clients] = ours.sums();
        let is_all_seen = workload.room == Some(workload.entities / workload.clients);
        assert_eq!(on_clients == on_server, is_all_seen);
        println!(
            "| `{}` | {server:.0} | {client:.0} | {bytes:.0} |",
            workload.name
        );
    }
}
