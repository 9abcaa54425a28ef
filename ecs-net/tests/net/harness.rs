//! A server and its clients, over links that a test controls.

use ecs::prelude::*;
use ecs_net::{Channel, Client, ClientId, LossyLink, Owner, Protocol, Replicated, Server};

use crate::game::{Keys, at};

pub type Message = (Channel, Vec<u8>);

pub struct Player {
    pub id: ClientId,
    pub world: World,
    pub client: Client,
    pub up: LossyLink,
    pub down: LossyLink,
    /// What the server has sent it in the last tick.
    pub sent: Vec<Message>,
}

impl Player {
    pub fn get<T: Component + Clone>(&self, remote: Entity) -> Option<T> {
        self.world.get(self.client.local(remote)?).cloned()
    }

    pub fn has(&self, remote: Entity) -> bool {
        let local = self.client.local(remote);
        local.is_some_and(|local| self.world.is_alive(local))
    }

    pub fn all<T: Component>(&self) -> Vec<Entity> {
        let mut all = self
            .world
            .aspect_ref::<(Entities, Inc<&T>, Opt<&Disabled>)>();
        all.iter_mut().map(|(entity, ..)| entity).collect()
    }

    pub fn set_links(&mut self, link: impl Fn(u64) -> LossyLink) {
        // What is reliable and on its way must still arrive.
        for (old, new) in [(&mut self.up, link(1)), (&mut self.down, link(2))] {
            let mut travelling = std::mem::replace(old, new);
            for (channel, bytes) in (0..200).flat_map(|_| travelling.tick()) {
                old.send(channel, bytes);
            }
        }
    }

    /// Takes messages in, and has a tick. Its answers go on its link.
    pub fn take(&mut self, messages: &[Message]) {
        for (channel, bytes) in messages {
            self.client.receive(*channel, bytes).unwrap();
        }
        self.client.tick(&mut self.world).unwrap();
        for (channel, bytes) in self.client.outgoing() {
            assert!(channel == Channel::Reliable || bytes.len() <= 1198);
            self.up.send(channel, bytes);
        }
    }

    pub fn bytes_sent(&self) -> usize {
        self.sent.iter().map(|(_, bytes)| bytes.len()).sum()
    }
}

pub struct Net {
    pub world: World,
    pub server: Server,
    pub game: Pipeline,
    pub players: Vec<Player>,
    pub protocol: Protocol,
}

impl Net {
    pub fn new(protocol: Protocol) -> Self {
        Self::playing(protocol, Pipeline::builder(), World::new())
    }

    pub fn playing(protocol: Protocol, rules: PipelineBuilder, mut world: World) -> Self {
        Self {
            game: rules.build_and_init(&mut world).unwrap(),
            server: Server::new(protocol.clone(), &mut world).unwrap(),
            world,
            players: Vec::new(),
            protocol,
        }
    }

    /// With so many clients, which have been greeted.
    pub fn with_players(protocol: Protocol, count: usize) -> Self {
        let mut net = Self::new(protocol);
        (0..count).for_each(|_| _ = net.join());
        net.run(4);
        net
    }

    pub fn join(&mut self) -> &mut Player {
        self.join_with(World::new())
    }

    pub fn join_with(&mut self, mut world: World) -> &mut Player {
        self.players.push(Player {
            id: self.server.connect(),
            client: Client::new(self.protocol.clone(), &mut world).unwrap(),
            world,
            up: LossyLink::new(0),
            down: LossyLink::new(0),
            sent: Vec::new(),
        });
        self.players.last_mut().unwrap()
    }

    pub fn leave(&mut self, player: usize) -> Player {
        let player = self.players.remove(player);
        self.server.disconnect(player.id);
        player
    }

    pub fn spawn_hero(&mut self, player: usize) -> Entity {
        let owner = Owner(self.players[player].id);
        self.world
            .spawn((Replicated, owner, Keys::default(), at(0.0)))
    }

    /// A tick of the server. What it sends is only noted.
    pub fn try_serve(&mut self) -> Result<(), ecs::Error> {
        for player in &mut self.players {
            player.sent.clear();
            for (channel, bytes) in player.up.tick() {
                self.server.receive(player.id, channel, &bytes).unwrap();
            }
        }
        self.game.run(&mut self.world).unwrap();
        let outcome = self.server.tick(&mut self.world);
        for (id, channel, bytes) in self.server.outgoing() {
            assert!(channel == Channel::Reliable || bytes.len() <= 1198);
            if let Some(player) = self.players.iter_mut().find(|player| player.id == id) {
                player.sent.push((channel, bytes));
            }
        }
        outcome
    }

    /// A tick of the server. It returns what the first client would be sent.
    pub fn serve(&mut self) -> Vec<Message> {
        self.try_serve().unwrap();
        let first = self.players.first();
        first.map_or(Vec::new(), |player| player.sent.clone())
    }

    /// Carries what the server has sent, and gives each client a tick.
    pub fn carry(&mut self) {
        for player in &mut self.players {
            for (channel, bytes) in &player.sent {
                player.down.send(*channel, bytes.clone());
            }
            let arrived = player.down.tick();
            player.take(&arrived);
        }
    }

    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.serve();
            self.carry();
        }
    }

    /// Returns how many ticks it has taken.
    #[track_caller]
    pub fn run_until(&mut self, most_ticks: usize, is_done: impl Fn(&Self) -> bool) -> usize {
        for ticks in 0..=most_ticks {
            if is_done(self) {
                return ticks;
            }
            self.run(1);
        }
        panic!("it has not happened in {most_ticks} ticks");
    }
}

/// The events of a type that a world is sent from now on.
pub struct Ear<E>(Pipeline, Vec<E>);

impl<E: Component + Clone> Ear<E> {
    pub fn new(world: &mut World) -> Self {
        let hear = |events: EventReader<E>, mut heard: Lent<Vec<E>>| {
            heard.extend(events.iter().cloned());
        };
        let builder = Pipeline::builder().add_system(hear.view());
        Self(builder.build_and_init(world).unwrap(), Vec::new())
    }

    pub fn heard(&mut self, world: &mut World) -> Vec<E> {
        self.0.lend(&mut self.1).run(world).unwrap();
        std::mem::take(&mut self.1)
    }
}

/// Appends a varint, to forge a message.
pub fn varint(out: &mut Vec<u8>, number: u64) {
    out.extend(postcard::to_allocvec(&number).unwrap());
}

pub fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    numbers
        .iter()
        .for_each(|&number| varint(&mut bytes, number));
    bytes
}
