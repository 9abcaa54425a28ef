//! The client's end of the wire. Each message is checked whole before anything changes.

use std::collections::VecDeque;

use ecs::{Error, ErrorKind};

use super::assembly::Assembly;
use super::delay::Delay;
use super::inputs::Inputs;
use super::store::{Batch, Progress, Store};
use crate::components::ClientId;
use crate::limits::{CLIENT_WINDOW, LONGEST_REQUEST, LONGEST_STATE, MOST_WAITING};
use crate::limits::{OVERHEAD, TOO_HIGH};
use crate::protocol::{KindId, Kinds, Letter, Role, read_hello};
use crate::stats::Meter;
use crate::wire::{Channel, Encoded, EncodedRef, Frame, Inbox, Outbox, Part, Reader, Reliable};
use crate::wire::{Report, UpdateHeader, malformed, put};

const DEFAULT_MEMORY_LIMIT: usize = 1 << 30;
/// The values and the links of one entity, with room for their headers.
const LONGEST_FRAME: usize = 2 * LONGEST_STATE + (1 << 20);
/// How many bytes of requests go in one tick.
const BUDGET: usize = 8 << 10;

/// The events that have arrived, until an update releases them.
#[derive(Default)]
pub struct Events {
    waiting: VecDeque<(KindId, Encoded)>,
    memory: usize,
    pub delivered: u64,
}

impl Events {
    pub fn next(&mut self, released: u64) -> Option<(KindId, Encoded)> {
        if self.delivered >= released {
            return None;
        }
        let event = self.waiting.pop_front()?;
        self.memory -= OVERHEAD + event.1.bytes.len();
        self.delivered += 1;
        Some(event)
    }

    fn push(&mut self, kind: KindId, value: EncodedRef<'_>) -> Result<(), Error> {
        // A correct server gives a client up well before this.
        if self.memory > 4 * MOST_WAITING {
            return Err(malformed("it is one of too many events"));
        }
        self.memory += OVERHEAD + value.bytes.len();
        self.waiting.push_back((kind, value.to_owned()));
        Ok(())
    }
}

/// The server's state that is on show.
pub struct Shown<'a> {
    pub store: &'a Store,
    pub progress: Progress,
    /// The server's tick that is on show. The store may be ahead of it, if an update was lost.
    pub tick: u64,
    /// The client's own tick.
    pub now: u64,
}

fn is_refusal(error: &Error) -> bool {
    error.kind() == ErrorKind::Conflict
}

pub struct Connection {
    pub id: Option<ClientId>,
    /// How many ticks the client has had.
    pub now: u64,
    pub store: Store,
    pub progress: Progress,
    pub delay: Option<Delay>,
    pub inputs: Option<Inputs>,
    pub events: Events,
    pub memory_limit: usize,
    pub meter: Meter,
    pub outgoing: Vec<(Channel, Vec<u8>)>,
    /// It waits for the server's. So a client knows how the protocols differ before the server can hang up on it.
    hello: Vec<u8>,
    /// Why the connection is of no more use.
    refusal: Option<Error>,
    /// See [`Report::earlier`].
    earlier: u64,
    owes_report: bool,
    large_since_update: usize,
    assembly: Assembly,
    inbox: Inbox,
    outbox: Outbox,
}

impl Connection {
    pub fn new(kinds: &Kinds, hello: Vec<u8>, default_input: Option<Encoded>) -> Self {
        Self {
            id: None,
            now: 0,
            store: Store::default(),
            progress: Progress::default(),
            delay: kinds.interpolates.then(Delay::default),
            inputs: default_input.map(Inputs::new),
            events: Events::default(),
            memory_limit: DEFAULT_MEMORY_LIMIT,
            meter: Meter::new(kinds),
            outgoing: Vec::new(),
            hello,
            refusal: None,
            earlier: 0,
            owes_report: false,
            large_since_update: 0,
            assembly: Assembly::default(),
            inbox: Inbox::default(),
            outbox: Outbox::default(),
        }
    }

