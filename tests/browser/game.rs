//! The small game that the browser's tests inspect. Its argument is the port. A line of input makes it stop polling, or go on.

use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ecs::prelude::*;
use ecs::{Prefab, Prefabs};
use serde::{Deserialize, Serialize};

/// What people call it.
#[derive(Component, Clone, Serialize, Deserialize)]
#[meta(color = "#f2bd5c")]
struct Name(String);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Body {
    steps: u64,
    mass: f32,
    is_tame: bool,
    mood: Mood,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Mood {
    Calm,
    Cross,
    Hungry(u8),
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Follows(Entity);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Route {
    length: u8,
    #[serde(skip)]
    _cache: u8,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Wings {
    span: f32,
}

#[derive(TagComponent)]
struct Asleep;

#[derive(TagComponent)]
struct Brave;

#[derive(Component, Clone, Copy)]
#[meta(hidden)]
struct Secret(#[allow(dead_code)] [u8; 4096]);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Clock(u64);

/// The most elements of the `Terrain` that were written at one time.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct MostWritten(u64);

static MOST_WRITTEN: AtomicU64 = AtomicU64::new(0);

/// Stands for four million numbers.
#[derive(Component, Clone, Deserialize)]
struct Terrain(#[allow(dead_code)] u8);

impl Serialize for Terrain {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq((0..4_000_000).inspect(|&at| _ = MOST_WRITTEN.fetch_max(at, Relaxed)))
    }
}

#[derive(Component, Clone, Debug, PartialEq)]
enum Screen {
    Playing,
}

#[derive(Component, Clone, Debug)]
struct Bleat;

fn tick(mut clock: ResMut<Clock>, mut most: ResMut<MostWritten>, mut bleats: EventWriter<Bleat>) {
    (clock.0, most.0) = (clock.0 + 1, MOST_WRITTEN.load(Relaxed));
    bleats.send(Bleat);
}

fn walk(mut walkers: (Inc<&mut Body>, Exc<&Asleep>)) {
    walkers.for_each(|(body, ())| body.steps += 1);
}

fn rest(_: Inc<&mut Body>, _: EventReader<Bleat>) {}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    world.register::<Wings>()?;
    let (name, body) = (
        |name: &str| Name(name.to_owned()),
        Body {
            steps: 0,
            mass: 50.0,
            is_tame: false,
            mood: Mood::Calm,
        },
    );
    let ewe = world.spawn((name("Dolly"), body, Secret([0; 4096])));
    let lamb = world.spawn_child(ewe, (name("Clover"), body, Follows(ewe)))?;
    world.spawn_child(lamb, name("<b>0v0</b>"))?;
    let dozy = world.spawn((name("Dozy"), body, Asleep, Brave));
    world.spawn((
        name("Scout"),
        Route {
            length: 1,
            _cache: 9,
        },
    ));
    world.spawn((name("Land"), Terrain(0)));
    world.spawn_batch((0..200).map(|number| name(&format!("Stone {number}"))));
    let mut prefabs = Prefabs::default();
    prefabs.insert("sleeper", Prefab::capture(&world, dozy)?);

    let mut pipeline = Pipeline::builder()
        .init_resource(prefabs)
        .init_resource(Clock::default())
        .init_resource(MostWritten::default())
        .add_state(Screen::Playing)
        .add_system(tick)
        .add_system(SystemGroup::new("flock").add_systems((rest.after(walk), walk)))
        .build_and_init(&mut world)?;
    let port = std::env::args().nth(1).ok_or("give a port")?.parse()?;
    let mut inspector = ecs::Inspector::start_on((Ipv4Addr::LOCALHOST, port))?;

    static IS_STALLED: AtomicBool = AtomicBool::new(false);
    std::thread::spawn(|| {
        std::io::stdin()
            .lines()
            .for_each(|_| _ = IS_STALLED.fetch_not(Relaxed))
    });
    loop {
        if !IS_STALLED.load(Relaxed) {
            pipeline.run(&mut world)?;
            inspector.poll(&mut pipeline, &mut world);
        }
        std::thread::sleep(Duration::from_millis(16));
    }
}
