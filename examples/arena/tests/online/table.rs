//! A host and its guests in one process, joined by simulated links.

use arena::online::{Guest, Host};
use arena::{Input, Rules};
use ecs::prelude::*;
use ecs_net::{ClientId, LossyLink, Owner};

pub struct Seat {
    pub id: ClientId,
    pub guest: Guest,
    /// What this player asks for until it is changed.
    pub input: Input,
    up: LossyLink,
    down: LossyLink,
}

pub struct Table {
    pub host: Host,
    pub seats: Vec<Seat>,
}

/// Four ticks each way, and nothing is lost.
pub fn steady(seed: u64) -> LossyLink {
    LossyLink::new(seed).delay(4..=4)
}

pub fn lossy(seed: u64) -> LossyLink {
    LossyLink::new(seed).loss(0.2).doubling(0.05).delay(2..=7)
}

impl Table {
    pub fn new(quorum: usize) -> Self {
        Self {
            host: Host::new(Rules::default(), 7, quorum).unwrap(),
            seats: Vec::new(),
        }
    }

    pub fn join(&mut self, link: fn(u64) -> LossyLink) {
        let seed = 2 * self.seats.len() as u64;
        self.seats.push(Seat {
            id: self.host.join(),
            guest: Guest::new(Rules::default()).unwrap(),
            input: Input::default(),
            up: link(seed),
            down: link(seed + 1),
        });
    }

    pub fn leave(&mut self, seat: usize) {
        let seat = self.seats.remove(seat);
        self.host.leave(seat.id);
    }

    pub fn play(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.tick_host();
            self.seats.iter_mut().for_each(Seat::tick);
        }
    }

    fn tick_host(&mut self) {
        for seat in &mut self.seats {
            for (channel, bytes) in seat.up.tick() {
                self.host.server.receive(seat.id, channel, &bytes).unwrap();
            }
        }
        self.host.tick().unwrap();
        for (client, channel, bytes) in self.host.server.outgoing() {
            let seat = self.seats.iter_mut().find(|seat| seat.id == client);
            seat.unwrap().down.send(channel, bytes);
        }
    }

    /// The server's entities that have a `T` and belong to this seat.
    pub fn owned<T: Component>(&self, seat: usize) -> Vec<Entity> {
        let owner = Owner(self.seats[seat].id);
        let mut entities = all::<T>(&self.host.world);
        entities.retain(|&entity| self.host.world.get(entity) == Some(&owner));
        entities
    }
}

impl Seat {
    fn tick(&mut self) {
        for (channel, bytes) in self.down.tick() {
            self.guest.client.receive(channel, &bytes).unwrap();
        }
        self.guest.tick(self.input).unwrap();
        for (channel, bytes) in self.guest.client.outgoing() {
            self.up.send(channel, bytes);
        }
    }
}

pub fn all<T: Component>(world: &World) -> Vec<Entity> {
    let entities = world.aspect_ref::<Inc<&T>>().entities();
    entities.iter().copied().collect()
}
