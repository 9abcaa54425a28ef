//! A flock of sheep that are born and die, on a meadow of a million tufts, to look at in a browser:
//! `cargo run --release --example inspector`, then open the URL that it prints.

use std::error::Error;
use std::net::Ipv4Addr;
use std::time::Duration;

use ecs::prelude::*;
use ecs::{Prefabs, State};
use serde::{Deserialize, Serialize};

const TUFTS: u32 = 1_000_000;
const LARGEST_FLOCK: usize = 60;
const FRAMES_IN_A_DAY: u64 = 1200;
const NAMES: [&str; 12] = [
    "Bramble", "Clover", "Thistle", "Nettle", "Poppy", "Sorrel", "Hazel", "Moss", "Fern", "Daisy",
    "Teasel", "Yarrow",
];
const FAMILIES: [&str; 7] = ["Dale", "Brook", "Fell", "Moor", "Heath", "Tarn", "Lea"];

const PREFABS: &str = r#"(
    prefabs: {
        "sheep": (components: {
            "name": ("Stray"),
            "position": (x: 0.0, y: 0.0),
            "sheep": (age: 0, speed: 0.02, mood: Calm, is_shorn: false),
        }),
        "racer": (is_a: "sheep", components: { "sheep": (age: 0, speed: 0.1, mood: Playful, is_shorn: true) }),
    },
)"#;

/// Metres from the gate.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[meta(id = "position", group = "Space", color = "#62b0ff")]
struct Position {
    x: f32,
    y: f32,
}

/// Centimetres of green.
#[derive(Component, Clone, Copy, Debug)]
#[meta(group = "Life", color = "#5fd394")]
struct Grass(u8);

/// What the shepherd calls it.
#[derive(Component, Clone, Serialize, Deserialize)]
#[meta(id = "name", group = "Life", color = "#f2bd5c")]
struct Name(String);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[meta(id = "sheep", group = "Life", color = "#ff9f80")]
struct Sheep {
    age: u32,
    speed: f32,
    mood: Mood,
    is_shorn: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Mood {
    Calm,
    Playful,
    Stubborn,
}

/// Keeps walking towards another.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[meta(group = "Behaviour", color = "#c792ea")]
struct Follows(Entity);

/// Frames since the first sunrise.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Clock(u64);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Census {
    births: u32,
    deaths: u32,
}

#[derive(Component, Clone, Debug, PartialEq)]
enum Sky {
    Day,
    Night,
}

#[derive(Component, Clone, Debug)]
enum News {
    Birth,
    Death,
}

fn tick(mut clock: ResMut<Clock>, mut sky: ResMut<State<Sky>>) {
    clock.0 += 1;
    match clock.0 % FRAMES_IN_A_DAY {
        0 => sky.set(Sky::Day),
        900 => sky.set(Sky::Night),
        _ => {}
    }
}

fn grow(mut tufts: Inc<&mut Grass>) {
    tufts.for_each(|grass| grass.0 = grass.0 % 30 + 1);
}

fn wander(
    mut leaders: (Entities, Inc<&mut Position>, Inc<&Sheep>, Exc<&Follows>),
    clock: Res<Clock>,
) {
    leaders.for_each(|(entity, position, sheep, ())| {
        let (y, x) = (clock.0 as f32 / 60.0 + entity.index() as f32).sin_cos();
        position.x += x * sheep.speed * 10.0;
        position.y += y * sheep.speed * 10.0;
    });
}

fn follow(mut positions: Inc<&mut Position>, lambs: (Entities, Inc<&Sheep>, Inc<&Follows>)) {
    for (lamb, sheep, follows) in lambs
        .iter()
        .filter(|(_, sheep, _)| !matches!(sheep.mood, Mood::Stubborn))
    {
        if let Ok([own, goal]) = positions.get_disjoint_mut([lamb, follows.0]) {
            own.x += (goal.x - own.x) * sheep.speed;
            own.y += (goal.y - own.y) * sheep.speed;
        }
    }
}

fn name(number: usize) -> Name {
    Name(format!(
        "{} {}",
        NAMES[number % NAMES.len()],
        FAMILIES[number % FAMILIES.len()]
    ))
}

/// A lamb is its mother's child until it has grown up.
fn age(
    mut flock: (Entities, Inc<&mut Sheep>),
    tree: &Links<ChildOf>,
    mut news: EventWriter<News>,
    mut commands: Commands,
) {
    flock.for_each(|(entity, sheep)| {
        sheep.age = sheep.age.saturating_add(1);
        if sheep.age == 1500 {
            commands.unlink_all::<ChildOf>(entity);
            commands.remove::<Follows>(entity);
        } else if sheep.age > 6000 && tree.source_count(entity) == 0 {
            commands.despawn(entity);
            news.send(News::Death);
        }
    });
}

fn breed(
    flock: (Entities, Inc<&Sheep>, Inc<&Position>),
    clock: Res<Clock>,
    prefabs: Res<Prefabs>,
    mut news: EventWriter<News>,
    mut commands: Commands,
) {
    let ewes = Vec::from_iter(
        flock
            .iter()
            .filter(|(_, sheep, _)| (1500..5000).contains(&sheep.age)),
    );
    let number = clock.0 as usize / 90;
    if !ewes.is_empty() && flock.count() < LARGEST_FLOCK {
        let (mother, _, &position) = ewes[number % ewes.len()];
        let lamb = commands.instantiate(
            &prefabs["sheep"],
            (name(number + 20), position, Follows(mother)),
        );
        commands.link(lamb, ChildOf, mother);
        news.send(News::Birth);
    }
}

fn take_census(news: EventReader<News>, mut census: ResMut<Census>) {
    for item in news.iter() {
        match item {
            News::Birth => census.births += 1,
            News::Death => census.deaths += 1,
        }
    }
}

fn meadow() -> Result<World, ecs::Error> {
    let mut world = World::new();
    world.register::<(Name, Position, Sheep)>()?;
    let prefabs = Prefabs::parse(&mut world, PREFABS)?;
    for number in 0..20 {
        let sheep = world.instantiate(&prefabs["sheep"], name(number))?;
        world.get_mut::<Sheep>(sheep).unwrap().age = 1600 + 220 * number as u32;
    }
    world.insert_resource(prefabs);
    world.spawn_batch((0..TUFTS).map(|n| {
        (
            Position {
                x: (n % 1000) as f32,
                y: (n / 1000) as f32,
            },
            Grass((n % 30) as u8),
        )
    }));
    Ok(world)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = meadow()?;
    let walking = SystemGroup::new("walking")
        .add_systems((follow.after(wander), wander))
        .in_state(Sky::Day);
    let mut pipeline = Pipeline::builder()
        .init_resource(Clock::default())
        .init_resource(Census::default())
        .add_state(Sky::Day)
        .add_systems((
            tick.layer(Layer::BEGIN),
            grow.every(30),
            walking,
            age,
            breed.every(90),
            take_census.every(300),
        ))
        .build_and_init(&mut world)?;
    let mut inspector = ecs::Inspector::start_on((Ipv4Addr::LOCALHOST, 0))?;
    loop {
        pipeline.run(&mut world)?;
        inspector.poll(&mut pipeline, &mut world);
        std::thread::sleep(Duration::from_millis(16));
    }
}
