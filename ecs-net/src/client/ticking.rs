//! The client's public face, and the order of its work in a tick.

use std::fmt;

use ecs::{Component, ComponentId, ComponentValue, Entity, Error, ErrorKind, Holder};
use ecs::{PipelineBuilder, World};

use super::blend::Moment;
use super::connection::Connection;
use super::guesses::is_provisional;
use super::prediction::{Confirmed, Player, Prediction};
use super::presenting::Presenter;
use crate::components::{ClientId, Owner, Replicated};
use crate::limits::{LONGEST_INPUT, MOST_LEAD};
use crate::outcome::{Outcome, within};
use crate::protocol::{Kinds, Mailroom, Protocol, Role, write_hello};
use crate::stats::Stats;
use crate::wire::Channel;

/// An event may name an entity that has gone, and the game knows that by its old handle. Its end may have been predicted,
/// and the event have had to be sent again.
const BURIAL_TICKS: u64 = 2 * MOST_LEAD;

/// Keeps a world in step with a server's, and sends the player's inputs and requests. It opens no socket.
///
/// In each tick, pass it what the transport has received, call [`tick`](Self::tick), and pass
/// [`outgoing`](Self::outgoing) to the transport. Tick as often as the server does. See the [crate's example](crate).
///
/// A client lasts for one connection. To connect again, make a new one for the same world.
pub struct Client {
    kinds: Kinds,
    connection: Connection,
    presenter: Presenter,
    prediction: Option<Prediction>,
    mailroom: Mailroom,
    /// The server's tick that the world shows, or zero.
    shown: u64,
}

impl Client {
    /// A client for this world, which may have entities of its own.
    ///
    /// # Errors
    /// As [`Server::new`](crate::Server::new).
    pub fn new(protocol: Protocol, world: &mut World) -> Result<Self, Error> {
        let (kinds, default_input) = protocol.finish()?;
        // A server would report a type without serde's traits, so a client does too.
        kinds.change_reader()?;
        Ok(Self {
            connection: Connection::new(&kinds, write_hello(&kinds)?, default_input),
            mailroom: Mailroom::new(&kinds, Role::Request, world)?,
            kinds,
            presenter: Presenter::default(),
            prediction: None,
            shown: 0,
        })
    }

