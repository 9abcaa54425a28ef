//! Spending one client's budget for a tick.

use super::flow::SentUpdate;
use super::peer::{LargeRecord, Peer};
use super::records::Records;
use super::replica::Replicas;
use super::views::{Queue, ViewId};
use crate::limits::{LONGEST_PACKET, SERVER_WINDOW};
use crate::protocol::Kinds;
use crate::wire::{Channel, Echo, Frame, PART_BYTES, Part, RecordWriter};
use crate::wire::{UPDATE_HEADER_BYTES, UpdateHeader, put};

/// An idle client that keeps no clock still gets an update after this many ticks, which measures the round trip.
const HEARTBEAT: u64 = 16;

/// The round trip that is assumed until one has been measured.
const FIRST_ROUND_TRIP: f32 = 15.0;

/// What all clients share in one tick.
pub struct Sending<'a> {
    pub kinds: &'a Kinds,
    pub replicas: &'a Replicas,
    pub records: &'a mut Records,
    pub writer: &'a mut RecordWriter,
    pub tick: u64,
    /// Whether updates go out in this tick. Reliable messages do in any.
    pub is_due: bool,
}

impl Sending<'_> {
    pub fn send(&mut self, peer: &mut Peer, mut send: impl FnMut(Channel, Vec<u8>)) {
        let mut spent = 0;
        if self.is_due {
            let round_trip = peer.meter.totals.round_trip.unwrap_or(FIRST_ROUND_TRIP);
            peer.flow.expire(self.tick, 2 * round_trip as u64 + 4);
            let views = self.write_records(peer);
            self.send_update(peer, views, |packet| {
                spent += packet.len();
                send(Channel::Unreliable, packet);
            });
            self.queue_large_records(peer);
        }
        let rest = peer.budget - spent;
        peer.outbox.send(rest, SERVER_WINDOW, |message| {
            spent += message.len();
            send(Channel::Reliable, message);
        });
        peer.meter.totals.bytes_sent += spent as u64;
    }

    /// Fills the writer, and returns the views that it has records of.
    ///
    /// Reliable messages, urgent records and the others are each sure of a share, so none of them can starve.
    fn write_records(&mut self, peer: &mut Peer) -> Vec<ViewId> {
        let budget = peer.budget - peer.outbox.demand(SERVER_WINDOW).min(peer.budget / 2);
        let part_headers = budget.div_ceil(LONGEST_PACKET) * Part::BYTES;
        let room = (budget - part_headers).min(peer.flow.most_parts() * PART_BYTES);
        let room = room - UPDATE_HEADER_BYTES;
        let mut views = Vec::new();
        self.writer.clear();
        for (queue, end) in [
            (Queue::Urgent, room / 2),
            (Queue::Normal, room),
            (Queue::Urgent, room),
        ] {
            while let Some(id) = peer.views.peek(queue) {
                let view = &peer.views.all[id as usize];
                let record = self
                    .records
                    .of(view, &peer.views, self.replicas, self.kinds);
                if record.size() > room / 2 {
                    peer.views.pop(queue);
                    peer.views.push(Queue::Large, id);
                } else if self.writer.bytes.len() + record.size() <= end {
                    record.write(self.writer, &mut peer.meter);
                    peer.views.all[id as usize].sent_at = self.tick;
                    peer.views.pop(queue);
                    views.push(id);
                } else {
                    break;
                }
            }
        }
        views
    }

    fn send_update(&self, peer: &mut Peer, mut views: Vec<ViewId>, mut send: impl FnMut(Vec<u8>)) {
        let has_sent_all = |queue| peer.views.peek(queue).is_none();
        let is_whole = [Queue::Urgent, Queue::Normal].into_iter().all(has_sent_all);
        let header = UpdateHeader {
            is_whole,
            has_own: peer.has_sent_all_its_own(),
            released: peer.events.released(&peer.views, self.tick),
            consumed: peer.inbox.received - peer.request_bytes,
            echo: peer.stamp.map(|(stamp, came_at)| Echo {
                stamp,
                held: (self.tick - came_at).try_into().unwrap_or(u16::MAX),
            }),
        };
        let keeps_a_clock = self.kinds.input.is_some() || self.kinds.interpolates;
        let has_news = !views.is_empty()
            || header.released > peer.events.acknowledged
            || header.consumed != peer.told_consumed
            || !peer.outbox.is_done();
        if !has_news && !keeps_a_clock && self.tick < peer.flow.latest_tick + HEARTBEAT {
            return;
        }

        let mut update = Vec::with_capacity(UPDATE_HEADER_BYTES + self.writer.bytes.len());
        put(&mut update, &header);
        update.extend_from_slice(&self.writer.bytes);
        let parts = update.len().div_ceil(PART_BYTES);
        for (index, piece) in update.chunks(PART_BYTES).enumerate() {
            let mut packet = Vec::with_capacity(Part::BYTES + piece.len());
            let part = Part {
                tick: self.tick,
                index: index as u8,
                count: parts as u8,
            };
            put(&mut packet, &part);
            packet.extend_from_slice(piece);
            send(packet);
        }

        // They all have the same priority now, and ids in order take fewer bytes.
        views.sort_by_key(|&id| peer.views.all[id as usize].key.id());
        views.iter().for_each(|&id| peer.views.requeue(id));
        peer.told_consumed = header.consumed;
        peer.flow.note_sent(SentUpdate {
            tick: self.tick,
            views,
            parts,
            released: header.released,
        });
    }

    /// Takes only as many as will soon be sent, so that the others are up to date when their turn comes.
    fn queue_large_records(&mut self, peer: &mut Peer) {
        while peer.outbox.backlog() < peer.budget.min(SERVER_WINDOW as usize) as u64
            && let Some(id) = peer.views.peek(Queue::Large)
        {
            peer.views.pop(Queue::Large);
            let view = &peer.views.all[id as usize];
            let record = self
                .records
                .of(view, &peer.views, self.replicas, self.kinds);
            let len = record.size();
            let mut writer = RecordWriter::default();
            put(&mut writer.bytes, &Frame::Large { tick: self.tick });
            record.write(&mut writer, &mut peer.meter);
            peer.views.all[id as usize].sent_at = self.tick;
            peer.large_bytes += len;
            peer.large.push_back(LargeRecord {
                view: id,
                len,
                tick: self.tick,
                position: peer.outbox.push(writer.bytes.into()),
            });
        }
    }
}
