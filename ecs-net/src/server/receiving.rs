//! Taking in a client's messages. Each is checked whole before anything changes.

use ecs::Error;

use super::inputs::read_inputs;
use super::peer::{Peer, Request};
use crate::limits::{CLIENT_WINDOW, LONGEST_PACKET, LONGEST_REQUEST, TOO_HIGH};
use crate::protocol::{Kinds, Role, read_hello};
use crate::wire::{Channel, EncodedRef, Frame, Reader, Reliable, Report, malformed};

/// A request with its kind, its tick and its length.
const LONGEST_FRAME: usize = LONGEST_REQUEST + 32;

impl Peer {
    pub fn receive(
        &mut self,
        channel: Channel,
        bytes: &[u8],
        kinds: &Kinds,
        now: u64,
    ) -> Result<(), Error> {
        match channel {
            Channel::Reliable => self.receive_reliable(Reader(bytes), kinds, now)?,
            Channel::Unreliable => self.receive_report(Reader(bytes), kinds, now)?,
        }
        self.meter.totals.bytes_received += bytes.len() as u64;
        Ok(())
    }

    fn receive_reliable(
        &mut self,
        mut reader: Reader<'_>,
        kinds: &Kinds,
        now: u64,
    ) -> Result<(), Error> {
        let is_last = match (reader.take()?, self.is_greeted) {
            (Reliable::Hello, false) => {
                read_hello(&mut reader, kinds, true)?;
                reader.finish()?;
                self.is_greeted = true;
                return Ok(());
            }
            (Reliable::More, true) => false,
            (Reliable::Last, true) => true,
            _ => return Err(malformed("it is out of turn")),
        };
        self.inbox
            .receive(reader.0, is_last, LONGEST_FRAME, |frame| {
                let request = read_request(frame, kinds, now)?;
                if self.request_bytes + request.len > CLIENT_WINDOW + LONGEST_FRAME as u64 {
                    return Err(malformed("it is one of too many requests"));
                }
                self.meter.count(request.kind, request.value.bytes.len());
                self.request_bytes += request.len;
                self.requests.push_back(request);
                Ok(())
            })
    }

    fn receive_report(
        &mut self,
        mut reader: Reader<'_>,
        kinds: &Kinds,
        now: u64,
    ) -> Result<(), Error> {
        if !self.is_greeted {
            return Err(malformed("it is out of turn"));
        }
        if reader.0.len() > LONGEST_PACKET {
            return Err(malformed("it is longer than a packet"));
        }
        let report: Report = reader.take()?;
        if report.confirmed > self.flow.latest_tick || report.stamp >= TOO_HIGH {
            return Err(malformed("it acknowledges an update that was never sent"));
        }
        self.outbox.check_acknowledgement(report.consumed)?;
        let inputs = read_inputs(reader, kinds, report.input_tick, now)?;

        if let Some(input) = kinds.input {
            self.meter.count(input, reader.0.len());
        }
        self.inputs.store(inputs, report.input_tick, now);
        if self.stamp.is_none_or(|(stamp, _)| report.stamp > stamp) {
            self.stamp = Some((report.stamp, now + 1));
        }
        self.acknowledge(&report, now);
        Ok(())
    }

    fn acknowledge(&mut self, report: &Report, now: u64) {
        self.flow.note_report(report, |update| {
            for view in update.views {
                self.views.acknowledge(view, update.tick);
            }
            self.events.acknowledged = self.events.acknowledged.max(update.released);
            if update.tick == report.confirmed {
                self.meter.note_round_trip(now + 1 - update.tick);
            }
        });
        self.outbox.acknowledge(report.consumed);
        let consumed = self.outbox.acknowledged();
        let arrived = self
            .large
            .partition_point(|large| large.position <= consumed);
        for large in self.large.drain(..arrived) {
            self.views.acknowledge(large.view, large.tick);
            self.views.requeue(large.view);
            self.large_bytes -= large.len;
        }
    }
}

fn read_request(frame: &[u8], kinds: &Kinds, now: u64) -> Result<Request, Error> {
    let mut reader = Reader(frame);
    let Frame::Request { kind, seen_tick } = reader.take()? else {
        return Err(malformed("it is not a request"));
    };
    if seen_tick > now {
        return Err(malformed("it claims to have seen a tick that has not come"));
    }
    let value = EncodedRef::read(&mut reader)?;
    reader.finish()?;
    kinds.checked(kind, Role::Request)?.check(value)?;
    Ok(Request {
        kind,
        seen_tick,
        value: value.to_owned(),
        len: frame.len() as u64,
    })
}