    /// Shows the client's own entities as they will be when its inputs reach the server, so that they answer at once.
    ///
    /// The systems of `builder` run in a second world, which has all that the client sees. Give it those that move and act
    /// for a player, in the server's order. They must find all that they need there: the protocol's types, and what the
    /// builder sets up. The types that they use must be `Clone`, and nothing is lent to them.
    ///
    /// If they spawn an entity with [`Replicated`] and this client as its [`Owner`], that is shown at once. The server's
    /// then takes it over, or else it goes away. All else that they do stays in the second world.
    ///
    /// # Errors
    /// If the protocol has no input or a type that is not `Clone`, the client has had a tick, or the pipeline cannot be
    /// built.
    pub fn predict(&mut self, builder: PipelineBuilder) -> Result<(), Error> {
        if self.kinds.input.is_none() {
            let message = "prediction needs an input; add one with `Protocol::input`";
            return Err(Error::new(ErrorKind::Missing, message));
        }
        if self.connection.now > 0 {
            let message = "call `predict` before the client's first tick";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        self.prediction = Some(Prediction::new(builder, &self.kinds)?);
        Ok(())
    }

    /// Says what the player asks for, from the next tick until this is called again.
    ///
    /// # Errors
    /// If `I` is not the protocol's [input](Protocol::input), or the value takes more than 256 bytes.
    pub fn set_input<I: Component>(&mut self, input: I) -> Result<(), Error> {
        let kind = self.kinds.input.map(|input| &self.kinds[input]);
        let kind = kind.filter(|kind| kind.id == ComponentId::of::<I>());
        let Some((kind, inputs)) = kind.zip(self.connection.inputs.as_mut()) else {
            let name = I::meta().name();
            let message = format!("`{name}` is not the protocol's input; add `.input::<{name}>()`");
            return Err(Error::new(ErrorKind::Missing, message));
        };
        let input = ComponentValue::from(input);
        let mut buffer = Vec::new();
        let encode = || {
            kind.encode(input.view(), &mut buffer)
                .map(|own| own.to_owned())
        };
        let encoded = self.presenter.mirror.copies.map.encoding(encode).0?;
        if encoded.bytes.len() > LONGEST_INPUT {
            let message = format!(
                "an input `{}` is longer than {LONGEST_INPUT} bytes; send a request instead",
                kind.name
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        inputs.current = encoded;
        Ok(())
    }

    /// Takes in a message. It reaches the world in the next [`tick`](Self::tick).
    ///
    /// # Errors
    /// - The message is malformed or past a limit. Nothing changes then.
    /// - The server has another protocol, or has given this client up. The kind is then `Conflict`.
    pub fn receive(&mut self, channel: Channel, bytes: &[u8]) -> Result<(), Error> {
        let received = self.connection.receive(channel, bytes, &self.kinds);
        received.map_err(|error| match error.kind() {
            ErrorKind::Conflict => error,
            _ => within("the server has sent a bad message", &error),
        })
    }

    /// Brings the world up to date, delivers events, and sends the input and the requests.
    ///
    /// # Errors
    /// If a predicting system fails, or a request cannot be sent. The rest of the tick is done.
    pub fn tick(&mut self, world: &mut World) -> Result<(), Error> {
        let mut outcome = Outcome::default();
        self.connection.now += 1;
        self.queue_requests(world, &mut outcome);
        world.age_events();
        if self.connection.progress.tick > 0 {
            let player = outcome.note(self.player()).flatten();
            self.advance(player.as_ref(), &mut outcome);
            self.show(world, player.as_ref(), &mut outcome);
        }
        self.connection.send(&self.kinds);
        outcome.finish()
    }

    fn queue_requests(&mut self, world: &mut World, outcome: &mut Outcome) {
        let map = &self.presenter.mirror.copies.map;
        for letter in map.encoding(|| self.mailroom.collect(world)).0 {
            let queue = |letter| {
                self.connection
                    .queue_request(&letter, self.shown, &self.kinds)
            };
            outcome.note(letter.and_then(queue));
        }
    }

    /// `None` unless the client predicts.
    fn player(&self) -> Result<Option<Player>, Error> {
        let Some(id) = self.connection.id.filter(|_| self.prediction.is_some()) else {
            return Ok(None);
        };
        let owner = Owner(id);
        let encoded = self.kinds[self.kinds.owner].to_encoded(&owner)?;
        Ok(Some(Player { owner, encoded }))
    }

    /// Moves the clocks and the prediction on, and tells the presenter what has changed.
    fn advance(&mut self, player: Option<&Player>, outcome: &mut Outcome) {
        let Self {
            kinds, connection, ..
        } = self;
        let mut marks = std::mem::take(&mut connection.store.marks);
        if let Some(inputs) = &mut connection.inputs {
            inputs.advance(connection.now, connection.progress.tick, self.shown);
            if let Some((prediction, player)) = self.prediction.as_mut().zip(player) {
                let confirmed = Confirmed {
                    store: &connection.store,
                    tick: connection.progress.tick,
                    has_own: connection.progress.has_own,
                    kinds,
                    player,
                };
                prediction.note(&marks);
                outcome.note(prediction.advance(&confirmed, inputs, &mut connection.meter.totals));
            }
        }
        if let Some(delay) = &mut connection.delay {
            outcome.note(delay.advance(connection.now, kinds));
            marks = std::mem::take(&mut delay.store.marks);
        }
        if let Some((prediction, player)) = self.prediction.as_mut().zip(player) {
            let shown = connection.shown();
            outcome.note(
                self.presenter
                    .note_predicted(prediction, &shown, player, kinds),
            );
        }
        self.presenter
            .note_confirmed(marks, player.is_some(), kinds);
    }

    fn show(&mut self, world: &mut World, player: Option<&Player>, outcome: &mut Outcome) {
        let shown = self.connection.shown();
        if shown.tick == 0 {
            return;
        }
        if std::mem::replace(&mut self.shown, shown.tick) == 0 {
            despawn_replicated(world);
        }
        outcome.note(self.presenter.write(world, &shown, player, &self.kinds));
        outcome.note(self.interpolate(world, 1.0));
        self.deliver_events(world, outcome);
    }

    fn deliver_events(&mut self, world: &mut World, outcome: &mut Outcome) {
        let progress = self.connection.shown().progress;
        if self.connection.events.delivered < progress.released {
            // A type may be both an event and a request, and the server's events must not go back to it. So the
            // requests that hooks have just sent are taken first, and all that is read afterwards is dropped.
            self.queue_requests(world, outcome);
            let map = &self.presenter.mirror.copies.map;
            while let Some((kind, value)) = self.connection.events.next(progress.released) {
                outcome.note(self.kinds[kind].deliver(value.view(), map, None, world));
            }
            self.mailroom.collect(world);
        }
        self.presenter.mirror.copies.forget_buried(BURIAL_TICKS);
    }

    /// Gives [interpolated](Protocol::interpolated) components their values for a frame that is drawn between two ticks.
    ///
    /// `fraction` is the share of a tick that has passed since the last, from 0 to 1. As with any fixed step, 0 shows the
    /// tick before the last, and 1 the last. A game that draws once in each tick need not call this.
    ///
    /// # Errors
    /// If the world refuses a value, as for a unique key.
    pub fn interpolate(&mut self, world: &mut World, fraction: f32) -> Result<(), Error> {
        let moment = Moment {
            tick: self.connection.now.saturating_sub(1),
            fraction: if fraction < 1.0 {
                fraction.max(0.0)
            } else {
                1.0
            },
        };
        let mirror = &mut self.presenter.mirror;
        mirror
            .blends
            .write(world, &self.kinds, &mirror.copies.map, moment)
    }

    /// Takes the messages that are to be sent, each with its channel.
    pub fn outgoing(&mut self) -> Vec<(Channel, Vec<u8>)> {
        std::mem::take(&mut self.connection.outgoing)
    }

    /// What the server calls this client, once it has said.
    pub fn id(&self) -> Option<ClientId> {
        self.connection.id
    }

    /// The server's tick of the latest update that has arrived whole. It never goes back.
    pub fn confirmed_tick(&self) -> Option<u64> {
        Some(self.connection.progress.tick).filter(|&tick| tick > 0)
    }

    /// The server's tick that the world shows, apart from what is predicted. Interpolation keeps it behind the confirmed one.
    pub fn shown_tick(&self) -> Option<u64> {
        Some(self.shown).filter(|&tick| tick > 0)
    }

    /// The world's copy of one of the server's entities.
    pub fn local(&self, remote: Entity) -> Option<Entity> {
        self.presenter.mirror.copies.local(remote)
    }

    /// The server's handle for one of the world's entities. A spawn that is only predicted has none yet.
    pub fn remote(&self, local: Entity) -> Option<Entity> {
        let remote = self.presenter.mirror.copies.remote(local);
        remote.filter(|&remote| !is_provisional(remote))
    }

    /// Refuses an update that would make the server's state take more than about this many bytes here. The default is
    /// 1 GiB. The world, and the copies that interpolation and prediction need, come on top.
    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.connection.memory_limit = bytes;
    }

    /// What has been counted since the client was made.
    pub fn stats(&self) -> Stats {
        let newest = self.connection.inputs.as_ref().map_or(0, |own| own.newest);
        let mut stats = self.connection.meter.stats(&self.kinds);
        stats.lead = newest.saturating_sub(self.connection.progress.tick);
        stats
    }

    /// The [`stats`](Self::stats), each figure as a subject, a label and a value.
    /// `inspector.set_panel("Network", || client.figures())` shows them.
    pub fn figures(&self) -> Vec<(String, String, String)> {
        let stats = self.stats();
        let own = [
            ("Ticks ahead", stats.lead),
            ("Rollbacks", stats.rollbacks),
            ("Corrections", stats.corrections),
        ];
        stats.figures("This client", &own)
    }
}

/// What is left of an earlier connection, or of a set-up that the client shares with the server.
fn despawn_replicated(world: &mut World) {
    for holder in world.holders_of(ComponentId::of::<Replicated>()) {
        if let Holder::Entity(entity) = holder {
            world.despawn(entity);
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut client = f.debug_struct("Client");
        client
            .field("id", &self.id())
            .field("confirmed_tick", &self.confirmed_tick());
        client.finish_non_exhaustive()
    }
}
