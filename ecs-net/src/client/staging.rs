//! Working out and checking the new values of all an update's records, before any is applied.

use std::ops::Range;

use ecs::{Error, ErrorKind};

use super::parsing::{Parsed, ParsedRecord, take_change};
use super::state::{State, memory_of};
use crate::limits::LONGEST_STATE;
use crate::links::LinkState;
use crate::protocol::{KindId, Kinds};
use crate::wire::{Change, EncodedRef, Operation, Reader, RecordKind, malformed};

struct StagedValue {
    kind: KindId,
    is_text: bool,
    /// Its share of [`Staged::bytes`], or `None` for a removal.
    bytes: Option<Range<usize>>,
}

#[derive(Default)]
pub struct Staged {
    /// For each record, its share of `values`.
    pub records: Vec<Range<usize>>,
    values: Vec<StagedValue>,
    bytes: Vec<u8>,
    /// The bytes that the values of each kind have taken on the wire.
    pub wire_bytes: Vec<usize>,
    /// The memory that the store would gain, and lose.
    pub gained: usize,
    pub lost: usize,
}

impl Staged {
    /// `olds` has what there is under the id of each record. The store may gain `room` bytes.
    pub fn new(
        parsed: &Parsed<'_>,
        olds: &[Option<&State>],
        kinds: &Kinds,
        room: usize,
    ) -> Result<Self, Error> {
        let mut staged = Self {
            records: Vec::with_capacity(olds.len()),
            values: Vec::with_capacity(parsed.change_count.min(1 << 16)),
            wire_bytes: vec![0; kinds.len()],
            ..Self::default()
        };
        for (record, &old) in parsed.records.iter().zip(olds) {
            let start = staged.values.len();
            staged.add_record(record, &parsed.changes[record.changes.clone()], old, kinds)?;
            staged.records.push(start..staged.values.len());
            if staged.gained > room.saturating_add(staged.lost) {
                let message = "it would take the client past its memory limit; show it less of \
                               the world, or call `set_memory_limit`";
                return Err(Error::new(ErrorKind::Limit, message));
            }
        }
        Ok(staged)
    }

    /// The values in a range that [`records`](Self::records) has.
    #[inline]
    pub fn values(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (KindId, Option<EncodedRef<'_>>)> {
        self.values[range].iter().map(|value| {
            let encoded = value.bytes.clone().map(|range| EncodedRef {
                is_text: value.is_text,
                bytes: &self.bytes[range],
            });
            (value.kind, encoded)
        })
    }

    #[inline]
    fn add_record(
        &mut self,
        record: &ParsedRecord<'_>,
        changes: &[Change],
        old: Option<&State>,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let mut base = None;
        if record.kind == RecordKind::Delta {
            let never_sent = || malformed("it changes an entity that was never sent");
            base = Some(old.ok_or_else(never_sent)?);
        } else {
            self.lost += old.map_or(0, State::memory);
        }
        if record.kind == RecordKind::Full {
            self.gained += State::default().memory();
        }
        let mut reader = Reader(record.values);
        for &change in changes {
            let before = reader.0.len();
            let old = base.and_then(|base| base.value(change.kind));
            self.add_value(change, old, &mut reader, kinds)?;
            self.wire_bytes[usize::from(change.kind)] += before - reader.0.len();
        }
        if let Some(links) = &record.links {
            self.lost += base.map_or(0, State::memory_of_links);
            self.gained += links.iter().map(LinkState::memory).sum::<usize>();
            for link in links {
                self.wire_bytes[usize::from(link.kind)] += link.wire_len();
            }
        }
        Ok(())
    }

    #[inline]
    fn add_value(
        &mut self,
        change: Change,
        old: Option<EncodedRef<'_>>,
        reader: &mut Reader<'_>,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let kind = &kinds[change.kind];
        let start = self.bytes.len();
        if let Operation::Fields(mask) = change.operation {
            let old = old.filter(|old| !old.is_text);
            let old = old.ok_or_else(|| malformed("it changes a value that was never sent"))?;
            kind.schema
                .patch(old.bytes, mask, reader, &mut self.bytes)?;
        } else {
            let whole = take_change(change.operation, kind, reader)?;
            self.bytes.extend_from_slice(whole);
        }
        let is_text = change.operation == Operation::Text;
        let bytes = &self.bytes[start..];
        let new = (change.operation != Operation::Remove).then_some(EncodedRef { is_text, bytes });
        // A change is sent again until it is acknowledged, so it has often been applied already.
        if new == old {
            self.bytes.truncate(start);
            return Ok(());
        }
        if let Some(new) = new {
            if bytes.len() > LONGEST_STATE {
                return Err(malformed("a value is too long"));
            }
            kind.codec.try_decoding(kind, new)?;
            self.gained += memory_of(new);
        }
        self.lost += old.map_or(0, memory_of);
        self.values.push(StagedValue {
            kind: change.kind,
            is_text,
            bytes: new.map(|_| start..self.bytes.len()),
        });
        Ok(())
    }
}
