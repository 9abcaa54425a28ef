//! The small game that the browser's tests inspect. Its argument is the port, and each line of input is an `Order`.

use std::collections::HashSet;
use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ecs::prelude::*;
use ecs::{Add, Definition, On, Prefab, Prefabs};
use ecs_net::{Client, ClientId, Protocol, Replicated, Server};
use serde::{Deserialize, Serialize};

/// What people call it.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[meta(color = "#f2bd5c")]
struct Name(String);

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Body {
    steps: u64,
    mass: f32,
    is_tame: bool,
    mood: Mood,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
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

#[derive(Component, Clone, Debug, PartialEq)]
enum Tide {
    High,
    Low,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Pack {
    wares: HashSet<u32>,
    errands: Vec<u32>,
    precision: f64,
    spell: Spell,
    #[serde(flatten)]
    purse: Purse,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Spell {
    Fire { range: u8 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Purse {
    coins: u8,
}

/// An observer counts each new one in `Curses`.
#[derive(TagComponent)]
struct Cursed;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Curses(u32);

#[derive(Component, Clone, Debug)]
#[component(transient)]
struct Glow(#[allow(dead_code)] u8);

/// Only its last number changes.
#[derive(Component, Clone, Debug)]
struct Heights(Vec<u8>);

#[derive(Component, Clone, Serialize, Deserialize)]
struct AComponentWhoseNameIsFarTooLongToFitInAnyOfTheColumnsOfThePage {
    a_field_whose_name_is_also_longer_than_the_room_for_it: u8,
}

/// How often `Draw` has run, and how often the game's loop has.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Rounds {
    drawn: u64,
    looped: u64,
}

#[derive(Process)]
struct Draw;

/// What `paint` has last seen of `Rounds::drawn`.
static PAINTED: AtomicU64 = AtomicU64::new(0);

fn count_drawing(mut rounds: ResMut<Rounds>) {
    rounds.drawn += 1;
}

fn paint(rounds: Res<Rounds>) {
    PAINTED.store(rounds.drawn, Relaxed);
}

fn count_curse(_: On<Add<Cursed>>, mut curses: ResMut<Curses>) {
    curses.0 += 1;
}

fn turn_tide(mut tide: ResMut<State<Tide>>) {
    let next = if *tide.get() == Tide::High {
        Tide::Low
    } else {
        Tide::High
    };
    tide.set(next);
}

fn erode(mut lands: Inc<&mut Heights>) {
    lands.for_each(|heights| {
        // A new `Vec` makes the game free and allocate between the inspector's snapshots.
        let mut next = heights.0.clone();
        let last = next.len() - 1;
        next[last] = next[last].wrapping_add(1);
        heights.0 = next;
    });
}

fn plan(_: Inc<&Body>, _: Inc<&Body>) {
    std::thread::sleep(Duration::from_millis(20));
}

fn tick(mut clock: ResMut<Clock>, mut most: ResMut<MostWritten>, mut bleats: EventWriter<Bleat>) {
    (clock.0, most.0) = (clock.0 + 1, MOST_WRITTEN.load(Relaxed));
    bleats.send(Bleat);
}

fn walk(mut walkers: (Inc<&mut Body>, Exc<&Asleep>)) {
    walkers.for_each(|(body, ())| body.steps += 1);
}

fn rest(_: Inc<&mut Body>, _: EventReader<Bleat>) {}

fn populate(world: &mut World) -> Result<(), Box<dyn Error>> {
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
    prefabs.insert("sleeper", Prefab::capture(world, dozy)?);
    world.insert_resource(prefabs);

    let pack = Pack {
        wares: (1..=12).collect(),
        errands: vec![10, 20, 30],
        precision: 0.123_456_789,
        spell: Spell::Fire { range: 3 },
        purse: Purse { coins: 5 },
    };
    world.spawn((name("Pedlar"), pack));
    world.spawn((name("Ghost"), Glow(1)));
    let poison = Definition::new("mod.poison")
        .name("Poison")
        .description("It comes from a mod.");
    let poison = world.define(poison.field("turns", 3_u8).field("kind", "weak").track())?;
    let hill = world.spawn((name("Hill"), Heights(vec![1; 10_000])));
    world.insert_by_id(hill, poison, ())?;
    let long = AComponentWhoseNameIsFarTooLongToFitInAnyOfTheColumnsOfThePage {
        a_field_whose_name_is_also_longer_than_the_room_for_it: 0,
    };
    world.spawn((name(&format!("Llanfair{}", "pwllgwyngyll".repeat(8))), long));
    Ok(())
}

/// A server and two clients in one process.
struct Network {
    server: Server,
    clients: Vec<(ClientId, Client, World)>,
}

impl Network {
    fn new(world: &mut World) -> Result<Self, ecs::Error> {
        let protocol = Protocol::new().component::<Body>().component::<Name>();
        let mut server = Server::new(protocol.clone(), world)?;
        for entity in world.aspect::<Inc<&Body>>().entities().to_vec() {
            world.insert(entity, Replicated)?;
        }
        let mut clients = Vec::new();
        for _ in 0..2 {
            let mut mirror = World::new();
            let client = Client::new(protocol.clone(), &mut mirror)?;
            clients.push((server.connect(), client, mirror));
        }
        Ok(Self { server, clients })
    }

    fn tick(&mut self, world: &mut World) -> Result<(), ecs::Error> {
        self.server.tick(world)?;
        let messages = Vec::from_iter(self.server.outgoing());
        for (id, client, mirror) in &mut self.clients {
            for (_, channel, bytes) in messages.iter().filter(|message| message.0 == *id) {
                client.receive(*channel, bytes)?;
            }
            client.tick(mirror)?;
            for (channel, bytes) in client.outgoing() {
                self.server.receive(*id, channel, &bytes)?;
            }
        }
        Ok(())
    }
}

/// What a test can have the game do.
#[derive(Deserialize)]
enum Order {
    /// Stops polling, or goes on.
    Stall,
    /// Gives an entity a child.
    Lamb(Entity),
    /// Puts an errand before the others of each `Pack`.
    Errand,
    /// Runs three frames for each poll.
    Hurry,
    /// Spawns five `Vec`s of 1 MiB.
    Swell,
    /// Spawns 300,000 entities with names.
    Crowd,
    /// Replicates the world to two clients.
    Serve,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    populate(&mut world)?;
    let mut pipeline = Pipeline::builder()
        .init_resource(Clock::default())
        .init_resource(MostWritten::default())
        .init_resource(Curses::default())
        .init_resource(Rounds::default())
        .add_state(Screen::Playing)
        .add_state(Tide::Low)
        .add_system(tick)
        .add_system(SystemGroup::new("flock").add_systems((rest.after(walk), walk)))
        .add_systems((turn_tide, erode, plan.every(30)))
        .add_systems((count_drawing.on::<Draw>(), paint.on::<Draw>()))
        .add_observer(count_curse)
        .build_and_init(&mut world)?;
    let port = std::env::args().nth(1).ok_or("give a port")?.parse()?;
    let mut inspector = ecs::Inspector::start_on((Ipv4Addr::LOCALHOST, port))?;

    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .try_for_each(|line| sender.send(line))
    });
    let mut is_stalled = false;
    let mut frames_per_poll = 1;
    let mut network = None;
    loop {
        std::thread::sleep(Duration::from_millis(16));
        for line in lines.try_iter() {
            match ron::from_str(&line?)? {
                Order::Stall => is_stalled = !is_stalled,
                Order::Lamb(parent) => {
                    let body = *world.get::<Body>(parent).ok_or("it has no body")?;
                    world.spawn_child(parent, (Name("Newborn".to_owned()), body))?;
                }
                Order::Errand => world
                    .aspect::<Inc<&mut Pack>>()
                    .for_each(|pack| pack.errands.insert(0, 5)),
                Order::Hurry => frames_per_poll = 3,
                Order::Swell => _ = world.spawn_batch((0..5).map(|_| Heights(vec![1; 1 << 20]))),
                Order::Crowd => {
                    _ = world.spawn_batch((0..300_000).map(|at| Name(format!("Extra {at}"))))
                }
                Order::Serve => network = Some(Network::new(&mut world)?),
            }
        }
        if is_stalled {
            continue;
        }
        for _ in 0..frames_per_poll {
            pipeline.run(&mut world)?;
        }
        pipeline.process::<Draw>(&mut world)?;
        world.resource_mut::<Rounds>().ok_or("it has gone")?.looped += 1;
        if let Some(network) = &mut network {
            network.tick(&mut world)?;
            inspector.set_panel("Clients", || network.server.figures());
        }
        inspector.set_panel("Screen", || [("Window", "Painted", PAINTED.load(Relaxed))]);
        inspector.poll(&mut pipeline, &mut world);
    }
}
