//! The tables, in Markdown. Each function says how many rows it printed.

use ecs::prelude::{Component, World};

use crate::allocator::bytes_held_by;
use crate::comparisons::variant::Variant;
use crate::data::{position, velocity};
use crate::libraries::{Aspect, Bevy, Hecs, Library, Sparsey, Specs};
use crate::measure::race;
use crate::random::Random;
use crate::workloads::{frame, worlds};
use crate::{Options, chart, comparisons, workloads};

pub struct Table {
    headings: &'static [&'static str],
    rows: usize,
}

impl Table {
    pub fn new(headings: &'static [&'static str]) -> Self {
        Self { headings, rows: 0 }
    }

    pub fn row(&mut self, cells: &[String]) {
        if self.rows == 0 {
            println!(
                "\n| {} |\n|{}",
                self.headings.join(" | "),
                "---|".repeat(self.headings.len())
            );
        }
        println!("| {} |", cells.join(" | "));
        self.rows += 1;
    }
}

fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-6 => (seconds * 1e9, "ns"),
        ..1e-3 => (seconds * 1e6, "µs"),
        _ => (seconds * 1e3, "ms"),
    };
    format!(
        "{value:.*} {unit}",
        (2.0 - value.log10().floor()).clamp(0.0, 2.0) as usize
    )
}

/// The least of the results whose library's name starts with `family`.
fn least(results: &[(&'static str, f64)], family: &str) -> Option<(&'static str, f64)> {
    let members = results.iter().filter(|(name, _)| name.starts_with(family));
    members.copied().min_by(|a, b| a.1.total_cmp(&b.1))
}

pub fn games(options: &Options) -> Result<usize, String> {
    let mut table = Table::new(&[
        "Game",
        "World",
        "`for`",
        "`for_each`",
        "`entities()`",
        "`locations()`",
        "`for_each`, no regrouping",
        "hecs",
        "bevy_ecs",
        "sky_ecs",
    ]);
    let variants = [
        Variant::For,
        Variant::ForEach,
        Variant::Entities,
        Variant::Locations,
        Variant::Unmoved,
    ];
    for game in comparisons::whole_games() {
        let name = format!("{}_{}", game.game, game.world);
        if !options.wants(&name) {
            continue;
        }
        let mut contenders = Vec::from(variants.map(&*game.ours));
        contenders.extend((game.peers)());
        let results = race(&name, contenders, options.rounds, true)?;
        let (ours, peers) = results.split_at(variants.len());
        let (_, fastest) = least(peers, "").ok_or("no peer takes part")?;
        let mut cells = vec![format!("`{name}`"), game.what.to_owned()];
        cells.extend(
            ours.iter()
                .map(|(_, seconds)| format!("**{:.2}**", seconds / fastest)),
        );
        cells.extend(peers.iter().map(|&(_, seconds)| time(seconds)));
        table.row(&cells);
    }
    Ok(table.rows)
}

pub fn speed(options: &Options) -> Result<usize, String> {
    let mut table = Table::new(&[
        "Workload",
        "aspect-ecs",
        "bevy_ecs",
        "hecs",
        "specs",
        "sparsey",
        "Ratio to the fastest",
    ]);
    let mut bars = Vec::new();
    for workload in workloads::all()
        .iter()
        .filter(|workload| options.wants(workload.name))
    {
        let results = race(workload.name, (workload.contenders)(), options.rounds, true)?;
        let (peer, fastest) = least(&results[1..], "").ok_or("no peer takes part")?;
        let ratio = results[0].1 / fastest;
        let mut cells = vec![format!("`{}`", workload.name)];
        cells.extend(
            table.headings[1..6]
                .iter()
                .map(|family| least(&results, family).map_or(String::new(), |best| time(best.1))),
        );
        cells.push(format!("**{ratio:.2}** ({peer})"));
        table.row(&cells);
        let against = |family| least(&results, family).map(|(_, time)| results[0].1 / time);
        bars.push(chart::Bars {
            name: workload.name,
            fastest: ratio,
            bevy: against("bevy_ecs"),
            hecs: against("hecs"),
        });
    }
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::svg(&bars))
            .map_err(|error| format!("cannot write `{path}`: {error}"))?;
    }
    Ok(table.rows)
}

