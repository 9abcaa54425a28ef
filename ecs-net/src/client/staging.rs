//! Reading and checking all the records of an update, before any is applied.

use std::ops::Range;

use ecs::Error;
use foldhash::HashMap;

use super::state::{State, memory_of};
use crate::limits::LONGEST_STATE;
use crate::links::{LinkState, read_links};
use crate::protocol::{Kind, KindId, Kinds, Role};
use crate::wire::{Change, Encoded, EncodedRef, Key, Lead, Operation, Reader, RecordKind};
use crate::wire::{handle, malformed, read_id};

/// What a store has under one id.
pub struct Stored {
    pub key: Key,
    pub state: State,
    /// Whether it is in the store's list of changes.
    pub is_listed: bool,
}

pub struct StagedRecord {
    pub id: u32,
    pub key: Key,
    pub kind: RecordKind,
    /// Its share of [`Staging::values`].
    pub values: Range<usize>,
    pub links: Option<Vec<LinkState>>,
}

#[derive(Default)]
pub struct Staging {
    pub records: Vec<StagedRecord>,
    /// `None` is a removal.
    pub values: Vec<(KindId, Option<Encoded>)>,
    /// The bytes that each value has taken on the wire.
    pub sizes: Vec<(KindId, usize)>,
    /// The memory that the store would gain, and lose.
    pub gained: usize,
    pub lost: usize,
    ids: Vec<u32>,
    header: Vec<Change>,
    buffer: Vec<u8>,
}

/// What the records are read against.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub kinds: &'a Kinds,
    pub stored: &'a HashMap<u32, Stored>,
    pub tick: u64,
    /// How much memory the store may gain.
    pub room: usize,
}

impl Staging {
    pub fn read(&mut self, mut reader: Reader<'_>, basis: Basis<'_>) -> Result<(), Error> {
        self.records.clear();
        self.values.clear();
        self.sizes.clear();
        self.ids.clear();
        self.gained = 0;
        self.lost = 0;

        let mut lead = None;
        let mut id = 0;
        while !reader.is_empty() {
            let is_same;
            (id, is_same) = read_id(&mut reader, id)?;
            if !is_same {
                lead = Some(self.read_header(&mut reader)?);
            }
            let lead = lead.ok_or_else(|| malformed("its first record has no header"))?;
            self.ids.push(id);
            self.read_record(id, lead, &mut reader, basis)?;
            // What is lost counts once for each record, so it could be made up by naming one id many times.
            if self.gained > basis.room.saturating_add(self.lost) {
                return Err(too_much());
            }
            if self.ids.len().is_power_of_two() {
                self.check_ids()?;
            }
        }
        self.check_ids()
    }

