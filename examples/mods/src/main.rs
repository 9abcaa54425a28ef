//! Plays the game with the mods of a folder, and prints what happens.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use ecs::prelude::*;
use mods::game::{Health, Name, new_game};
use mods::{Folder, Mods};

const FRAMES: u64 = 24;
const FRAME_TIME: Duration = Duration::from_millis(500);

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let mut is_watching = false;
    let mut path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("mods");
    for argument in env::args_os().skip(1) {
        if argument == "--watch" {
            is_watching = true;
        } else {
            path = argument.into();
        }
    }
    if !path.is_dir() {
        eprintln!("{} is not a folder", path.display());
        eprintln!("usage: mods [--watch] [FOLDER]");
        return ExitCode::FAILURE;
    }
    if let Err(error) = play(Folder::new(path), is_watching) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn play(mut folder: Folder, is_watching: bool) -> Outcome {
    let (mut world, mut pipeline) = new_game(Pipeline::builder().parallel())?;
    let mut mods = Mods::new(&mut world, &mut pipeline)?;
    let frames = if is_watching { u64::MAX } else { FRAMES };
    for frame in 1..=frames {
        reload(&mut folder, &mut mods, &mut world, &mut pipeline)?;
        pipeline.run(&mut world)?;
        for mistake in mods.mistakes() {
            eprintln!("{mistake}");
        }
        println!("frame {frame}: {}", describe(&mut world));
        if is_watching {
            thread::sleep(FRAME_TIME);
        }
    }
    Ok(())
}

fn reload(
    folder: &mut Folder,
    mods: &mut Mods,
    world: &mut World,
    pipeline: &mut Pipeline,
) -> Outcome {
    for (file, contents) in folder.changes()? {
        match contents {
            Ok(text) => match mods.load(&file, &text, world, pipeline) {
                Ok(()) => println!("loaded {}", file.display()),
                Err(mistake) => eprintln!("{mistake}"),
            },
            Err(error) => eprintln!("{}: {error}", file.display()),
        }
    }
    Ok(())
}

fn describe(world: &mut World) -> String {
    let mut parts = Vec::new();
    let mut living = world.aspect::<(Inc<&Name>, Inc<&Health>)>();
    living.for_each(|(name, health)| parts.push(format!("{} {}", name.0, health.now)));
    parts.join(", ")
}