pub fn comparisons(options: &Options) -> Result<usize, String> {
    let mut table = Table::new(&["Comparison", "What", "aspect-ecs", "Against", "Ratio"]);
    for comparison in comparisons::all()
        .iter()
        .filter(|comparison| options.wants(&comparison.name))
    {
        let results = race(
            &comparison.name,
            (comparison.contenders)(),
            options.rounds,
            comparison.agrees,
        )?;
        let ((_, ours), (baseline, theirs)) = (
            results[0],
            least(&results[1..], "").ok_or("there is no baseline")?,
        );

        let ratio = format!(
            "**{:.*}**",
            if ours / theirs < 0.1 { 3 } else { 2 },
            ours / theirs
        );
        table.row(&[
            format!("`{}`", comparison.name),
            comparison.what.clone(),
            time(ours),
            format!("{} ({baseline})", time(theirs)),
            ratio,
        ]);
    }
    Ok(table.rows)
}

pub fn memory(options: &Options) -> usize {
    let mut table = Table::new(&[
        "Bytes per entity",
        "aspect-ecs",
        "bevy_ecs",
        "hecs",
        "specs",
        "sparsey",
    ]);
    macro_rules! row {
        ($name:literal, $entities:literal,  |$L:ident| $build:expr) => {{
            fn bytes<$L: Library>() -> f64 {
                bytes_held_by(|| $build) as f64 / f64::from($entities)
            }
            let all = [
                bytes::<Aspect>(),
                bytes::<Bevy<false>>(),
                bytes::<Hecs>(),
                bytes::<Specs>(),
                bytes::<Sparsey<false>>(),
            ];
            let mut cells = vec![format!("`{}`", $name)];
            cells.extend(all.map(|bytes| format!("{bytes:.1}")));
            table.row(&cells);
        }};
    }
    if options.wants("memory") {
        row!("iter_1m", 1_000_000, |L| worlds::bodies::<L>(1_000_000).0);
        row!("iter_scattered", 100_000, |L| worlds::scattered::<L>());
        row!("iter_rare", 1_000_000, |L| worlds::rare::<L>());

        let mut ours_only = |name: &str, bytes: &[f64]| {
            let bytes = Vec::from_iter(bytes.iter().map(|bytes| format!("{bytes:.1}")));
            let mut cells = vec![name.to_owned(), bytes.join(", ")];
            cells.resize(6, String::new());
            table.row(&cells);
        };
        let packed = bytes_held_by(scattered_and_packed) as f64 / 100_000.0;
        ours_only("`iter_scattered`, `Packed`", &[packed]);

        let fresh_and_aged = [0, 10_000]
            .map(|frames| bytes_held_by(|| frame::world_after::<Aspect>(frames)) as f64 / 50_000.0);
        ours_only("`frame`, fresh and after 10,000 frames", &fresh_and_aged);

        let [all, first] =
            comparisons::rollback::history_bytes().map(|bytes| bytes as f64 / 50_000.0);
        ours_only("A `History` of the poses: 1 frame, and 600", &[first, all]);

        let [defined, compiled] = comparisons::scripting::bytes();
        ours_only(
            "`runtime_add`: run-time types, and compiled",
            &[defined[0], compiled[0]],
        );
        ours_only(
            "A `History` of those two, standing still for 60 frames",
            &[defined[1], compiled[1]],
        );
    }
    table.rows
}

fn scattered_and_packed() -> World {
    #[derive(Component)]
    #[component(storage = Packed)]
    struct PackedVelocity(#[allow(dead_code, reason = "only its size matters")] [f32; 3]);

    let mut world = World::new();
    let mut all: Vec<_> = (0..100_000)
        .map(|id| (world.spawn(position(id)), id))
        .collect();
    world.flush();
    for &mut (entity, id) in Random::new().pick(&mut all, 25_000) {
        world
            .insert(entity, PackedVelocity(velocity(id).0))
            .unwrap();
    }
    world.flush();
    world
}
