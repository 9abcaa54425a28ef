//! A headless battle of 100,000 drones: `cargo run --release --example swarm`.

mod simulation;

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str = "usage: swarm [--entities N] [--frames N]";
const MOST_ENTITIES: u32 = 50_000_000;

fn number(flag: &str, text: Option<String>, most: u32) -> Result<u32, String> {
    let text = text.ok_or(format!("{flag} needs a number\n{USAGE}"))?;
    let number = text
        .parse()
        .ok()
        .filter(|number| (1..=most).contains(number));
    number.ok_or(format!(
        "{flag} takes a whole number from 1 to {most}, not `{text}`"
    ))
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut entities, mut frames) = (100_000, 300);
    let mut arguments = std::env::args_os()
        .skip(1)
        .map(|text| text.to_string_lossy().into_owned());
    while let Some(flag) = arguments.next() {
        match flag.as_str() {
            "--entities" => entities = number(&flag, arguments.next(), MOST_ENTITIES)?,
            "--frames" => frames = number(&flag, arguments.next(), u32::MAX)?,
            "--help" | "-h" => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => return Err(format!("unknown argument `{flag}`\n{USAGE}").into()),
        }
    }

    let (mut world, mut pipeline) = simulation::start(entities as usize)?;
    pipeline.set_profiling(true);
    let start = Instant::now();
    for _ in 0..frames {
        pipeline.run(&mut world)?;
    }
    let frame_time = start.elapsed() / frames;

    let casualties = world.resource_or_default::<simulation::Casualties>().0;
    println!("{}", pipeline.profile());
    println!("{entities} drones, {frames} frames, {casualties} shot down and replaced");
    println!("time per frame: {frame_time:.2?}");
    println!("checksum: {:016x}", simulation::checksum(&world));
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
