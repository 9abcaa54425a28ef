//! The server's public face, and the order of its work in a tick.

use std::collections::BTreeMap;
use std::fmt;

use ecs::{ChangeReader, ComponentId, Entity, Error, ErrorKind, Holder, World};

use super::audience::{Audience, Scene};
use super::capture::Capture;
use super::delivery::{Driver, give_requests};
use super::past::Past;
use super::peer::Peer;
use super::posting::post;
use super::records::Records;
use super::replica::Replicas;
use super::sending::Sending;
use crate::components::{ClientId, Owner, Room};
use crate::limits::{MOST_WAITING, TOO_HIGH};
use crate::outcome::{Outcome, within};
use crate::protocol::{Kinds, Mailroom, Protocol, Role, write_hello};
use crate::stats::Stats;
use crate::wire::{Channel, RecordWriter, Reliable, put};

/// Half of this still holds the headers of an update and two small records.
const SMALLEST_BUDGET: usize = 256;

/// Sends a world to its clients, and takes in their inputs and requests. It opens no socket.
///
/// In each tick, pass it what the transport has received, run the game, call [`tick`](Self::tick), and pass
/// [`outgoing`](Self::outgoing) to the transport. See the [crate's example](crate).
///
/// The methods that change a client's settings do nothing if it is not connected.
pub struct Server {
    kinds: Kinds,
    hello: Vec<u8>,
    reader: ChangeReader,
    mailroom: Mailroom,
    replicas: Replicas,
    audience: Audience,
    /// Why the server has given clients up, until the game disconnects them.
    refused: BTreeMap<ClientId, Error>,
    driver: Option<Driver>,
    records: Records,
    writer: RecordWriter,
    outgoing: Vec<(ClientId, Channel, Vec<u8>)>,
    past: Option<Past>,
    last_client: u64,
    tick: u64,
    send_interval: u64,
}

impl Server {
    /// A server for this world, with no clients.
    ///
    /// # Errors
    /// If two of the protocol's types have one name, it has two inputs, or a type in it lacks serde's traits.
    pub fn new(protocol: Protocol, world: &mut World) -> Result<Self, Error> {
        let (kinds, default_input) = protocol.finish()?;
        let mut server = Self {
            driver: kinds
                .input
                .zip(default_input)
                .map(|(kind, default)| Driver::new(kind, default)),
            hello: write_hello(&kinds)?,
            reader: kinds.change_reader()?,
            mailroom: Mailroom::new(&kinds, Role::Event, world)?,
            kinds,
            replicas: Replicas::new(),
            audience: Audience::new(world),
            refused: BTreeMap::new(),
            records: Records::default(),
            writer: RecordWriter::default(),
            outgoing: Vec::new(),
            past: None,
            last_client: 0,
            tick: 0,
            send_interval: 1,
        };
        for holder in world.holders_of(ComponentId::of::<Owner>()) {
            if let Holder::Entity(entity) = holder {
                server.pass_over_owner(entity, world);
            }
        }
        Ok(server)
    }

    /// An owner from a save is no longer connected, and the next client must not take its entities over.
    fn pass_over_owner(&mut self, entity: Entity, world: &World) {
        if let Some(&Owner(ClientId(id))) = world.get(entity) {
            self.last_client = self.last_client.max(id.min(TOO_HIGH));
        }
    }

    /// Adds a client, once the transport has accepted its connection. It gets the world when its protocol has been checked.
    pub fn connect(&mut self) -> ClientId {
        self.last_client += 1;
        let client = ClientId(self.last_client);
        let mut hello = self.hello.clone();
        put(&mut hello, &client);
        let mut peer = Peer::new(client, &self.kinds);
        peer.meter.totals.bytes_sent += hello.len() as u64;
        self.audience.add(peer, &mut self.replicas, self.tick + 1);
        self.outgoing.push((client, Channel::Reliable, hello));
        client
    }

    /// Forgets a client, and the messages that wait for it. Its entities stay, and get the default input.
    pub fn disconnect(&mut self, client: ClientId) {
        self.audience.remove(client, &mut self.replicas);
        self.refused.remove(&client);
        self.outgoing.retain(|message| message.0 != client);
    }

