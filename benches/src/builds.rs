//! Build times: of each library alone, and of a generated game.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::measure::{median, timed};
use crate::report::Table;

const SIZE: usize = 200;

struct Subject {
    name: &'static str,
    dependency: String,
    game: String,
}

/// Each system walks three components, of which it writes one, and excludes a fourth.
fn game(
    prelude: &str,
    system: fn([usize; 4]) -> String,
    add: fn(usize) -> String,
    run: &str,
) -> String {
    let mut source = format!("{prelude}\n");
    for n in 0..SIZE {
        _ = writeln!(source, "#[derive(Component)] struct C{n}([f32; 3]);");
        _ = writeln!(
            source,
            "fn s{n}{}",
            system([0, 1, 7, 31].map(|offset| (n + offset) % SIZE))
        );
    }
    let spawn = |n| {
        format!(
            "world.spawn((C{n}([0.0; 3]), C{}([1.0; 3]), C{}([2.0; 3])));\n",
            (n + 1) % SIZE,
            (n + 7) % SIZE
        )
    };
    let (spawns, systems): (String, String) = (0..SIZE).map(|n| (spawn(n), add(n))).unzip();
    source
        + "fn main() {\nlet mut world = World::new();\n"
        + &spawns
        + &run.replace("SYSTEMS", &systems)
        + "\n}\n"
}

const BODY: &str = "for i in 0..3 { a.0[i] += b.0[i] * c.0[i]; }";

fn subjects() -> [Subject; 2] {
    let ours = Subject {
        name: "aspect-ecs",
        dependency: format!(
            "aspect-ecs = {{ path = {:?} }}",
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../ecs")
        ),
        game: game(
            "use ecs::prelude::*;",
            |[a, b, c, d]| {
                format!(
                    "(mut q: (Inc<&mut C{a}>, Inc<&C{b}>, Inc<&C{c}>, Exc<&C{d}>)) {{ q.for_each(|(a, b, c, ())| {BODY}); }}"
                )
            },
            |n| format!("builder = builder.add_system(s{n});\n"),
            "let mut builder = Pipeline::builder();\nSYSTEMS builder.build_and_init(&mut world).unwrap().run(&mut world).unwrap();",
        ),
    };
    let bevy = Subject {
        name: "bevy_ecs",
        dependency: "bevy_ecs = \"0.20\"".to_owned(),
        game: game(
            "use bevy_ecs::prelude::*;",
            |[a, b, c, d]| {
                format!(
                    "(mut q: Query<(&mut C{a}, &C{b}, &C{c}), Without<C{d}>>) {{ q.iter_mut().for_each(|(mut a, b, c)| {BODY}); }}"
                )
            },
            |n| format!("schedule.add_systems(s{n});\n"),
            "let mut schedule = Schedule::default();\nSYSTEMS schedule.run(&mut world);",
        ),
    };
    [ours, bevy]
}

struct Project(PathBuf);

impl Project {
    fn write(&self, file: &str, content: &str) -> Result<(), String> {
        let written = fs::create_dir_all(self.0.join("src"))
            .and_then(|()| fs::write(self.0.join(file), content));
        written.map_err(|error| format!("cannot write in `{}`: {error}", self.0.display()))
    }

    /// The seconds that it took.
    fn cargo(&self, arguments: &[&str]) -> Result<f64, String> {
        let (mut command, mut status) = (Command::new("cargo"), None);
        command
            .args(arguments)
            .arg("--quiet")
            .current_dir(&self.0)
            .env_remove("CARGO_TARGET_DIR");
        let time = timed(|| status = command.status().ok());
        match status.is_some_and(|status| status.success()) {
            true => Ok(time.as_secs_f64()),
            false => Err(format!(
                "`cargo {}` failed in `{}`",
                arguments.join(" "),
                self.0.display()
            )),
        }
    }
}

/// A package that depends on the library, and has no code yet.
fn empty_project(
    Subject {
        name, dependency, ..
    }: &Subject,
) -> Result<Project, String> {
    let project = Project(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("target/builds")
            .join(name),
    );
    // Cargo builds a dependency incrementally only if it comes by path, which costs a clean build time.
    let manifest = format!(
        "[package]\nname = \"game\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependency}\n\
         [profile.dev.package.\"*\"]\nincremental = false\n"
    );
    project.write("Cargo.toml", &manifest)?;
    project.write("src/main.rs", "fn main() {}")?;
    project.cargo(&["fetch"])?;
    Ok(project)
}

/// The median time for each of the two subjects. They take turns, as a machine's speed drifts.
fn in_turn(
    rounds: usize,
    build: impl Fn(usize) -> Result<f64, String>,
) -> Result<[f64; 2], String> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (subject, times) in times.iter_mut().enumerate() {
            times.push(build(subject)?);
        }
    }
    Ok(times.map(|mut times| median(&mut times)))
}

pub fn report() -> Result<(), String> {
    let subjects = subjects();
    let projects = [empty_project(&subjects[0])?, empty_project(&subjects[1])?];
    let clean = in_turn(5, |at| {
        projects[at].cargo(&["clean", "--profile", "dev"])?;
        projects[at].cargo(&["build"])
    })?;
    for project in &projects {
        project.cargo(&["build", "--release"])?;
    }
    let rebuilds = in_turn(3, |at| {
        projects[at].write("src/main.rs", &subjects[at].game)?;
        let time = projects[at].cargo(&["build", "--release"])?;
        projects[at].cargo(&["run", "--release"])?;
        Ok(time)
    })?;
    let mut table = Table::new(&["Build", "aspect-ecs", "bevy_ecs", "Ratio"]);
    let rows = [
        "the library: clean, debug, default features",
        "a game of 200 components and 200 systems: rebuild, release",
    ];
    for (what, [ours, bevy]) in rows.into_iter().zip([clean, rebuilds]) {
        table.row(&[
            what.to_owned(),
            format!("{ours:.1} s"),
            format!("{bevy:.1} s"),
            format!("**{:.2}**", ours / bevy),
        ]);
    }
    Ok(())
}
