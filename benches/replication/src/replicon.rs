//! The workloads on bevy_replicon, with default settings. It is timed by `App::update`.

use std::time::Instant;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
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

pub struct Replicon {
    server: App,
    movers: Vec<Entity>,
    clients: Vec<App>,
}

fn app() -> App {
    let mut app = App::new();
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon))
        .replicate::<Position>()
        .replicate::<Facing>()
        .replicate::<Health>()
        .finish();
    app
}

impl Replicon {
    pub fn new(workload: Workload) -> Self {
        let mut server = app();
        let mut clients = Vec::from_iter((0..workload.clients).map(|_| app()));
        for client in &mut clients {
            server.connect_client(client);
        }
        let mut entities = Vec::new();
        for number in 0..workload.entities {
            let x = number as f32;
            let body = (Position { x, y: 0.0, z: 0.0 }, Facing(0.0), Health(100));
            entities.push(server.world_mut().spawn((Replicated, body)).id());
        }
        let movers = workload.movers().into_iter();
        Self {
            server,
            movers: movers.map(|number| entities[number]).collect(),
            clients,
        }
    }
}

impl Game for Replicon {
    fn tick(&mut self) -> Cost {
        for &mover in &self.movers {
            let mut position = self.server.world_mut().get_mut::<Position>(mover).unwrap();
            position.x += 0.25;
            position.z += 0.5;
        }
        let mut cost = Cost::default();
        let start = Instant::now();
        self.server.update();
        cost.server = start.elapsed();

        let messages = self.server.world().resource::<ServerMessages>();
        cost.bytes = messages.iter_sent().map(|message| message.2.len()).sum();
        for client in &mut self.clients {
            self.server.exchange_with_client(client);
            let start = Instant::now();
            client.update();
            cost.client += start.elapsed();
            // This carries the acknowledgements, so that the server has them in its next tick.
            self.server.exchange_with_client(client);
        }
        cost.client /= self.clients.len() as u32;
        cost.bytes /= self.clients.len();
        cost
    }

    fn sums(&mut self) -> [f64; 2] {
        let sum = |app: &mut App| -> f64 {
            let mut positions = app.world_mut().query::<&Position>();
            let each = positions.iter(app.world());
            each.map(|own| f64::from(own.x + own.y + own.z)).sum()
        };
        [
            sum(&mut self.server),
            self.clients.iter_mut().map(sum).sum(),
        ]
    }
}
