//! Runs the same workloads on aspect-ecs and its peers, checks that they agree, and prints ratios.
//!
//! `README.md` describes the workloads and the method.

mod allocator;
mod builds;
mod chart;
mod comparisons;
mod data;
mod libraries;
mod measure;

mod random;
mod report;
mod style;
mod workloads;

use std::process::ExitCode;

const USAGE: &str = "usage: aspect-ecs-benches [--rounds N] [--chart FILE.svg] [--builds] [part of a workload's name]...";

struct Options {
    rounds: usize,
    chart: Option<String>,
    /// Measures build times instead.
    builds: bool,
    filters: Vec<String>,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self {
            rounds: 21,
            chart: None,
            builds: false,
            filters: Vec::new(),
        };
        while let Some(argument) = arguments.next() {
            if argument == "--rounds" {
                let rounds = arguments
                    .next()
                    .and_then(|rounds| rounds.parse().ok())
                    .filter(|&rounds| rounds > 0);
                options.rounds = rounds.ok_or("--rounds takes a number above zero")?;
            } else if argument == "--chart" {
                options.chart = Some(arguments.next().ok_or("--chart takes a file's name")?);
            } else if argument == "--builds" {
                options.builds = true;
            } else if argument.starts_with('-') {
                return Err(format!("unknown option `{argument}`\n{USAGE}"));
            } else {
                options.filters.push(argument);
            }
        }
        Ok(options)
    }

    fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }
}

fn run() -> Result<(), String> {
    let options = Options::parse(std::env::args().skip(1))?;
    if options.builds {
        return builds::report();
    }
    allocator::keep_freed_memory();
    libraries::start_threads(2)?;
    let mut rows = report::games(&options)?;
    rows += report::speed(&options)?;
    rows += report::memory(&options);
    rows += report::comparisons(&options)?;
    match rows {
        0 => Err(format!(
            "no workload matches {:?}\n{USAGE}",
            options.filters
        )),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}