    /// The clients that are connected, oldest first.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.audience.seats.keys().copied()
    }

    /// Takes in a message. It takes effect in the next [`tick`](Self::tick).
    ///
    /// # Errors
    /// Each names the client. Disconnect that, and go on: anyone can send bad bytes.
    /// - The message is malformed or past a limit. Nothing changes then.
    /// - The client has another protocol, or has fallen too far behind with events. The server has then given it up.
    /// - The client is not connected.
    pub fn receive(
        &mut self,
        client: ClientId,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let Some(peer) = self.audience.peer_mut(client) else {
            let unknown = || Error::new(ErrorKind::Missing, format!("{client} is not connected"));
            return Err(self.refused.get(&client).cloned().unwrap_or_else(unknown));
        };
        match peer.receive(channel, bytes, &self.kinds, self.tick) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::Conflict => Err(self.refuse(client, &error)),
            Err(error) => Err(within(
                format_args!("{client} has sent a bad message"),
                &error,
            )),
        }
    }

    fn refuse(&mut self, client: ClientId, reason: &Error) -> Error {
        self.audience.remove(client, &mut self.replicas);
        let mut refusal = Vec::new();
        put(&mut refusal, &(Reliable::Refusal, reason.to_string()));
        self.outgoing.push((client, Channel::Reliable, refusal));
        let error = within(format_args!("{client} is refused"), reason);
        self.refused.insert(client, error.clone());
        error
    }

    /// Ends a tick of the game. It sends what has changed, and gives the world the inputs and requests for the next.
    ///
    /// # Errors
    /// Nothing that a client does is an error here.
    /// - A value is past a limit, or would not be read back. It is left out, and the rest of the tick is done.
    /// - The server [keeps the past](Self::keep_past), and a type is not `Clone`. The rest of the tick is done.
    /// - The `Serialize` of a value fails. Nothing is done then.
    pub fn tick(&mut self, world: &mut World) -> Result<(), Error> {
        let changes = self.reader.read(world)?;
        self.tick += 1;
        let mut outcome = Outcome::default();
        let capture = Capture {
            kinds: &self.kinds,
            world,
            tick: self.tick,
            outcome: &mut outcome,
            buffer: Vec::new(),
        };
        let news = capture.run(&changes, &mut self.replicas);
        let moved = news.moved.iter().map(|moved| &moved.entity);
        for &entity in moved.chain(&news.born) {
            self.pass_over_owner(entity, world);
        }
        let mut scene = Scene {
            kinds: &self.kinds,
            world,
            replicas: &mut self.replicas,
            tick: self.tick,
        };
        self.audience.follow(news, &mut scene);

        for letter in self.mailroom.collect(world) {
            let Self {
                kinds,
                audience,
                replicas,
                ..
            } = self;
            let posted = letter.and_then(|letter| post(&letter, kinds, audience, replicas));
            for client in outcome.note(posted).unwrap_or_default() {
                let message = format!("more than {MOST_WAITING} bytes of events wait for it");
                self.refuse(client, &Error::new(ErrorKind::Limit, message));
            }
        }
        self.send();
        if let Some(past) = &mut self.past {
            outcome.note(past.record(self.tick, world));
        }
        if let Some(driver) = &mut self.driver {
            outcome.note(driver.give_inputs(world, &mut self.audience, &self.kinds, self.tick + 1));
        }
        world.age_events();
        give_requests(world, &mut self.audience, &self.kinds);
        outcome.finish()
    }

    fn send(&mut self) {
        let mut sending = Sending {
            kinds: &self.kinds,
            replicas: &self.replicas,
            records: &mut self.records,
            writer: &mut self.writer,
            tick: self.tick,
            is_due: self.tick.is_multiple_of(self.send_interval),
        };
        for peer in self.audience.peers.iter_mut().flatten() {
            let client = peer.id;
            if peer.is_greeted {
                let send = |channel, bytes| self.outgoing.push((client, channel, bytes));
                sending.send(peer, send);
            }
        }
        self.records.clear();
    }

    /// Takes the messages that are to be sent, each with its client and its channel.
    pub fn outgoing(&mut self) -> Vec<(ClientId, Channel, Vec<u8>)> {
        std::mem::take(&mut self.outgoing)
    }

    /// How many ticks there have been.
    pub fn current_tick(&self) -> u64 {
        self.tick
    }

    /// Shows an entity to a client or hides it, whatever its [`Room`] and its [`Owner`] say. Its children are not
    /// affected.
    pub fn set_visible(&mut self, client: ClientId, entity: Entity, is_visible: bool) {
        self.audience.choose(client, entity, Some(is_visible));
    }

    /// Undoes [`set_visible`](Self::set_visible).
    pub fn reset_visible(&mut self, client: ClientId, entity: Entity) {
        self.audience.choose(client, entity, None);
    }

    /// Lets a client see the entities of a room. It can be in any number of rooms.
    pub fn join(&mut self, client: ClientId, room: Room) {
        self.audience.set_member(client, room, true);
    }

    /// Undoes [`join`](Self::join).
    pub fn leave(&mut self, client: ClientId, room: Room) {
        self.audience.set_member(client, room, false);
    }

    /// Sends a client at most this many bytes in a tick, and not 32,768. Keep it well below what the transport carries.
    ///
    /// # Errors
    /// If it is less than 256.
    pub fn set_budget(&mut self, client: ClientId, bytes: usize) -> Result<(), Error> {
        if bytes < SMALLEST_BUDGET {
            let message = format!("a budget is at least {SMALLEST_BUDGET} bytes, and not {bytes}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if let Some(peer) = self.audience.peer_mut(client) {
            peer.set_budget(bytes);
        }
        Ok(())
    }

    /// Sends updates only in one of so many ticks. Interpolation fills the gaps.
    ///
    /// # Errors
    /// Unless it is from 1 to 16.
    pub fn set_send_interval(&mut self, ticks: u32) -> Result<(), Error> {
        if !(1..=16).contains(&ticks) {
            let message = format!("a send interval is from 1 to 16 ticks, and not {ticks}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.send_interval = ticks.into();
        Ok(())
    }

    /// Keeps the world of this many latest ticks for [`world_at`](Self::world_at), as a [`History`](ecs::History) does.
    /// Its types must then be `Clone`. Zero keeps none, which is the default.
    pub fn keep_past(&mut self, ticks: usize) {
        self.past = (ticks > 0).then(|| Past::new(ticks));
    }

    /// The tick that a client was showing when its player gave the input that the world now has. It is `None` if there is
    /// no such input.
    pub fn seen_tick(&self, client: ClientId) -> Option<u64> {
        let input = self.audience.peer(client)?.inputs.holding(self.tick + 1)?;
        Some(input.tick.saturating_sub(input.lag.into()).min(self.tick))
    }

    /// The world as it was sent in a tick, with the same handles.
    ///
    /// A tick that is older than any that is kept gives the oldest. So a client that lies about what it saw can reach
    /// back no further than [`keep_past`](Self::keep_past) allows.
    ///
    /// # Errors
    /// If no tick has been kept.
    pub fn world_at(&mut self, tick: u64) -> Result<&World, Error> {
        let message = "the server keeps no past; call `keep_past` first";
        let past = self.past.as_mut();
        past.ok_or_else(|| Error::new(ErrorKind::WrongState, message))?
            .at(tick)
    }

    /// What has been counted for a client, if it is connected.
    pub fn stats(&self, client: ClientId) -> Option<Stats> {
        Some(self.audience.peer(client)?.meter.stats(&self.kinds))
    }

    /// The [`stats`](Self::stats) of every client, each figure as a subject, a label and a value.
    /// `inspector.set_panel("Clients", || server.figures())` shows them.
    pub fn figures(&self) -> Vec<(String, String, String)> {
        let mut figures = Vec::new();
        for client in self.clients() {
            if let Some(stats) = self.stats(client) {
                let own = [("Late inputs", stats.late_inputs)];
                figures.extend(stats.figures(&client.to_string(), &own));
            }
        }
        figures
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients = Vec::from_iter(self.clients());
        let mut server = f.debug_struct("Server");
        server.field("tick", &self.tick).field("clients", &clients);
        server.finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use ecs::Component;
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::{Client, Replicated};

    #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Age(u64);

    /// No public call can skip that many ticks.
    #[test]
    fn a_change_after_a_very_long_rest_is_applied() {
        let protocol = Protocol::new().interpolated::<Age>(|from, _, _| *from);
        let [mut world, mut mirror] = [(); 2].map(|()| World::new());
        let mut server = Server::new(protocol.clone(), &mut world).unwrap();
        let mut client = Client::new(protocol, &mut mirror).unwrap();
        let id = server.connect();
        let rock = world.spawn(Replicated);
        for start in [0, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 59] {
            server.tick = start.max(2) - 2;
            world.insert(rock, Age(start)).unwrap();
            for _ in 0..40 {
                server.tick(&mut world).unwrap();
                for (_, channel, bytes) in server.outgoing() {
                    client.receive(channel, &bytes).unwrap();
                }
                client.tick(&mut mirror).unwrap();
                for (channel, bytes) in client.outgoing() {
                    server.receive(id, channel, &bytes).unwrap();
                }
            }
            assert_eq!(mirror.get(client.local(rock).unwrap()), Some(&Age(start)));
            assert_eq!(client.confirmed_tick(), Some(server.tick));
        }
    }
}
