//! All that the server keeps for one client.

use std::collections::{BTreeSet, VecDeque};

use ecs::{Entity, EntityMap};

use super::events::HeldEvents;
use super::flow::Flow;
use super::inputs::Inputs;
use super::views::{Queue, ViewId, Views};
use crate::components::{ClientId, Room};
use crate::limits::LONGEST_PACKET;
use crate::protocol::{Kind, KindId, Kinds};
use crate::stats::Meter;
use crate::wire::{Encoded, EncodedRef, Inbox, Outbox};

/// renet sends 60,000 bytes in a tick by default. This leaves it room to send reliable messages again.
const DEFAULT_BUDGET: usize = 32 << 10;

pub struct Request {
    pub kind: KindId,
    pub seen_tick: u64,
    pub value: Encoded,
    /// The length of its frame.
    pub len: u64,
}

/// A record that has gone on the reliable channel. Nothing else is sent for its view until the client has it.
pub struct LargeRecord {
    pub view: ViewId,
    pub tick: u64,
    pub len: usize,
    /// Its end in the outbox.
    pub position: u64,
}

pub struct Peer {
    pub id: ClientId,
    pub is_greeted: bool,
    pub budget: usize,
    pub rooms: BTreeSet<Room>,
    /// The entities whose visibility must be worked out again.
    pub in_doubt: BTreeSet<Entity>,
    pub views: Views,
    pub flow: Flow,
    pub outbox: Outbox,
    pub large: VecDeque<LargeRecord>,
    /// The sum of their lengths.
    pub large_bytes: usize,
    pub events: HeldEvents,
    pub inbox: Inbox,
    pub requests: VecDeque<Request>,
    /// The sum of their lengths.
    pub request_bytes: u64,
    /// What the latest update has said of how much is consumed.
    pub told_consumed: u64,
    pub inputs: Inputs,
    /// The newest stamp of a report, and the first tick that came after it.
    pub stamp: Option<(u64, u64)>,
    pub meter: Meter,
}

impl Peer {
    pub fn new(id: ClientId, kinds: &Kinds) -> Self {
        Self {
            id,
            is_greeted: false,
            budget: DEFAULT_BUDGET,
            rooms: BTreeSet::new(),
            in_doubt: BTreeSet::new(),
            views: Views::default(),
            flow: Flow::new(DEFAULT_BUDGET.div_ceil(LONGEST_PACKET)),
            outbox: Outbox::default(),
            large: VecDeque::new(),
            large_bytes: 0,
            events: HeldEvents::default(),
            inbox: Inbox::default(),
            requests: VecDeque::new(),
            request_bytes: 0,
            told_consumed: 0,
            inputs: Inputs::default(),
            stamp: None,
            meter: Meter::new(kinds),
        }
    }

    pub fn set_budget(&mut self, bytes: usize) {
        self.budget = bytes;
        self.flow.set_budget(bytes.div_ceil(LONGEST_PACKET));
    }

    /// Whether nothing waits of the entities that the client owns, once an update has been filled.
    pub fn has_sent_all_its_own(&mut self) -> bool {
        let is_urgent_done = self.views.peek(Queue::Urgent).is_none();
        let on_their_way = self
            .large
            .iter()
            .map(|large| &self.views.all[large.view as usize]);
        is_urgent_done
            && on_their_way
                .chain(self.views.large())
                .all(|view| !view.is_owned)
    }

    /// The memory of the events that have yet to be sent, or to be released.
    pub fn waiting_events(&self) -> usize {
        let unsent = self.outbox.memory().saturating_sub(self.large_bytes);
        unsent.max(self.events.bytes)
    }

    /// A map that keeps those handles of the client's value that it may see. It could have guessed any other.
    pub fn trusted_handles(&self, kind: &Kind, value: EncodedRef<'_>) -> EntityMap {
        let mut map = EntityMap::new();
        for entity in kind.handles(value) {
            if self.views.sees(entity) {
                map.insert(entity, entity);
            }
        }
        map
    }
}