    pub fn shown(&self) -> Shown<'_> {
        let (store, progress, tick) = match &self.delay {
            Some(delay) => (&delay.store, delay.progress, delay.shown),
            None => (&self.store, self.progress, self.progress.tick),
        };
        Shown {
            store,
            progress,
            tick,
            now: self.now,
        }
    }

    pub fn receive(&mut self, channel: Channel, bytes: &[u8], kinds: &Kinds) -> Result<(), Error> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        let received = match channel {
            Channel::Reliable => self.receive_reliable(Reader(bytes), kinds),
            Channel::Unreliable => self.receive_part(Reader(bytes), kinds),
        };
        let is_greeted = self.id.is_some() || received.as_ref().is_err_and(is_refusal);
        if is_greeted && !self.hello.is_empty() {
            self.meter.totals.bytes_sent += self.hello.len() as u64;
            let hello = std::mem::take(&mut self.hello);
            self.outgoing.push((Channel::Reliable, hello));
        }
        match &received {
            Ok(()) => self.meter.totals.bytes_received += bytes.len() as u64,
            Err(error) if is_refusal(error) => self.refusal = Some(error.clone()),
            Err(_) => {}
        }
        received
    }

    fn receive_reliable(&mut self, mut reader: Reader<'_>, kinds: &Kinds) -> Result<(), Error> {
        let is_last = match (reader.take()?, self.id) {
            (Reliable::Hello, None) => {
                read_hello(&mut reader, kinds, false)?;
                let id = reader.take()?;
                reader.finish()?;
                self.id = Some(id);
                return Ok(());
            }
            (Reliable::Refusal, _) => {
                let reason: String = reader.take::<&str>()?.chars().take(1000).collect();
                let message = format!("the server has refused this client: {reason:?}");
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            (Reliable::More, Some(_)) => false,
            (Reliable::Last, Some(_)) => true,
            _ => return Err(malformed("it is out of turn")),
        };
        let mut inbox = std::mem::take(&mut self.inbox);
        let accept = |frame: &[u8]| self.receive_frame(Reader(frame), kinds);
        let received = inbox.receive(reader.0, is_last, LONGEST_FRAME, accept);
        self.inbox = inbox;
        self.owes_report |= received.is_ok();
        received
    }

    fn receive_frame(&mut self, mut reader: Reader<'_>, kinds: &Kinds) -> Result<(), Error> {
        match reader.take()? {
            Frame::Event { kind } => {
                let value = EncodedRef::read(&mut reader)?;
                reader.finish()?;
                kinds.checked(kind, Role::Event)?.check(value)?;
                self.events.push(kind, value)?;
                self.meter.count(kind, value.bytes.len());
                Ok(())
            }
            Frame::Large {
                tick: tick @ 1..TOO_HIGH,
            } => self.receive_large(reader.0, tick, kinds),
            _ => Err(malformed("it is neither an event nor a record")),
        }
    }

    fn receive_part(&mut self, mut reader: Reader<'_>, kinds: &Kinds) -> Result<(), Error> {
        let part: Part = reader.take()?;
        if self.id.is_none() {
            return Err(malformed("it is out of turn"));
        }
        if part.tick <= self.progress.tick {
            return Ok(());
        }
        if let Some(update) = self.assembly.add(&part, reader.0)? {
            self.receive_update(Reader(&update), part.tick, kinds)?;
        }
        self.owes_report = true;
        Ok(())
    }

    fn receive_update(
        &mut self,
        mut reader: Reader<'_>,
        tick: u64,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let header: UpdateHeader = reader.take()?;
        self.outbox.check_acknowledgement(header.consumed)?;
        if header.echo.is_some_and(|echo| echo.stamp > self.now) {
            return Err(malformed("it answers a report that was never sent"));
        }
        let progress = Progress {
            tick,
            released: header.released,
            is_whole: header.is_whole,
            has_own: header.has_own,
        };
        self.apply(reader.0, tick, Some(progress), kinds)?;

        let step = u32::try_from(tick - self.progress.tick).unwrap_or(u32::MAX);
        let with_last = self.earlier << 1 | u64::from(self.progress.tick > 0);
        self.earlier = with_last.checked_shl(step - 1).unwrap_or(0);
        self.progress = progress;
        self.large_since_update = 0;
        self.assembly.forget_until(tick);
        self.outbox.acknowledge(header.consumed);
        if let Some(echo) = header.echo {
            let waited = self.now + 1 - echo.stamp;
            self.meter
                .note_round_trip(waited.saturating_sub(echo.held.into()));
            if let Some(inputs) = &mut self.inputs {
                inputs.note_echo(tick, echo);
            }
        }
        Ok(())
    }

    /// What a large record has changed is listed until the next update, so a server cannot send only those.
    fn receive_large(&mut self, record: &[u8], tick: u64, kinds: &Kinds) -> Result<(), Error> {
        let bytes = self.large_since_update + record.len() + OVERHEAD;
        if bytes > self.memory_limit {
            return Err(malformed(
                "too many large records have come without an update",
            ));
        }
        self.apply(record, tick, None, kinds)?;
        self.large_since_update = bytes;
        Ok(())
    }

    fn apply(
        &mut self,
        records: &[u8],
        tick: u64,
        progress: Option<Progress>,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let records = records.into();
        let batch = Batch {
            records,
            tick,
            progress,
        };
        let wire_bytes = self.store.apply(&batch, kinds, self.memory_limit)?;
        for (kind, bytes) in (0..).zip(wire_bytes) {
            self.meter.count(kind, bytes);
        }
        match &mut self.delay {
            Some(delay) => delay.push(batch, self.now + 1, kinds),
            None => Ok(()),
        }
    }

    pub fn queue_request(
        &mut self,
        letter: &Letter,
        seen_tick: u64,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let len = letter.value.bytes.len();
        let refusal = |why: String| {
            let name = &kinds[letter.kind].name;
            let message = format!("a request `{name}` cannot be sent, as {why}");
            Err(Error::new(ErrorKind::Limit, message))
        };
        if len > LONGEST_REQUEST {
            return refusal(format!("it is longer than {LONGEST_REQUEST} bytes"));
        }
        if self.outbox.memory() > MOST_WAITING {
            return refusal(format!("more than {MOST_WAITING} bytes of them wait"));
        }
        let mut frame = Vec::new();
        let kind = letter.kind;
        put(&mut frame, &Frame::Request { kind, seen_tick });
        letter.value.view().write(&mut frame);
        self.outbox.push(frame.into());
        self.meter.count(kind, len);
        Ok(())
    }

    /// Sends the requests that are due, and a report.
    pub fn send(&mut self, kinds: &Kinds) {
        if self.id.is_none() {
            return;
        }
        let first = self.outgoing.len();
        self.outbox.send(BUDGET, CLIENT_WINDOW, |message| {
            self.outgoing.push((Channel::Reliable, message));
        });
        let keeps_a_clock = self.inputs.is_some() && self.progress.tick > 0;
        if std::mem::take(&mut self.owes_report) || keeps_a_clock {
            let report = self.report(kinds);
            self.outgoing.push((Channel::Unreliable, report));
        }
        for (_, message) in &self.outgoing[first..] {
            self.meter.totals.bytes_sent += message.len() as u64;
        }
    }

    fn report(&mut self, kinds: &Kinds) -> Vec<u8> {
        let report = Report {
            stamp: self.now,
            confirmed: self.progress.tick,
            earlier: self.earlier,
            consumed: self.inbox.received,
            input_tick: self.inputs.as_ref().map_or(0, |inputs| inputs.newest),
        };
        let mut packet = Vec::new();
        put(&mut packet, &report);
        if let Some((inputs, kind)) = self.inputs.as_ref().zip(kinds.input) {
            let start = packet.len();
            inputs.write(&mut packet);
            self.meter.count(kind, packet.len() - start);
        }
        packet
    }
}
