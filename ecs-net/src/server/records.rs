//! Putting the changes of a replica together, once for all the clients that need the same.

use std::ops::Range;

use super::replica::{Replica, Replicas, Tracked};
use super::views::{View, Views};
use crate::protocol::{Kind, KindId, Kinds};
use crate::stats::Meter;
use crate::wire::{Change, Lead, Operation, RecordKind, RecordWriter, put};

/// The values' share of a record. Its ranges are of [`Records::changes`], `payloads` and `sizes`.
struct Cached {
    /// The bases for which it is right.
    bases: Range<u64>,
    /// Whether it is for the owner, if that makes a difference.
    is_for_owner: Option<bool>,
    changes: Range<usize>,
    payload: Range<usize>,
    sizes: Range<usize>,
    /// The one that was made before it for the same replica.
    next: Option<u32>,
}

/// The records of one tick.
#[derive(Default)]
pub struct Records {
    /// By id, the latest of [`cached`](Self::cached).
    latest: Vec<Option<u32>>,
    ids: Vec<u32>,
    cached: Vec<Cached>,
    changes: Vec<u8>,
    payloads: Vec<u8>,
    /// The bytes of each change's payload.
    sizes: Vec<(KindId, usize)>,
    /// The links of the latest record. They differ from client to client, as each sees other targets.
    links: Vec<u8>,
    link_sizes: Vec<(KindId, usize)>,
}

/// A record that is ready to be written.
pub struct Record<'a> {
    id: u32,
    lead: Lead,
    changes: &'a [u8],
    payload: &'a [u8],
    links: &'a [u8],
    sizes: [&'a [(KindId, usize)]; 2],
}

impl Record<'_> {
    /// The most bytes that it takes.
    #[inline]
    pub fn size(&self) -> usize {
        RecordWriter::FRAMING + self.changes.len() + self.payload.len() + self.links.len()
    }

    #[inline]
    pub fn write(&self, writer: &mut RecordWriter, meter: &mut Meter) {
        writer.begin(self.id, self.lead, self.changes);
        writer.bytes.extend_from_slice(self.payload);
        if self.lead.has_links {
            writer.bytes.extend_from_slice(self.links);
        }
        for sizes in self.sizes {
            for &(kind, bytes) in sizes {
                meter.count(kind, bytes);
            }
        }
    }
}

impl Records {
    /// Forgets the last tick's, and any memory that a burst has left.
    pub fn clear(&mut self) {
        for id in self.ids.drain(..) {
            self.latest[id as usize] = None;
        }
        self.cached.clear();
        self.changes.clear();
        self.sizes.clear();
        self.payloads.clear();
        self.payloads.shrink_to(1 << 20);
    }