    fn check_ids(&mut self) -> Result<(), Error> {
        self.ids.sort();
        if self.ids.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(malformed("it has two records of one entity"));
        }
        Ok(())
    }

    fn read_header(&mut self, reader: &mut Reader<'_>) -> Result<Lead, Error> {
        let lead = Lead::read(reader)?;
        self.header.clear();
        for _ in 0..lead.changes {
            let change = Change::read(reader)?;
            let is_whole = matches!(change.operation, Operation::Plain | Operation::Text);
            let is_in_order = self
                .header
                .last()
                .is_none_or(|last| last.kind < change.kind);
            if !is_in_order || (lead.kind == RecordKind::Full && !is_whole) {
                return Err(malformed("the header of a record makes no sense"));
            }
            self.header.push(change);
        }
        Ok(lead)
    }

    fn read_record(
        &mut self,
        id: u32,
        lead: Lead,
        reader: &mut Reader<'_>,
        basis: Basis<'_>,
    ) -> Result<(), Error> {
        let old = basis.stored.get(&id);
        let key = match (lead.kind, id.checked_sub(1), old) {
            (RecordKind::Full, Some(index), _) => handle(index, reader.take()?)?.into(),
            (RecordKind::Full, None, _) => Key::RESOURCES,
            (RecordKind::Gone, None, _) => return Err(malformed("it despawns the resources")),
            (RecordKind::Gone, _, None) => return Ok(()),
            (RecordKind::Delta, _, None) => {
                return Err(malformed("it changes an entity that was never sent"));
            }
            (_, _, Some(old)) => old.key,
        };
        if id == 0 && lead.has_links {
            return Err(malformed("it links the resources"));
        }
        // A large record travels apart, so it may have overtaken this one.
        let is_stale = old.is_some_and(|old| old.state.tick >= basis.tick);
        let base = old
            .map(|old| &old.state)
            .filter(|_| lead.kind == RecordKind::Delta);

        let start = self.values.len();
        let role = if id == 0 {
            Role::Resource
        } else {
            Role::Component
        };
        for position in 0..self.header.len() {
            let change = self.header[position];
            let kind = basis.kinds.checked(change.kind, role)?;
            let before = *reader;
            if is_stale {
                skip_value(change.operation, kind, reader)?;
                continue;
            }
            let old_value = base.and_then(|base| base.value(change.kind));
            let value = self.read_value(change.operation, kind, old_value, reader)?;
            self.lost += old_value.map_or(0, memory_of);
            self.gained += value.as_ref().map_or(0, memory_of);
            self.values.push((change.kind, value));
            self.sizes.push((change.kind, reader.since(before).len()));
        }
        let links = lead.has_links.then(|| read_links(basis.kinds, reader));
        let links = links.transpose()?;
        if is_stale {
            return Ok(());
        }

        if let Some(links) = &links {
            self.lost += base.map_or(0, State::memory_of_links);
            self.gained += links.iter().map(LinkState::memory).sum::<usize>();
            self.sizes
                .extend(links.iter().map(|link| (link.kind, link.wire_len())));
        }
        if lead.kind != RecordKind::Delta {
            self.lost += old.map_or(0, |old| old.state.memory());
        }
        if lead.kind == RecordKind::Full {
            self.gained += State::default().memory();
        }
        self.records.push(StagedRecord {
            id,
            key,
            kind: lead.kind,
            values: start..self.values.len(),
            links,
        });
        Ok(())
    }

    #[inline]
    fn read_value(
        &mut self,
        operation: Operation,
        kind: &Kind,
        old: Option<&Encoded>,
        reader: &mut Reader<'_>,
    ) -> Result<Option<Encoded>, Error> {
        let plain = |bytes| EncodedRef {
            is_text: false,
            bytes,
        };
        let value = match operation {
            Operation::Remove => return Ok(None),
            Operation::Plain => plain(kind.schema.take_value(reader)?),
            Operation::Text => read_text(reader)?,
            Operation::Fields(mask) => {
                let old = old.filter(|old| !old.is_text);
                let old = old.ok_or_else(|| malformed("it changes a value that was never sent"))?;
                self.buffer.clear();
                for (field, mut bytes) in kind.schema.fields(&old.bytes).enumerate() {
                    if mask >> field & 1 == 1 {
                        bytes = kind.schema.take_field(field, reader)?;
                    }
                    self.buffer.extend_from_slice(bytes);
                }
                plain(&self.buffer)
            }
        };
        if value.bytes.len() > LONGEST_STATE {
            return Err(malformed("a value is too long"));
        }
        kind.codec.try_decoding(kind, value)?;
        Ok(Some(value.to_owned()))
    }
}

fn read_text<'a>(reader: &mut Reader<'a>) -> Result<EncodedRef<'a>, Error> {
    let value = Some(EncodedRef::read(reader)?).filter(|value| value.is_text);
    value.ok_or_else(|| malformed("a value that must be text is not"))
}

fn skip_value(operation: Operation, kind: &Kind, reader: &mut Reader<'_>) -> Result<(), Error> {
    match operation {
        Operation::Remove => Ok(()),
        Operation::Plain => kind.schema.take_value(reader).map(drop),
        Operation::Text => read_text(reader).map(drop),
        Operation::Fields(mask) => (0..kind.schema.field_count())
            .filter(|field| mask >> field & 1 == 1)
            .try_for_each(|field| kind.schema.take_field(field, reader).map(drop)),
    }
}

#[cold]
fn too_much() -> Error {
    let message = "it would take the client past its memory limit; show it less of the world, or \
                   call `set_memory_limit`";
    Error::new(ecs::ErrorKind::Limit, message)
}
