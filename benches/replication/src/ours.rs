//! The workloads on aspect-ecs-net, with default settings.

use std::time::Instant;

use ecs::prelude::*;
use ecs_net::{Client, ClientId, Protocol, Replicated, Room, Server};
use serde::{Deserialize, Serialize};

use crate::workload::{Cost, Game, Workload};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Facing(f32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Health(u32);

pub struct Ours {
    world: World,
    server: Server,
    movers: Vec<Entity>,
    clients: Vec<(ClientId, Client, World)>,
}

impl Ours {
    pub fn new(workload: Workload) -> Self {
        let protocol = Protocol::new()
            .component::<Position>()
            .component::<Facing>()
            .component::<Health>();
        let mut world = World::new();
        let mut server = Server::new(protocol.clone(), &mut world).unwrap();
        let mut entities = Vec::new();
        for number in 0..workload.entities {
            let x = number as f32;
            let body = (Position { x, y: 0.0, z: 0.0 }, Facing(0.0), Health(100));
            entities.push(match workload.room {
                Some(size) => world.spawn((Replicated, body, Room((number / size) as u64))),
                None => world.spawn((Replicated, body)),
            });
        }
        let mut clients = Vec::new();
        for number in 0..workload.clients {
            let id = server.connect();
            server.join(id, Room(number as u64));
            let mut mirror = World::new();
            let client = Client::new(protocol.clone(), &mut mirror).unwrap();
            clients.push((id, client, mirror));
        }
        let movers = workload.movers().into_iter();
        Self {
            world,
            server,
            movers: movers.map(|number| entities[number]).collect(),
            clients,
        }
    }
}

impl Game for Ours {
    fn tick(&mut self) -> Cost {
        for &mover in &self.movers {
            let position = self.world.get_mut::<Position>(mover).unwrap();
            position.x += 0.25;
            position.z += 0.5;
        }
        let mut cost = Cost::default();
        let start = Instant::now();
        self.server.tick(&mut self.world).unwrap();
        let messages = self.server.outgoing();
        cost.server += start.elapsed();

        let mut answers = Vec::new();
        for (id, client, mirror) in &mut self.clients {
            let own = Vec::from_iter(messages.iter().filter(|message| message.0 == *id));
            cost.bytes += own.iter().map(|message| message.2.len()).sum::<usize>();
            let start = Instant::now();
            for (_, channel, bytes) in own {
                client.receive(*channel, bytes).unwrap();
            }
            client.tick(mirror).unwrap();
            answers.push((*id, client.outgoing()));
            cost.client += start.elapsed();
        }

        let start = Instant::now();
        for (id, messages) in answers {
            for (channel, bytes) in messages {
                self.server.receive(id, channel, &bytes).unwrap();
            }
        }
        cost.server += start.elapsed();
        cost.client /= self.clients.len() as u32;
        cost.bytes /= self.clients.len();
        cost
    }

    fn sums(&mut self) -> [f64; 2] {
        let sum = |world: &World| -> f64 {
            let positions = world.aspect_ref::<Inc<&Position>>();
            let each = positions.iter().map(|own| f64::from(own.x + own.y + own.z));
            each.sum()
        };
        let mirrors = self.clients.iter().map(|(_, _, mirror)| sum(mirror));
        [sum(&self.world), mirrors.sum()]
    }
}