    /// What the client with these views lacks of one of them.
    #[inline]
    pub fn of(
        &mut self,
        view: &View,
        views: &Views,
        replicas: &Replicas,
        kinds: &Kinds,
    ) -> Record<'_> {
        let id = view.key.id();
        let mut record = Record {
            id,
            lead: Lead {
                kind: RecordKind::Gone,
                has_links: false,
                changes: 0,
            },
            changes: &[],
            payload: &[],
            links: &[],
            sizes: [&[]; 2],
        };
        if view.is_gone {
            return record;
        }
        let replica = || {
            replicas
                .get(view.key)
                .expect("a view that is not gone has a replica")
        };
        let position = self.find(view);
        let position = position.unwrap_or_else(|| self.add(view, replica(), kinds));
        let is_full = view.base == 0;
        if is_full || view.links_at > view.base {
            let count = self.write_links(replica(), views);
            record.lead.has_links = !is_full || count > 0;
        }
        if record.lead.has_links {
            record.links = &self.links;
            record.sizes[1] = &self.link_sizes;
        }
        let cached = &self.cached[position as usize];
        record.lead.kind = if is_full {
            RecordKind::Full
        } else {
            RecordKind::Delta
        };
        record.lead.changes = cached.sizes.len() as u16;
        record.changes = &self.changes[cached.changes.clone()];
        record.payload = &self.payloads[cached.payload.clone()];
        record.sizes[0] = &self.sizes[cached.sizes.clone()];
        record
    }

    #[inline]
    fn find(&self, view: &View) -> Option<u32> {
        let mut position = (*self.latest.get(view.key.id() as usize)?)?;
        loop {
            let cached = &self.cached[position as usize];
            let suits_owner = cached.is_for_owner != Some(!view.is_owned);
            if suits_owner && cached.bases.contains(&view.base) {
                return Some(position);
            }
            position = cached.next?;
        }
    }

    fn add(&mut self, view: &View, replica: &Replica, kinds: &Kinds) -> u32 {
        let starts = [self.changes.len(), self.payloads.len(), self.sizes.len()];
        let mut since = Since::new(view.base);
        if let (0, Some(entity)) = (view.base, replica.key.0) {
            put(&mut self.payloads, &entity.generation());
        }
        let mut is_for_owner = None;
        for tracked in &replica.values {
            let kind = &kinds[tracked.kind];
            if kind.is_private {
                is_for_owner = Some(view.is_owned);
            }
            if !kind.is_private || view.is_owned {
                self.add_change(tracked, kind, &mut since);
            }
        }

        let id = view.key.id();
        if self.latest.len() <= id as usize {
            self.latest.resize(id as usize + 1, None);
        }
        let position = self.cached.len() as u32;
        self.ids.push(id);
        self.cached.push(Cached {
            bases: since.alike,
            is_for_owner,
            changes: starts[0]..self.changes.len(),
            payload: starts[1]..self.payloads.len(),
            sizes: starts[2]..self.sizes.len(),
            next: self.latest[id as usize].replace(position),
        });
        position
    }

    fn add_change(&mut self, tracked: &Tracked, kind: &Kind, since: &mut Since) {
        let start = self.payloads.len();
        let is_replaced = since.is_news(tracked.replaced_at);
        let operation = match &tracked.value {
            None if is_replaced && since.base != 0 => Operation::Remove,
            None => return,
            Some(value) if is_replaced && value.is_text => {
                value.view().write(&mut self.payloads);
                Operation::Text
            }
            Some(value) if is_replaced => {
                self.payloads.extend_from_slice(&value.bytes);
                Operation::Plain
            }
            Some(value) => {
                let mut mask = 0_u64;
                for (field, &changed_at) in tracked.field_ticks.iter().enumerate() {
                    mask |= u64::from(since.is_news(changed_at)) << field;
                }
                if mask == 0 {
                    return;
                }
                for (field, bytes) in kind.schema.fields(&value.bytes).enumerate() {
                    if mask >> field & 1 == 1 {
                        self.payloads.extend_from_slice(bytes);
                    }
                }
                let is_whole = mask.count_ones() as usize == tracked.field_ticks.len();
                if is_whole {
                    Operation::Plain
                } else {
                    Operation::Fields(mask)
                }
            }
        };
        let kind = tracked.kind;
        Change { kind, operation }.write(&mut self.changes);
        self.sizes.push((kind, self.payloads.len() - start));
    }

    /// Returns how many there are.
    fn write_links(&mut self, replica: &Replica, views: &Views) -> usize {
        let visible = || replica.links.iter().filter(|link| views.sees(link.target));
        let count = visible().count();
        self.links.clear();
        self.link_sizes.clear();
        put(&mut self.links, &(count as u64));
        for link in visible() {
            let start = self.links.len();
            link.write(&mut self.links);
            self.link_sizes.push((link.kind, self.links.len() - start));
        }
        count
    }
}

/// Compares ticks with a base, and works out which other bases would have given the same answers.
struct Since {
    base: u64,
    alike: Range<u64>,
}

impl Since {
    fn new(base: u64) -> Self {
        // A full record is like no other.
        let alike = if base == 0 { 0..1 } else { 1..u64::MAX };
        Self { base, alike }
    }

    #[inline]
    fn is_news(&mut self, changed_at: u64) -> bool {
        if changed_at > self.base {
            self.alike.end = self.alike.end.min(changed_at);
        } else {
            self.alike.start = self.alike.start.max(changed_at);
        }
        changed_at > self.base
    }
}
